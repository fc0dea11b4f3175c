"""The records of several stations in order of time: their neighbours, and how long each one lasts."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import pandas as pd

HOUR_S = 3600
_NEAR_S = HOUR_S // 2
_LONGEST_STEP_S = 6 * HOUR_S
_STATION_SPAN_S = 1 << 40  # sets stations farther apart on one axis than any two times


class Timeline:
    """Rows keep the table's order, whatever it is. `order` lists them by station and time."""

    def __init__(self, records: pd.DataFrame) -> None:
        self.stations, self.names = pd.factorize(records["station"], sort=True)
        self.seconds = records["time"].to_numpy("datetime64[s]").astype(np.int64)
        self.keys = self.stations * _STATION_SPAN_S + self.seconds
        self.order = np.argsort(self.keys, kind="stable")
        self._sorted = self.keys[self.order]

    def neighbours(self, rows: np.ndarray, hours: int) -> np.ndarray:
        """For each row, the station's record nearest to that many hours later; −1 if none is within half an hour."""
        wanted = self.keys[rows] + hours * HOUR_S
        after = np.searchsorted(self._sorted, wanted).clip(max=len(self._sorted) - 1)
        before = (after - 1).clip(min=0)
        nearest = np.where(wanted - self._sorted[before] <= np.abs(self._sorted[after] - wanted), before, after)
        return np.where(np.abs(self._sorted[nearest] - wanted) < _NEAR_S, self.order[nearest], -1)

    @cached_property
    def durations_s(self) -> np.ndarray:
        """A record lasts until the next one, or before a gap for the step that is usual around it.

        A repeated time counts once. A record with no other within six hours counts as an hour.
        """
        keys, first = np.unique(self._sorted, return_index=True)
        gaps = np.append(np.diff(keys), _STATION_SPAN_S).astype(float)
        steps = pd.Series(np.where(gaps <= _LONGEST_STEP_S, gaps, np.nan))
        around = steps.groupby(self.stations[self.order[first]]).rolling(9, min_periods=1, center=True)
        usual = np.nan_to_num(around.quantile(0.5, interpolation="lower").to_numpy(), nan=HOUR_S)
        durations = np.zeros(len(self.keys), np.int64)
        durations[self.order[first]] = np.where(gaps <= 1.5 * usual, gaps, usual)
        return durations

    def runs(self, chosen: np.ndarray, pause_s: float) -> np.ndarray:
        """Numbers the unbroken runs of the chosen records from 0, with −1 elsewhere. A short pause breaks none."""
        rows = self.order[chosen[self.order]]
        ends = np.maximum.accumulate(self.keys[rows] + self.durations_s[rows])
        numbers = np.full(len(self.keys), -1)
        numbers[rows] = np.cumsum(np.append(False, self.keys[rows[1:]] - ends[:-1] > pause_s))[: len(rows)]
        return numbers
