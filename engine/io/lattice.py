"""Smooth functions of position, computed on every few cells and interpolated between: projecting a point is slow."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from . import crs as systems
from .grid import Grid, Window

# From fractional rows and columns of one shape, values of the shape (layers, *that).
Exact = Callable[[np.ndarray, np.ndarray], np.ndarray]

_LONLAT_STEP_M = 25_000.0


def interpolated(
    exact: Exact, window: Window, step: int, most_bend: float, kind: type[np.floating] = np.float64
) -> np.ndarray:
    """`exact` at the window's centres, from nodes `step` cells apart. These are fixed to the grid, not to the window.

    The error is about an eighth of the second difference between nodes. Where that passes `most_bend`, as near a pole,
    a seam or the Earth's edge, each cell is computed by itself.
    """
    rows, cols = (np.arange(span.start, span.stop) for span in window.slices)
    if step < 4:
        return exact(*np.broadcast_arrays(rows[:, None] + 0.5, cols + 0.5)).astype(kind)
    down, across = rows // step, cols // step
    nodes = [np.arange(along[0] - 1, along[-1] + 3) * step + 0.5 for along in (down, across)]
    wider = exact(*np.broadcast_arrays(nodes[0][:, None], nodes[1]))
    down, across, lattice = down - down[0], across - across[0], wider[:, 1:-1, 1:-1].astype(kind)
    lines = lattice.take(across, 2) + np.diff(lattice).take(across, 2) * (cols % step / step).astype(kind)
    values, shares = np.empty((len(lines), *window.shape), kind), (rows % step / step).astype(kind)[:, None]
    for line, (top, bottom) in enumerate(pairwise(np.searchsorted(down, np.arange(down[-1] + 2)))):
        np.multiply((lines[:, line + 1] - lines[:, line])[:, None], shares[top:bottom], out=values[:, top:bottom])
        values[:, top:bottom] += lines[:, line, None]
    bends = np.abs([np.diff(wider[:, :, 1:-1], 2, axis=1), np.diff(wider[:, 1:-1], 2, axis=2)]).max(axis=(0, 1))
    smooth = bends <= most_bend
    if not smooth.all():
        rough = ~(smooth[:-1, :-1] & smooth[:-1, 1:] & smooth[1:, :-1] & smooth[1:, 1:])
        at_rows, at_cols = np.nonzero(rough[down][:, across])
        values[:, at_rows, at_cols] = exact(rows[at_rows] + 0.5, cols[at_cols] + 0.5)
    return values


def near_lonlat(grid: Grid, window: Window) -> np.ndarray:
    """`Grid.lonlat` to within some metres, as float32 of shape (2, height, width)."""

    def upwards(rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
        """Unlike longitude, this direction is smooth across the poles and the date line."""
        lon, lat = np.radians(systems.transform(*grid.xy(rows, cols), grid.crs, systems.LONLAT))
        return np.array([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])

    x, y, z = interpolated(upwards, window, int(_LONLAT_STEP_M / grid.cell_size_m), 3e-5)
    return np.degrees([np.arctan2(y, x), np.arctan2(z, np.sqrt(x * x + y * y))]).astype(np.float32)
