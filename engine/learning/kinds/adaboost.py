"""AdaBoost on decision stumps, quick enough for a hundred repeats.

It follows scikit-learn's SAMME, but ranks each feature once and not in every round.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ...errors import InputError
from ...progress import Progress
from ..ensembles import Nodes, ensemble_graph
from ..graph import Graph
from ..learners import Kind, Learner, Span
from ..samples import Samples


class Stump(NamedTuple):
    """It gives its `say` to the class `below` where the feature is at most the threshold, else to `above`."""

    feature: int
    threshold: float
    below: int
    above: int
    say: float

    def choices(self, values: np.ndarray) -> np.ndarray:
        # As an array, the threshold keeps its precision beside float32 in every numpy.
        return np.where(values[:, self.feature] <= np.array([self.threshold]), self.below, self.above)


@dataclass(frozen=True)
class BoostedStumps:
    stumps: tuple[Stump, ...]
    features: int
    classes: tuple[int, ...]

    @property
    def _scale(self) -> float:
        """From votes to logits, as in scikit-learn."""
        return len(self.classes) / (len(self.classes) - 1) ** 2 / sum(stump.say for stump in self.stumps)

    def predict_proba(self, values: np.ndarray) -> np.ndarray:
        votes, rows = np.zeros((len(values), len(self.classes))), np.arange(len(values))
        for stump in self.stumps:
            votes[rows, stump.choices(values)] += stump.say
        odds = np.exp(votes * self._scale)
        return odds / odds.sum(axis=1, keepdims=True)

    def graph(self) -> Graph:
        feature, threshold, below, above, say = map(np.array, zip(*self.stumps, strict=True))
        # Three nodes to a stump: its split, then its two leaves.
        chosen = np.column_stack([below, below, above]).ravel()
        value = np.eye(len(self.classes))[chosen] * (say * self._scale).repeat(3)[:, None]
        value, link = (np.diff(value), "LOGISTIC") if len(self.classes) == 2 else (value, "SOFTMAX")
        splits = (column.repeat(3) for column in (np.arange(len(say)), feature, threshold, np.zeros(len(say), bool)))
        branches = (np.tile([leaf, -1, -1], len(say)) for leaf in (1, 2))
        nodes = Nodes._make([*splits, *branches, np.arange(value.shape[1]), value])
        return ensemble_graph(nodes, self.features, self.classes, link)


def _fit(_learner: Learner, settings: dict[str, Any], samples: Samples, progress: Progress) -> BoostedStumps:
    classes, target = np.unique(samples.target, return_inverse=True)
    rounds, stumps = settings.get("n_estimators", 50), []
    for stump in islice(boost(samples.values, target, samples.weights), rounds):
        stumps.append(stump)
        progress.reach(len(stumps) / rounds)
    if not stumps:
        raise InputError("No feature tells the classes apart. Check that the columns hold measurements.")
    return BoostedStumps(tuple(stumps), samples.values.shape[1], tuple(map(int, classes)))


def boost(values: np.ndarray, target: np.ndarray, weights: np.ndarray | None = None) -> Iterator[Stump]:
    """One stump after another, until one is perfect or no better than chance. `target` counts the classes from 0."""
    (count, features), classes = values.shape, int(target.max()) + 1
    levels, ranks = zip(*(np.unique(column, return_inverse=True) for column in values.T), strict=True)
    # The distinct values of all features lie end to end, so that one running sum serves them all.
    ends = np.cumsum([len(level) for level in levels])
    flat, feature_of = np.concatenate(levels).astype(float), np.repeat(np.arange(features), np.diff(ends, prepend=0))
    cells = np.concatenate(
        [target * ends[-1] + rank + end - rank.max() - 1 for rank, end in zip(ranks, ends, strict=True)]
    )
    weights = np.full(count, 1 / count) if weights is None else weights.astype(float) / weights.sum(dtype=float)
    while True:
        totals = np.bincount(target, weights, classes)
        histogram = np.bincount(cells, np.tile(weights, features), classes * ends[-1]).reshape(classes, -1)
        histogram[:, ends[:-1]] -= totals[:, None]
        left = histogram.cumsum(axis=1)
        right = totals[:, None] - left
        purity = _purity(left) + _purity(right)
        purity[ends - 1] = -1  # nothing lies above a feature's highest value
        best = int(purity.argmax())
        if purity[best] < 0:
            return
        sides = int(left[:, best].argmax()), int(right[:, best].argmax())
        stump = Stump(int(feature_of[best]), flat[best : best + 2].mean(), *sides, 1.0)
        wrong = stump.choices(values) != target
        error = weights @ wrong
        if error >= 1 - 1 / classes:
            return
        if not error:
            yield stump
            return
        say = np.log((1 - error) / error * (classes - 1))
        yield stump._replace(say=say)
        weights *= np.where(wrong, np.exp(say), 1)
        weights /= weights.sum()


def _purity(side: np.ndarray) -> np.ndarray:
    """The weight of one side of each split less its Gini impurity."""
    return np.einsum("ij,ij->j", side, side) / np.maximum(side.sum(axis=0), 1e-12)


KIND = Kind("AdaBoost", _fit, {"n_estimators": Span(20, 400, log=True, whole=True)}, regresses=False)
