"""Slope, aspect and roughness of a DEM in any CRS, on its own cells or gathered into coarser ones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..io.band import Band
from ..io.grid import Grid, Window
from ..io.stack import Stack
from ..io.strips import strips
from .dem import open_dem
from .terrain_surface import on_cells, surface

TERRAIN_UNITS = {"elevation": "m", "slope": "°", "aspect": "°", "elevation_sd": "m", "slope_sd": "°"}
GATHERS_FROM = 3.9  # DEM cells in one cell: twice as coarse, less rounding

_CELLS_AT_ONCE = 160_000


def terrain_on(dem: Stack, grid: Grid | None = None, min_coverage: float = 0.5) -> Stack:
    """The bands of `TERRAIN_UNITS`, computed as they are read. Aspect is clockwise from true north.

    On a `grid` at least twice as coarse as the DEM, each cell sums up the DEM cells whose centres it holds, and is
    unknown if they cover less than `min_coverage` of it. Otherwise the deviations are those of 3 × 3 DEM cells.
    """
    dem = open_dem(dem)
    grid = grid or dem.grid
    dem.on(grid)  # refuses a grid elsewhere
    coarse = dem_cells_per_cell(dem.grid, grid) >= GATHERS_FROM
    source = _Gathered(dem, grid, min_coverage) if coarse else _Resampled(dem, grid)
    return Stack.of(Band(source, index, name, unit=unit) for index, (name, unit) in enumerate(TERRAIN_UNITS.items()))


def dem_cells_per_cell(dem: Grid, grid: Grid) -> float:
    """How many cells of the DEM one cell of `grid` holds, in the middle of the DEM."""
    rows, cols = dem.height / 2 + np.array([0.1, 0.2, 0.1]), dem.width / 2 + np.array([0.1, 0.1, 0.2])
    down, across = grid.position(*dem.xy(rows, cols), dem.crs)
    share = abs((down[1] - down[0]) * (across[2] - across[0]) - (down[2] - down[0]) * (across[1] - across[0])) / 0.01
    return float(1 / share) if share > 0 else (grid.cell_size_m / dem.cell_size_m) ** 2


@dataclass(frozen=True, eq=False)
class _Terrain:
    dem: Stack
    grid: Grid

    @property
    def files(self) -> tuple[str, ...]:
        return self.dem.files

    @property
    def tile(self) -> tuple[int, int]:
        return 1, self.grid.width


def _bearing(east: np.ndarray, north: np.ndarray) -> np.ndarray:
    """Unknown where the ground is flat, or its slopes cancel out."""
    bearing = np.arctan2(east, north) * (180 / np.pi)
    bearing[bearing < 0] += 360
    bearing[bearing == 360] = 0
    bearing[east * east + north * north <= 1e-12] = np.nan
    return bearing


def _local_deviation(values: np.ndarray) -> np.ndarray:
    """Of the known values among 3 × 3 cells, for all but the outermost cells."""
    centre = values[1:-1, 1:-1]
    count, total, squares = np.zeros((3, *centre.shape), np.float32)
    for row, col in np.ndindex(3, 3):
        apart = values[row : row + centre.shape[0], col : col + centre.shape[1]] - centre
        unknown = np.isnan(apart)
        apart[unknown] = 0
        count += ~unknown
        total += apart
        squares += apart * apart
    with np.errstate(invalid="ignore"):
        return np.sqrt(np.maximum(squares / count - (total / count) ** 2, 0))


def _strips(window: Window) -> list[Window]:
    return strips(window, min(round(window.height * window.width / _CELLS_AT_ONCE), window.height // 16))


@dataclass(frozen=True, eq=False)
class _Local(_Terrain):
    """On the DEM's own cells: the four parts of `surface`, which can be interpolated, and the two deviations."""

    def read(self, indexes: Sequence[int], window: Window) -> np.ndarray:
        values = np.empty((len(indexes), *window.shape), np.float32)
        for strip in _strips(window):
            planes = surface(self.dem, strip.grown(1))
            for part, index in zip(values[(slice(None), *strip.within(window).slices)], indexes, strict=True):
                part[:] = planes[index][1:-1, 1:-1] if index < 4 else _local_deviation(planes[index - 4])
        return values


@dataclass(frozen=True, eq=False)
class _Resampled(_Terrain):
    def read(self, indexes: Sequence[int], window: Window) -> np.ndarray:
        local, needed = _Local(self.dem, self.dem.grid), range(6 if max(indexes) > 2 else 4)
        values = Stack(self.grid, tuple(Band(local, index) for index in needed), "bilinear").read(window)
        values[2] = _bearing(values[2], values[3])
        return values[[(0, 1, 2, 4, 5)[index] for index in indexes]]


@dataclass(frozen=True, eq=False)
class _Gathered(_Terrain):
    min_coverage: float = 0.5

    def read(self, indexes: Sequence[int], window: Window) -> np.ndarray:
        sums = np.zeros((8, window.height * window.width))
        needed = self.dem.grid.covering(self.grid.part(window).extent)
        for strip in _strips(needed.grown(2).overlap(self.dem.grid.whole) or needed) if needed else []:
            self._add(sums, strip, window)
        with np.errstate(divide="ignore", invalid="ignore"):
            height, slope, east, north, height_squared, slope_squared = sums[2:] / sums[0]
        deviations = np.sqrt(np.maximum([height_squared - height**2, slope_squared - slope**2], 0))
        values = np.array([height, slope, _bearing(east, north), *deviations], np.float32)
        # Whole DEM cells are counted, so a covered cell may fall short of 1 by some of those along its sides.
        values[:, sums[0] + np.sqrt(sums[1] * self.min_coverage) < self.min_coverage] = np.nan
        return values[list(indexes)].reshape(-1, *window.shape)

    def _add(self, sums: np.ndarray, strip: Window, window: Window) -> None:
        """Each DEM cell weighs as the share of a coarse cell that it takes up."""
        rows, cols, share = places = on_cells(self._places, self.dem.grid, strip, np.float64).reshape(3, -1)
        heights, slope, east, north = (part.ravel() for part in surface(self.dem, strip))
        np.floor(places[:2], out=places[:2])
        # Neighbours in a row mostly fall in one coarse cell, and are added up first.
        void = np.isnan(slope)
        changes = np.append(True, (rows[1:] != rows[:-1]) | (cols[1:] != cols[:-1]) | (void[1:] != void[:-1]))
        changes[:: strip.width] = True
        starts = np.flatnonzero(changes)
        lengths = np.diff(starts, append=void.size)
        rows, cols, share = rows[starts] - window.row, cols[starts] - window.col, share[starts + lengths // 2]
        used = (rows >= 0) & (rows < window.height) & (cols >= 0) & (cols < window.width) & ~void[starts] & (share > 0)
        cells = (rows[used] * window.width + cols[used]).astype(np.intp)
        heights, slope = heights.astype(float), slope.astype(float)
        runs = [np.add.reduceat(part, starts) for part in (heights, slope, east, north, heights**2, slope**2)]
        for total, run in zip(sums, [lengths, lengths * share, *runs], strict=True):
            total += np.bincount(cells, (share * run)[used], total.size)

    def _places(self, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
        dem = self.dem.grid
        x, y = dem.xy([rows, rows + 0.01, rows], [cols, cols, cols + 0.01])
        here, below, beside = np.stack(self.grid.position(x, y, dem.crs), axis=1)
        below, beside = below - here, beside - here
        # A centre on a cell's edge must fall on the same side however the work is cut.
        return np.stack([*(here + 1e-7), np.minimum(np.abs(below[0] * beside[1] - below[1] * beside[0]) / 1e-4, 1)])
