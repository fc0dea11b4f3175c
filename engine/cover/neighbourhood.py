"""Means and texture over the 24 × 24 pixels around each tile of 8 × 8, which is far cheaper than a moving window."""

from __future__ import annotations

from functools import reduce

import numpy as np

from ..io.grid import Window

TILE = 8
_LAG = 2  # pixels: PlanetScope is delivered finer than it resolves, so direct neighbours say little
_FEWEST = 32  # of the 144 departures around a tile; fewer give a texture that is mostly chance


def with_surroundings(window: Window, rings: int) -> Window:
    """Whole tiles, counted from the grid's corner so that blocks agree, with some rings of tiles around them."""
    row, col = window.row // TILE * TILE, window.col // TILE * TILE
    bottom, right = (-(-edge // TILE) * TILE for edge in (window.row + window.height, window.col + window.width))
    return Window(row, col, bottom - row, right - col).grown(rings * TILE)


def local_mean(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """For each tile, the mean of the known values around it; NaN if there are none."""
    return _ratio(_tile_sums(np.where(known, values, np.float32(0))), _tile_sums(known))


def local_spread(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The standard deviation, likewise."""
    return np.sqrt(np.maximum(local_mean(values * values, known) - local_mean(values, known) ** 2, 0))


def texture(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The mean departure of a pixel from four near ones. Crowns, rocks and their shadows have it; cloud has not."""
    tiles = np.where(known, values, np.float32(np.nan)).reshape(len(values) // TILE, TILE, -1, TILE)
    before, middle, after = slice(None, -2 * _LAG), slice(_LAG, -_LAG), slice(2 * _LAG, None)
    around = tiles[:, before, :, middle] + tiles[:, after, :, middle]
    around += tiles[:, middle, :, before] + tiles[:, middle, :, after]
    departure = np.abs(tiles[:, middle, :, middle] - around / 4)
    measured = departure >= 0
    return _ratio(np.where(measured, departure, 0).sum(axis=1).sum(axis=2), measured.sum(axis=1).sum(axis=2), _FEWEST)


def widened(tiles: np.ndarray) -> np.ndarray:
    """The mean of the known values over five by five tiles."""
    known = np.isfinite(tiles)
    return _ratio(np.where(known, tiles, 0), known, rings=2)


def per_pixel(tiles: np.ndarray) -> np.ndarray:
    return tiles.repeat(TILE, axis=1).repeat(TILE, axis=0)


def _tile_sums(values: np.ndarray) -> np.ndarray:
    # Rows first: that is the direction in which numpy adds quickly.
    rows = values.reshape(len(values) // TILE, TILE, -1).sum(axis=1, dtype=np.uint8 if values.dtype == bool else None)
    return rows.reshape(len(rows), -1, TILE).sum(axis=2, dtype=np.float32)


def _ratio(totals: np.ndarray, counts: np.ndarray, fewest: int = 1, rings: int = 1) -> np.ndarray:
    (height, width), offsets = totals.shape, range(2 * rings + 1)
    padded = np.zeros((2, height + 2 * rings, width + 2 * rings), np.float32)
    padded[:, rings:-rings, rings:-rings] = totals, counts
    rows = reduce(np.add, (padded[:, offset : offset + height] for offset in offsets))
    total, count = reduce(np.add, (rows[:, :, offset : offset + width] for offset in offsets))
    return total / np.where(count >= fewest, count, np.float32(np.nan))
