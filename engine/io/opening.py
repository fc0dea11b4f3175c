"""Turns whatever the user points at (a layer, a file, several, a folder, an archive) into stacks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import numpy as np

from ..errors import InputError
from ..progress import SILENT, Progress
from . import units
from .band import Band
from .daily import Daily, daily_bands
from .duplicates import LeftOut, as_one_stack, file_of, one_per_time
from .gathering import Gathered, RasterFile, gather
from .stack import Stack, as_time
from .wording import period_text

StackInput = Stack | RasterFile | Sequence[RasterFile]

_MOST_WARNINGS = 10


@dataclass(frozen=True)
class Series:
    """A stack, and what was left out of it and why."""

    stack: Stack
    left_out: tuple[tuple[str, str], ...] = ()


def open_bands(source: StackInput, progress: Progress = SILENT) -> list[Band]:
    """Every band of every variable and date, each file read as its product prescribes."""
    return _gathered(source, progress).bands


def open_raster(source: StackInput) -> Stack:
    """All bands in the file's order, such as a DEM or a raster of named predictors. Its name gives it no date."""
    return source if isinstance(source, Stack) else Stack.of(gather(source, dated=False).bands)


def single_band(source: StackInput, what: str) -> Stack:
    """`what` names it in the refusal, as in `a DEM`."""
    stack = open_raster(source)
    if len(stack) != 1:
        raise InputError(f"{stack.label} has {len(stack)} bands, but {what} has one. Save that band on its own.")
    return stack


def open_stack(
    source: StackInput, variable: str | None = None, *, progress: Progress = SILENT, **options: Any
) -> Stack:
    """The stack of `open_series`, whose options it takes. What is left out is a warning of `progress`."""
    series = open_series(source, variable, progress=progress, **options)
    _warn(series.left_out, progress)
    return series.stack


def open_series(
    source: StackInput,
    variable: str | None = None,
    *,
    prefer: Sequence[str] = (),
    unit: str | None = None,
    day: date | None = None,
    start: date | None = None,
    end: date | None = None,
    daily: Daily = "auto",
    progress: Progress = SILENT,
) -> Series:
    """One variable; if it has dates, with one band for each, in order.

    Of several variables it takes `variable`, else the first of `prefer` that is there; either may be a name or a
    quantity such as `swe`. `unit` and `day` are the user's word for what the file holds; convert with `Stack.in_unit`.
    Hourly values become daily ones as `daily` says.
    """
    if start and end and start > end:
        raise InputError(f"The period starts on {start}, after its end on {end}. Swap them.")
    found = _gathered(source, progress, start, end)
    variables = _variables(found)
    bands = variables[_chosen(variables, variable, prefer)]
    if unit:
        bands = _in_stated_unit(bands, units.known(unit) or unit, found.left_out)
    if day and len({band.time for band in bands}) > 1:
        start = end = day
    elif day:
        bands = [replace(band, time=as_time(day)) for band in bands]
    stack = _series(source, bands, found.left_out, (start, end), daily, progress)
    return Series(stack, tuple(found.left_out))


def open_stacks(source: StackInput, *, progress: Progress = SILENT) -> dict[str, Stack]:
    """Every variable by its name, each as `open_stack` gives it."""
    found = _gathered(source, progress)
    stacks = {
        name: _series(source, bands, found.left_out, (None, None), "auto", progress)
        for name, bands in _variables(found, undated_too=True).items()
    }
    _warn(list(dict.fromkeys(found.left_out)), progress)
    return stacks


def _gathered(source: StackInput, progress: Progress, start: date | None = None, end: date | None = None) -> Gathered:
    if isinstance(source, Stack):
        return Gathered({"": list(source.bands)})
    return gather(source, progress, start=start, end=end)


def _variables(found: Gathered, undated_too: bool = False) -> dict[str, list[Band]]:
    """Among dated files, one without a date belongs to no series."""
    variables, undated = defaultdict(list), {}
    dated_names = {band.name for band in found.bands if band.time}
    for bands in found.files.values():
        stray = bool(dated_names) and not any(band.time for band in bands)
        for band in bands:
            if not band.time and (band.name in dated_names or (stray and not (undated_too and band.name))):
                undated[file_of(band)] = "It has no date, in its name or inside."
            else:
                variables[band.name].append(band)
    found.left_out += undated.items()
    return variables


def _chosen(variables: dict[str, list[Band]], variable: str | None, prefer: Sequence[str]) -> str:
    for wanted in [variable] if variable else prefer:
        alike = [name for name in variables if name.lower() == wanted.lower()]
        kinds = [name for name, bands in variables.items() if getattr(bands[0], "quantity", "") == wanted.lower()]
        if wanted in variables or len(alike or kinds) == 1:
            return wanted if wanted in variables else (alike or kinds)[0]
    # A file's only map is the one meant, even beside a mask or an elevation that has no dates.
    candidates = [name for name, bands in variables.items() if bands[0].time] or list(variables)
    if len(candidates) == 1 and not variable:
        return candidates[0]
    label = Stack.of(band for bands in variables.values() for band in bands).label
    names = ", ".join(name or "an unnamed variable" for name in variables)
    lacking = f"has no variable {variable!r}; it " if variable else ""
    raise InputError(f"{label} {lacking}holds {names}. Choose one of them as the variable.")


def _in_stated_unit(bands: list[Band], unit: str, left_out: LeftOut) -> list[Band]:
    """The user's word replaces a file's, but not a product's: those values are already converted."""
    first = bands[0]
    if getattr(first, "quantity", "") and units.known(first.unit):
        return bands
    if first.unit not in ("", unit):
        left_out.append((f"The unit {first.unit} that {file_of(first)} states", f"The values were taken as {unit}."))
    return [replace(band, unit=unit) for band in bands]


def _series(
    source: StackInput,
    bands: list[Band],
    left_out: LeftOut,
    period: tuple[date | None, date | None],
    daily: Daily,
    progress: Progress,
) -> Stack:
    if bands[0].time is None:
        return replace(source, bands=tuple(bands)) if isinstance(source, Stack) else Stack.of(bands)
    stack = as_one_stack(one_per_time(bands, left_out, progress), [] if isinstance(source, Stack) else left_out)
    if daily != "keep":
        days = tuple(daily_bands(stack, daily, left_out))
        stack = stack if days == stack.bands else replace(stack, bands=tuple(one_per_time(days, left_out, progress)))
    dates = stack.dates
    within = (dates >= np.datetime64(period[0] or date.min)) & (dates <= np.datetime64(period[1] or date.max))
    if not within.any():
        raise InputError(
            f"{stack.label} covers {period_text(dates[0], dates[-1])}, and has no date in the chosen period. "
            "Check its start and end."
        )
    stack = stack.select(np.flatnonzero(within))
    return replace(source, bands=stack.bands) if isinstance(source, Stack) else stack


def _warn(left_out: Sequence[tuple[str, str]], progress: Progress) -> None:
    for what, why in left_out[:_MOST_WARNINGS]:
        progress.warn(f"Left out: {what}. {why}")
    if len(left_out) > _MOST_WARNINGS:
        progress.warn(f"{len(left_out) - _MOST_WARNINGS} more were left out. Build a time stack to see them all.")
