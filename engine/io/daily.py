"""Hourly values as daily ones, reduced as they are read. Days are those of UTC."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..errors import InputError
from .band import Band
from .coarsening import VALUES_PER_READ
from .duplicates import LeftOut
from .grid import Grid, Window
from .products.product import ProductBand
from .stack import Stack, as_time
from .wording import date_spans

Daily = Literal["auto", "mean", "sum", "minimum", "maximum", "keep"]

_COMBINE = {"mean": np.add, "sum": np.add, "minimum": np.minimum, "maximum": np.maximum}
_HOUR = np.timedelta64(1, "h")


@dataclass(frozen=True, eq=False)
class DailySource:
    """Band k combines the bands `steps[k]` of `hourly`. A cell that lacks one of them is unknown for the day."""

    hourly: Stack
    steps: np.ndarray
    how: str

    @property
    def grid(self) -> Grid:
        return self.hourly.grid

    @property
    def files(self) -> tuple[str, ...]:
        return self.hourly.files

    @property
    def tile(self) -> tuple[int, int]:
        return self.hourly.bands[0].source.tile

    def read(self, indexes: Sequence[int], window: Window) -> np.ndarray:
        wanted, per_day = self.steps[list(indexes)].ravel(), self.steps.shape[1]
        days = np.empty((len(indexes), *window.shape), np.float32)
        at_once = max(1, VALUES_PER_READ // (window.height * window.width))
        for start in range(0, wanted.size, at_once):
            for place, plane in enumerate(self.hourly.read(window, wanted[start : start + at_once]), start):
                day, step = divmod(place, per_day)
                days[day] = _COMBINE[self.how](days[day], plane) if step else plane
        return days / np.float32(per_day) if self.how == "mean" else days


def daily_bands(stack: Stack, how: Daily, left_out: LeftOut) -> list[Band]:
    """Bands dated by their day. `auto` adds up amounts and averages the rest. A day that lacks a step is left out."""
    span = getattr(stack.bands[0], "span", "instant")
    ending = span in ("past hour", "since midnight")
    # An amount stamped 00 UTC fell on the day before.
    days = (stack.times - np.timedelta64(int(ending), "s")).astype("datetime64[D]")
    distinct, firsts, counts = np.unique(days, return_index=True, return_counts=True)
    if not ending and counts.max() <= 2 and np.median(counts) < 1.5:
        timed = stack.times != days
        return [_on(band, days[at]) if timed[at] else band for at, band in enumerate(stack.bands)]
    if ending and _runs_on(stack, span == "since midnight"):
        if how not in ("auto", "sum"):
            raise InputError(f"{stack.label} holds running totals, which have no daily {how}. Choose the sum.")
        closing = np.flatnonzero(stack.times == stack.dates)
        whole = np.isin(distinct, days[closing])
        bands = [replace(ProductBand.of(_on(stack.bands[at], days[at])), span="step") for at in closing]
        needed = "00 UTC of the next day, which holds the day's total"
    else:
        per_day = 24 if ending else int(counts.max())
        how = how if how != "auto" else "mean" if span == "instant" else "sum"
        if how == "mean" and stack.unit == "°":
            raise InputError(f"{stack.label} holds directions, which have no plain mean. Use the u and v components.")
        whole = counts == per_day
        source = DailySource(stack, firsts[whole, None] + np.arange(per_day), how)
        plain = {"scale": 1.0, "offset": 0.0, "nodata": (), "valid_range": None, "excluded": (), "span": "step"}
        bands = [
            ProductBand.of(stack.bands[first], source=source, index=index, time=as_time(day), **plain)
            for index, (first, day) in enumerate(zip(firsts[whole], distinct[whole], strict=True))
        ]
        needed = "all 24 hours from 01 UTC to 00 UTC of the next day" if ending else f"all its {per_day} steps"
    if not bands:
        raise InputError(f"{stack.label} has no complete day: a day needs {needed}. Download those hours too.")
    if not whole.all():
        left_out.append((", ".join(date_spans(distinct[~whole])), f"Incomplete: a day needs {needed}."))
    return list(bands)


def _on(band: Band, day: np.datetime64) -> Band:
    return replace(band, time=as_time(day))


def _runs_on(stack: Stack, expected: bool) -> bool:
    """Whether amounts add up through the day, as in ERA5-Land, or start anew each hour, as in ERA5.

    The files do not say, and either can be ordered on the other's grid, so the values decide where they are clear.
    """
    times, grid = stack.times[:480], stack.grid
    later = np.flatnonzero((np.diff(times) == _HOUR) & (times[:-1] != times[:-1].astype("datetime64[D]"))) + 1
    if later.size < 23:
        return expected
    middle = Window(grid.height // 2, grid.width // 2, 1, 1).grown(16).overlap(grid.whole)
    values = np.abs(stack.read(middle, range(times.size)))
    changes = np.nan_to_num(values[later] - values[later - 1])
    rises, falls = changes[changes > 0].sum(), -changes[changes < 0].sum()
    return expected if not rises or 0.2 * rises <= falls <= 0.6 * rises else bool(falls < 0.2 * rises)
