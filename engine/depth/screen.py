"""Grody's decision tree (the paper's Table 2): which cells scatter as dry snow does, and what the others are."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from .words import DOUBTED, SNOW_FREE, Reason

SCREEN_CHANNELS = ("19H", "19V", "22V", "37H", "37V")
TESTS = {
    "scattering": ("19V", "37V"),
    "precipitation": ("22V",),
    "cold desert": ("19V", "19H", "37V"),
    "frozen ground": ("19V", "19H", "37V"),
}
# Snow is plausible, whatever the tree says, from this much forest or this much snow in a snow cover mask.
DENSE_FOREST_PERCENT = 50
SNOWY_SHARE = 0.25

# Files hold steps of 0.1 or 0.01 K, so differences fall exactly on the limits, where float32 would decide by chance.
_SLACK_K = 1e-3


def skipped_tests(channels: Collection[str]) -> list[str]:
    return [test for test, needed in TESTS.items() if not set(needed) <= set(channels)]


def grody(tb: Mapping[str, np.ndarray]) -> np.ndarray:
    """A `Reason` for each cell, from kelvins by channel. The first test in the table's order that fails names it.

    Tests whose channels are absent are skipped, except that scattering is then judged by 19H and 37H.
    """
    vertical = "19V" in tb and "37V" in tb
    gradient = tb["19V"] - tb["37V"] if vertical else tb["19H"] - tb["37H"]
    weak = gradient <= 2 + _SLACK_K
    reasons = np.zeros(gradient.shape, np.uint8)
    if vertical:
        polarisation = tb["19V"] - tb["19H"]
        mark(reasons, weak & (polarisation >= 8 - _SLACK_K), Reason.FROZEN_GROUND)
        mark(reasons, (gradient <= 10 + _SLACK_K) & (polarisation >= 18 - _SLACK_K), Reason.COLD_DESERT)
    if "22V" in tb:
        rain = tb["22V"] > 258 + _SLACK_K
        mark(reasons, rain | (weak & (tb["22V"] >= 254 - _SLACK_K)) if vertical else rain, Reason.PRECIPITATION)
    mark(reasons, gradient <= _SLACK_K, Reason.NO_SCATTERING)
    mark(reasons, unobserved(tb), Reason.NO_OBSERVATION)
    return reasons


def unobserved(tb: Mapping[str, np.ndarray]) -> np.ndarray:
    return np.logical_or.reduce([np.isnan(kelvins) for kelvins in tb.values()])


def looks_like_water(tb: Mapping[str, np.ndarray]) -> np.ndarray:
    """Open water and ice sheets are colder at 19H than land, and unlike snow they are warmer at 37H than at 19H."""
    return (tb["19H"] < 175) & (tb["37H"] > tb["19H"])


def snow_free(reasons: np.ndarray) -> np.ndarray:
    """Where the tree finds no snow, as opposed to being unable to tell."""
    return np.logical_or.reduce([reasons == np.uint8(reason) for reason in SNOW_FREE])


def mark(reasons: np.ndarray, where: np.ndarray, reason: Reason) -> None:
    np.copyto(reasons, np.uint8(reason), where=where)


@dataclass
class SnowMemory:
    """When the tree last found snow in each cell. Show it the days in order."""

    days: int
    last_seen: np.ndarray

    @classmethod
    def empty(cls, days: int, shape: tuple[int, ...]) -> SnowMemory:
        return cls(days, np.full(shape, np.iinfo(np.int32).min, np.int32))

    def doubt(self, date: np.datetime64, reasons: np.ndarray, depth_cm: np.ndarray) -> None:
        """Turn the day's zeros into unknowns, in place, where there was snow on the days before."""
        today = int(date.astype("datetime64[D]").astype(np.int64))
        doubt(reasons, depth_cm, self.last_seen >= today - self.days)
        np.copyto(self.last_seen, today, where=(reasons == np.uint8(Reason.RETRIEVED)) & (depth_cm > 0))


def doubt(reasons: np.ndarray, depth_cm: np.ndarray, plausible: np.ndarray) -> None:
    """Turn the tree's zeros into unknowns, in place, where snow is plausible."""
    doubted = snow_free(reasons) & plausible
    reasons += doubted.view(np.uint8) * np.uint8(DOUBTED)
    np.copyto(depth_cm, np.float32(np.nan), where=doubted)
