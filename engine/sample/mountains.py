"""An invented mountain range that can be looked at on any scale. All synthetic data is drawn from it."""

from __future__ import annotations

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from ..io.grid import Grid

CRS = "EPSG:32611"
CENTRE = (500_000.0, 5_250_000.0)


def _square(cell_m: float, cells: int, north_m: float = 0.0) -> Grid:
    half = cell_m * cells / 2
    return Grid(CRS, CENTRE[0] - half, CENTRE[1] + north_m + half, cell_m, cell_m, cells, cells)


VALLEY = _square(3.0, 480, 8_000.0)  # as PlanetScope and lidar see it
RANGE = _square(1_000.0, 96)  # where the stations are
REGION = _square(25_000.0, 32)  # as a microwave radiometer sees it


@cache
def _lattice(seed: int) -> np.ndarray:
    return np.random.default_rng(seed).uniform(-1, 1, (64, 64))


def noise(x: ArrayLike, y: ArrayLike, wavelength_m: float, seed: int) -> np.ndarray:
    """A smooth field between −1 and 1, with features of about that size."""
    east, north = (np.asarray(x) - CENTRE[0]) / wavelength_m, (np.asarray(y) - CENTRE[1]) / wavelength_m
    # Each field is turned its own way, so that no lattice lines show.
    across, down = east * np.cos(seed) - north * np.sin(seed), east * np.sin(seed) + north * np.cos(seed)
    (col, right), (row, below) = np.divmod(across + 0.37 * seed, 1), np.divmod(down + 0.61 * seed, 1)
    right, below = right * right * (3 - 2 * right), below * below * (3 - 2 * below)
    values, row, col = _lattice(seed), row.astype(int), col.astype(int)
    upper, lower = (
        values[at % 64, col % 64] * (1 - right) + values[at % 64, (col + 1) % 64] * right for at in (row, row + 1)
    )
    return upper * (1 - below) + lower * below


def elevation_m(x: ArrayLike, y: ArrayLike) -> np.ndarray:
    """A range from north-west to south-east, cut by ridges and valleys, that falls to plains on both sides."""
    east, north = np.asarray(x) - CENTRE[0], np.asarray(y) - CENTRE[1]
    off_axis = 0.87 * east + 0.5 * north + 20_000 * noise(x, y, 150_000, 1)
    height = 0.45 * np.exp(-((off_axis / 30_000) ** 2)) + 0.55 * np.exp(-((off_axis / 170_000) ** 2))
    ridges = sum(
        relief * (0.4 - np.hypot(noise(x, y, wavelength, seed), 0.08))
        for seed, (wavelength, relief) in enumerate(
            [(22_000, 900), (8_000, 520), (1_500, 330), (520, 90), (150, 18)], 2
        )
    )
    return 450 + 120 * noise(x, y, 200_000, 9) + height * (1_550 + ridges)


def northness(x: ArrayLike, y: ArrayLike) -> np.ndarray:
    """The sine of the slope towards the north: positive in the shade."""
    return np.sin(np.arctan((elevation_m(x, np.subtract(y, 15)) - elevation_m(x, np.add(y, 15))) / 30))


def forest_fraction(x: ArrayLike, y: ArrayLike) -> np.ndarray:
    """Forest grows between the dry plains and the tree line, with meadows in it."""
    height = elevation_m(x, y)
    belt = np.clip((height - 650) / 350, 0, 1) * np.clip((2_250 - height) / 350, 0, 1)
    return belt * np.clip(0.5 + 1.4 * noise(x, y, 260, 10) + 0.5 * noise(x, y, 70, 11), 0, 0.9)


def canopy_height_m(x: ArrayLike, y: ArrayLike) -> np.ndarray:
    crowns = (noise(x, y, 7, 12) + noise(x, y, 11, 13)) / 4 + 0.5
    return np.where(crowns < forest_fraction(x, y), 14 + 8 * noise(x, y, 19, 14), 0.0)
