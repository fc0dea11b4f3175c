"""Rasters whose values get their meaning before they are resampled."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from .band import Band
from .grid import Grid, Window
from .stack import Stack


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


def recoded(stack: Stack, recode: Callable[[np.ndarray], np.ndarray], unit: str = "") -> Stack:
    """The stack with `recode`, which must pickle, applied to its own cells as they are read."""
    source = _Recoded(stack, recode)
    return Stack.of(Band(source, index, band.name, band.time, unit) for index, band in enumerate(stack.bands))
