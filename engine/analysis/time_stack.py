"""Builds one dated stack from files as they were delivered."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..io.blocks import Block, cut_time, run_blocks
from ..io.daily import Daily
from ..io.dates import dates_in_names
from ..io.description import product_name, quantity_of, stack_tags
from ..io.grid import Extent, Grid
from ..io.legend import Ramp
from ..io.opening import StackInput, open_raster, open_series
from ..io.resampling import Resampling
from ..io.seasons import water_year
from ..io.stack import Stack
from ..io.staging import FilePath, Staging
from ..io.steps import is_daily, missing_dates
from ..io.writer import MAX_BANDS, StackWriter
from ..progress import SILENT, Progress
from ..report.builder import Report
from .legends import ramp_for
from .time_stack_report import time_stack_report


@dataclass(frozen=True)
class TimeStack:
    report: Report
    dates: int
    missing_dates: int
    legend: Ramp


def build_time_stack(
    source: StackInput,
    output: FilePath | None = None,
    *,
    winters: FilePath | None = None,
    variable: str | None = None,
    unit: str | None = None,
    day: date | None = None,
    start: date | None = None,
    end: date | None = None,
    daily: Daily = "auto",
    extent: Extent | None = None,
    grid: Grid | StackInput | None = None,
    resampling: Resampling = "auto",
    report: FilePath | None = None,
    progress: Progress = SILENT,
) -> TimeStack:
    """Write one variable as the file `output`, or one file for each water year in the folder `winters`, or both.

    `grid` is a grid, or a raster that has it. A missing date gets no band.
    """
    if not (output or winters):
        raise InputError("Choose a file for the stack (OUTPUT), or a folder for one file per winter (WINTERS).")
    options = {"unit": unit, "day": day, "start": start, "end": end, "daily": daily}
    series = open_series(source, variable, prefer=("swe",), progress=progress.part(0, 0.3), **options)  # type: ignore[arg-type]
    stack = series.stack
    if not stack.is_dated:
        dates_in_names([Path(file).stem for file in stack.files])  # names an ambiguous date as the cause
    like = None if grid is None or isinstance(grid, Grid) else open_raster(grid)
    if grid is not None:
        stack = stack.on(like.grid if like else grid, resampling)  # type: ignore[arg-type]
    stack = stack.clipped(extent)
    years = water_year(stack.dates, stack.grid.centre_lonlat[1])
    parts = _parts(stack, years, output, winters)
    with Staging([*parts, report], [*stack.files, *(like.files if like else ())]) as staging:
        figures, done, total = np.zeros((3, len(stack))), 0, sum(map(len, parts.values()))
        for path, indexes in parts.items():
            span = progress.part(0.3 + 0.6 * done / total, 0.3 + 0.6 * (done + len(indexes)) / total)
            figures[:, indexes] = _write(stack.select(indexes), staging[path], span)
            done += len(indexes)
        if not figures[0].any():
            raise InputError(f"{stack.label} has no known value in this area and period. Check both, and the variable.")
        peak = int(np.argmax(np.where(figures[0] > 0, figures[1] / np.maximum(figures[0], 1), -np.inf)))
        path, indexes = next(part for part in parts.items() if peak in part[1])
        summary = time_stack_report(stack, years, figures, (staging[path], peak - int(indexes[0]), peak))
        for asked, found, word in ((start, stack.dates[0], "starts"), (end, stack.dates[-1], "ends")):
            if asked and np.datetime64(asked) != found and is_daily(np.unique(stack.dates)):
                summary.caution(f"The period {word} on {asked}, but the data in it {word} on {found}.")
        summary.omissions += series.left_out
        summary.cautions += [f"Left out: {what}. {why}" for what, why in series.left_out[:3]]
        summary.inputs = {"Files": series.stack.label, "Product": product_name(stack) or None}
        summary.parameters = {"Variable": stack.names[0] or None, "From": start, "To": end, "Hourly to daily": daily}
        summary.parameters |= {"Grid": like.label if like else None, "Resampling": resampling if grid else None}
        summary.save(staging, report, progress.part(0.9, 1))
    return TimeStack(summary, len(stack), missing_dates(stack).size, ramp_for(stack.unit))


def _parts(
    stack: Stack, years: np.ndarray, output: FilePath | None, winters: FilePath | None
) -> dict[Path, np.ndarray]:
    """The bands of each file."""
    if output and len(stack) > MAX_BANDS:
        raise InputError(
            f"{stack.label} has {len(stack):,} steps, and one file holds {MAX_BANDS:,}. Shorten the period, or "
            "choose a folder for one file per winter (WINTERS) in place of the single file."
        )
    parts = {Path(output): np.arange(len(stack))} if output else {}
    stem = re.sub(r"\W+", "_", stack.names[0]) or "stack"
    for year in np.unique(years) if winters else ():
        parts[Path(winters or "", f"{stem}_wy{year}.tif")] = np.flatnonzero(years == year)
    return parts


def _write(stack: Stack, path: Path, progress: Progress) -> np.ndarray:
    """Hands back each band's count of known cells, their sum and their highest value."""
    known = {
        "PRODUCT": product_name(stack),
        "QUANTITY": quantity_of(stack),
        "SPAN": getattr(stack.bands[0], "span", ""),
    }
    tags = {**stack_tags(stack), "BUILT_FROM": stack.label, **{key: text for key, text in known.items() if text}}
    figures = np.zeros((3, len(stack)))
    figures[2] = np.nan
    with StackWriter(path, stack.grid, list(stack.times), stack.unit, variable=stack.names[0], tags=tags) as writer:
        for block, (values, count, total, highest) in run_blocks(partial(_read, stack), _blocks(stack), progress):
            writer.write(values, block)
            figures[:2, block.bands] += count, total
            figures[2, block.bands] = np.fmax(figures[2, block.bands], highest)
    return figures


def _blocks(stack: Stack) -> list[Block]:
    """Sized by the cells that are read, which may be many more than those that are written."""
    finer = (stack.grid.cell_size_m / stack.bands[0].source.grid.cell_size_m) ** 2
    return cut_time(stack, 24 + 4 * finer)


def _read(stack: Stack, block: Block) -> tuple[np.ndarray, ...]:
    values = stack.read(block.window, block.bands)
    flat = values.reshape(len(values), -1)
    known = ~np.isnan(flat)
    return values, known.sum(axis=1), flat.sum(axis=1, where=known, dtype=np.float64), np.fmax.reduce(flat, axis=1)
