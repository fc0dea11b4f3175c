"""What is known about a family of raster files."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ..band import Band

# What a value covers: its moment, the step that it is dated in, the hour before it, or the hours since 00 UTC.
Span = Literal["instant", "step", "past hour", "since midnight"]

QUANTITY_UNITS = {
    "swe": "mm",
    "depth": "cm",
    "density": "kg/m³",
    "temperature": "°C",
    "other temperature": "°C",
    "precipitation": "mm",
    "water": "mm",
}


@dataclass(frozen=True)
class ProductBand(Band):
    """A band with what its product knows beyond the numbers.

    A band with a `quantity` is converted to that quantity's unit when it is opened. Of two bands with one name and
    date, the higher `preference` is taken.
    """

    product: str = ""
    sensor: str = ""
    quantity: str = ""
    span: Span = "instant"
    preference: float = 0

    @classmethod
    def of(cls, band: Band, **changes: Any) -> ProductBand:
        return cls(**{**vars(band), **changes}) if changes or not isinstance(band, cls) else band


@dataclass(frozen=True)
class Product:
    """A module in this folder that defines `PRODUCT` is found by itself. Those of lower `rank` are asked first.

    `bands` gives every variable and date in one file, with flags, scale, unit and CRS set right. Its second argument
    is a CRS that the user set in place of the file's. With `one_day`, a date in a file's name is its only one.
    Where all files are laid out alike, `like` makes a file's bands from those of another without opening it.
    """

    name: str
    recognises: Callable[[Path], bool]
    bands: Callable[[Path, str | None], Sequence[Band]]
    rank: int = 0
    one_day: bool = False
    like: Callable[[Path, Sequence[Any]], Sequence[Band]] | None = None
