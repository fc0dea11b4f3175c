"""Slope and the way downhill on a DEM's own cells, against true north and in true metres in any CRS."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from ..io import crs as systems
from ..io.grid import Grid, Window
from ..io.lattice import Exact, interpolated
from ..io.stack import Stack

_LATTICE_M = 4_000.0  # a projection is as good as linear over this distance


class Surface(NamedTuple):
    """`east` and `north` are the parts of a unit step downhill."""

    elevation_m: np.ndarray
    slope_deg: np.ndarray
    east: np.ndarray
    north: np.ndarray


def surface(dem: Stack, window: Window) -> Surface:
    heights = dem.read(window.grown(1))[0]
    across, down = _rise(heights), _rise(heights.T).T
    per_metre = on_cells(partial(_cells_per_metre, dem.grid), dem.grid, window, np.float32)
    per_metre[::2] *= across
    per_metre[1::2] *= down
    east, north = np.add(per_metre[::2], per_metre[1::2], out=per_metre[::2])
    gradient = np.sqrt(east * east + north * north)
    per_metre[::2] /= np.float32(-1e-30) - gradient
    return Surface(heights[1:-1, 1:-1], np.arctan(gradient) * np.float32(180 / np.pi), east, north)


def on_cells(exact: Exact, dem: Grid, window: Window, kind: type[np.floating]) -> np.ndarray:
    """A smooth function of position, counted in cells, at the centres of a window of the DEM."""
    step = 1 if dem.cell_size_m > 10_000 else max(8, int(_LATTICE_M / dem.cell_size_m))
    return interpolated(exact, window, step, 0.5, kind)


def _cells_per_metre(grid: Grid, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
    """Columns and rows passed in a metre to the east, and in one to the north."""
    # The place itself, and half a cell to its left, right, top and bottom.
    down, across = np.array([[0, 0, 0, -0.5, 0.5], [0, -0.5, 0.5, 0, 0]]).reshape(2, 5, *[1] * rows.ndim)
    lon, lat = systems.transform(*grid.xy(rows + down, cols + across), grid.crs, systems.LONLAT)
    places = systems.geocentric_m(lon[1:], lat[1:])
    lon, lat, steps = np.radians(lon[0]), np.radians(lat[0]), places[1::2] - places[::2]
    east = np.stack([-np.sin(lon), np.cos(lon), 0 * lon], axis=-1)
    north = np.stack([-np.sin(lat) * np.cos(lon), -np.sin(lat) * np.sin(lon), np.cos(lat)], axis=-1)
    (col_east, col_north), (row_east, row_north) = (
        [(step * axis).sum(axis=-1) for axis in (east, north)] for step in steps
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.stack([row_north, -col_north, -row_east, col_east]) / (col_east * row_north - row_east * col_north)


def _rise(heights: np.ndarray) -> np.ndarray:
    """The rise from one column to the next, by Horn (1981); beside a void, from what neighbours there are."""
    central = heights[:, 2:] - heights[:, :-2]
    pairs = central[:-1] + central[1:]
    rise = pairs[:-1] + pairs[1:]
    rise /= 8
    void = np.isnan(heights[1:-1, 1:-1])
    rows, cols = np.divmod(np.flatnonzero(np.isnan(rise) & ~void), rise.shape[1])
    lines = [(rows + line, cols + side) for line in (0, 1, 1, 2) for side in (0, 1)]
    sides = np.array([heights[row, col + 1] - heights[row, col] for row, col in lines])
    with np.errstate(invalid="ignore"):
        rise[rows, cols] = np.nansum(sides, axis=0) / np.count_nonzero(~np.isnan(sides), axis=0)
    rise[void] = np.nan
    return rise
