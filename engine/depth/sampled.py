"""A quick look at what a raster holds, to tell its unit or its legend."""

from __future__ import annotations

import numpy as np

from ..io.grid import Window
from ..io.stack import Stack

_SAMPLED_STRIPS = 8


def sampled_values(stack: Stack, cells: int = 1_000_000) -> np.ndarray:
    """The known values of the first band: all of them, or about `cells` from strips spread over a larger raster."""
    height, width = stack.grid.shape
    rows = max(1, cells // (width * _SAMPLED_STRIPS))
    if rows * _SAMPLED_STRIPS >= height:
        windows = [stack.grid.whole]
    else:
        middles = (np.arange(_SAMPLED_STRIPS) + 0.5) * height / _SAMPLED_STRIPS
        windows = [Window(int(middle - rows / 2), 0, rows, width) for middle in middles]
    values = np.concatenate([stack.read(window, [0]).ravel() for window in windows])
    return values[~np.isnan(values)]
