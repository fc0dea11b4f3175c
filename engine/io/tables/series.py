"""Station records in order of site and time, for checks that look along each series."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .runs import run_starts


@dataclass(frozen=True)
class Series:
    """A site is a station at one position. `site`, `second` and `day` are per row; `order` holds the dated rows.

    `names`, `lon` and `lat` are per site.
    """

    site: np.ndarray
    second: np.ndarray
    day: np.ndarray
    order: np.ndarray
    names: np.ndarray
    lon: np.ndarray
    lat: np.ndarray

    @classmethod
    def of(cls, frame: pd.DataFrame, times: np.ndarray | None = None) -> Series:
        count = len(frame)
        if times is None:
            dated = next((name for name in ("time", "date") if name in frame and frame[name].dtype.kind == "M"), None)
            times = frame[dated].to_numpy() if dated else np.full(count, np.datetime64("NaT", "s"))
        station = frame["station"].to_numpy(object) if "station" in frame else np.full(count, "", object)
        lon, lat = (frame[axis].to_numpy(float) if axis in frame else np.full(count, np.nan) for axis in ("lon", "lat"))
        # Records come station by station, so only the first of each run is looked up.
        starts = run_starts(station, lon.view(np.int64), lat.view(np.int64))
        runs = pd.DataFrame({"station": pd.factorize(station[starts])[0], "lon": lon[starts], "lat": lat[starts]})
        numbers = runs.groupby(list(runs), sort=False, dropna=False).ngroup().to_numpy()
        site = np.repeat(numbers, np.diff(starts, append=count))
        first = starts[np.unique(numbers, return_index=True)[1]]
        second = times.astype("datetime64[s]", copy=False).view(np.int64)
        order = np.flatnonzero(~np.isnat(times))
        key = (site[order] << 35) + second[order]
        order = order if np.all(key[1:] >= key[:-1]) else order[key.argsort(kind="stable")]
        return cls(site, second, second // 86_400, order, station[first], lon[first], lat[first])

    def repeats(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows that share their site and time with another, and a number for each such group."""
        same = (np.diff(self.second[self.order]) == 0) & (np.diff(self.site[self.order]) == 0)
        if not same.any():
            return self.order[:0], self.order[:0]
        repeats, shared = np.append(False, same), np.append(False, same) | np.append(same, False)
        return self.order[shared], np.cumsum(~repeats)[shared]

    def by_site(self) -> list[np.ndarray]:
        """Each site's rows, in order of time."""
        return np.split(self.order, np.searchsorted(self.site[self.order], np.arange(1, len(self.names))))
