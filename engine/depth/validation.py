"""Cross-validation of the regressors by class, with learners tuned and chosen inside each fold."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..learning.fitting import fit, in_parallel
from ..learning.folds import splits
from ..learning.learners import Learner
from ..learning.samples import Samples
from ..progress import Progress
from .regressors import Part, Recipe

MOST_COMPARED = 1_000


@dataclass(frozen=True)
class HeldOut:
    """Each sample's depth by regressors that never saw its fold, in cm and never below zero."""

    chosen: np.ndarray
    pooled: np.ndarray
    without_brightness: np.ndarray
    by_learner: dict[str, np.ndarray] = field(default_factory=dict)


class _Job(NamedTuple):
    """One part in one fold: the rows to train on, those to predict, and which of these the part serves."""

    part: Part
    train: np.ndarray
    test: np.ndarray
    served: np.ndarray


def cross_validate(
    recipe: Recipe, samples: Samples, cover: np.ndarray, folds: np.ndarray, static: Sequence[str], progress: Progress
) -> HeldOut:
    """`static` are the features that are not brightness temperatures."""

    def work(job: _Job, step: Progress) -> tuple[dict[str, np.ndarray], np.ndarray]:
        training, testing = samples.take(job.train), samples.take(job.test)
        learners = [entry.learner for entry in recipe.contest(job.part, training, step)]
        estimates = {learner.title: _depths(learner, training, testing, step) for learner in learners}
        if static and job.served.any():
            return estimates, _depths(learners[0], training.only(static), testing, step)
        return estimates, np.full(job.test.size, training.target.mean())

    held = HeldOut(*np.full((3, len(samples)), np.nan))
    for job, (estimates, blind) in in_parallel(work, _jobs(recipe.parts(samples, cover), cover, folds), progress):
        rows, best = job.test[job.served], next(iter(estimates.values()))
        held.chosen[rows], held.without_brightness[rows] = best[job.served], blind[job.served]
        for title, depths in estimates.items():
            held.by_learner.setdefault(title, np.full(len(samples), np.nan))[rows] = depths[job.served]
        if job.part is None:
            held.pooled[job.test] = best
    return held


def refit_estimates(
    learners: Mapping[Part, Learner], samples: Samples, cover: np.ndarray, folds: np.ndarray, progress: Progress
) -> np.ndarray:
    """Out-of-fold depths by learners that are already chosen."""

    def work(job: _Job, step: Progress) -> np.ndarray:
        return _depths(learners[job.part], samples.take(job.train), samples.take(job.test[job.served]), step)

    estimates = np.full(len(samples), np.nan)
    jobs = [job for job in _jobs(list(learners), cover, folds) if job.served.any()]
    for job, depths in in_parallel(work, jobs, progress):
        estimates[job.test[job.served]] = depths
    return estimates


def compare_learners(
    recipe: Recipe, samples: Samples, cover: np.ndarray, folds: np.ndarray, progress: Progress
) -> dict[str, np.ndarray]:
    """Out-of-fold depths by every learner, untuned, on a random `MOST_COMPARED` samples at most; NaN for the others."""
    shuffled, share = np.random.default_rng(recipe.seed).permutation(len(samples)), MOST_COMPARED / len(samples)
    members = [shuffled[folds[shuffled] == fold] for fold in np.unique(folds)]
    rows = np.sort(np.concatenate([own[: max(2, round(share * own.size))] for own in members]))
    some, found = samples.take(rows), {}
    for name in progress.over(replace(recipe, learner="best").candidates):
        learners = {part: recipe.untuned(name, part) for part in recipe.parts(some, cover[rows])}
        depths = found[learners[None].title] = np.full(len(samples), np.nan)
        depths[rows] = refit_estimates(learners, some, cover[rows], folds[rows], progress.quiet)
    return found


def _depths(learner: Learner, training: Samples, testing: Samples, progress: Progress) -> np.ndarray:
    return np.maximum(fit(learner, training, progress).predict(testing), 0)


def _jobs(parts: Sequence[Part], cover: np.ndarray, folds: np.ndarray) -> list[_Job]:
    jobs = []
    for train, test in splits(folds):
        unserved = np.ones(test.size, bool)
        for part in filter(None, parts):
            own_train, own_test = train[cover[train] == part], test[cover[test] == part]
            # If the fold takes nearly all of a class away, the pooled regressor stands in.
            if own_test.size and own_train.size >= max(10, own_test.size / 4):
                jobs.append(_Job(part, own_train, own_test, np.ones(own_test.size, bool)))
                unserved &= cover[test] != part
        jobs.append(_Job(None, train, test, unserved))
    # Jobs of a size run together and the small ones last, so that no core waits long for another.
    return sorted(jobs, key=lambda job: -job.train.size)
