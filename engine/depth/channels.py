"""Which channel, pass and sensor a band is, and whether it holds kelvins."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from ..errors import InputError
from ..io.band import Band
from ..io.duplicates import file_of
from ..io.products.microwave import EVENING, MORNING
from ..io.stack import Stack
from ..progress import Progress
from .sampled import sampled_values

KELVINS = (50.0, 350.0)

_CHANNEL = re.compile(r"(?<![\d.])(\d\d)(?:\.\d+)?[ _]?(?:GHz)?[ _-]?([HV])(?![a-z])", re.IGNORECASE)
# AMSR and SMMR have their channels a gigahertz or so beside those of SSM/I and SSMIS.
_FREQUENCIES = {18: 19, 19: 19, 21: 22, 22: 22, 23: 22, 24: 22, 36: 37, 37: 37, 85: 91, 89: 91, 91: 91, 92: 91}
_SAMPLED_CELLS = 100_000
_USUAL_FILLS = (0, -999, -9999, 60000, 65535)


@dataclass(frozen=True)
class Selection:
    """`half` is `morning` (the default), `evening`, or `both` to fill the morning's gaps from the evening.

    `sensors` lists satellites such as F17 in order of preference. `day` dates a raster that has no date.
    """

    half: str | None = None
    sensors: Sequence[str] = ()
    start: date | None = None
    end: date | None = None
    day: date | None = None

    @property
    def halves(self) -> tuple[str, ...]:
        return (MORNING, EVENING) if self.half == "both" else (self.half or MORNING,)

    def rank(self, sensor: str) -> int | None:
        """The sensor's place among those asked for; None if it is not one of them."""
        if not (self.sensors and sensor):
            return 0
        own = {*sensor.split(), sensor.replace(" ", "")}
        wanted = [re.sub(r"[\W_]", "", one.upper()) for one in self.sensors]
        return next((place for place, one in enumerate(wanted) if one in own), None)


def channel_of(name: str) -> str | None:
    """`37V` for `tb37v`, `36.5 GHz V` and the like."""
    for frequency, polarisation in _CHANNEL.findall(name):
        if int(frequency) in _FREQUENCIES:
            return f"{_FREQUENCIES[int(frequency)]}{polarisation.upper()}"
    return None


def in_kelvin(band: Band) -> Band:
    """With impossible temperatures, such as an undeclared fill value, as unknown."""
    if band.unit in ("°C", "°F"):
        band = Stack.of([band]).in_unit("K").bands[0]
    low, high = ((limit - band.offset) / band.scale for limit in KELVINS)
    own = band.valid_range or (low, high)
    return replace(band, unit="K", valid_range=(max(low, own[0]), min(high, own[1])))


def refuse_packed(bands: Sequence[Band], progress: Progress) -> None:
    """Look into each file that states no scale: its numbers must be kelvins already."""
    unscaled = {band.source: band for band in reversed(bands) if band.scale == 1 and band.unit not in ("°C", "°F")}
    for band in unscaled.values():
        progress.check()
        values = sampled_values(Stack.of([band]), _SAMPLED_CELLS)
        values = values[~np.isin(values, _USUAL_FILLS)]
        if values.size and not KELVINS[0] <= (typical := float(np.median(values))) <= KELVINS[1]:
            raise InputError(
                f"{file_of(band)} holds values such as {typical:g}, which are not kelvins: they look packed, but the "
                "file states no scale. Set it (gdal_edit -scale 0.1, or 0.01 for CETB), or use the files as delivered."
            )
