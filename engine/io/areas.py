"""True areas of cells on the WGS 84 ellipsoid, in any CRS."""

from __future__ import annotations

from functools import lru_cache, partial

import numpy as np

from . import crs as systems
from .grid import Grid, Window
from .lattice import interpolated

_LATTICE_M = 25_000.0  # a projection's scale is as good as linear over this distance
_UNIFORM = 5e-4


def cell_areas_m2(grid: Grid, window: Window | None = None) -> np.ndarray:
    """The area of each cell, as a read-only array of the window's shape; NaN off the Earth."""
    window = window or grid.whole
    if (uniform := _uniform_area(grid)) is not None:
        return np.broadcast_to(uniform, window.shape)
    if systems.is_geographic(grid.crs):
        rows = np.arange(window.row, window.row + window.height)[:, None] + 0.5
        return np.broadcast_to(_areas_at(grid, rows, np.array(0.5))[0], window.shape)
    step = max(8, int(_LATTICE_M / grid.cell_size_m))
    return interpolated(partial(_areas_at, grid), window, step, _UNIFORM * grid.cell_size_m**2)[0]


def area_km2(cells: np.ndarray, grid: Grid, window: Window | None = None) -> float:
    """The area of the cells that are True in a mask of the window's shape."""
    if (uniform := _uniform_area(grid)) is not None:
        return np.count_nonzero(cells) * uniform / 1e6
    return float(np.nansum(cell_areas_m2(grid, window)[cells])) / 1e6


@lru_cache(maxsize=32)
def _uniform_area(grid: Grid) -> float | None:
    """The mean cell area if all are within 0.05% of it, as in a satellite scene."""
    areas = _areas_at(grid, np.linspace(0.5, grid.height - 0.5, 9)[:, None], np.linspace(0.5, grid.width - 0.5, 9))
    mean = float(areas.mean())
    return mean if np.all(np.abs(areas - mean) <= _UNIFORM * mean) else None


def _areas_at(grid: Grid, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
    """The cross product of short steps down and across each position, scaled up to a cell; as one layer."""
    half = min(0.5, 500 / grid.cell_size_m)

    def place(down: float, across: float) -> np.ndarray:
        x, y = grid.xy(rows + down, cols + across)
        return systems.geocentric_m(*systems.transform(x, y, grid.crs, systems.LONLAT))

    normal = np.cross(place(half, 0) - place(-half, 0), place(0, half) - place(0, -half))
    return np.linalg.norm(normal, axis=-1)[None] / (2 * half) ** 2
