"""Gets a graph's answers for rows by the fastest way that gives what onnxruntime would."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from .estimator import JoblibEstimator
from .masks import LeafMasks
from .runtime import Answers, Runtime
from .trees import Trees, read_trees


class Predictor:
    def __init__(self, runner: Runtime | JoblibEstimator, features: int) -> None:
        self._runner, self._features = runner, features

    @cached_property
    def trees(self) -> Trees | None:
        return read_trees(self._runner.graph, self._features) if isinstance(self._runner, Runtime) else None

    @cached_property
    def masks(self) -> LeafMasks | None:
        return LeafMasks.of(self.trees) if self.trees else None

    def answer(self, columns: Sequence[np.ndarray], static: Sequence[int], cell: np.ndarray) -> Answers:
        """`static` columns have a value per cell, and `cell` says whose each row is. The others have one per row."""

        def run(rows: np.ndarray | slice) -> Answers:
            chosen = [column[cell[rows] if key in static else rows] for key, column in enumerate(columns)]
            return self._runner.answer(np.column_stack(chosen))

        trees, masks = self.trees, self.masks
        if trees is None or masks is None:
            return run(slice(None))
        scores = masks.scores(columns, static, cell)
        if not trees.classifies:
            return Answers(np.exp(scores[:, 0]) if trees.link == "EXP" else scores[:, 0])
        if scores.shape[1] == 1:
            margin = scores[:, 0] - trees.even_score
            indexes = (margin > 0).astype(np.intp)
        else:
            margin, indexes = np.diff(np.sort(scores, axis=1)[:, -2:])[:, 0], scores.argmax(axis=1)
        probabilities = _probabilities(scores, trees.link)
        # Summing in another order could tip a tie, so onnxruntime settles those.
        ties = np.flatnonzero(np.abs(margin) <= trees.rounding)
        if ties.size:
            indexes[ties] = run(ties).values
        return Answers(indexes, probabilities)


def _probabilities(scores: np.ndarray, link: str) -> np.ndarray:
    if scores.shape[1] == 1:
        with np.errstate(over="ignore"):
            second = scores[:, 0] if link == "NONE" else 1 / (1 + np.exp(-scores[:, 0]))
        return np.array([1 - second, second]).T
    if link == "NONE":
        return scores
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
