"""Fits any learner in one way: quietly, reproducibly, and with a way to cancel."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from ..errors import InputError
from ..io.blocks import run_blocks
from ..progress import SILENT, Progress
from .card import Feature
from .folds import random_folds
from .learners import THREADED_VALUES, Learner
from .samples import Samples, matrix

_KEPT_ROWS = 2_000

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Fitted:
    """`classes` are a classifier's class values. `rows` are some of the training rows, to check a conversion on."""

    learner: Learner
    estimator: Any
    features: tuple[Feature, ...]
    classes: tuple[int, ...]
    rows: np.ndarray
    notes: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    def predict(self, columns: Any) -> np.ndarray:
        """An estimate or a class value per row of samples or named columns, NaN where its model file would say so."""
        if not self.classes:
            return self._answers(columns, self.estimator.predict, 1)[0]
        probabilities = self.probabilities(columns)
        return np.where(np.isnan(probabilities[0]), np.nan, np.take(self.classes, probabilities.argmax(axis=0)))

    def probabilities(self, columns: Any) -> np.ndarray:
        """Shape (classes, rows)."""
        return self._answers(columns, self.estimator.predict_proba, len(self.classes))

    def known(self, values: np.ndarray) -> np.ndarray:
        """True for the rows of a matrix that it can answer."""
        return ~np.isnan(values[:, [not feature.optional for feature in self.features]]).any(axis=1)

    def _answers(self, columns: Any, method: Callable[[np.ndarray], np.ndarray], count: int) -> np.ndarray:
        values = matrix(columns.columns if isinstance(columns, Samples) else columns, self.names)
        rows = np.flatnonzero(self.known(values))
        answers = np.full((count, len(values)), np.nan)
        step = 4_096 if self.learner.kind.usual_samples else 2**18
        with quietly():
            for start in range(0, len(rows), step):
                answers[:, rows[start : start + step]] = method(values[rows[start : start + step]]).T
        return answers


@contextmanager
def quietly() -> Iterator[None]:
    """The libraries warn about their own affairs, and QGIS would show that to the user."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def in_parallel(
    work: Callable[[Item, Progress], Result], items: Sequence[Item], progress: Progress
) -> list[tuple[Item, Result]]:
    """Small fits gain nothing from threads of their own, so several run side by side, on this machine."""
    # Warning filters belong to the process: entered here, they end as they began however the threads interleave.
    with quietly():
        return list(run_blocks(lambda item: work(item, progress.quiet), items, progress, local=True))


def each_fit(
    work: Callable[[Item, Progress], Result], items: Sequence[Item], samples: Samples, progress: Progress
) -> list[Result]:
    """For fits to these samples: side by side, or in turn if there are so many that each has threads of its own."""
    if samples.values.size <= THREADED_VALUES:
        return [result for _, result in in_parallel(work, items, progress)]
    return [work(item, progress.quiet) for item in progress.over(items)]


def fit(learner: Learner, samples: Samples, progress: Progress = SILENT) -> Fitted:
    progress.check()
    samples, notes = _usable(learner, samples)
    classes = tuple(int(value) for value in np.unique(samples.target)) if learner.classify else ()
    if len(classes) == 1:
        raise InputError(f"All {len(samples):,} training samples are of one class. Add samples of another.")
    settings = dict(learner.settings)
    if learner.kind.usual_samples:
        settings.pop("max_samples", None)
    with quietly():
        estimator = learner.kind.fit(learner, settings, samples, progress)
    progress.reach(1.0)
    kept = samples.values[np.random.default_rng(0).permutation(len(samples))[:_KEPT_ROWS]]
    return Fitted(learner, estimator, samples.features, classes, kept, tuple(notes))


def _usable(learner: Learner, samples: Samples) -> tuple[Samples, list[str]]:
    complete = np.isfinite(samples.target)
    if not learner.kind.takes_nan:
        complete &= ~np.isnan(samples.values).any(axis=1)
    notes = []
    if not complete.all():
        notes.append(f"{learner.title} left out {np.sum(~complete):,} samples with an unknown value.")
        samples = samples.take(complete)
    if len(samples) < 2:
        raise InputError(f"{learner.title} has {len(samples)} complete samples to learn from. Add more.")
    kind = learner.kind
    most = learner.settings.get("max_samples", kind.usual_samples) if kind.usual_samples else np.inf
    if min(most, len(samples)) > (kind.most_samples or np.inf):
        raise InputError(f"{learner.title} takes at most {kind.most_samples:,} samples. Use fewer.")
    if len(samples) > most:
        notes.append(f"{learner.title} was fitted to a random {most:,} of the {len(samples):,} samples.")
        # Ranks within a shuffle that is sorted by class, so that each class keeps its share.
        ranks = random_folds(len(samples), len(samples), learner.seed, samples.target if learner.classify else None)
        samples = samples.take(np.isin(ranks, np.linspace(0, len(samples) - 1, int(most)).round()))
    return samples, notes
