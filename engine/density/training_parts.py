"""Fits and validates one of a density model's two halves: the estimate, and the ends of its 80% interval."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..learning.fitting import Fitted, fit, in_parallel
from ..learning.folds import random_folds
from ..learning.learners import Learner
from ..learning.samples import Samples
from ..learning.tuning import Tuned, tune
from ..learning.validation import cross_predict
from ..progress import Progress
from .features import SERIES_FEATURES
from .pretrained import ABOVE, BELOW, PLAUSIBLE_KG_M3, interval_ends

_SINGLE = {"n_estimators": 120, "learning_rate": 0.06, "num_leaves": 16}
_SERIES = {"n_estimators": 350, "learning_rate": 0.075, "num_leaves": 32, "colsample_bytree": 0.4, "max_bin": 127}
_INTERVAL = {"objective": "quantile", "n_estimators": 24, "learning_rate": 0.18, "num_leaves": 16, "max_bin": 63}
_MOST_FOR_INTERVAL = 150_000


@dataclass(frozen=True)
class Half:
    """`held_out` stacks the estimate and the interval's ends for each sample, from models that never saw its station.

    `at_random` is the estimate for a random fifth of the samples by a model of the rest, and NaN for the others.
    """

    parts: dict[str, Fitted]
    tuned: Tuned
    held_out: np.ndarray
    at_random: np.ndarray


def fit_half(name: str, samples: Samples, folds: np.ndarray, trials: int, seed: int, progress: Progress) -> Half:
    settings = _SERIES if set(SERIES_FEATURES) <= set(samples.names) else _SINGLE
    # Days of one station and winter are nearly one sample, so a leaf must hold many.
    leaf = {"min_child_samples": int(np.clip(len(samples) // 400, 5, 1000))}
    learner = Learner("lightgbm", {**settings, **leaf}, seed=seed)
    estimate = cross_predict(learner, samples, folds, trials=trials, progress=progress.part(0, 0.55))
    estimate = np.clip(estimate, *PLAUSIBLE_KG_M3)
    tuned = tune(learner, samples, trials, progress=progress.part(0.55, 0.65))
    parts = {name: fit(tuned.learner, samples, progress.part(0.65, 0.75))}
    scored, at_random = random_folds(len(samples), 5, seed) == 0, np.full(len(samples), np.nan)
    at_random[scored] = fit(learner, samples.take(~scored), progress.part(0.75, 0.85)).predict(samples.take(scored))
    # The interval is learnt from errors at held-out stations, which is what a user's stations are.
    errors = replace(samples, target=samples.target - estimate)
    some = np.random.default_rng(seed).random(len(samples)) < _MOST_FOR_INTERVAL / len(samples)
    # Errors go by station, so a leaf must span several for its quantiles to hold at others.
    leaves = np.clip(len(np.unique(np.asarray(samples.groups))) // 8, 3, 100)
    wide_leaf = {"min_child_samples": max(20, int(some.sum() // leaves))}
    ends = {
        ending: Learner("lightgbm", {**_INTERVAL, **wide_leaf, "alpha": quantile}, seed=seed)
        for ending, quantile in ((BELOW, 0.1), (ABOVE, 0.9))
    }

    def fit_end(ending: str, step: Progress) -> tuple[Fitted, np.ndarray]:
        offset = np.empty(len(samples))
        for fold in np.unique(folds):
            own = folds == fold
            offset[own] = fit(ends[ending], errors.take(some & ~own), step).predict(errors.take(own))
        return fit(ends[ending], errors.take(some), step), offset

    offsets = []
    for ending, (fitted, offset) in in_parallel(fit_end, list(ends), progress.part(0.85, 1)):
        parts[name + ending] = fitted
        offsets.append(offset)
    held_out = np.clip([estimate, *interval_ends(estimate, *offsets)], *PLAUSIBLE_KG_M3)
    return Half(parts, tuned, held_out, at_random)
