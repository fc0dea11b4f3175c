"""Predicts with small trees by leaf bit masks, after the idea of QuickScorer (Lucchese et al., 2015).

A tree is one machine word with a bit per leaf. For each interval between a feature's thresholds, a table holds the
leaves that a value there can be in. A row's words, ANDed over its features, keep exactly one bit each.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .trees import Trees

MOST_LEAVES = 64
_MOST_TABLE_BYTES = 96 * 2**20
_WORKING_WORDS = 2**16  # a few arrays of this size stay in the processor's cache
_GRID_STEPS = 4096
# Multiplying by a de Bruijn sequence leaves a different number in the top bits for each single bit.
_DE_BRUIJN = {16: 0x09AF, 32: 0x077CB531, 64: 0x03F79D71B4CB0A89}


def reachable(trees: Trees, feature: int, cuts: np.ndarray, word: np.ndarray, bit: np.ndarray) -> np.ndarray:
    """The leaves that each interval between the cuts touches, as (intervals + 1, words); the last row is for NaN."""
    low, high = trees.low[:, feature], trees.high[:, feature]
    first, last = np.searchsorted(cuts, low, "right"), np.searchsorted(cuts, high, "left")
    table = np.zeros((len(cuts) + 2, word[-1] + 1), bit.dtype)
    real, nan = low < high, trees.takes_nan[:, feature]
    for rows in (first, last + 1):
        np.bitwise_xor.at(table, (rows[real], word[real]), bit[real])
    np.bitwise_xor.accumulate(table, axis=0, out=table)
    np.bitwise_or.at(table[-1], word[nan], bit[nan])
    return table


def leaf_ranks(trees: Trees) -> np.ndarray:
    """Each leaf's place in its tree."""
    return np.arange(len(trees.tree)) - np.searchsorted(trees.tree, trees.tree)


class Intervals:
    """`np.searchsorted`, several times faster: a regular grid guesses, and only crowded steps are searched."""

    def __init__(self, cuts: np.ndarray) -> None:
        self._cuts, self._above = cuts, np.append(cuts, np.float32(np.inf))
        self._scale = np.float32(min(_GRID_STEPS / (float(cuts[-1]) - float(cuts[0]) or 1.0), 1e30))
        self._below = np.searchsorted(self._step(cuts), np.arange(_GRID_STEPS + 1))

    def _step(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore", invalid="ignore"):
            return np.clip((values - self._cuts[0]) * self._scale, 0, _GRID_STEPS).astype(np.intp)

    def of(self, values: np.ndarray) -> np.ndarray:
        """How many cuts are below each value; NaN gets the row after the last interval."""
        found = self._below.take(self._step(values), mode="clip")
        found += values > self._above.take(found)
        crowded = np.flatnonzero(values > self._above.take(found))
        found[crowded] = np.searchsorted(self._cuts, values[crowded])
        found[np.isnan(values)] = len(self._cuts) + 1
        return found


class LeafMasks:
    def __init__(self, trees: Trees, cuts: dict[int, np.ndarray]) -> None:
        self._trees, count = trees, len(trees.score_of_tree)
        # A word also has to hold the index of any leaf's value.
        self._bits = min(bits for bits in _DE_BRUIJN if bits >= trees.most_leaves and count * bits <= 2 ** (bits - 1))
        self._word = np.dtype(f"u{self._bits // 8}").type
        bit = self._word(1) << leaf_ranks(trees).astype(self._word)
        self._intervals = {feature: Intervals(edges) for feature, edges in cuts.items()}
        self._tables = {feature: reachable(trees, feature, edges, trees.tree, bit) for feature, edges in cuts.items()}
        self._values = np.zeros(count * self._bits, np.float32)
        self._values[trees.tree * self._bits + self._slots(bit).astype(np.intp)] = trees.value
        self._rows = max(16, _WORKING_WORDS * max(1, 32 // self._bits) // count)
        self._offsets = np.tile(np.arange(count, dtype=self._word) * self._word(self._bits), (self._rows, 1))
        self._spans = np.searchsorted(trees.score_of_tree, np.arange(len(trees.base) + 1))

    @classmethod
    def of(cls, trees: Trees) -> LeafMasks | None:
        """None if the trees are too large for it."""
        if trees.most_leaves > MOST_LEAVES:
            return None
        cuts = {feature: trees.thresholds(feature) for feature in range(trees.low.shape[1])}
        # Every split turns NaN away on one side. One that only asks whether a value is known has no finite threshold.
        asked = np.count_nonzero(~trees.takes_nan, axis=0).tolist()
        cuts = {key: edges if edges.size else np.zeros(1, np.float32) for key, edges in cuts.items() if asked[key]}
        size = sum(map(len, cuts.values())) * len(trees.score_of_tree) * 8
        return cls(trees, cuts) if cuts and size <= _MOST_TABLE_BYTES else None

    def _slots(self, words: np.ndarray) -> np.ndarray:
        """Turns each word's one bit into a number below the word's length, in place."""
        words *= self._word(_DE_BRUIJN[self._bits])
        words >>= self._word(self._bits - self._bits.bit_length() + 1)
        return words

    def scores(self, columns: Sequence[np.ndarray], static: Sequence[int], cell: np.ndarray) -> np.ndarray:
        """Shape (rows, scores). `static` columns have a value per cell, and `cell` says whose each row is."""
        lookups = {key: (table, self._intervals[key].of(columns[key])) for key, table in self._tables.items()}
        fixed = [lookups.pop(key) for key in static if key in lookups]
        steps = list(lookups.values())
        if fixed:
            shared = fixed[0][0].take(fixed[0][1], axis=0)
            for table, index in fixed[1:]:
                shared &= table.take(index, axis=0)
            steps.append((shared, cell))
        scores = np.empty((len(self._trees.base), len(cell)), np.float32)
        buffers = np.empty((2, *self._offsets.shape), self._word)
        found = np.empty(self._offsets.shape, np.float32)
        for start in range(0, len(cell), self._rows):
            rows = slice(start, start + self._rows)
            words, more = buffers[:, : len(cell[rows])]
            steps[0][0].take(steps[0][1][rows], axis=0, out=words, mode="clip")
            for table, index in steps[1:]:
                words &= table.take(index[rows], axis=0, out=more, mode="clip")
            self._slots(words)
            words += self._offsets[: len(words)]
            values = self._values.take(words.view(f"i{words.itemsize}"), out=found[: len(words)], mode="clip")
            for score, first, end in zip(scores, self._spans, self._spans[1:], strict=False):
                np.einsum("ij->i", values[:, first:end], out=score[rows])
        return scores.T + self._trees.base
