"""True areas of cells on the WGS 84 ellipsoid, in any CRS."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from . import crs as systems
from .grid import Grid, Window

_LATTICE_M = 25_000.0  # a projection's scale is as good as linear over this distance
_UNIFORM = 5e-4


def cell_areas_m2(grid: Grid, window: Window | None = None) -> np.ndarray:
    """The area of each cell, as a read-only array of the window's shape; NaN off the Earth."""
    window = window or grid.whole
    rows, cols = (np.arange(span.start, span.stop) for span in window.slices)
    if (uniform := _uniform_area(grid)) is not None:
        return np.broadcast_to(uniform, window.shape)
    if systems.is_geographic(grid.crs):
        return np.broadcast_to(_areas_at(grid, rows, np.zeros(1)), window.shape)
    step = int(_LATTICE_M / grid.cell_size_m)
    if step < 2:
        return _areas_at(grid, rows, cols)
    (down, row_share), (across, col_share) = np.divmod(rows, step), np.divmod(cols, step)
    lattice = _areas_at(grid, np.arange(down[0], down[-1] + 2) * step, np.arange(across[0], across[-1] + 2) * step)
    down, across = down - down[0], across - across[0]
    lines = lattice[:, across] + np.diff(lattice, axis=1)[:, across] * (col_share / step)
    return lines[down] + np.diff(lines, axis=0)[down] * (row_share / step)[:, None]


def area_km2(cells: np.ndarray, grid: Grid, window: Window | None = None) -> float:
    """The area of the cells that are True in a mask of the window's shape."""
    if (uniform := _uniform_area(grid)) is not None:
        return np.count_nonzero(cells) * uniform / 1e6
    return float(np.nansum(cell_areas_m2(grid, window)[cells])) / 1e6


@lru_cache(maxsize=32)
def _uniform_area(grid: Grid) -> float | None:
    """The mean cell area if all are within 0.05% of it, as in a satellite scene."""
    areas = _areas_at(grid, np.linspace(0, grid.height - 1, 9), np.linspace(0, grid.width - 1, 9))
    mean = float(areas.mean())
    return mean if np.all(np.abs(areas - mean) <= _UNIFORM * mean) else None


def _areas_at(grid: Grid, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
    """The cross product of short steps down and across each cell's centre, scaled up to the cell."""
    half = min(0.5, 500 / grid.cell_size_m)

    def place(down: float, across: float) -> np.ndarray:
        x, y = grid.xy(rows[:, None] + 0.5 + down, cols[None, :] + 0.5 + across)
        return systems.geocentric_m(*systems.transform(x, y, grid.crs, systems.LONLAT))

    normal = np.cross(place(half, 0) - place(-half, 0), place(0, half) - place(0, -half))
    return np.linalg.norm(normal, axis=-1) / (2 * half) ** 2
