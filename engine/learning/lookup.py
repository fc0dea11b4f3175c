"""Classifies a few integer bands by a table, with the labels that the trees themselves would give.

Each band is cut at some of the trees' thresholds. Within a cell of the resulting table, every tree can reach only a
few leaves, which bounds the vote; where the bounds agree on a class, that is the cell's. A cell is worked out when a
pixel first falls in it, since real scenes touch few. Only pixels in undecided cells go to the trees.
"""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from weakref import WeakKeyDictionary

import numpy as np

from ..io.band import Band
from ..io.writer import NO_CLASS
from .masks import leaf_ranks, reachable
from .model import Model
from .trees import Trees

_MOST_CELLS = 2**24
_MOST_FEATURES = 6
_PIXELS_AT_ONCE = 2**16
_BITS = 32
# What a cell holds. New memory is zero and costs nothing until it is touched; a class is stored as its value + 2.
_UNSEEN, _UNDECIDED, _FIRST_CLASS = 0, 1, 2
_NO_DATA = 255

_TABLES: WeakKeyDictionary[Model, LookupTable | None] = WeakKeyDictionary()
_BUILDING = threading.Lock()


def classify_packed(model: Model, packed: Mapping[str, np.ndarray], bands: Mapping[str, Band]) -> np.ndarray:
    """Class values as bytes, 255 where a band is unknown. Other models and other numbers take the ordinary way."""
    names, shape = model.card.names, next(iter(packed.values())).shape
    small = all(name in packed and packed[name].dtype.kind in "iu" and packed[name].itemsize <= 2 for name in names)
    table = lookup_table(model) if small else None
    if table is None:
        physical = {name: bands[name].physical(plane) for name, plane in packed.items()}
        return np.nan_to_num(model.predict(physical), nan=NO_CLASS).astype(np.uint8)
    planes, meanings = [packed[name].reshape(-1) for name in names], [bands[name] for name in names]
    labels, undecided = table.look_up(planes, meanings)
    for start in range(0, len(undecided), _PIXELS_AT_ONCE):
        pixels = undecided[start : start + _PIXELS_AT_ONCE]
        columns = [band.physical(plane.take(pixels)) for band, plane in zip(meanings, planes, strict=True)]
        labels[pixels] = table.class_values.take(model.predictor.answer(columns, (), pixels).values)
    return labels.reshape(shape)


def lookup_table(model: Model) -> LookupTable | None:
    with _BUILDING:
        if model not in _TABLES:
            card = model.card
            values = [int(entry.value) for entry in card.classes]
            plain = not card.parts and not any(feature.optional for feature in card.features)
            fits = plain and values and max(values) + _FIRST_CLASS < _NO_DATA and len(card.names) <= _MOST_FEATURES
            trees = model.predictor.trees if fits else None
            _TABLES[model] = LookupTable(trees, values) if trees else None
        return _TABLES[model]


class LookupTable:
    """Threads may fill the same cell at once; they write the same byte."""

    def __init__(self, trees: Trees, class_values: Sequence[int]) -> None:
        self._trees, self.class_values = trees, np.array(class_values, np.uint8)
        self._cuts = _choose_cuts(trees)
        # Along each band there is a place for each interval, and one for no data.
        self._shape = tuple(len(cuts) + 2 for cuts in self._cuts)
        self._cells = np.zeros(int(np.prod(self._shape)), np.uint8)
        self._offsets: dict[object, np.ndarray] = {}
        rank = leaf_ranks(trees)
        word, place = np.cumsum(rank % _BITS == 0) - 1, rank % _BITS
        bit = np.uint32(1) << place.astype(np.uint32)
        self._leaves = [reachable(trees, band, cuts, word, bit) for band, cuts in enumerate(self._cuts)]
        self._first_leaves = np.flatnonzero(place == 0)

    def look_up(self, packed: Sequence[np.ndarray], bands: Sequence[Band]) -> tuple[np.ndarray, np.ndarray]:
        """The class of each pixel, and the indexes of those that the table cannot decide."""
        offsets = [self._band_offsets(axis, band, packed[axis].dtype) for axis, band in enumerate(bands)]
        numbers = [plane.view(f"u{plane.itemsize}") for plane in packed]
        codes = np.empty(len(packed[0]), np.uint8)
        for start in range(0, len(codes), _PIXELS_AT_ONCE):
            pixels = slice(start, start + _PIXELS_AT_ONCE)
            cells = offsets[0].take(numbers[0][pixels], mode="wrap")
            for table, plane in zip(offsets[1:], numbers[1:], strict=True):
                cells += table.take(plane[pixels], mode="wrap")
            found = self._cells.take(cells, out=codes[pixels], mode="wrap")
            if found.min() == _UNSEEN:
                unseen = np.flatnonzero(found == _UNSEEN)
                self._fill(np.unique(cells[unseen]))
                found[unseen] = self._cells[cells[unseen]]
        undecided = np.flatnonzero(codes == _UNDECIDED)
        codes -= (codes != _NO_DATA).view(np.uint8) * np.uint8(_FIRST_CLASS)
        return codes, undecided

    def _band_offsets(self, axis: int, band: Band, dtype: np.dtype) -> np.ndarray:
        """For every packed number, its share of the cell's index."""
        key = (axis, dtype, band.scale, band.offset, band.nodata, band.valid_range, band.excluded)
        offsets = self._offsets.get(key)
        if offsets is None:
            physical = band.physical(np.arange(256**dtype.itemsize, dtype=f"u{dtype.itemsize}").view(dtype))
            places = np.where(np.isfinite(physical), np.searchsorted(self._cuts[axis], physical), self._shape[axis] - 1)
            if len(self._offsets) > 64:
                self._offsets.clear()
            offsets = self._offsets[key] = (places * np.prod(self._shape[axis + 1 :], dtype=int)).astype(np.int32)
        return offsets

    def _fill(self, cells: np.ndarray) -> None:
        step = max(1, 2**17 // len(self._first_leaves))
        for start in range(0, len(cells), step):
            some = cells[start : start + step]
            places = np.unravel_index(some, self._shape)
            words = self._leaves[0].take(places[0], axis=0)
            for table, place in zip(self._leaves[1:], places[1:], strict=True):
                words &= table.take(place, axis=0)
            no_data = (np.transpose(places) == np.subtract(self._shape, 1)).any(axis=1)
            self._cells[some] = np.where(no_data, np.uint8(_NO_DATA), self._decide(*self._bounds(words)))

    def _bounds(self, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The least and the most that the scores can be, as (cells, scores), given the leaves in reach."""
        trees, used = self._trees, np.flatnonzero(words != 0)
        cell, word = np.divmod(used, words.shape[1])
        first_leaf, bits = self._first_leaves[word], words.reshape(-1)[used]
        # Leaves are sorted by value, so a tree's lowest bit is its least and its highest bit its most.
        starts = np.flatnonzero(np.diff(cell * len(trees.score_of_tree) + trees.tree[first_leaf], prepend=-1))
        ends = np.append(starts[1:], len(used)) - 1
        slots = cell[starts] * len(trees.base) + trees.score_of_tree[trees.tree[first_leaf[starts]]]

        def total(at: np.ndarray, highest: np.ndarray) -> np.ndarray:
            values = trees.value[first_leaf[at] + np.frexp(highest.astype(float))[1] - 1]
            return np.bincount(slots, values, len(words) * len(trees.base)).reshape(len(words), -1) + trees.base

        return total(starts, bits[starts] & (~bits[starts] + 1)), total(ends, bits[ends])

    def _decide(self, least: np.ndarray, most: np.ndarray) -> np.ndarray:
        if least.shape[1] == 1:
            even = np.full_like(least, self._trees.even_score)
            least, most = np.hstack([even, least]), np.hstack([even, most])
        rows, best = np.arange(len(least)), least.argmax(axis=1)
        most[rows, best] = -np.inf
        sure = least[rows, best] - most.max(axis=1) > 2 * self._trees.rounding
        return np.where(sure, self.class_values[best] + np.uint8(_FIRST_CLASS), np.uint8(_UNDECIDED))


def _choose_cuts(trees: Trees) -> list[np.ndarray]:
    """The thresholds that matter most, as many as the table has room for."""
    size = np.abs(trees.value - (np.bincount(trees.tree, trees.value) / np.bincount(trees.tree))[trees.tree])
    thresholds = [trees.thresholds(band) for band in range(trees.low.shape[1])]
    cuts, room = list(thresholds), float(_MOST_CELLS)
    for done, band in enumerate(np.argsort([len(edges) for edges in thresholds])):
        edges, count = thresholds[band], int(room ** (1 / (len(cuts) - done)) + 1e-9) - 2
        if len(edges) > count:
            sides = np.concatenate([trees.low[:, band], trees.high[:, band]])
            finite = np.isfinite(sides)
            weights = np.bincount(np.searchsorted(edges, sides[finite]), np.tile(size, 2)[finite]) + 1e-12
            cuts[band] = edges[_spread(weights, count)]
        room /= len(cuts[band]) + 2
    return cuts


def _spread(weights: np.ndarray, count: int) -> np.ndarray:
    """`count` indexes with about equal weight between them. One that outweighs a whole step is always taken."""
    heaviest = np.sort(weights)[::-1][:count]
    steps = (weights.sum() - np.cumsum(heaviest) + heaviest) / (count - np.arange(count))
    capped = np.cumsum(np.minimum(weights, steps.min()))
    return np.unique(np.searchsorted(capped, (np.arange(count) + 0.5) * capped[-1] / count))
