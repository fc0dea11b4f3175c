"""One layer of a stack: where its packed numbers are, and what they mean."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

import numpy as np

from .grid import Grid, Window

# From this many cells, a tile is more than a block holds.
LARGE_TILE = 2_000_000


class Source(Protocol):
    """Packed numbers on a grid. A source is hashable, can be pickled, and may be read from any thread."""

    @property
    def grid(self) -> Grid: ...

    @property
    def files(self) -> tuple[str, ...]:
        """The files it reads, the main one first; empty for values in memory."""

    @property
    def tile(self) -> tuple[int, int]:
        """Rows and columns that are decoded together."""

    def read(self, indexes: Sequence[int], window: Window) -> np.ndarray:
        """Shape (len(indexes), height, width), north up. Indexes count from 0; the window is inside the grid."""


@dataclass(frozen=True)
class Band:
    """The physical value is packed × `scale` + `offset`.

    A packed value is unknown if it is one of `nodata`, outside `valid_range` or inside one of the `excluded` ranges.
    `name` is the variable or channel, and `time` is in UTC.
    """

    source: Source
    index: int = 0
    name: str = ""
    time: datetime | None = None
    unit: str = ""
    scale: float = 1.0
    offset: float = 0.0
    nodata: tuple[float, ...] = ()
    valid_range: tuple[float, float] | None = None
    excluded: tuple[tuple[float, float], ...] = ()

    def unknown(self, packed: np.ndarray) -> np.ndarray:
        """True where a packed value stands for no measurement."""
        floating = packed.dtype.kind == "f"
        mask = ~np.isfinite(packed) if floating else np.zeros(packed.shape, bool)
        for value in self.nodata:
            # Comparing in the array's own type is several times faster, and right for float32's −3.4e38.
            if floating:
                with np.errstate(over="ignore"):
                    mask |= packed == packed.dtype.type(value)
            elif float(value).is_integer() and np.iinfo(packed.dtype).min <= value <= np.iinfo(packed.dtype).max:
                mask |= packed == packed.dtype.type(value)
        if self.valid_range:
            mask |= (packed < self.valid_range[0]) | (packed > self.valid_range[1])
        for low, high in self.excluded:
            mask |= (packed >= low) & (packed <= high)
        return mask

    def physical(self, packed: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """float32 values in `unit`, NaN where unknown."""
        out = np.empty(packed.shape, np.float32) if out is None else out
        with np.errstate(over="ignore", invalid="ignore"):
            np.multiply(packed, np.float32(self.scale), out=out, dtype=np.float32, casting="unsafe")
        if self.offset:
            out += np.float32(self.offset)
        np.copyto(out, np.float32(np.nan), where=self.unknown(packed))
        return out


@dataclass(frozen=True, eq=False)
class ArraySource:
    """Values in memory, of shape (bands, height, width)."""

    values: np.ndarray
    grid: Grid
    files: tuple[str, ...] = ()
    tile: tuple[int, int] = (1, 1)

    def read(self, indexes: Sequence[int], window: Window) -> np.ndarray:
        return self.values[(list(indexes), *window.slices)]
