"""Means over steps of a few minutes, gathered file by file so that only sums stay in memory."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

_DIRECTION, _SPEED = "wind_direction_deg", "wind_speed_m_s"
_EAST, _NORTH = "wind_east", "wind_north"
_NO_DIRECTION = 1e-6


@dataclass(frozen=True)
class Sums:
    """A row for each step that has samples, and a column for each name. `starts` are seconds since 1970."""

    starts: np.ndarray
    names: list[str]
    totals: np.ndarray
    counts: np.ndarray


def summed(times: np.ndarray, columns: Mapping[str, np.ndarray], step_s: int) -> Sums:
    """A sample belongs to the step in which its time stamp lies. Every time must be known."""
    columns = dict(columns)
    if _DIRECTION in columns:
        angle, speed = np.radians(columns.pop(_DIRECTION)), columns.get(_SPEED, 1.0)
        columns.update({_EAST: speed * np.sin(angle), _NORTH: speed * np.cos(angle)})
    starts = times.astype("datetime64[s]").astype(np.int64) // step_s * step_s
    order = np.argsort(starts, kind="stable")
    starts, first = np.unique(starts[order], return_index=True)
    values = np.array(list(columns.values()), float)[:, order]
    known = np.isfinite(values)
    totals = np.add.reduceat(np.where(known, values, 0), first, axis=1)
    return Sums(starts, list(columns), totals.T, np.add.reduceat(known, first, axis=1, dtype=np.int32).T)


def means(parts: list[Sums]) -> pd.DataFrame:
    """One row per step, with its start as `time`; NaN where a step has no sample of that name."""
    starts = np.unique(np.concatenate([part.starts for part in parts]))
    names = list(dict.fromkeys(name for part in parts for name in part.names))
    totals, counts = np.zeros((len(starts), len(names))), np.zeros((len(starts), len(names)), np.int32)
    for part in parts:
        cells = np.ix_(np.searchsorted(starts, part.starts), np.array([names.index(name) for name in part.names]))
        totals[cells] += part.totals
        counts[cells] += part.counts
    with np.errstate(invalid="ignore"):
        table = pd.DataFrame(np.divide(totals, counts, out=totals), columns=names)
    if _EAST in table:
        east, north = table.pop(_EAST), table.pop(_NORTH)
        table[_DIRECTION] = (np.degrees(np.arctan2(east, north)).round(6) % 360).where(
            np.hypot(east, north) > _NO_DIRECTION
        )
    table.insert(0, "time", starts.astype("datetime64[s]"))
    return table
