"""The report of a time stack: what it covers and what it lacks."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..io.description import describe, quantity_of, sensor_changes
from ..io.stack import Stack
from ..io.steps import date_runs, missing_dates, step_of
from ..io.wording import counted, day_text
from ..report.builder import Report, shown
from ..report.maps import add_map
from ..report.series import mark_sensor_changes, warn_of_sensors, with_gaps
from .legends import ramp_for

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Beyond any seasonal snowpack, in the quantity's unit.
_IMPLAUSIBLE = {"swe": 5_000.0, "depth": 1_500.0}


def time_stack_report(stack: Stack, years: np.ndarray, figures: np.ndarray, peak: tuple[Path, int, int]) -> Report:
    """`figures` are each band's count, sum and highest value. `peak` is a file, its band, and that band in `stack`."""
    counts, totals, highest = figures
    means, dates = totals / np.where(counts > 0, counts, np.nan), stack.dates
    report = Report("Time stack", describe(stack))
    if not stack.unit:
        report.caution("The files state no unit. If the values have one, choose it, or the methods will ask for it.")
    if getattr(stack.bands[0], "span", "") == "since midnight":
        report.caution("These values add up from 01 UTC on, and 00 UTC holds the total of the day before.")
    if (odd := highest > _IMPLAUSIBLE.get(quantity_of(stack), np.inf)).any():
        worst = int(np.nanargmax(highest))
        report.caution(
            f"On {counted(int(odd.sum()), 'date')} some cells hold more than seasonal snow can, up to "
            f"{shown(highest[worst])} {stack.unit} on {day_text(dates[worst])}. They were kept as the files have them."
        )
    if not counts.all():
        empty = np.unique(dates[counts == 0])
        report.caution(f"No cell has a value on {counted(empty.size, 'date')}, starting with {day_text(empty[0])}.")
    warn_of_sensors(report, sensor_changes(stack))
    add_map(
        report, f"{day_text(dates[peak[2]])}, the date with the highest mean", peak[0], ramp_for(stack.unit), peak[1]
    )
    if len(stack) > 1:
        report.plot("Mean of the known cells", partial(_draw_means, stack, means), (8.0, 2.8))
    by_year = np.split(np.arange(len(stack)), np.flatnonzero(np.diff(years)) + 1)
    columns = {
        "Water year": [years[bands[0]] for bands in by_year],
        "First": [dates[bands[0]] for bands in by_year],
        "Last": [dates[bands[-1]] for bands in by_year],
        "Bands": [bands.size for bands in by_year],
        "Known cells (%)": [100 * counts[bands].mean() / np.prod(stack.grid.shape) for bands in by_year],
        f"Highest ({stack.unit})".removesuffix(" ()"): [np.fmax.reduce(highest[bands]) for bands in by_year],
    }
    report.table("Water years", columns)
    if runs := date_runs(missing_dates(stack)):
        gaps = {"From": [run[0] for run in runs], "To": [run[-1] for run in runs], "Dates": [run.size for run in runs]}
        report.table("Missing dates", gaps, "They have no band, and nothing was filled in.")
    return report


def _draw_means(stack: Stack, means: np.ndarray, figure: Figure) -> None:
    axes, step_days = figure.subplots(), step_of(np.unique(stack.dates)).astype("timedelta64[D]").astype(int)
    dots = {"marker": "o", "markersize": 2.5} if len(stack) < 400 else {"linewidth": 0.9}
    axes.plot(*with_gaps(stack.times, means, 1.5 * step_days), **dots)
    mark_sensor_changes(axes, [(change.date, change.after) for change in sensor_changes(stack)[:4]])
    axes.set(ylabel=stack.unit)
    axes.grid(axis="y")
