"""Synthetic brightness temperatures over the invented range, with the land cover and vegetation that shape them."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from ..io.grid import Grid
from ..io.writer import StackWriter
from .mountains import RANGE, elevation_m, forest_fraction, noise
from .winter import WATER_YEAR, winter

CONTENTS = {
    "synthetic_brightness": "morning brightness temperatures of five winters, K, one stack per channel, at 3.2 km",
    "synthetic_land_cover.tif": "IGBP land cover of the range, at 400 m",
    "synthetic_tree_cover.tif": "tree cover of the range, %, at 400 m, with MOD44B's 200 for water",
}

RADIOMETER = replace(RANGE, cell_width=3_200.0, cell_height=3_200.0, height=30, width=30)
_PIXELS_PER_CELL = 8
_WINTERS = range(WATER_YEAR - 4, WATER_YEAR + 1)


def brightness_k(
    depth_cm: np.ndarray, temperature_c: np.ndarray, trees: np.ndarray, random: np.random.Generator
) -> dict[str, np.ndarray]:
    """A caricature of emission: dry snow scatters 37 GHz until it saturates; trees hide it, and so does melt."""
    ground = 262 + 0.55 * temperature_c
    dry = np.clip(0.5 - temperature_c / 4, 0, 1)
    scattering = 62 * (1 - np.exp(-depth_cm / 80)) * dry * (1 - 0.75 * trees)
    polarisation = 13 * (1 - 0.8 * trees)
    clean = {
        "19H": ground - 0.2 * scattering - polarisation,
        "19V": ground - 0.15 * scattering,
        "22V": ground - 0.3 * scattering - 4,
        "37H": ground - 1.2 * scattering - polarisation + 2,
        "37V": ground - 1.1 * scattering + 1.5,
    }
    return {name: (kelvins + random.normal(0, 0.7, kelvins.shape)).round(1) for name, kelvins in clean.items()}


def write(folder: Path) -> None:
    side, cells = RADIOMETER.cell_width / _PIXELS_PER_CELL, RADIOMETER.width * _PIXELS_PER_CELL
    fine = Grid(RANGE.crs, RANGE.west, RANGE.north, side, side, cells, cells)
    x, y = np.broadcast_arrays(*fine.centres())
    height, patches = elevation_m(x, y), noise(x, y, 14_000, 31)
    trees = forest_fraction(x, y) * np.clip(1 + 2 * patches, 0, 1.1)
    lake = np.hypot((x - RANGE.west - 12_000) / 5_000, (y - RANGE.north + 80_000) / 8_000) + 0.3 * patches < 1
    igbp = np.select([lake, trees > 0.3, height > 2_150, height < 1_350], [17, 1, 16, 12], 10)
    with StackWriter(folder / "synthetic_land_cover.tif", fine, ["land_cover"]) as writer:
        writer.write(igbp)
    with StackWriter(folder / "synthetic_tree_cover.tif", fine, ["tree_cover"], "%") as writer:
        writer.write(np.where(lake, 200, (100 * trees).round()))
    footprints = trees.reshape(RADIOMETER.height, _PIXELS_PER_CELL, RADIOMETER.width, -1).mean(axis=(1, 3))
    _write_brightness(folder / "synthetic_brightness", footprints)


def _write_brightness(folder: Path, trees: np.ndarray) -> None:
    """November to March."""
    days = [day for year in _WINTERS for day in list(winter(*RADIOMETER.centres(), year))[31:182]]
    depth, temperature = np.array([day.depth_cm for day in days]), np.array([day.temperature_c for day in days])
    rows, cols = np.indices(RADIOMETER.shape)
    between_swaths = (cols + rows // 3 + 17 * np.arange(len(days))[:, None, None]) % 150 < 9
    folder.mkdir(exist_ok=True)
    for channel, kelvins in brightness_k(depth, temperature, trees, np.random.default_rng(0)).items():
        path = folder / f"synthetic_{channel}.tif"
        with StackWriter(path, RADIOMETER, [day.date for day in days], "K", variable=channel) as writer:
            writer.write(np.where(between_swaths, np.nan, kelvins))
