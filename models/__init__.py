"""The pretrained models. Each was trained by the script of the same name in recipes/."""
