"""Lays the rows of a station table out as calendars, a column for each station and winter."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from .series import FEWEST_RECORDS, Winter, possible_depths, winter_and_day

_WINTERS_AT_ONCE = 1000
_SAME_PLACE_DEG = 0.02


class Calendar(NamedTuple):
    """`records` are rows of the table; `row` and `place` say where each lies in `recorded_cm` (days, places)."""

    records: np.ndarray
    row: np.ndarray
    place: np.ndarray
    first_day: int
    recorded_cm: np.ndarray

    def winter(self) -> Winter:
        return Winter.of(self.recorded_cm, self.first_day)

    def marked(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The entries that some of `records` lie in, as a mask, and for each of those records its number among them."""
        mask = np.zeros(self.recorded_cm.shape, bool)
        mask[self.row[chosen], self.place[chosen]] = True
        return mask, (np.cumsum(mask) - 1).reshape(mask.shape)[self.row[chosen], self.place[chosen]]


def station_calendars(frame: pd.DataFrame, lat: np.ndarray, lanes: int = 1) -> list[Calendar]:
    """Of the winters with a few records at least, cut for `lanes` threads. A day's depths count as their median."""
    depth, dates = possible_depths(frame["depth_cm"].to_numpy(float)), frame["date"].to_numpy("datetime64[D]")
    records = np.flatnonzero(np.isfinite(depth + lat) & ~np.isnat(dates))
    if not records.size:
        return []
    winter, day = winter_and_day(dates[records], lat[records])
    series = _sites(frame.iloc[records]) * 10_000 + winter
    column = pd.factorize(series)[0]
    enough = np.bincount(column)[column] >= FEWEST_RECORDS
    records, day, column = records[enough], day[enough], pd.factorize(column[enough])[0]
    at_once = np.clip(column.max(initial=0) // lanes + 1, 100, _WINTERS_AT_ONCE)
    order = np.argsort(column // at_once, kind="stable")
    ends = np.cumsum(np.bincount(column // at_once))
    return [
        _calendar(records[part], day[part], column[part] % at_once, depth[records[part]])
        for part in np.split(order, ends)[:-1]
    ]


def _sites(frame: pd.DataFrame) -> np.ndarray:
    """A number for each station, and another where one name stands for places far apart."""
    site = pd.factorize(frame["station"])[0]
    first = np.unique(site, return_index=True)[1][site]
    for axis in {"lon", "lat"} & set(frame):
        degrees = frame[axis].to_numpy(float)
        site = site * 2**16 + np.rint(np.nan_to_num(degrees - degrees[first]) / _SAME_PLACE_DEG).astype(np.int64)
    return pd.factorize(site)[0]


def _calendar(records: np.ndarray, day: np.ndarray, place: np.ndarray, depth_cm: np.ndarray) -> Calendar:
    row = day - day.min()
    recorded = np.full((row.max() + 1, place.max() + 1), np.nan, np.float32)
    recorded[row, place] = depth_cm
    if np.count_nonzero(~np.isnan(recorded)) < records.size:
        daily = pd.Series(depth_cm).groupby(row * recorded.shape[1] + place).median()
        recorded.flat[daily.index.to_numpy()] = daily.to_numpy()
    return Calendar(records, row, place, int(day.min()), recorded)
