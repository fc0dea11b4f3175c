"""Brings physical values onto other cells or points. Results do not depend on how the work is cut."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import numpy as np
from osgeo import gdal

from . import crs as systems
from .grid import Grid, Window
from .guard import reading

Resampling = Literal["auto", "nearest", "bilinear", "average", "mode", "angle"]
Reader = Callable[[Window], np.ndarray]

_VALUES_PER_READ = 4_000_000
_LATTICE_M = 300.0  # over this distance one projection is straight in another to about a millimetre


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
        read, source = _facing(read, source, target)
        return _aggregate(read, count, source, target.part(window), "mode" if how == "mode" else "average")
    rows, cols = _positions(source, target, window)
    if how in ("auto", "bilinear") and not coarser and _side_by_side(source, target):
        return _separable(read, rows[:, 0], cols[0])
    rows, cols = np.broadcast_arrays(rows, cols)
    values = at_positions(read, count, source, rows.ravel(), cols.ravel(), bilinear=how in ("auto", "bilinear"))
    return values.reshape(count, *window.shape)


def _positions(source: Grid, target: Grid, window: Window) -> tuple[np.ndarray, np.ndarray]:
    """Where the window's cell centres lie in the source. Fine cells are interpolated from a lattice of the target."""
    step = min(int(_LATTICE_M / target.cell_size_m), 64)
    if step < 4 or systems.is_geographic(source.crs) or systems.same(source.crs, target.crs):
        return source.position(*target.centres(window), target.crs)
    (down, below), (across, right) = (np.divmod(np.arange(span.start, span.stop), step) for span in window.slices)
    nodes = [np.arange(along[0], along[-1] + 2) * step + 0.5 for along in (down, across)]
    lattice = np.array(source.position(*target.xy(nodes[0][:, None], nodes[1]), target.crs))
    down, across = down - down[0], across - across[0]
    lines = lattice[:, :, across] + np.diff(lattice, axis=2)[:, :, across] * (right / step)
    rows, cols = lines[:, down] + np.diff(lines, axis=1)[:, down] * (below / step)[:, None]
    return rows, cols


def at_positions(
    read: Reader, count: int, grid: Grid, rows: np.ndarray, cols: np.ndarray, bilinear: bool
) -> np.ndarray:
    """Values at fractional positions, shape (count, points). A point in an unknown cell is unknown."""
    values = np.full((count, rows.size), np.nan, np.float32)
    pending = [np.flatnonzero((rows >= 0) & (rows < grid.height) & (cols >= 0) & (cols < grid.width))]
    while pending:
        points = pending.pop()
        if not points.size:
            continue
        down, across = rows[points], cols[points]
        top, left = int(down.min()), int(across.min())
        window = Window(top, left, int(down.max()) - top + 1, int(across.max()) - left + 1)
        if count * window.height * window.width > max(_VALUES_PER_READ, 4 * count * points.size):
            first = (
                down < top + window.height // 2 if window.height >= window.width else across < left + window.width // 2
            )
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
    known, filled = ~np.isnan(cells), np.nan_to_num(cells)
    total, weights = np.zeros((2, len(cells), rows.size), np.float32)
    for step, weight in (
        (0, (1 - down) * (1 - across)),
        (1, (1 - down) * across),
        (width, down * (1 - across)),
        (width + 1, down * across),
    ):
        total += filled.take(corner + step, axis=1) * weight
        weights += known.take(corner + step, axis=1) * weight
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
    unknown = np.isnan(cells)
    if not unknown.any():
        return _along(_along(cells, cols, 2), rows, 1)
    total, weights = (
        _along(_along(plane, cols, 2), rows, 1)
        for plane in (np.where(unknown, np.float32(0), cells), (~unknown).astype(np.float32))
    )
    np.copyto(weights, np.float32(np.nan), where=unknown.take(cols.astype(np.intp), 2).take(rows.astype(np.intp), 1))
    return np.divide(total, weights, out=total)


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


def _facing(read: Reader, source: Grid, target: Grid) -> tuple[Reader, Grid]:
    """A grid in degrees renumbered to lie around the target: GDAL averages the wrong cells across its seam."""
    if not systems.is_geographic(source.crs):
        return read, source
    middle = target.xy(0, target.width / 2)[0] if systems.is_geographic(target.crs) else target.centre_lonlat[0]
    away = float(np.nan_to_num(middle - source.xy(0, source.width / 2)[0]))
    if abs(source.width * source.cell_width - 360) > source.cell_width / 2:
        return read, replace(source, west=source.west + 360 * round(away / 360))
    turn = round(away / source.cell_width)

    def rolled(window: Window) -> np.ndarray:
        cols = (np.arange(window.width) + window.col + turn) % source.width
        runs = np.split(cols, np.flatnonzero(np.diff(cols) != 1) + 1)
        return np.concatenate([read(Window(window.row, int(run[0]), window.height, run.size)) for run in runs], axis=2)

    return rolled, replace(source, west=source.west + turn * source.cell_width)


def _aggregate(read: Reader, count: int, source: Grid, target: Grid, how: str) -> np.ndarray:
    needed = source.covering(target.extent)
    if needed is None:
        return np.full((count, *target.shape), np.nan, np.float32)
    if count * needed.height * needed.width > _VALUES_PER_READ and target.shape != (1, 1):
        axis = int(target.width > target.height)
        half = target.shape[axis] // 2
        parts = (
            [Window(0, 0, target.height, half), Window(0, half, target.height, target.width - half)]
            if axis
            else [Window(0, 0, half, target.width), Window(half, 0, target.height - half, target.width)]
        )
        return np.concatenate([_aggregate(read, count, source, target.part(part), how) for part in parts], axis + 1)
    # The unknown margin keeps GDAL from stretching the edge cells; a grid round the globe has no room for one.
    circles = systems.is_geographic(source.crs) and (needed.width + 4) * source.cell_width > 360
    needed = needed if circles else needed.grown(2)
    values = read(needed)
    with reading("The raster being resampled"):
        before, after = _in_memory(source.part(needed), count), _in_memory(target, count)
        before.WriteArray(values if count > 1 else values[0])
        # GDAL skips the parts that no source cell reaches, which would stay zero.
        for number in range(1, count + 1):
            after.GetRasterBand(number).Fill(float("nan"))
        # GDAL 3.6 takes a cell within two of both ends of the source for one that wraps round the globe, unless it is
        # told the scale and keeps the margin.
        narrow = ["XSCALE=1", "SOURCE_EXTRA=2"] if not circles else []
        gdal.Warp(after, before, resampleAlg=how, errorThreshold=0, warpOptions=["UNIFIED_SRC_NODATA=NO", *narrow])
        result = after.ReadAsArray()
    return result.reshape(count, *target.shape)


def _in_memory(grid: Grid, count: int) -> gdal.Dataset:
    dataset = gdal.GetDriverByName("MEM").Create("", grid.width, grid.height, count, gdal.GDT_Float32)
    dataset.SetGeoTransform(grid.geotransform)
    dataset.SetProjection(systems.wkt(grid.crs))
    for number in range(1, count + 1):
        dataset.GetRasterBand(number).SetNoDataValue(float("nan"))
    return dataset
