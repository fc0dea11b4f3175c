"""Synthetic PlanetScope scenes of the valley, with UDM2 masks."""

from __future__ import annotations

from functools import cache
from pathlib import Path

import numpy as np
from osgeo import gdal, gdal_array

from ..io.crs import wkt
from ..io.grid import Grid
from ..io.guard import writing
from .mountains import VALLEY, canopy_height_m, noise, northness
from .winter import winter

SPRING_DAY = np.datetime64("2024-05-30")
SCENE = "synthetic_20240530_183000_00_0000_3B_AnalyticMS_SR.tif"
CONTENTS = {SCENE: "a PlanetScope-like scene of the valley as the snow melts, with its UDM2 cloud mask beside it"}

# Reflectance in blue, green, red and near-infrared.
_SNOW, _MEADOW, _ROCK, _CONIFER, _CLOUD = np.array(
    [
        [0.86, 0.87, 0.86, 0.72],
        [0.06, 0.09, 0.09, 0.27],
        [0.13, 0.16, 0.18, 0.23],
        [0.03, 0.045, 0.035, 0.2],
        [0.8, 0.8, 0.8, 0.82],
    ],
    np.float32,
)[..., None, None]
_UDM2_NAMES = ("clear", "snow", "shadow", "haze_light", "haze_heavy", "cloud", "confidence", "udm1")
_COARSE = 6  # the snowpack is simulated at every sixth pixel


def write(folder: Path) -> None:
    write_scene(folder, SPRING_DAY, cloud=0.08)


@cache
def _depths(grid: Grid) -> dict[np.datetime64, np.ndarray]:
    rows, cols = np.ogrid[0 : grid.height + _COARSE : _COARSE, 0 : grid.width + _COARSE : _COARSE]
    return {day.date: day.depth_cm.astype(np.float32) for day in winter(*grid.xy(rows + 0.5, cols + 0.5))}


def snow_depth_cm(day: np.datetime64, grid: Grid = VALLEY) -> np.ndarray:
    """The truth that a scene of that day shows. Summer has no snow."""
    if (depth := _depths(grid).get(day)) is None:
        return np.zeros(grid.shape, np.float32)
    for axis, size in enumerate(grid.shape):
        before, rest = np.divmod(np.arange(size), _COARSE)
        share = np.expand_dims(rest / _COARSE, 1 - axis)
        depth = depth.take(before, axis) * (1 - share) + depth.take(before + 1, axis) * share
    return depth


@cache
def _ground(grid: Grid) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Snow-free reflectance, the share of each pixel under crowns, and the light that falls on it."""
    x, y = np.broadcast_arrays(*grid.centres())
    stony = np.clip(0.3 + noise(x, y, 120, 30), 0, 1)
    return _MEADOW * (1 - stony) + _ROCK * stony, 0.88 * (canopy_height_m(x, y) > 2), 1 - 0.3 * northness(x, y)


def write_scene(folder: Path, day: np.datetime64, cloud: float = 0.0, grid: Grid = VALLEY) -> Path:
    """That day's scene and its mask, named as Planet names them, with about the share `cloud` of it overcast."""
    bare, crowns, light = _ground(grid)
    seed = int(day.astype(int))
    snowy = np.clip(snow_depth_cm(day, grid) / 10, 0, 1)
    seen = ((bare * (1 - snowy) + _SNOW * snowy) * (1 - crowns) + _CONIFER * crowns) * light
    x, y = grid.centres()
    billows = noise(x + 977 * seed, y, 520, 31) + 0.25 * noise(x, y + 977 * seed, 110, 32)
    thickness = np.clip(5 * (billows - np.quantile(billows, 1 - cloud)), 0, 1) if cloud < 1 else np.ones(grid.shape)
    seen = seen * (1 - thickness) + _CLOUD * thickness
    seen = seen + 0.003 * np.random.default_rng(seed).standard_normal(seen.shape, np.float32)
    clear, flagged = thickness == 0, (snowy > 0.5) & (crowns == 0)
    none = np.zeros(grid.shape, bool)
    mask = [
        clear & ~flagged,
        clear & flagged,
        none,
        ~clear & (thickness < 0.4),
        none,
        thickness >= 0.4,
        none + 90,
        none,
    ]
    stem = f"synthetic_{str(day).replace('-', '')}_183000_00_0000_3B"
    _save(folder / f"{stem}_udm2.tif", np.array(mask, np.uint8), grid, _UDM2_NAMES)
    path = folder / f"{stem}_AnalyticMS_SR.tif"
    _save(path, np.clip(seen * 10_000, 1, None).astype(np.uint16), grid, ("blue", "green", "red", "nir"))
    return path


def _save(path: Path, values: np.ndarray, grid: Grid, names: tuple[str, ...]) -> None:
    with writing(path):
        kind = gdal_array.NumericTypeCodeToGDALTypeCode(values.dtype)
        options = ["COMPRESS=DEFLATE", "ZLEVEL=1", "INTERLEAVE=BAND", "PHOTOMETRIC=MINISBLACK"]
        dataset = gdal.GetDriverByName("GTiff").Create(str(path), grid.width, grid.height, len(names), kind, options)
        dataset.SetGeoTransform(grid.geotransform)
        dataset.SetProjection(wkt(grid.crs))
        for number, name in enumerate(names, 1):
            dataset.GetRasterBand(number).SetDescription(name)
        dataset.WriteArray(values)
        dataset.FlushCache()
