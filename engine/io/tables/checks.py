"""Quality checks on station records. A rejected value becomes unknown and is listed with its reason."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from .derived import complete, with_values
from .observations import Observations
from .quantities import DENSITY, DEPTH, SWE
from .series import Series
from .twins import twin_rows

ICE_KG_M3 = 917.0
LIGHTEST_KG_M3 = 20.0
FLAGGED = "flagged by the agency"

# Somewhat beyond the world's records.
RANGES = {
    "depth_cm": (0.0, 1_500.0),
    "swe_mm": (0.0, 6_000.0),
    "density_kg_m3": (LIGHTEST_KG_M3, ICE_KG_M3),
    "temperature_c": (-90.0, 60.0),
    "tmin_c": (-90.0, 60.0),
    "tmax_c": (-90.0, 60.0),
    "precipitation_mm": (0.0, 2_000.0),
}
_SPIKES = {"depth_cm": 60.0, "swe_mm": 100.0}
_NEIGHBOUR_DAYS = 3
# What a depth sensor and a snow pillow may show on bare ground.
_DEPTH_NOISE_CM, _SWE_NOISE_MM = 10.0, 25.0
_SAME_READING = 0.1


Finding = tuple[np.ndarray, str, np.ndarray, str]  # rows, their column, their values and the reason


class Fault(NamedTuple):
    rows: np.ndarray
    column: str
    reason: str


@dataclass(frozen=True)
class Screened:
    """`frame` has the same rows as before. `rejected` has one per value: row, station, date, column, value, reason."""

    frame: pd.DataFrame
    rejected: pd.DataFrame
    twins: tuple[tuple[str, str, float], ...] = ()  # a station, the one it repeats, and the metres between them


def screen(frame: pd.DataFrame, series: Series | None = None, flagged: Sequence[Finding] = ()) -> Screened:
    """The observations' own `series` tells the records of one day apart. `flagged` are listed too."""
    values = {name: frame[name].to_numpy(float, copy=True) for name in RANGES if _is_numeric(frame, name)}
    series, twins, found = series or Series.of(frame), [], list(flagged)

    def reject(faults: Iterator[Fault] | list[Fault]) -> None:
        for rows, column, reason in faults:
            if (rows := rows[~np.isnan(values[column][rows])]).size:
                found.append((rows, column, values[column][rows], reason))
                values[column][rows] = np.nan

    reject(_flagged(frame, values))
    reject(_out_of_range(values))
    reject(_repeated(series, values))
    reject(_spikes(series, values))
    reject(_impossible_pairs(values))
    for twin, pairs in twin_rows(series, values):
        twins.append(twin)
        for name, column in values.items():
            reject([Fault(pairs[0][~np.isnan(column[pairs[1]])], name, "same site as another station")])
    complete(values)
    if DENSITY.name in values:
        reject([Fault(_outside(values, DENSITY.name), DENSITY.name, "impossible density")])
    return Screened(with_values(frame, values), listed(frame, found), tuple(twins))


def flagged_in(observations: Observations) -> list[Finding]:
    """The values that an agency's own file marks as wrong, which were never read into the frame."""
    rows = {name: np.flatnonzero(~np.isnan(values)) for name, values in observations.flagged.items()}
    return [(rows[name], name, values[rows[name]], FLAGGED) for name, values in observations.flagged.items()]


def _is_numeric(frame: pd.DataFrame, name: str) -> bool:
    return name in frame and pd.api.types.is_numeric_dtype(frame[name])


def _outside(values: dict[str, np.ndarray], name: str) -> np.ndarray:
    return np.flatnonzero((values[name] < RANGES[name][0]) | (values[name] > RANGES[name][1]))


def _flagged(frame: pd.DataFrame, values: dict[str, np.ndarray]) -> Iterator[Fault]:
    """In tables made from GHCN-Daily, any letter in `qflag` is a failed check."""
    if {"mflag", "qflag"} <= set(frame.columns) and frame["qflag"].dtype == object:
        rows = np.flatnonzero(frame["qflag"].isin(list("DGIKLMNORSTWXZ")))
        yield from (Fault(rows, name, FLAGGED) for name in values)


def _out_of_range(values: dict[str, np.ndarray]) -> Iterator[Fault]:
    for name in values:
        yield Fault(_outside(values, name), name, "impossible density" if name == DENSITY.name else "out of range")


def _repeated(series: Series, values: dict[str, np.ndarray]) -> Iterator[Fault]:
    """Of records for one station and time, the first is kept if they agree, and none if they do not."""
    rows, groups = series.repeats()
    for name, column in values.items() if rows.size else ():
        known = ~np.isnan(column[rows])
        by_group = pd.Series(column[rows[known]]).groupby(groups[known])
        low, high = by_group.transform("min").to_numpy(), by_group.transform("max").to_numpy()
        conflicting = high - low > _SAME_READING * np.maximum(np.abs(high), 10)
        yield Fault(rows[known][conflicting], name, "conflicting records")
        yield Fault(rows[known][by_group.cumcount().to_numpy() > 0], name, "repeated record")


def _spikes(series: Series, values: dict[str, np.ndarray]) -> Iterator[Fault]:
    """Far above or below the records on both sides, which agree with each other. A snowfall stays, so it is none."""
    for name in filter(values.__contains__, _SPIKES):
        ordered = values[name][series.order]
        known = np.flatnonzero(~np.isnan(ordered))
        steps = np.diff(ordered[known])
        large = np.abs(steps) > _SPIKES[name]
        at = np.flatnonzero(large[:-1] & large[1:])
        into, out = steps[at], steps[at + 1]
        before, own, after = (series.order[known[at + shift]] for shift in range(3))
        gaps = np.maximum(series.day[own] - series.day[before], series.day[after] - series.day[own])
        near = (series.site[before] == series.site[after]) & (gaps <= _NEIGHBOUR_DAYS)
        spike = near & (np.abs(into + out) < 0.5 * np.minimum(np.abs(into), np.abs(out)))
        yield Fault(own[_alternate(spike, at)], name, "spike")


def _alternate(spike: np.ndarray, at: np.ndarray) -> np.ndarray:
    """A good value between two spikes looks like one itself."""
    spike = spike.copy()
    for place in np.flatnonzero(np.diff(at) == 1):
        spike[place + 1] &= not spike[place]
    return spike


def _impossible_pairs(values: dict[str, np.ndarray]) -> Iterator[Fault]:
    """Either may be the wrong one, so both go."""
    if DEPTH.name in values and SWE.name in values:
        depth, swe = values[DEPTH.name], values[SWE.name]
        heavy = 100 * (swe - _SWE_NOISE_MM) > ICE_KG_M3 * (depth + _DEPTH_NOISE_CM)
        light = 100 * (swe + _SWE_NOISE_MM / 5) < LIGHTEST_KG_M3 * (depth - _DEPTH_NOISE_CM)
        rows = np.flatnonzero(heavy | light)
        yield from (Fault(rows, name, "impossible density") for name in (DEPTH.name, SWE.name))


def listed(frame: pd.DataFrame, found: Sequence[Finding]) -> pd.DataFrame:
    """One row per value."""
    rows = np.concatenate([np.empty(0, int), *(one[0] for one in found)])
    order = rows.argsort(kind="stable")
    which = np.repeat(np.arange(len(found)), [one[0].size for one in found])[order]
    rows = rows[order]

    def words(place: int) -> pd.Series:
        return pd.Series(np.array([one[place] for one in found], object)[which], dtype=object)

    keys = {name: frame[name].take(rows).reset_index(drop=True) for name in ("station", "date") if name in frame}
    value = np.concatenate([np.empty(0), *(one[2] for one in found)])[order]
    return pd.DataFrame({"row": rows, **keys, "column": words(1), "value": value, "reason": words(3)})
