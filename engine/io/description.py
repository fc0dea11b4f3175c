"""What can be said about a stack without reading its values."""

from __future__ import annotations

import json
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from . import crs as systems
from .stack import Stack
from .steps import is_daily, missing_dates
from .wording import counted, period_text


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
