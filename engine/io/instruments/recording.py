"""What one instrument file holds, in our units."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

BACKSCATTER_UNIT = "10⁻⁴/(km sr)"
PER_METRE = 1e7  # 1/(m sr) in that unit
# Up to this tilt a gate at 80 m is off by 0.3 m, which is not worth blurring neighbouring gates for.
_UPRIGHT_DEG = 5.0


@dataclass(frozen=True)
class Site:
    """A file need not know its name or place."""

    name: str = ""
    lon: float = np.nan
    lat: float = np.nan

    @property
    def located(self) -> bool:
        return bool(np.isfinite(self.lon + self.lat))


@dataclass(frozen=True)
class Gates:
    """The heights above ground of a ceilometer's gate centres, and the vertical extent of each."""

    heights_m: np.ndarray
    size_m: float

    @classmethod
    def along_beam(cls, ranges_m: np.ndarray, tilts_deg: np.ndarray | float = 0.0, base_m: float = 0.0) -> Gates:
        tilts = np.abs(np.ravel(tilts_deg))
        tilt = float(np.nanmedian(tilts)) if np.isfinite(tilts).any() else 0.0
        upward = np.cos(np.radians(tilt)) if tilt > _UPRIGHT_DEG else 1.0
        return cls(base_m + ranges_m * upward, float(ranges_m[1] - ranges_m[0]) * upward)

    def below(self, top_m: float) -> Gates:
        """Those that are needed to cover the air up to that height."""
        return Gates(self.heights_m[self.heights_m - self.size_m / 2 < top_m], self.size_m)

    def __len__(self) -> int:
        return len(self.heights_m)


@dataclass(frozen=True)
class Recording:
    """`weather` holds series by column name, `backscatter` one row per time and one column per gate; NaN is unknown.

    `dropped` counts what was rejected, by the reason. `logger_clock` is set where the file does not state a time zone.
    """

    family: str
    site: Site
    times: np.ndarray
    weather: dict[str, np.ndarray] = field(default_factory=dict)
    gates: Gates | None = None
    backscatter: np.ndarray | None = None
    dropped: dict[str, int] = field(default_factory=dict)
    logger_clock: bool = False


ALARM = "profiles taken while the ceilometer signalled an alarm"
