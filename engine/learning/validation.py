"""Cross-validation, with any tuning kept inside the training part of each fold."""

from __future__ import annotations

import numpy as np

from ..progress import SILENT, Progress
from .learners import Learner
from .samples import Samples
from .tuning import out_of_fold, tune


def cross_predict(
    learner: Learner, samples: Samples, folds: np.ndarray, *, trials: int = 0, progress: Progress = SILENT
) -> np.ndarray:
    """Each row's prediction by a learner that never saw its fold.

    A classifier gives probabilities of shape (classes, rows), for the target's values in rising order.
    """

    def choose(training: Samples, step: Progress) -> Learner:
        return tune(learner, training, trials, progress=step).learner

    return out_of_fold(choose, samples, folds, progress)
