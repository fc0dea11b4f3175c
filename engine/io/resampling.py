"""Brings physical values onto other cells or points. Results do not depend on how the work is cut."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import lru_cache
from itertools import product
from typing import Literal

import numpy as np

from . import crs as systems
from .coarsening import VALUES_PER_READ, Reader, coarsened
from .grid import Grid, Window
from .lattice import interpolated

Resampling = Literal["auto", "nearest", "bilinear", "average", "mode", "angle"]

_LATTICE_M = 300.0  # over this distance one projection is straight in another to about a millimetre
_MOST_TURN = 0.03  # radians; up to this, about that share of a cell is taken from its neighbours
_BEND_RADIUS_M = 1e6  # of one grid's lines in another, except near a pole
_SAMPLE_SIDE = 700  # points are placed in squares, which bounds their memory and the source's part under them
_SAMPLE_BEND = 0.5  # in cells: points that are averaged may be off by an eighth of this


def resample(read: Reader, count: int, source: Grid, target: Grid, window: Window, how: Resampling) -> np.ndarray:
    """`count` bands on a window of `target`, from a function that reads windows of `source`.

    `auto` averages when the target is coarser and is bilinear otherwise. `angle` does the same to the sine and cosine
    of degrees. `mode`, for classes, takes the commonest value when coarsening and the nearest otherwise.
    """
    coarser = target.cell_size_m > 1.5 * source.cell_size_m
    if how == "angle":
        sine, cosine = np.split(resample(_as_vectors(read), 2 * count, source, target, window, "auto"), 2)
        return np.degrees(np.arctan2(sine, cosine)) % np.float32(360)
    if how == "average" or (coarser and how in ("auto", "mode")):
        if _turned(source, target):
            read, source = _in_line(read, count, source, target)
        return coarsened(read, count, source, target, window, "mode" if how == "mode" else "average")
    rows, cols = _positions(source, target, window)
    if how in ("auto", "bilinear") and not coarser and _side_by_side(source, target):
        return _separable(read, rows[:, 0], cols[0])
    rows, cols = np.broadcast_arrays(rows, cols)
    values = at_positions(read, count, source, rows.ravel(), cols.ravel(), bilinear=how in ("auto", "bilinear"))
    return values.reshape(count, *window.shape)


@lru_cache(maxsize=32)
def _turned(source: Grid, target: Grid) -> bool:
    """Whether the source's rows or columns run askew in the target's CRS, anywhere."""
    shares = np.linspace(0.01, 0.99, 5)
    rows, cols = shares[:, None] * source.height, shares * source.width
    here, below, beside = (
        np.array(systems.transform(*source.xy(rows + down, cols + across), source.crs, target.crs))
        for down, across in ((0, 0), (0.01, 0), (0, 0.01))
    )
    (drift_x, step_y), (step_x, drift_y) = np.abs(below - here), np.abs(beside - here)
    return not np.all((drift_x <= _MOST_TURN * step_x) & (drift_y <= _MOST_TURN * step_y))


def _in_line(read: Reader, count: int, source: Grid, target: Grid) -> tuple[Reader, Grid]:
    """The source sampled on parts of the target's cells, each at most as large as its own.

    GDAL takes a cell for the upright box between two of its corners, which is a mere line where grids meet at 45°.
    """
    ratio = target.cell_size_m / source.cell_size_m
    # Where a cell holds only a few of the source's, their shares in it matter.
    parts = math.ceil(max(ratio, min(3 * ratio, 8)))
    fine = replace(target, cell_width=target.cell_width / parts, cell_height=target.cell_height / parts)
    fine = replace(fine, height=target.height * parts, width=target.width * parts)
    fine = fine.part(fine.covering(source.extent) or Window(0, 0, 1, 1))
    lattice_m = math.sqrt(_SAMPLE_BEND * source.cell_size_m * _BEND_RADIUS_M)

    def sampled(window: Window) -> np.ndarray:
        values = np.empty((count, *window.shape), np.float32)
        for row, col in product(range(0, window.height, _SAMPLE_SIDE), range(0, window.width, _SAMPLE_SIDE)):
            tile = Window(row, col, min(_SAMPLE_SIDE, window.height - row), min(_SAMPLE_SIDE, window.width - col))
            rows, cols = _positions(source, fine, tile.shifted(window.row, window.col), lattice_m, _SAMPLE_BEND)
            found = at_positions(read, count, source, rows.ravel(), cols.ravel(), bilinear=False)
            values[(..., *tile.slices)] = found.reshape(count, *tile.shape)
        return values

    return sampled, fine


def _positions(
    source: Grid, target: Grid, window: Window, lattice_m: float = _LATTICE_M, most_bend: float = 0.1
) -> tuple[np.ndarray, np.ndarray]:
    """Where the window's cell centres lie in the source. Fine cells are interpolated from a lattice of the target."""
    if systems.same(source.crs, target.crs):
        return source.position(*target.centres(window), target.crs)

    def exact(rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
        return np.array(source.position(*target.xy(rows, cols), target.crs))

    rows, cols = interpolated(exact, window, min(int(lattice_m / target.cell_size_m), 64), most_bend)
    return rows, cols


def at_positions(
    read: Reader, count: int, grid: Grid, rows: np.ndarray, cols: np.ndarray, bilinear: bool
) -> np.ndarray:
    """Values at fractional positions, shape (count, points). A point in an unknown cell is unknown."""
    values = np.full((count, rows.size), np.nan, np.float32)
    pending = [np.flatnonzero(grid.holds(rows, cols))]
    while pending:
        points = pending.pop()
        if not points.size:
            continue
        down, across = rows[points], cols[points]
        window = Window.around(down, across)
        if count * window.height * window.width > max(VALUES_PER_READ, 4 * count * points.size):
            tall = window.height >= window.width
            first = down < window.row + window.height // 2 if tall else across < window.col + window.width // 2
            pending += [points[first], points[~first]]
            continue
        window = window.grown(1) if bilinear else window
        cells = read(window).reshape(count, -1)
        down, across = down - window.row, across - window.col
        found = cells.take(down.astype(np.intp) * window.width + across.astype(np.intp), axis=1)
        if bilinear:
            found = np.where(np.isnan(found), found, _bilinear(cells, window.width, down - 0.5, across - 0.5))
        values[:, slice(None) if points.size == rows.size else points] = found
    return values


def _bilinear(cells: np.ndarray, width: int, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
    """The weighted mean of those of the four surrounding cells that are known."""
    top, left = rows.astype(np.intp), cols.astype(np.intp)
    down, across = (rows - top).astype(np.float32), (cols - left).astype(np.float32)
    corner = top * width + left
    total, weights = np.zeros((2, len(cells), rows.size), np.float32)
    for step, weight in (
        (0, (1 - down) * (1 - across)),
        (1, (1 - down) * across),
        (width, down * (1 - across)),
        (width + 1, down * across),
    ):
        found = cells.take(corner + step, axis=1)
        known = ~np.isnan(found)
        np.add(total, found * weight, out=total, where=known)
        weights += known * weight
    with np.errstate(invalid="ignore", divide="ignore"):
        return total / weights


def _side_by_side(source: Grid, target: Grid) -> bool:
    """Whether rows map to rows and columns to columns, in order. Longitudes may wrap round."""
    return systems.same(source.crs, target.crs) and not systems.is_geographic(source.crs)


def _separable(read: Reader, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
    """What `at_positions` gives for a lattice of ascending positions, one axis at a time, which is much faster."""
    top, left = int(np.floor(rows[0])), int(np.floor(cols[0]))
    window = Window(top, left, int(np.floor(rows[-1])) - top + 1, int(np.floor(cols[-1])) - left + 1).grown(1)
    cells, rows, cols = read(window), rows - window.row, cols - window.col
    values = _along(_along(cells, cols, 2), rows, 1)
    if (unknown := np.isnan(cells)).any():
        # A gap has spread to the points beside it, which are known from their other neighbours.
        known = (~unknown).take(cols.astype(np.intp), 2).take(rows.astype(np.intp), 1)
        for plane, own, beside in zip(values, cells, np.isnan(values) & known, strict=True):
            down, across = np.divmod(np.flatnonzero(beside), cols.size)
            plane[down, across] = _bilinear(own.reshape(1, -1), window.width, rows[down] - 0.5, cols[across] - 0.5)[0]
    return values


def _along(cells: np.ndarray, positions: np.ndarray, axis: int) -> np.ndarray:
    before, share = np.divmod(positions - 0.5, 1)
    values, step = (cells.take(before.astype(np.intp) + shift, axis) for shift in (0, 1))
    step -= values
    step *= share.astype(np.float32).reshape(-1, *[1] * (2 - axis))
    values += step
    return values


def _as_vectors(read: Reader) -> Reader:
    def components(window: Window) -> np.ndarray:
        radians = np.radians(read(window))
        return np.concatenate([np.sin(radians), np.cos(radians)])

    return components
