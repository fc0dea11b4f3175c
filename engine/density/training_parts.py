"""Fits and validates one of a density model's two halves: the estimate, and the ends of its 80% interval."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..learning.fitting import Fitted, each_fit, fit
from ..learning.folds import random_folds, splits
from ..learning.learners import Learner
from ..learning.samples import Samples
from ..learning.tuning import Tuned, tune
from ..progress import Progress
from .features import SERIES_FEATURES
from .pretrained import ABOVE, BELOW, PLAUSIBLE_KG_M3, interval_ends

_SINGLE = {"n_estimators": 120, "learning_rate": 0.06, "num_leaves": 16}
_SERIES = {"learning_rate": 0.075, "num_leaves": 32, "colsample_bytree": 0.4, "max_bin": 127}
_INTERVAL = {"objective": "quantile", "n_estimators": 24, "learning_rate": 0.18, "num_leaves": 16, "max_bin": 63}
# Sorting all rows to choose the bins would take a third of the time.
_BINS = {"bin_construct_sample_cnt": 5_000}
_MOST_FOR_INTERVAL = 150_000
_MOST_SERIES_TREES = 350


@dataclass(frozen=True)
class Half:
    """`held_out` stacks the estimate and the interval's ends for each sample, from models that never saw its station.

    `at_random` is the estimate for a random fifth of the samples by a model of the rest, and NaN for the others.
    """

    parts: dict[str, Fitted]
    tuned: Tuned
    held_out: np.ndarray
    at_random: np.ndarray


class _Job(NamedTuple):
    """A learner, the rows to tune and fit it on, and those to predict."""

    learner: Learner
    trials: int
    train: np.ndarray
    test: np.ndarray


def fit_half(name: str, samples: Samples, folds: np.ndarray, trials: int, seed: int, progress: Progress) -> Half:
    stations, rows = np.unique(np.asarray(samples.groups)).size, np.arange(len(samples))
    learner = _learner(samples, stations, seed)
    # The fit to all rows leads, and the others follow fold by fold.
    parts = [(rows, rows[:0]), *splits(folds)]
    at_random = _Job(learner, 0, *splits(random_folds(len(samples), 5, seed))[0])
    jobs = [[_Job(learner, trials, *part) for part in parts], [at_random]]
    (tuned, fitted, estimate), (_, _, flattered) = _run(jobs, samples, progress.part(0, 0.75))
    estimate = np.clip(estimate, *PLAUSIBLE_KG_M3)
    # The interval is learnt from errors at held-out stations, which is what a user's stations are.
    errors = replace(samples, target=samples.target - estimate)
    some = np.random.default_rng(seed).random(len(samples)) < _MOST_FOR_INTERVAL / len(samples)
    # Errors go by station, so a leaf must span several for its quantiles to hold at others.
    wide = {**_INTERVAL, **_BINS, "min_child_samples": max(20, int(some.sum() // np.clip(stations // 8, 3, 100)))}
    ends = [Learner("lightgbm", {**wide, "alpha": quantile}, seed=seed) for quantile in (0.1, 0.9)]
    jobs = [[_Job(end, 0, train[some[train]], test) for train, test in parts] for end in ends]
    (_, below, less), (_, above, more) = _run(jobs, errors, progress.part(0.75, 1))
    held_out = np.clip([estimate, *interval_ends(estimate, less, more)], *PLAUSIBLE_KG_M3)
    return Half({name: fitted, name + BELOW: below, name + ABOVE: above}, tuned, held_out, flattered)


def _learner(samples: Samples, stations: int, seed: int) -> Learner:
    settings: dict[str, float] = _SINGLE
    if set(SERIES_FEATURES) <= set(samples.names):
        # Few stations are soon learnt by heart. Fewer trees, split at random thresholds, do better at other stations.
        trees = min(int(25 * stations**0.5), _MOST_SERIES_TREES)
        settings = {**_SERIES, **_BINS, "n_estimators": trees, "extra_trees": trees < _MOST_SERIES_TREES}
    # Days of one station and winter are nearly one sample, so a leaf must hold many.
    leaf = int(np.clip(len(samples) // 400, 5, 1000))
    return Learner("lightgbm", {**settings, "min_child_samples": leaf}, seed=seed)


def _run(groups: Sequence[list[_Job]], samples: Samples, progress: Progress) -> list[tuple[Tuned, Fitted, np.ndarray]]:
    """All jobs at once, so that no core idles. For each group: its first fit, and the predictions of all its fits."""
    predicted = np.full((len(groups), len(samples)), np.nan)

    def run(place: tuple[int, int], step: Progress) -> tuple[Tuned, Fitted] | None:
        group, number = place
        learner, trials, train, test = groups[group][number]
        training = samples.take(train)
        tuned = tune(learner, training, trials, progress=step)
        fitted = fit(tuned.learner, training, step)
        predicted[group, test] = fitted.predict(samples.take(test))
        return None if number else (tuned, fitted)

    places = [(group, number) for group, jobs in enumerate(groups) for number in range(len(jobs))]
    firsts = filter(None, each_fit(run, places, samples, progress))
    return [(*first, found) for first, found in zip(firsts, predicted, strict=True)]
