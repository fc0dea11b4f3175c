"""What can be said about a stack without reading its values."""

from __future__ import annotations

import json
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from . import crs as systems
from .dates import MONTHS
from .stack import Stack, as_time


class SensorChange(NamedTuple):
    """`date` is the first that the new sensor has in the stack."""

    date: np.datetime64
    before: str
    after: str


def sensor_changes(stack: Stack) -> list[SensorChange]:
    firsts = list(_sensors(stack).items())
    return [SensorChange(np.datetime64(day), before, after) for (_, before), (day, after) in pairwise(firsts)]


def stack_tags(stack: Stack) -> dict[str, str]:
    """Tags with which an output made from this stack keeps its sensors."""
    return {"SENSORS": json.dumps(sensors)} if (sensors := _sensors(stack)) else {}


def _sensors(stack: Stack) -> dict[str, str]:
    """Each sensor by the day on which it takes over."""
    days = sorted((str(band.time.date()), getattr(band, "sensor", "")) for band in stack.bands if band.time)
    days = [(day, sensor) for day, sensor in days if sensor]
    return {day: sensor for (_, before), (day, sensor) in pairwise([("", ""), *days]) if sensor != before}


def quantity_of(stack: Stack) -> str:
    """`swe`, `depth`, `density`, `temperature` or `precipitation` where the product says so."""
    return str(getattr(stack.bands[0], "quantity", ""))


def product_name(stack: Stack) -> str:
    return " and ".join(filter(None, dict.fromkeys(getattr(band, "product", "") for band in stack.bands)))


def step_of(dates: np.ndarray) -> np.timedelta64:
    """The usual interval between distinct sorted dates: years, months, or a number of days."""
    gaps = np.diff(dates).astype(int)
    if not gaps.size:
        return np.timedelta64(1, "D")
    if gaps.min() >= 28 and np.any(gaps <= 31):
        return np.timedelta64(1, "M")
    if gaps.min() >= 300:
        return np.timedelta64(1, "Y")
    lengths, counts = np.unique(gaps, return_counts=True)
    # A few scattered days are a daily series with gaps.
    regular = gaps.min() > 1 and counts.max() >= max(3, gaps.size / 2)
    return np.timedelta64(int(lengths[counts.argmax()]) if regular else 1, "D")


def is_daily(dates: np.ndarray) -> bool:
    return str(step_of(dates)) == "1 days"


def missing_dates(stack: Stack) -> np.ndarray:
    """The dates at which the stack's usual step leaves a gap, as datetime64[D]."""
    dates = np.unique(stack.dates)
    step = step_of(dates)
    dates = dates.astype(f"datetime64[{np.datetime_data(step.dtype)[0]}]")
    gaps = [
        np.arange(before + step, after - step // 2, step) for before, after in pairwise(dates) if after > before + step
    ]
    return np.concatenate([dates[:0], *gaps]).astype("datetime64[D]")


def day_text(day: np.datetime64) -> str:
    time = as_time(day)
    return f"{time.day} {MONTHS[time.month - 1]} {time.year}"


def period_text(first: np.datetime64, last: np.datetime64) -> str:
    """As in `3 Feb to 5 Mar 2008`."""
    start, end = day_text(first), day_text(last)
    return end if start == end else f"{start.removesuffix(end[-5:])} to {end}"


def date_runs(dates: np.ndarray) -> list[np.ndarray]:
    """Sorted dates, split where they are not consecutive days."""
    return np.split(dates, np.flatnonzero(np.diff(dates) > np.timedelta64(1, "D")) + 1) if len(dates) else []


def date_spans(dates: np.ndarray) -> list[str]:
    return [period_text(run[0], run[-1]) for run in date_runs(dates)]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[object], most: int = 8) -> str:
    """As in `a, b and c`, or past `most` of them, `a, b and 4 more`."""
    words = [str(item) for item in items]
    words = [*words[:most], f"{len(words) - most:,} more"] if len(words) > most else words
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def variable_text(stack: Stack) -> str:
    return "SWE" if stack.names[0] == "swe" else stack.names[0]


def describe(stack: Stack) -> str:
    """One sentence: what it holds, when, and on how many cells."""
    grid, names = stack.grid, list(dict.fromkeys(stack.names))
    what = (variable_text(stack) or "Values") if len(names) == 1 else ", ".join(filter(None, names)) or "Values"
    what += f" in {stack.unit}" if stack.unit and len(names) == 1 else ""
    what += f" from {product_name(stack)}" if product_name(stack) else ""
    when = counted(len(stack), "band") + " without dates"
    if stack.is_dated:
        dates, missing = np.unique(stack.dates), missing_dates(stack).size
        noun = "step" if dates.size < np.unique(stack.times).size else "day" if is_daily(dates) else "date"
        when = f"{counted(np.unique(stack.times).size, noun)}, {period_text(dates[0], dates[-1])}"
        when += f" ({missing:,} missing)" if missing else ""
    metres = grid.cell_size_m
    size = f"{metres / 1000:.3g} km" if metres >= 1000 else f"{metres:.3g} m"
    size = f"{grid.cell_height:.3g}°" if systems.is_geographic(grid.crs) else size
    return f"{what}: {when}, {grid.width:,} × {grid.height:,} cells of {size}."
