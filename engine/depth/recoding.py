"""Rasters whose values get their meaning before they are resampled, and a quick look at what a raster holds."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..io.band import Band
from ..io.grid import Grid, Window
from ..io.opening import StackInput, open_raster
from ..io.stack import Stack

_SAMPLED_STRIPS = 8


@dataclass(frozen=True, eq=False)
class _Recoded:
    stack: Stack
    recode: Callable[[np.ndarray], np.ndarray]

    @property
    def grid(self) -> Grid:
        return self.stack.grid

    @property
    def files(self) -> tuple[str, ...]:
        return self.stack.files

    @property
    def tile(self) -> tuple[int, int]:
        return self.stack.bands[0].source.tile

    def read(self, indexes: Sequence[int], window: Window) -> np.ndarray:
        return self.recode(self.stack.read(window, indexes))


def recoded(stack: Stack, recode: Callable[[np.ndarray], np.ndarray]) -> Stack:
    """The stack with `recode`, which must pickle, applied to its own cells as they are read."""
    source = _Recoded(stack, recode)
    return Stack.of(Band(source, index, band.name, band.time) for index, band in enumerate(stack.bands))


def single_band(source: StackInput, what: str) -> Stack:
    stack = open_raster(source)
    if len(stack) != 1:
        raise InputError(f"{stack.label} has {len(stack)} bands, but {what} is one band. Save that band on its own.")
    return stack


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
