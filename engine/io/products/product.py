"""What is known about a family of raster files."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..band import Band


@dataclass(frozen=True)
class Product:
    """A module in this folder that defines `PRODUCT` is found by itself. Those of lower `rank` are asked first.

    `bands` gives every variable and date in one file, with flags, scale, unit and CRS set right. Its second argument
    is a CRS that the user set in place of the file's.
    """

    name: str
    recognises: Callable[[Path], bool]
    bands: Callable[[Path, str | None], list[Band]]
    rank: int = 0
