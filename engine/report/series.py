"""Series over time in reports: no line bridges a gap, and a change of sensor is shown and warned of."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..io.description import SensorChange
from ..io.wording import day_text, listed
from .builder import Report

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SENSOR = "#8a6d3b"


def with_gaps(dates: np.ndarray, values: np.ndarray, longest_days: float = 1) -> tuple[np.ndarray, np.ndarray]:
    """The series with NaN wherever it skips more than `longest_days`."""
    breaks = np.flatnonzero(np.diff(dates) / np.timedelta64(1, "D") > longest_days) + 1
    return np.insert(dates, breaks, dates[breaks]), np.insert(np.asarray(values, float), breaks, np.nan)


def draw_series(axes: Axes, dates: np.ndarray, series: Mapping[str, np.ndarray], label: str) -> None:
    """Lines that break at gaps; dots where the dates are too few or too scattered for lines."""
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    gaps = np.diff(dates) / np.timedelta64(1, "D")
    daily = gaps.size > 30 and np.median(gaps) <= 2
    for name, values in series.items():
        axes.plot(*with_gaps(dates, values, 7), "-" if daily else "o", label=name, linewidth=1.2, markersize=4)
    locator = AutoDateLocator(minticks=3, maxticks=8)
    axes.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
    axes.set_ylabel(label)
    if len(series) > 1:
        axes.legend()


def mark_sensor_changes(axes: Axes, changes: Iterable[tuple[object, str]], labelled: bool = True) -> None:
    """A vertical line at each position, with its text."""
    for position, text in changes:
        axes.axvline(position, color=_SENSOR, linewidth=1.2)
        if labelled:
            placing = {"xycoords": ("data", "axes fraction"), "xytext": (3, 2), "textcoords": "offset points"}
            axes.annotate(text, (position, 0), color=_SENSOR, fontsize=8, **placing)


def warn_of_sensors(report: Report, changes: Sequence[SensorChange], advice: str = "") -> None:
    if changes:
        each = [f"from {change.before} to {change.after} by {day_text(change.date)}" for change in changes]
        text = f"The sensor changes {listed(each, 3)}. A step there may come from the instrument. {advice}"
        report.caution(text.strip())
