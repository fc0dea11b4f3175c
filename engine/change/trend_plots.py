"""The figures of the trends report. Years stand side by side on shared axes, so that a shift between them shows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..io.dates import MONTHS
from ..io.legend import AMOUNT
from ..io.stack import Stack
from ..io.wording import day_text
from ..report.maps import colour_map
from ..report.series import mark_sensor_changes, with_gaps
from .anomalies import least_squares
from .series import DailySeries, dates_of
from .vocabulary import EVENTS, GUIDE

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_WINTERS_PER_ROW = 10
_BINS = 24
_DOTS, _LINE = "#2b6cb0", "#c8402f"
_ZERO = {"color": GUIDE, "linestyle": "--", "linewidth": 0.8}


def rows_of(winters: pd.Series) -> list[np.ndarray]:
    """The winters there are, in even rows of up to a decade."""
    distinct = np.unique(winters)
    return np.array_split(distinct, -(-len(distinct) // _WINTERS_PER_ROW))


def draw_winters(days: pd.DataFrame, series: DailySeries, figure: Figure) -> None:
    axes = figure.subplots()
    low, middle, high = (days.groupby("winter")["deviation"].quantile(share) for share in (0.25, 0.5, 0.75))
    axes.vlines(middle.index, low, high, color=_DOTS, linewidth=5, alpha=0.3)
    axes.plot(middle.index, middle.to_numpy(), "o", color=_DOTS)
    for _, period in days.groupby("sensor") if series.changes else ():
        ends = period["winter"].min() - 0.4, period["winter"].max() + 0.4
        axes.hlines(period["deviation"].median(), *ends, color=_LINE, label="Median of the sensor's period")
    axes.axhline(0, **_ZERO)
    mark_sensor_changes(axes, [(winter - 0.5, text) for winter, text in _first_winters(days, series)])
    axes.set(xlabel="Winter", ylabel="Deviation from the baseline")
    axes.locator_params("x", integer=True, min_n_ticks=1)
    if series.changes:
        axes.legend(*(some[:1] for some in axes.get_legend_handles_labels()), loc="lower right", bbox_to_anchor=(1, 1))


def draw_month_by_year(days: pd.DataFrame, month: int, series: DailySeries, figure: Figure) -> None:
    rows, own = rows_of(days["winter"]), days[days["month"] == month]
    changes = _first_winters(own, series)
    for axes, winters in zip(figure.subplots(len(rows), 1, sharey=True, squeeze=False)[:, 0], rows, strict=True):
        labels = []
        for slot, winter in enumerate(winters):
            some = own[own["winter"] == winter]
            x, y = slot + 0.05 + 0.9 * (some["date"].dt.day.to_numpy() - 1) / 30, some["deviation"].to_numpy()
            slope, r2 = least_squares(x, y)
            axes.plot(x, y, ".", color=_DOTS, markersize=3)
            if np.isfinite(slope):
                axes.plot(x[[0, -1]], y.mean() + slope * (x[[0, -1]] - x.mean()), color=_LINE)
            fit = f"R² {r2:.2f}" if np.isfinite(r2) else ""
            labels.append(f"{winter - (month > series.months[-1])}\n{fit}")
        axes.vlines(range(1, len(winters)), 0, 1, color="#e6eaef", transform=axes.get_xaxis_transform(), zorder=0)
        axes.axhline(0, **_ZERO)
        mark_sensor_changes(axes, [(np.searchsorted(winters, at), text) for at, text in changes if at in winters])
        axes.set_xticks(np.arange(len(winters)) + 0.5, labels)
        axes.tick_params("x", length=0)
        axes.set(xlim=(-0.02, len(rows[0])), ylabel="Deviation")


def draw_histograms(some: pd.DataFrame, days: pd.DataFrame, months: Sequence[int], figure: Figure) -> None:
    """A histogram for each winter and month of `some`, on the bins that suit all `days`; the end bins are open."""
    reach = np.append(days["deviation"].quantile([0.01, 1]), [-1e-3, 1e-3])
    width = np.ptp(reach) / _BINS
    # Zero is an edge, so that no bar mixes days above the baseline with days below it.
    edges = width * np.arange(np.floor(reach.min() / width), np.floor(reach.max() / width) + 2)
    winters = np.unique(some["winter"])
    counts = {
        key: np.histogram(values.clip(edges[0], edges[-1]), edges)[0]
        for key, values in some.groupby(["month", "winter"])["deviation"]
    }
    tallest = max(found.max() for found in counts.values())
    panels = dict(zip(months, figure.subplots(1, len(months), sharex=True, sharey=True, squeeze=False)[0], strict=True))
    for (month, winter), found in counts.items():
        floor = -np.searchsorted(winters, winter)
        panels[month].stairs(floor + 0.9 * found / tallest, edges, baseline=floor, fill=True, color=_DOTS)
    for month, axes in panels.items():
        axes.hlines(-np.arange(len(winters)), edges[0], edges[-1], color="#c9ced4", linewidth=0.5)
        axes.axvline(0, color=_LINE, linestyle=":", linewidth=1.2)
        axes.set(title=MONTHS[month - 1])
        axes.locator_params("x", nbins=3)
    figure.axes[0].set_yticks(-np.arange(len(winters)), list(map(str, winters)))
    figure.supxlabel(f"Deviation from the baseline (the tallest bar is {tallest} days)", fontsize=9)


def draw_events(days: pd.DataFrame, figure: Figure) -> None:
    axes = figure.subplots()
    day, values = days["date"].dt.day.to_numpy(), days["value"].to_numpy()
    steps, broken = with_gaps(day.astype("timedelta64[D]"), values)
    axes.plot(steps.astype(int), broken, ".-", color="#a9b2bc")
    for entry, marker in zip(EVENTS.classes, "^vD", strict=True):
        if (chosen := (days["event"] == entry.value).to_numpy()).any():
            axes.plot(day[chosen], values[chosen], marker, color=entry.colour, label=entry.label)
    slope, r2 = least_squares(day, values)
    if np.isfinite(r2):
        fitted = values.mean() + slope * (day - day.mean())
        axes.plot(day, fitted, color=_LINE, linewidth=1, label=f"Regression, R² {r2:.2f}")
    axes.axhline(days["baseline"].iloc[0], label="Baseline", **_ZERO)
    axes.set(xlabel="Day of the month", ylabel="Similarity")
    axes.locator_params("x", integer=True)
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=5, borderaxespad=0, columnspacing=1, handletextpad=0.4)


def draw_days(stack: Stack, figure: Figure) -> None:
    maps = stack.read()
    known = maps[~np.isnan(maps)]
    low, high = AMOUNT.limits(0, np.percentile(known, 99.5) if known.size else 1)
    panels = figure.subplots(2, 3).ravel()
    for axes in panels:
        axes.set_axis_off()
    for axes, day, values in zip(panels, stack.dates, maps, strict=False):
        image = axes.imshow(values, cmap=colour_map(AMOUNT), vmin=low, vmax=high, interpolation="none")
        axes.set_title(day_text(day))
    figure.colorbar(image, ax=panels, shrink=0.7, label="SWE (mm; grey: masked)")


def _first_winters(days: pd.DataFrame, series: DailySeries) -> list[tuple[int, str]]:
    """For each change of sensor, the first of these days' winters after it."""
    later = [(days["winter"][dates_of(days) >= change.date], change) for change in series.changes]
    return [(int(winters.min()), f"{change.before} to {change.after}") for winters, change in later if len(winters)]
