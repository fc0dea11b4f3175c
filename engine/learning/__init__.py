"""Model files, inference, learners, folds, tuning and scores."""
