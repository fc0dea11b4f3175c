"""One winter of depths at many stations or cells: gaps filled, spikes set aside, and which of them make a series."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..io.seasons import day_of_season, water_year

DEEPEST_CM = 2000.0
LONGEST_GAP_DAYS = 14
FEWEST_RECORDS = 5
SNOW_CM = 3.0  # sensors that report whole inches flicker between 0 and 2.54 cm over bare ground

_AUTUMN_DAYS = 30
_SHALLOW_CM = 10.0
_EARLY_DAYS, _EARLY_CM = 61, 25.0
_OBSERVED_SHARE = 0.45  # every other day will do


def winter_and_day(dates: ArrayLike, lat: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The water year and day of season, except that September (March in the south) counts to the coming winter.

    Its days are negative. Snow that falls then is new snow, not the last of the old.
    """
    later = np.asarray(dates, "datetime64[D]") + _AUTUMN_DAYS
    return water_year(later, lat), day_of_season(later, lat) - _AUTUMN_DAYS


def possible_depths(depth_cm: np.ndarray) -> np.ndarray:
    """NaN in place of a negative depth or one beyond any snowpack."""
    impossible = (depth_cm < 0) | (depth_cm > DEEPEST_CM)
    return np.where(impossible, np.float32(np.nan), depth_cm) if impossible.any() else depth_cm


@dataclass(frozen=True)
class Winter:
    """Arrays are (days, places), one row for each calendar day from `first_day` of the season.

    `depth_cm` has no holes: it is zero before a place's first record, and stays at its last one afterwards.
    """

    first_day: int
    depth_cm: np.ndarray
    observed: np.ndarray
    spike: np.ndarray

    @classmethod
    def of(cls, recorded_cm: np.ndarray, first_day: int) -> Winter:
        """From daily depths with NaN where there is no record."""
        # Rounded, so that the last digits of a converted unit cannot tip a threshold.
        recorded_cm = possible_depths(recorded_cm).astype(np.float32, copy=False).round(2)
        depth = _filled(recorded_cm)
        usual = _running_median(depth)
        margin = 0.3 * usual
        spike = (recorded_cm > usual + margin + 50) | (recorded_cm < usual - margin - 20)
        touched = spike.any(axis=0)
        depth[:, touched] = _filled(np.where(spike[:, touched], np.float32(np.nan), recorded_cm[:, touched]))
        return cls(first_day, depth, np.isfinite(recorded_cm) & ~spike, spike)

    def take(self, places: np.ndarray) -> Winter:
        return Winter(self.first_day, self.depth_cm[:, places], self.observed[:, places], self.spike[:, places])

    @property
    def last_observed(self) -> np.ndarray:
        """The row of each place's last record."""
        return len(self.observed) - 1 - self.observed[::-1].argmax(axis=0)

    def onset_missed(self) -> np.ndarray:
        """True where the first record already has snow, unless it is the shallow snow of autumn."""
        first = self.observed.argmax(axis=0)
        depth = self.depth_cm[first, np.arange(first.size)]
        return depth > np.where(first + self.first_day < _EARLY_DAYS, _EARLY_CM, 2 * SNOW_CM)

    def interrupted(self) -> np.ndarray:
        """True where a long gap ends in snow, or where most days with snow have no record."""
        rows = np.arange(len(self.observed), dtype=np.int16)[:, None]
        latest = _latest_rows(self.observed)[:-1]
        resumed = self.observed[1:] & (latest >= 0) & (self.depth_cm[1:] > _SHALLOW_CM)
        long_gap = (resumed & (rows[:-1] - latest > LONGEST_GAP_DAYS)).any(axis=0)
        snow = (self.depth_cm > 0) & (rows <= self.last_observed)
        # A sensor that fails in spring and returns after the melt has not spoilt the days before.
        snow &= rows <= np.where(snow & self.observed, rows, -1).max(axis=0)
        sparse = (snow & self.observed).sum(axis=0) < _OBSERVED_SHARE * snow.sum(axis=0)
        return long_gap | sparse | (self.observed.sum(axis=0) < FEWEST_RECORDS)

    def is_series(self) -> np.ndarray:
        return ~self.onset_missed() & ~self.interrupted()


def _latest_rows(known: np.ndarray) -> np.ndarray:
    """The latest row so far that is known; −1 before the first."""
    latest = np.where(known, np.arange(len(known), dtype=np.int16)[:, None], np.int16(-1))
    for row in range(1, len(latest)):  # several times faster than accumulating down the columns
        np.maximum(latest[row], latest[row - 1], out=latest[row])
    return latest


def _filled(depth: np.ndarray) -> np.ndarray:
    """Straight lines across the gaps."""
    known, filled = np.isfinite(depth), depth.copy()
    rows, places = np.nonzero(~known)
    if rows.size:
        before = _latest_rows(known)[rows, places]
        after = len(depth) - 1 - _latest_rows(known[::-1])[::-1][rows, places]
        after = np.where(after == len(depth), before, after)
        start, end = depth[before, places], depth[after, places]
        between = start + (end - start) * (rows - before) / np.maximum(after - before, 1)
        filled[rows, places] = np.where(before < 0, 0, between)
    return filled


def _running_median(depth: np.ndarray) -> np.ndarray:
    """Of five days, by comparisons alone."""
    padded = np.concatenate([np.zeros((2, depth.shape[1]), depth.dtype), depth, depth[-1:], depth[-1:]])
    low, high = np.minimum(padded[:-1], padded[1:]), np.maximum(padded[:-1], padded[1:])
    first, second = np.maximum(low[:-3], low[3:]), np.minimum(high[:-3], high[3:])
    return np.clip(depth, np.minimum(first, second), np.maximum(first, second))
