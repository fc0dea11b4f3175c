"""Reads a table of daily similarities, and tells its sensors' periods apart."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from ..analysis.periods import months_text
from ..errors import InputError
from ..io.description import SensorChange
from ..io.seasons import month_of
from ..io.tables.reading import read_table
from ..io.tables.source import Reading, TableInput
from ..io.wording import counted, day_text, period_text
from ..progress import SILENT, Progress
from .source import snow_season
from .vocabulary import HANDOVER


@dataclass(frozen=True)
class DailySeries:
    """`days` has `zone`, `date`, `year`, `month`, `winter`, `value`, `event` and `sensor`, by zone and date.

    A winter is named for the year of its last month. `zone` and `sensor` are empty where the table has none.
    """

    label: str
    days: pd.DataFrame
    months: list[int]
    changes: list[SensorChange]
    left_out: list[tuple[str, str]]

    @property
    def has_zones(self) -> bool:
        return bool((self.days["zone"] != "").any())

    @property
    def description(self) -> str:
        dates = np.unique(dates_of(self.days))
        zones = f" in {counted(self.days['zone'].nunique(), 'zone')}" if self.has_zones else ""
        changes = "".join(
            f" The sensor changes from {one.before} to {one.after} on {day_text(one.date)}." for one in self.changes
        )
        period = f"{months_text(self.months)}, {period_text(dates[0], dates[-1])}"
        return f"{counted(len(dates), 'day')}{zones}: {period}.{changes}"


def read_series(
    source: TableInput,
    column: str,
    months: str | Sequence[int] | None,
    sensor_change: date | None,
    reading: Reading,
    progress: Progress = SILENT,
) -> DailySeries:
    table = read_table(source, reading, progress)
    if not (table.named("date") and table.named(column)):
        raise InputError(
            f"{table.label} needs the columns date and {column}, but has {', '.join(table.names)}. "
            "Choose the table that Detect SWE change wrote."
        )
    days = pd.DataFrame(
        {
            "date": table.times(table.column("date"))[0].astype("datetime64[D]"),
            "value": table.numbers(table.column(column)),
            "swe_mm": table.numbers(swe) if (swe := table.named("mean_swe_mm")) else np.nan,
            **{name: table.text(found) if (found := table.named(name)) else "" for name in ("zone", "event", "sensor")},
        }
    )
    left_out = []

    def without(unwanted: pd.Series | np.ndarray, why: str) -> pd.DataFrame:
        if count := int(unwanted.sum()):
            left_out.append((counted(count, "row"), why))
        if count == len(days):
            raise InputError(f"{table.label} has no row to work on. {why if count else 'It is empty.'}")
        return days[~unwanted].copy()

    days = without(days["date"].isna() | days["value"].isna(), f"The date or the {column} is missing.")
    days = without(days.duplicated(["zone", "date", "value"]), "Each repeats another row.")
    if (twice := days.duplicated(["zone", "date"])).any():
        raise InputError(
            f"{table.label} has several values for {days['date'][twice].iloc[0]:%Y-%m-%d}. "
            "Keep one row for each day and zone, with the zones in a column called zone."
        )
    days = days.sort_values("date", kind="stable")
    if sensor_change:
        days["sensor"] = np.where(days["date"] < pd.Timestamp(sensor_change), "earlier sensor", "later sensor")
    changes = _sensor_changes(days)
    season = snow_season(dates_of(days), _hemisphere(days), months)
    days = without(~np.isin(month_of(dates_of(days)), season), f"They lie outside {months_text(season)}.")
    days = without(days["sensor"].str.contains(HANDOVER, regex=False), "Their two maps come from different sensors.")
    days["year"], days["month"] = days["date"].dt.year, days["date"].dt.month
    days["winter"] = days["year"] + (days["month"] > season[-1])
    days = days.sort_values("zone", kind="stable", key=lambda zones: pd.Series(pd.factorize(zones)[0]))
    return DailySeries(table.label, days.reset_index(drop=True), season, changes, left_out)


def dates_of(days: pd.DataFrame) -> np.ndarray:
    return days["date"].to_numpy().astype("datetime64[D]")


def _hemisphere(days: pd.DataFrame) -> float:
    """A latitude's sign. The table has no position, but southern snow is deepest between June and October."""
    by_month = days.groupby(days["date"].dt.month)["swe_mm"].mean().dropna()
    return -1.0 if len(by_month) and 6 <= by_month.idxmax() <= 10 else 1.0


def _sensor_changes(days: pd.DataFrame) -> list[SensorChange]:
    known = days[days["sensor"] != ""]
    sensors, dates = [name.split(HANDOVER)[-1] for name in known["sensor"]], dates_of(known)
    return [
        SensorChange(dates[at], sensors[at - 1], sensors[at])
        for at in range(1, len(sensors))
        if sensors[at] != sensors[at - 1]
    ]
