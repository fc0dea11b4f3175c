"""The report of a trend."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..io.description import sensor_changes
from ..io.legend import DIFFERENCE
from ..io.seasons import water_year
from ..io.stack import Stack
from ..report.builder import Report, shown
from ..report.maps import add_map
from ..report.series import mark_sensor_changes, warn_of_sensors
from .kendall import mann_kendall
from .legends import TREND_CLASSES

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHORT_RECORD_YEARS = 10


@dataclass(frozen=True)
class Findings:
    """`regional` is each year's mean over the cells without gaps; areas are m² in each class.

    `unadjusted_share` is that of the varying cells whose own p is below the significance level.
    """

    what: str
    unit: str
    years: np.ndarray
    regional: np.ndarray
    areas_m2: np.ndarray
    zone_areas_m2: dict[str, np.ndarray]
    unadjusted_share: float


def trend_report(found: Findings, raster: Path, stack: Stack, alpha: float, threshold: float | None) -> Report:
    """`threshold` is the largest significant p under false-discovery control, or None without it."""
    percent, years = 100 * found.areas_m2 / found.areas_m2.sum(), found.years
    falling, rising = percent[:2].sum(), percent[3:].sum()
    report = Report(
        "Trend",
        f"From {years[0]} to {years[-1]}, the {found.what} falls on "
        f"{falling:.0f}% of the area ({percent[0]:.1f}% significantly) and rises on {rising:.0f}% "
        f"({percent[4]:.1f}% significantly); {percent[2]:.0f}% is stable.",
    )
    if len(years) < _SHORT_RECORD_YEARS:
        report.caution(f"With {len(years)} years, only a very steady trend can be significant, and slopes are rough.")
    warn_of_sensors(report, sensor_changes(stack))
    add_map(report, "Class of trend", raster, TREND_CLASSES, 3)
    add_map(report, "Theil-Sen slope", raster, DIFFERENCE)
    labels = [entry.label for entry in TREND_CLASSES.classes]
    columns = {"Class": labels, "Code": range(1, 6), "Area (km²)": found.areas_m2 / 1e6, "Share (%)": percent}
    report.table("Area in each class", columns, _significance(found, alpha, threshold))
    if found.zone_areas_m2:
        areas = np.array(list(found.zone_areas_m2.values()))
        totals = areas.sum(axis=1)
        shares = dict(zip(labels, 100 * areas.T / np.where(totals > 0, totals, np.nan), strict=True))
        by_zone = {"Zone": list(found.zone_areas_m2), "Area with a trend (km²)": totals / 1e6, **shares}
        report.table("Share of each zone in each class (%)", by_zone)
    if not np.isnan(found.regional).any():
        line = mann_kendall(found.regional, years)
        caption = (
            f"Mean of the cells that have every year: {shown(float(line.slope))} {found.unit} a year "
            f"(tau {float(line.tau):.2f}, p {float(line.p):.2g})"
        )
        report.plot(caption, partial(_draw_years, found, line.intercept + line.slope * years, stack), (8.0, 3.0))
        report.table("Yearly mean", {"Year": years, f"Mean ({found.unit})".removesuffix(" ()"): found.regional})
    return report


def _significance(found: Findings, alpha: float, threshold: float | None) -> str:
    alone = f"Tested one by one, {found.unadjusted_share:.1%} of the cells that vary have p up to {alpha:g}"
    alone += f", where chance alone gives about {alpha:.0%}."
    if threshold is None:
        return f"{alone} False discoveries were not controlled."
    outcome = f"significant means p up to {threshold:.2g}" if threshold >= 0 else "no cell is significant"
    return f"{alone} With false discoveries held to {alpha:.0%}, {outcome}."


def _draw_years(found: Findings, line: np.ndarray, stack: Stack, figure: Figure) -> None:
    axes = figure.subplots()
    every = np.arange(found.years[0], found.years[-1] + 1)
    values = np.full(every.size, np.nan)
    values[found.years - every[0]] = found.regional
    axes.plot(every, values, marker="o", markersize=4, label="Yearly mean")
    axes.plot(found.years, line, label="Theil-Sen line")
    lat, changes = stack.grid.centre_lonlat[1], sensor_changes(stack)[:4]
    mark_sensor_changes(axes, [(water_year(change.date, lat) - 0.5, change.after) for change in changes])
    axes.set(xlabel="Year", ylabel=found.unit)
    axes.locator_params(axis="x", integer=True)
    axes.grid(axis="y")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
