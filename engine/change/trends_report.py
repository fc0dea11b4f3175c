"""The report on trends in daily SWE change: the paper's Table 2 and Figures 4 to 11, sensor by sensor."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..analysis.periods import months_text
from ..errors import InputError
from ..io.dates import MONTHS
from ..io.stack import Stack
from ..io.wording import counted
from ..report.builder import Report
from ..report.series import warn_of_sensors
from . import trend_plots as plots
from .anomalies import ALL, FEWEST_DAYS
from .series import DailySeries, dates_of

_SIGNIFICANT = 0.05
_EXAMPLE_MAPS = 6
_GLOBSNOW_CHANGE = pd.Timestamp("2009-01-01")
_HEADINGS = {
    "zone": "Zone",
    "year": "Year",
    "winter": "Winter",
    "month": "Month",
    "sensor": "Sensor",
    "winters": "Winters",
    "median": "Median",
    "median_deviation": "Deviation",
    "share_below": "Below",
    "n": "N",
    "s": "S",
    "tau": "Tau",
    "p": "p",
    "r2": "R²",
}


@dataclass(frozen=True)
class Trends:
    series: DailySeries
    column: str
    baseline_winters: tuple[int, int]
    days: pd.DataFrame
    by_month: pd.DataFrame
    by_winter: pd.DataFrame
    over_years: pd.DataFrame


def trends_report(trends: Trends, zone: str, example_month: date | None, maps: Stack | None) -> Report:
    """The tables cover every zone, and the figures one."""
    series, days = trends.series, trends.days[trends.days["zone"] == zone]
    report = Report(
        "Trends in daily SWE change",
        _answer(trends, zone),
        inputs={"Table": series.label, "Found": series.description, **({"SWE maps": maps.label} if maps else {})},
        parameters={"Column": trends.column, "Months": months_text(series.months), "Baseline": _years(trends)},
        omissions=list(series.left_out),
    )
    _add_cautions(report, series, days)
    report.heading("Over the years")
    report.text(
        "A deviation below zero is a day on which the SWE map changed more than usual. It does not say whether snow "
        "was gained or lost, nor that there was less of it."
    )
    where = zone and f", {zone}"
    report.plot(
        f"Each winter's median deviation and quartiles{where}", partial(plots.draw_winters, days, series), (8, 3)
    )
    note = (
        "Deviation is the median one, and Below the share of days under the baseline. Mann-Kendall's test and the "
        f"regression take one median from each of the N winters that have {FEWEST_DAYS} days or more."
    )
    _add_table(report, "Trends over the years", trends.over_years, series, "year", note)
    _add_example(report, days, example_month, maps, where)
    report.heading("From day to day")
    rows = plots.rows_of(days["winter"])
    for month in (month for month in series.months if (days["month"] == month).any()):
        caption = f"Daily deviations in {MONTHS[month - 1]}, with regression lines{where} (paper's Figs. 5–8)"
        report.plot(caption, partial(plots.draw_month_by_year, days, month, series), (8.0, 0.3 + 1.6 * len(rows)))
    report.heading("How often days deviate")
    periods = days.groupby("sensor", sort=False) if series.changes else [("", days)]
    for sensor, period in periods:
        for winters in plots.rows_of(period["winter"]):
            span = " to ".join(map(str, dict.fromkeys([winters[0], winters[-1]])))
            caption = f"Deviations in {span}{sensor and f' ({sensor})'}{where} (paper's Figs. 9–11)"
            draw = partial(plots.draw_histograms, period[period["winter"].isin(winters)], days, series.months)
            report.plot(caption, draw, (8.0, 1.0 + 0.34 * len(winters)))
    report.heading("Tests from day to day")
    note = (
        "One day's similarity resembles the next one's, which Mann-Kendall's test does not allow for: p is too small. "
        "Even without that, one test in twenty would pass by chance."
    )
    _add_table(report, "Trends within each month (the paper's Table 2)", trends.by_month, series, "day", note)
    _add_table(report, "Trends within each winter", trends.by_winter, series, "day")
    if (others := trends.days["zone"].nunique() - 1) > 0:
        report.left_out(f"Figures for {counted(others, 'other zone')}", "Choose the zone to draw under Advanced.")
    return report


def _years(trends: Trends) -> str:
    return " to ".join(map(str, dict.fromkeys(trends.baseline_winters)))


def _answer(trends: Trends, zone: str) -> str:
    seasons = trends.over_years[(trends.over_years["zone"] == zone) & (trends.over_years["month"] == 0)]
    baseline = trends.days["baseline"][trends.days["zone"] == zone].iloc[0]
    answer = (
        f"The baseline {trends.column}{zone and ' of '}{zone} is {baseline:.4f} "
        f"({months_text(trends.series.months)}, {_years(trends)})."
    )
    by_sensor = seasons[seasons["sensor"] != ALL]
    if len(by_sensor) > 1:
        told = (f"{row.median:.4f} with {row.sensor} ({row.winters}; {_trend(row)})" for row in by_sensor.itertuples())
        return f"{answer} The median is {' and '.join(told)}."
    return f"{answer} Over the years: {_trend(next(seasons.itertuples()))}."


def _trend(row: Any) -> str:
    if np.isnan(row.p):
        return "too few winters for a trend"
    if row.p >= _SIGNIFICANT:
        return f"no significant trend, p = {row.p:.2f}"
    return f"{'rising' if row.s > 0 else 'falling'} by {abs(row.sen_slope):.2g} a year, p = {row.p:.2g}"


def _add_cautions(report: Report, series: DailySeries, days: pd.DataFrame) -> None:
    warn_of_sensors(report, series.changes, "So may a trend across it.")
    if (days["sensor"] == "").all() and days["date"].min() < _GLOBSNOW_CHANGE <= days["date"].max():
        report.caution(
            "The table does not name its sensors. If it comes from GlobSnow, set the sensor change to 2009-01-01."
        )


def _add_table(report: Report, caption: str, rows: pd.DataFrame, series: DailySeries, per: str, note: str = "") -> None:
    shown = {"zone": series.has_zones, "sensor": bool(series.changes) and per == "year"}
    columns = {heading: rows[name] for name, heading in _HEADINGS.items() if name in rows and shown.get(name, True)}
    if "month" in rows:
        columns["Month"] = [MONTHS[month - 1] if month else "Season" for month in rows["month"]]
    columns["S"] = [score if np.isnan(score) else int(score) for score in rows["s"]]
    report.table(caption, {**columns, f"Slope per {per}": rows["slope"]}, note)


def _add_example(report: Report, days: pd.DataFrame, month: date | None, maps: Stack | None, where: str) -> None:
    """By default the month with the most events; the maps are of the days around its largest change."""
    months = days["date"].dt.to_period("M")
    eventful = days["event"].str.contains("-").groupby(months).sum() + months.value_counts() / 100
    chosen = pd.Period(month, "M") if month else eventful.idxmax()
    own = days[months == chosen]
    if own.empty:
        raise InputError(f"There are no days in {chosen} among the chosen months. Choose another month to draw.")
    report.heading("One month in detail")
    name = f"{MONTHS[chosen.month - 1]} {chosen.year}"
    report.plot(
        f"Daily values and events in {name}{where} (paper's Fig. 4)", partial(plots.draw_events, own), (8.0, 3.2)
    )
    if maps is None:
        report.left_out("Maps of the month in detail", "Choose the SWE stack under Advanced to have them drawn.")
        return
    largest = dates_of(own)[own["value"].argmin()]
    if largest not in maps.dates:
        raise InputError(f"{maps.label} has no map for {largest}. Choose the stack that the table was made from.")
    nearest = np.sort(np.argsort(np.abs(maps.dates - largest), kind="stable")[:_EXAMPLE_MAPS])
    report.plot(f"SWE around the largest change of {name}", partial(plots.draw_days, maps.select(nearest)), (8.0, 4.8))
