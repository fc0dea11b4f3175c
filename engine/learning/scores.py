"""Scores of estimates and of classes. A score that is undefined is NaN, never zero."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike


def _ratio(top: Any, bottom: Any) -> Any:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(np.asarray(bottom) != 0, np.true_divide(top, bottom), np.nan)[()]


@dataclass(frozen=True)
class RegressionScores:
    """`bias` is estimated minus observed. `r2` is 1 − SSE/SST, which can be negative; `correlation` is Pearson's."""

    count: int
    rmse: float
    mae: float
    bias: float
    r2: float
    correlation: float

    def summary(self) -> dict[str, float]:
        return asdict(self)


def known_pairs(observed: ArrayLike, estimated: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    observed, estimated = np.broadcast_arrays(np.asarray(observed, float), np.asarray(estimated, float))
    both = np.isfinite(observed) & np.isfinite(estimated)
    return observed[both], estimated[both]


def regression_scores(observed: ArrayLike, estimated: ArrayLike) -> RegressionScores:
    """Over the pairs in which both are known."""
    observed, estimated = known_pairs(observed, estimated)
    if not observed.size:
        return RegressionScores(0, *[np.nan] * 5)
    errors = estimated - observed
    # Taking off the first value first leaves a constant with exactly no variance.
    truth, guess = (values - values[0] - np.mean(values - values[0]) for values in (observed, estimated))
    squared, variance = np.mean(errors**2), np.mean(truth**2)
    return RegressionScores(
        observed.size,
        float(np.sqrt(squared)),
        float(np.abs(errors).mean()),
        float(errors.mean()),
        float(1 - _ratio(squared, variance)),
        float(_ratio(np.mean(truth * guess), np.sqrt(variance * np.mean(guess**2)))),
    )


@dataclass(frozen=True)
class Detection:
    """How well one class was found. The counts may be arrays, such as one per meadow; then so are the scores."""

    hits: Any
    false_alarms: Any
    misses: Any
    correct_negatives: Any

    @classmethod
    def of(cls, truth: ArrayLike, found: ArrayLike) -> Detection:
        truth, found = np.asarray(truth, bool), np.asarray(found, bool)
        hits, real, claimed = (int(np.count_nonzero(flags)) for flags in (truth & found, truth, found))
        return cls(hits, claimed - hits, real - hits, truth.size - real - claimed + hits)

    def __add__(self, other: Detection) -> Detection:
        return Detection(*(mine + vars(other)[name] for name, mine in vars(self).items()))

    @property
    def count(self) -> Any:
        return self.hits + self.false_alarms + self.misses + self.correct_negatives

    @property
    def precision(self) -> Any:
        return _ratio(self.hits, self.hits + self.false_alarms)

    @property
    def recall(self) -> Any:
        return _ratio(self.hits, self.hits + self.misses)

    @property
    def f1(self) -> Any:
        """Undefined only where the class was neither present nor found."""
        return _ratio(2 * self.hits, 2 * self.hits + self.false_alarms + self.misses)

    @property
    def accuracy(self) -> Any:
        return _ratio(self.hits + self.correct_negatives, self.count)

    @property
    def pbias(self) -> Any:
        """By how many percent more was found than is there."""
        return 100 * _ratio(np.subtract(self.false_alarms, self.misses, dtype=float), self.hits + self.misses)

    def summary(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in ("count", "precision", "recall", "f1", "accuracy")}


@dataclass(frozen=True)
class Confusion:
    """`counts[true class, predicted class]`, in the order of `labels`."""

    counts: np.ndarray
    labels: Sequence[str]

    @classmethod
    def of(cls, truth: ArrayLike, predicted: ArrayLike, values: Sequence[Any], labels: Sequence[str] = ()) -> Confusion:
        """A pair in which either is not one of `values`, such as NaN, is left out."""
        real, claimed = ([np.asarray(side) == value for value in values] for side in (truth, predicted))
        counts = np.array([[np.count_nonzero(row & column) for column in claimed] for row in real])
        return cls(counts, tuple(labels) or tuple(map(str, values)))

    @property
    def _per_class(self) -> Detection:
        hits, real, claimed = np.diag(self.counts), np.sum(self.counts, axis=1), np.sum(self.counts, axis=0)
        return Detection(hits, claimed - hits, real - hits, self.count - real - claimed + hits)

    @property
    def count(self) -> int:
        return int(np.sum(self.counts))

    @property
    def accuracy(self) -> float:
        return float(_ratio(np.trace(self.counts), self.count))

    @property
    def kappa(self) -> float:
        """Cohen's: the agreement beyond chance."""
        chance = _ratio(np.sum(self.counts, axis=0, dtype=float) @ np.sum(self.counts, axis=1), float(self.count) ** 2)
        return float(_ratio(self.accuracy - chance, 1 - chance))

    @property
    def precision(self) -> np.ndarray:
        return self._per_class.precision

    @property
    def recall(self) -> np.ndarray:
        return self._per_class.recall

    @property
    def f1(self) -> np.ndarray:
        return self._per_class.f1

    def summary(self) -> dict[str, float]:
        by_class = {f"f1 {label}": float(f1) for label, f1 in zip(self.labels, self.f1, strict=True)}
        return {"count": self.count, "accuracy": self.accuracy, **by_class}


class Roc(NamedTuple):
    false_rate: np.ndarray
    true_rate: np.ndarray
    area: float


def roc(truth: ArrayLike, score: ArrayLike) -> Roc:
    """The receiver operating characteristic, with a point for each distinct score."""
    truth, score = known_pairs(truth, score)
    _, rank = np.unique(-score, return_inverse=True)
    false, true = (np.append(0, np.cumsum(np.bincount(rank, weights))) for weights in (1 - truth, truth))
    false, true = _ratio(false, false[-1]), _ratio(true, true[-1])
    return Roc(false, true, float(np.diff(false) @ (true[1:] + true[:-1]) / 2) if truth.size else np.nan)
