"""What a map's values mean and which colours show them: for the file, the canvas and the report alike."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple


class Class(NamedTuple):
    value: int | str
    label: str
    colour: str


@dataclass(frozen=True)
class Classes:
    """Coded values. For a table, `field` is the column that holds them."""

    classes: tuple[Class, ...]
    field: str = ""


@dataclass(frozen=True)
class Ramp:
    """A continuous scale. Limits that are not given come from the values; a `centred` ramp is symmetric about zero.

    It shows band `band` (from 0) of a raster, or column `field` of a table.
    """

    colours: tuple[str, ...]
    low: float | None = None
    high: float | None = None
    centred: bool = False
    band: int = 0
    field: str = ""

    def limits(self, smallest: float, largest: float) -> tuple[float, float]:
        if self.centred:
            largest = max(abs(smallest), abs(largest)) or 1.0
            smallest = -largest
        low, high = smallest if self.low is None else self.low, largest if self.high is None else self.high
        return low, high if high > low else low + 1.0


Legend = Classes | Ramp

AMOUNT = Ramp(("#f4efe3", "#b9dde6", "#62aed3", "#2b6cb0", "#2a2a78"), low=0.0)
QUANTITY = Ramp(("#fdf3c4", "#a5d6a0", "#3fa9b0", "#33649f", "#3a1f66"))
DIFFERENCE = Ramp(("#a8341f", "#eba580", "#f5f3ee", "#86b8da", "#1f5a9c"), centred=True)
SHARE = Ramp(AMOUNT.colours, low=0.0, high=1.0)
TRAINING_RANGE = Classes((Class(0, "Within the training range", "#dfe5ea"), Class(1, "Outside it", "#d9572b")))
