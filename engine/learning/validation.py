"""Cross-validation of one learner."""

from __future__ import annotations

import numpy as np

from ..progress import SILENT, Progress
from .fitting import each_fit, fit
from .folds import splits
from .learners import Learner
from .samples import Samples


def cross_predict(learner: Learner, samples: Samples, folds: np.ndarray, *, progress: Progress = SILENT) -> np.ndarray:
    """Each row's prediction by a learner that never saw its fold.

    A classifier gives probabilities of shape (classes, rows), for the target's values in rising order.
    """
    classes = np.unique(samples.target[np.isfinite(samples.target)])

    def predictions(split: tuple[np.ndarray, np.ndarray], step: Progress) -> np.ndarray:
        training, testing = map(samples.take, split)
        if not learner.classify:
            return fit(learner, training, step).predict(testing)
        found = np.zeros((len(classes), len(testing)))
        if len(present := np.unique(training.target)) == 1:
            # The fold holds all there is of the other classes, and the score must show that they cannot be found.
            found[np.searchsorted(classes, present[0])] = 1.0
        else:
            fitted = fit(learner, training, step)
            found[np.searchsorted(classes, fitted.classes)] = fitted.probabilities(testing)
        return found

    parts = splits(folds)
    each = each_fit(predictions, parts, samples, progress)
    predicted = np.full((*each[0].shape[:-1], len(samples)), np.nan)
    for (_, test), found in zip(parts, each, strict=True):
        predicted[..., test] = found
    return np.where(np.isnan(np.atleast_2d(predicted)).any(axis=0), np.nan, predicted)
