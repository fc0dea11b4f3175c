"""Compares pairs of days tile by tile, and adds up the results by zone."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..analysis.zones import Weights, ZoneCover
from ..io.areas import cell_areas_m2
from ..io.blocks import Block, cut_runs, resources
from ..io.grid import Grid, Window
from ..io.stack import Stack
from ..learning.model import Model
from .inputs import REACH, STRIDE
from .siamese import similarity_maps
from .ssim import ssim_map
from .verdicts import Rules

TILE = 256
_BYTES_PER_CELL = 24

# What is added up over the cells valid on both days. The first five count cells, and the last three square metres.
SUMS = ("cells", "similarity", "ssim", "outside", "snowy", "area", "swe", "previous_swe")
_BY_CELL = 5


class Compared(NamedTuple):
    sums: np.ndarray  # (pair, one of SUMS, zone)
    by_cell: np.ndarray  # (one of the first four SUMS, row, column), over the pairs
    peak_mm: float
    change: np.ndarray | None  # (pair, row, column)


@dataclass(frozen=True)
class Comparison:
    """The work on one block, whose `bands` count pairs: band `first[pair]` of the stack against `second[pair]`."""

    stack: Stack
    first: np.ndarray
    second: np.ndarray
    model: Model
    rules: Rules
    cover: ZoneCover | None
    whole_grid: bool
    keep_maps: bool

    def blocks(self) -> list[Block]:
        """Unless the `whole_grid` is wanted, only the zones' part of the grid is worked on."""
        area = self.cover.window if self.cover and not self.whole_grid else self.stack.grid.whole
        tiles = [
            Window(row, col, min(TILE, area.row + area.height - row), min(TILE, area.col + area.width - col))
            for row in range(area.row, area.row + area.height, TILE)
            for col in range(area.col, area.col + area.width, TILE)
        ]
        cells = max(window.height * window.width for window in map(self._with_margin, tiles))
        runs = cut_runs(len(self.first), resources().block_bytes // (_BYTES_PER_CELL * cells))
        return [Block(tile, pairs) for pairs in runs for tile in tiles]

    def __call__(self, block: Block) -> Compared:
        days, places = np.unique(np.append(self.first[block.bands], self.second[block.bands]), return_inverse=True)
        first, second = np.split(places, 2)
        window = self._with_margin(block.window)
        inner = block.window.within(window).slices
        swe_mm = self.stack.read(window, days)
        np.maximum(swe_mm, 0, out=swe_mm)
        by_area = _weights(self.stack.grid, self.cover, block.window)
        by_count = replace(by_area, area_m2=by_area.fraction)
        sums = np.zeros((len(first), len(SUMS), by_area.count))
        by_cell = np.zeros((4, *block.window.shape))
        change = np.empty((len(first), *block.window.shape), np.float32) if self.keep_maps else None
        for pair, similarity in enumerate(similarity_maps(self.model, swe_mm, first, second)):
            before, after = swe_mm[first[pair]], swe_mm[second[pair]]
            ssim = ssim_map(before, after, self.rules.ssim_data_range_mm)
            values = self._cell_values(similarity[inner], ssim[inner], before[inner], after[inner])
            by_cell += values[:4]
            if self.cover is None:
                flat = values.reshape(len(SUMS), -1)
                sums[pair, :_BY_CELL, 0] = flat[:_BY_CELL].sum(1)
                sums[pair, _BY_CELL:, 0] = np.einsum("qc,c->q", flat[_BY_CELL:], by_area.area_m2)
            else:
                sums[pair, :_BY_CELL] = by_count.sums(values[:_BY_CELL])[0]
                sums[pair, _BY_CELL:] = by_area.sums(values[_BY_CELL:])[0]
            if change is not None:
                change[pair] = 1 - similarity[inner]
        return Compared(sums, by_cell, float(np.fmax.reduce(swe_mm, axis=None, initial=0)), change)

    def _cell_values(
        self, similarity: np.ndarray, ssim: np.ndarray, before: np.ndarray, after: np.ndarray
    ) -> np.ndarray:
        """One map for each of `SUMS`, with zero where either day is masked."""
        valid, deeper = ~np.isnan(similarity), np.maximum(before, after)
        outside = deeper > self.rules.highest_swe_mm
        values = np.array([valid, similarity, ssim, outside, deeper > 0, valid, after, before], np.float32)
        values.reshape(len(SUMS), -1)[:, np.flatnonzero(~valid)] = 0
        return values

    def _with_margin(self, tile: Window) -> Window:
        """All that the tile's cells depend on, placed so that the network pools as it would on the whole grid."""
        grid = self.stack.grid
        row, col = (max(0, (start - REACH) // STRIDE * STRIDE) for start in (tile.row, tile.col))
        bottom, right = min(grid.height, tile.row + tile.height + REACH), min(grid.width, tile.col + tile.width + REACH)
        return Window(row, col, bottom - row, right - col)


@lru_cache(maxsize=24)
def _weights(grid: Grid, cover: ZoneCover | None, tile: Window) -> Weights:
    """Cached, as true areas take as long as twenty pairs. Without zones, all cells are one zone."""
    if cover:
        return cover.weights(tile)
    areas = np.nan_to_num(cell_areas_m2(grid, tile)).ravel()
    return Weights(1, np.zeros(areas.size, int), np.arange(areas.size), np.ones(areas.size), areas)
