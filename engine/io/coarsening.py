"""The mean or the commonest of the known values in each coarser cell, by GDAL's warper."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from osgeo import gdal

from . import crs as systems
from .grid import Grid, Window
from .guard import reading

Reader = Callable[[Window], np.ndarray]

VALUES_PER_READ = 4_000_000

_PARTS = 4096  # along each side of a cell that is cut down to the source


def coarsened(read: Reader, count: int, source: Grid, target: Grid, window: Window, how: str) -> np.ndarray:
    """`how` is `average` or `mode`. What lies beyond the source's edge counts like its unknown cells."""
    read, source = _facing(read, source, target)
    return _aggregate(read, count, source, target.part(window), how)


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
    needed = _needed(source, target)
    if needed and target.shape == (1, 1) and needed.height * needed.width > VALUES_PER_READ:
        target = _cut_down(target, source)
        needed = _needed(source, target)
    if needed is None:
        return np.full((count, *target.shape), np.nan, np.float32)
    if count * needed.height * needed.width > VALUES_PER_READ and target.shape != (1, 1):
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
        # By this scale it keeps the cells that reach far beyond the first or last row.
        options = ["UNIFIED_SRC_NODATA=NO", "YSCALE=1e-7", *narrow]
        gdal.Warp(after, before, resampleAlg=how, errorThreshold=0, warpOptions=options)
        result = after.ReadAsArray()
    return result.reshape(count, *target.shape)


def _needed(source: Grid, target: Grid) -> Window | None:
    """The source's rows under the target, and its columns even beyond the edge: GDAL drops a cell that overhangs."""
    inside = source.covering(target.extent)
    if inside is None or 0 < inside.col < source.width - inside.width:
        return inside
    room = int(360 / source.cell_width - source.width) // 2 - 3 if systems.is_geographic(source.crs) else 10**8
    room = max(0, min(room, int(10 * target.cell_size_m / source.cell_size_m)))
    wider = source.part(source.whole.grown(room)).covering(target.extent)
    return inside._replace(col=wider.col - room, width=wider.width) if wider else inside


def _cut_down(cell: Grid, source: Grid) -> Grid:
    """The part of one cell in which the source lies, so that the rest takes no memory."""
    parts = Grid(cell.crs, cell.west, cell.north, cell.cell_width / _PARTS, cell.cell_height / _PARTS, _PARTS, _PARTS)
    box = parts.part(parts.covering(source.extent) or parts.whole).extent
    return Grid(cell.crs, box.west, box.north, box.east - box.west, box.north - box.south, 1, 1)


def _in_memory(grid: Grid, count: int) -> gdal.Dataset:
    dataset = gdal.GetDriverByName("MEM").Create("", grid.width, grid.height, count, gdal.GDT_Float32)
    dataset.SetGeoTransform(grid.geotransform)
    dataset.SetProjection(systems.wkt(grid.crs))
    for number in range(1, count + 1):
        dataset.GetRasterBand(number).SetNoDataValue(float("nan"))
    return dataset
