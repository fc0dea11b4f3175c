"""Small synthetic SWE stacks."""

import numpy as np
from scipy.ndimage import gaussian_filter

from nivalis.engine.io.grid import Grid
from nivalis.engine.io.stack import Stack

CRS = "EPSG:6931"


def snowfield(shape=(24, 28), seed=0):
    """Smooth snow of around 80 mm."""
    field = gaussian_filter(np.random.default_rng(seed).normal(size=shape), 3)
    return np.clip(80 + 35 * field / field.std(), 0, None).astype(np.float32)


def grid_of(shape, cell_m=25_000.0):
    return Grid(CRS, -500_000.0, -3_000_000.0, cell_m, cell_m, *shape)


def stack_of(maps, days=None, unit="mm", cell_m=25_000.0, start="2020-02-01"):
    maps = np.array(maps, np.float32)
    dates = np.datetime64(start) + np.array(range(len(maps)) if days is None else days)
    return Stack.from_array(maps, grid_of(maps.shape[1:], cell_m), list(dates), unit)
