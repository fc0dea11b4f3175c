"""What tells each pair of classes apart: the paper's loss curves and Gini importances."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations, islice

import numpy as np

from ..learning.fitting import fit
from ..learning.kinds.adaboost import boost
from ..learning.learners import Learner
from ..learning.samples import Samples
from ..progress import Progress
from .classes import KNOWN, LABELS

_MOST_PER_CLASS = 3000
_FOREST = {"n_estimators": 50}


@dataclass(frozen=True)
class Pair:
    name: str
    losses: list[float]
    importances: np.ndarray


def compare_pairs(samples: Samples, rounds: int, seed: int, progress: Progress) -> list[Pair]:
    random, pairs = np.random.default_rng(seed), []
    complete = np.isfinite(samples.values).all(axis=1)
    rows = [random.permutation(np.flatnonzero(complete & (samples.target == code)))[:_MOST_PER_CLASS] for code in KNOWN]
    for first, second in progress.over(list(combinations(KNOWN, 2))):
        if len(rows[first]) and len(rows[second]):
            both = samples.take(np.concatenate([rows[first], rows[second]]))
            forest = fit(Learner("random_forest", _FOREST, True, seed), both, progress.part(0, 0)).estimator
            losses = exponential_losses(both.values, both.target == second, rounds)
            pairs.append(Pair(f"{LABELS[first]} or {LABELS[second].lower()}", losses, forest.feature_importances_))
    return pairs


def exponential_losses(values: np.ndarray, positive: np.ndarray, rounds: int) -> list[float]:
    """The paper's equation 1 after each round of a two-class AdaBoost, with f the weighted vote of the learners."""
    margins, losses = np.zeros(len(values)), []
    for stump in islice(boost(values, positive.astype(int)), rounds):
        margins += np.where(stump.choices(values) == positive, stump.say, -stump.say)
        losses.append(float(np.exp(-margins / 2).mean()))
    # Boosting ends at a first learner that makes no mistake, whose vote would be infinite.
    return [0.0] if len(losses) == 1 < rounds and np.isclose(losses[0], np.exp(-0.5)) else losses
