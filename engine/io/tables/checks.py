"""Quality checks on station records. A rejected value becomes unknown and is listed with its reason."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...errors import InputError
from .observations import Observations
from .quantities import DENSITY, DEPTH, SNOW_PRESSURE, SWE
from .series import Series
from .twins import twin_rows

ICE_KG_M3 = 917.0
LIGHTEST_KG_M3 = 20.0
SHALLOWEST_CM = 5.0  # for a density: below it, the rounding of the depth decides the result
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


def screen(frame: pd.DataFrame, times: np.ndarray | None = None, flagged: Sequence[Finding] = ()) -> Screened:
    """`times` tell the records of one day apart, where the frame has only their date. `flagged` are listed too."""
    values = {name: frame[name].to_numpy(float, copy=True) for name in RANGES if _is_numeric(frame, name)}
    series, twins, found = Series.of(frame, times), [], list(flagged)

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


def complete(values: dict[str, np.ndarray]) -> None:
    """Fill in density from SWE and depth, and SWE from density and depth, where they were not measured."""
    depth, swe, density = (values.get(one.name) for one in (DEPTH, SWE, DENSITY))
    if depth is not None and swe is not None:
        derived = 100 * swe / np.where((depth >= SHALLOWEST_CM) & (swe > 0), depth, np.nan)
        values[DENSITY.name] = derived.round(1) if density is None else _filled(density, derived.round(1))
    if depth is not None and density is not None:
        derived = (depth * density / 100).round(2)
        values[SWE.name] = derived if swe is None else _filled(swe, derived)


def with_values(frame: pd.DataFrame, values: dict[str, np.ndarray]) -> pd.DataFrame:
    """A new frame that shares the other columns; a derived one stands beside the measured snow."""
    names = list(frame.columns)
    for name in values:
        if name not in names:
            names.insert(1 + max(names.index(one.name) for one in (DEPTH, SWE, DENSITY) if one.name in names), name)
    return pd.DataFrame({name: values[name] if name in values else frame[name] for name in names}, copy=False)


def refuse_wrong_units(observations: Observations) -> None:
    """Refuse a column whose values, taken together, contradict its unit."""
    frame, reading = observations.frame, observations.table.reading
    step = len(frame) // 50_000 + 1
    some = {one.name: frame[one.name].to_numpy(float)[::step] for one in (DEPTH, SWE, DENSITY) if one.name in frame}

    def refusal(name: str, key: str, evidence: str) -> InputError:
        header, unit = observations.columns.get(name, name), observations.units.get(name, "")
        return InputError(
            f"Column {header!r} of {observations.label} was read in {unit}, but {evidence}. "
            f"Choose its unit ({key}_UNIT)."
        )

    density = _positive(some.get(DENSITY.name))
    if density.size and not 1.5 < np.median(density) < 5_000:
        likely = "g/cm³" if np.median(density) <= 1.5 else "kg/m³"
        raise refusal(DENSITY.name, DENSITY.key, f"its values look like {likely}")
    depth = _positive(some.get(DEPTH.name))
    if DEPTH.name not in reading.units and depth.size >= 3:
        # Nobody measures snow a few centimetres deep to a fraction of a millimetre.
        finely = np.mean(np.abs(depth * 10 - np.round(depth * 10)) > 1e-6) > 0.5
        if observations.units.get(DEPTH.name) == "cm" and depth.max() < 10 and finely:
            raise refusal(DEPTH.name, DEPTH.key, f"its largest value is {depth.max():g}, which looks like metres")
        if np.median(depth) > RANGES[DEPTH.name][1]:
            raise refusal(DEPTH.name, DEPTH.key, f"half its depths would be over {np.median(depth) / 100:.0f} m")
    if {DEPTH.name, SWE.name} <= set(some):
        both = (some[DEPTH.name] > 0) & (some[SWE.name] > 0)
        implied = 100 * some[SWE.name][both] / some[DEPTH.name][both]
        if implied.size >= 3 and not 2 * LIGHTEST_KG_M3 < np.median(implied) < ICE_KG_M3:
            evidence = (
                f"with the depths it gives a typical density of {np.median(implied):,.0f} kg/m³, which no snow has"
            )
            raise refusal(SWE.name, f"{SWE.key}_UNIT or {DEPTH.key}", evidence)


def with_swe_from_pressure(frame: pd.DataFrame) -> pd.DataFrame:
    """Snow pressure is SWE in another unit, so it stands in where that is lacking."""
    if SNOW_PRESSURE.name not in frame:
        return frame
    if SWE.name not in frame:
        return frame.rename(columns={SNOW_PRESSURE.name: SWE.name})
    return frame.assign(swe_mm=frame[SWE.name].fillna(frame[SNOW_PRESSURE.name])).drop(columns=SNOW_PRESSURE.name)


def _is_numeric(frame: pd.DataFrame, name: str) -> bool:
    return name in frame and pd.api.types.is_numeric_dtype(frame[name])


def _filled(measured: np.ndarray, derived: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(measured), derived, measured)


def _positive(values: np.ndarray | None) -> np.ndarray:
    return np.empty(0) if values is None else values[values > 0]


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
