"""The Processing provider: one small module per algorithm, in a folder per method."""
