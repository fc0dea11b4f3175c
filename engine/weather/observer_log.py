"""Labels from an observer's log of how long each phenomenon lasted in each period of three hours."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from ..io.tables.headers import plain, recognised
from ..io.tables.moments import find_moments, in_utc, states_zone
from ..io.tables.quantities import STATION, TIME, Quantity
from ..io.tables.reading import read_table
from ..io.tables.source import Reading, TableInput
from ..io.tables.table import Table
from .classes import BLOWING_SNOW, FOG, OTHER, UNKNOWN
from .records import no_zone

PERIOD_H = 3
_PERIOD = np.timedelta64(PERIOD_H * 3600, "s")
_HOURS = {"h": 1.0, "hr": 1.0, "hrs": 1.0, "hours": 1.0, "min": 1 / 60, "mins": 1 / 60, "minutes": 1 / 60}
_DURATIONS = [
    Quantity(f"{name}_h", "LOG", f"duration of {label}", words, "h", scaled=_HOURS)
    for name, label, words in (
        ("blowing_snow", "blowing snow", "blowingsnow blowingsnowduration blsn blsnduration"),
        ("fog", "fog", "fog fogduration fg fgduration"),
    )
]
_LIMITS = {
    "start": replace(TIME, name="start", words="start starttime periodstart from begin"),
    "end": replace(TIME, name="end", words="end endtime periodend to until"),
}


@dataclass(frozen=True)
class Log:
    """Each period's start in UTC and its class. `stations` is empty where the log names none."""

    label: str
    stations: np.ndarray
    starts: np.ndarray
    classes: np.ndarray

    def classes_at(self, station: str, times: np.ndarray, step_s: int) -> np.ndarray:
        """For steps that begin at these times. A step must lie wholly within a period."""
        own = self.stations == station if len(set(self.stations)) > 1 else np.ones(len(self.starts), bool)
        order = np.flatnonzero(own)[np.argsort(self.starts[own], kind="stable")]
        if not len(order):
            return np.full(len(times), UNKNOWN)
        starts, classes = self.starts[order], self.classes[order]
        repeated = (np.diff(starts) == np.timedelta64(0)) & (np.diff(classes) == 0)
        if (overlaps := (np.diff(starts) < _PERIOD) & ~repeated).any():
            raise InputError(
                f"In {self.label}, the period from {starts[overlaps.argmax()]} UTC overlaps the next one. "
                f"Give one row for every {PERIOD_H} hours."
            )
        period = np.searchsorted(starts, times, "right") - 1
        inside = (period >= 0) & (times + np.timedelta64(step_s, "s") <= starts[period] + _PERIOD)
        return np.where(inside, classes[period], UNKNOWN)


def period_classes(blowing_snow_h: np.ndarray, fog_h: np.ndarray) -> np.ndarray:
    """The paper's rule: only whole periods count, and blowing snow wins over fog."""
    whole_snow, whole_fog = (np.isclose(hours, PERIOD_H) for hours in (blowing_snow_h, fog_h))
    no_snow = blowing_snow_h == 0
    return np.select([whole_snow, no_snow & whole_fog, no_snow & (fog_h == 0)], [BLOWING_SNOW, FOG, OTHER], UNKNOWN)


def read_log(source: TableInput, time_is: str | None = None, utc_offset_h: float | None = None) -> Log:
    """`time_is` says whether a plain time column holds the `start` or the `end` of each period."""
    table = read_table(source, Reading(utc_offset_h=utc_offset_h))
    classes = period_classes(*(_hours(table, quantity) for quantity in _DURATIONS))
    time = TIME
    for limit, quantity in _LIMITS.items():
        if recognised(table.names, quantity, table.label):
            time_is, time = limit, quantity
            break
    moments = find_moments(table, time)
    if moments is None:
        raise InputError(f"{table.label} has no column of times. Add one called start, with the date and the time.")
    if time_is is None:
        raise InputError(
            f"{table.label} does not say whether a row's time is the start or the end of its {PERIOD_H} hours. "
            "Call the column start or end, or choose (LOG_TIME)."
        )
    if not states_zone(table, moments):
        raise no_zone(table.label, "LOG_UTC_OFFSET")
    starts = in_utc(table, moments) - _PERIOD * (time_is == "end")
    named = recognised([name for name in table.names if plain(name) not in ("id", "name")], STATION, table.label)
    stations = table.text(named.header) if named else np.full(len(table), "")
    dated = ~np.isnat(starts)
    return Log(table.label, stations[dated], starts[dated], classes[dated])


def _hours(table: Table, quantity: Quantity) -> np.ndarray:
    match = recognised(table.names, quantity, table.label)
    if match is None or match.unit not in _HOURS:
        raise InputError(
            f"{table.label} needs the {quantity.label} in a column that names its unit: {quantity.name} for hours or "
            f"{quantity.name[:-1]}min for minutes. Its columns are {table.listed()}."
        )
    hours = table.numbers(match.header) * _HOURS[match.unit]
    if (wrong := (hours < 0) | (hours > PERIOD_H + 1e-6)).any():
        raise table.refusal(
            int(wrong.argmax()), match.header, f"is not a duration of 0 to {PERIOD_H} hours. Correct it"
        )
    return hours
