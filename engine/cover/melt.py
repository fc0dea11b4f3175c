"""How long snow lay and when it went, from views with gaps between them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..io.seasons import water_year
from .classes import SNOW


class Winter(NamedTuple):
    """A run of a season's days. `day_numbers` count from 1 on 1 January of `year`, and are below 1 before it."""

    year: int
    views: slice
    day_numbers: np.ndarray

    def date_of(self, day_number: float) -> np.datetime64:
        return np.datetime64(f"{self.year}-01-01") + np.timedelta64(int(np.ceil(day_number)) - 1, "D")


class Melt(NamedTuple):
    """All in days. Each uncertainty is the most that the change could lie off the middle of its gaps."""

    snow_days: np.ndarray
    snow_days_uncertainty: np.ndarray
    melt_out_day: np.ndarray
    melt_out_uncertainty: np.ndarray


def winters(days: np.ndarray, lat: float) -> list[Winter]:
    """Sorted days, by water year."""
    years, starts, counts = np.unique(water_year(days, lat), return_index=True, return_counts=True)
    return [
        Winter(int(year), views, (days[views] - np.datetime64(f"{year}-01-01")).astype(np.float32) + 1)
        for year, views in zip(years, map(slice, starts, starts + counts), strict=True)
    ]


def melt(classes: np.ndarray, day_numbers: np.ndarray) -> Melt:
    """From the codes of snow maps, with days on the first axis. A change is put in the middle of its gap.

    Melt-out ends the stretch in which snow days most outnumber snow-free ones, so that neither a late dusting nor a
    midwinter thaw moves it. It is unknown where there was no snow, or no snow-free view after it.
    """
    shape = classes.shape[1:]
    last, snow_days, doubt, lead, end, gap_after = np.zeros((6, *shape), np.float32)
    best, (was_seen, was_snow, at_peak) = np.full(shape, -1, np.float32), np.zeros((3, *shape), bool)
    for codes, day in zip(classes, day_numbers, strict=True):
        seen, snow = codes <= SNOW, codes == SNOW
        if not seen.any():
            continue
        elapsed = np.float32(day) - last
        gap = elapsed * (seen & was_seen)
        # The days between two views: one snow, the other not, halves them.
        snowy, changed = gap * (snow & was_snow), gap * (snow != was_snow)
        snow_days += snowy
        doubt += changed
        lead = np.maximum(lead + 2 * snowy + changed - gap, 0)
        peak = snow & (lead > best)
        best, end = np.maximum(best, (lead + 1) * snow - 1), end + (np.float32(day) - end) * peak
        gap_after = (gap_after + gap * at_peak) * ~peak
        at_peak, was_snow = peak | (at_peak & ~seen), snow | (was_snow & ~seen)
        last += elapsed * seen
        was_seen |= seen
    first_is_snow = np.take_along_axis(classes, (classes <= SNOW).argmax(axis=0)[None], axis=0)[0] == SNOW
    # A first or last view of snow stands for its whole day, of which the gaps hold half.
    snow_days += (doubt + first_is_snow + was_snow) / 2
    gone, unknown = gap_after > 0, np.float32(np.nan)
    return Melt(
        np.where(was_seen, snow_days, unknown),
        np.where(was_seen, doubt / 2, unknown),
        np.where(gone, end + gap_after / 2, unknown),
        np.where(gone, gap_after / 2, unknown),
    )
