"""What the name of a brightness temperature file says: satellite, sensor, day, pass and channel."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

MORNING, EVENING = "morning", "evening"

# The other radiometers cross the equator southwards in the morning, or at night (AMSR, at 01:30).
_ASCENDING_IN_THE_MORNING = ("F08",)


@dataclass(frozen=True)
class Overpass:
    """One channel of one half of a day. `satellite` is spelt as in CETB's names, such as F17 SSMIS or AQUA AMSRE."""

    satellite: str
    day: datetime
    half: str
    channel: str

    @property
    def band_name(self) -> str:
        """The morning pass is the usual one for snow, so it goes by the channel alone."""
        return self.channel if self.half == MORNING else f"{self.channel} {EVENING}"


def half_of_day(letter: str, platform: str) -> str:
    """The local time of a pass that a file marks M, E, A (ascending) or D (descending)."""
    morning = "MA" if platform in _ASCENDING_IN_THE_MORNING else "MD"
    return MORNING if letter in morning else EVENING
