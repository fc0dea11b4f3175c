"""AdaBoost on decision stumps, quick enough for the paper's hundred repeats.

It follows scikit-learn's SAMME, which fits the repeat that wins, but ranks each feature once and not in every round.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np


def boost(values: np.ndarray, target: np.ndarray, rounds: int, scored: np.ndarray) -> Iterator[np.ndarray]:
    """Fit to `values`; after each round, the weighted votes for each class (rows) of each row of `scored` (columns).

    `target` counts the classes from 0.
    """
    (count, features), classes = values.shape, int(target.max()) + 1
    levels, ranks = zip(*(np.unique(column, return_inverse=True) for column in values.T), strict=True)
    # The distinct values of all features lie end to end, so that one running sum serves them all.
    ends = np.cumsum([len(level) for level in levels])
    flat, feature_of = np.concatenate(levels).astype(float), np.repeat(np.arange(features), np.diff(ends, prepend=0))
    cells = np.concatenate(
        [target * ends[-1] + rank + end - rank.max() - 1 for rank, end in zip(ranks, ends, strict=True)]
    )
    weights, votes = np.full(count, 1 / count), np.zeros((classes, len(scored)))
    for _ in range(rounds):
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
        feature, threshold = feature_of[best], flat[best : best + 2].mean()
        below, above = left[:, best].argmax(), right[:, best].argmax()
        wrong = np.where(values[:, feature] <= threshold, below, above) != target
        error = weights @ wrong
        if error >= 1 - 1 / classes:
            return
        say = np.log((1 - error) / error * (classes - 1)) if error else 1.0
        votes[np.where(scored[:, feature] <= threshold, below, above), np.arange(len(scored))] += say
        yield votes
        if not error:
            return
        weights *= np.where(wrong, np.exp(say), 1)
        weights /= weights.sum()


def _purity(side: np.ndarray) -> np.ndarray:
    """The weight of one side of each split less its Gini impurity."""
    return np.einsum("ij,ij->j", side, side) / np.maximum(side.sum(axis=0), 1e-12)
