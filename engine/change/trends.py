"""Trends in daily SWE change: the baseline, the deviations from it, and the tests of the paper's Table 2."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import pandas as pd

from ..errors import InputError
from ..io.opening import StackInput
from ..io.staging import FilePath, Staging
from ..io.tables.source import AUTOMATIC, Reading, TableInput, table_files
from ..io.tables.writing import write_table
from ..progress import SILENT, Progress
from ..report.builder import Report
from .anomalies import daily_trends, trends_over_years, with_deviations
from .series import read_series
from .source import open_swe
from .trends_report import Trends, trends_report


@dataclass(frozen=True)
class SweChangeTrends:
    """`baseline` is that of the zone in the report's figures. The frames are described in `anomalies`."""

    report: Report
    baseline: float
    by_month: pd.DataFrame
    by_winter: pd.DataFrame
    over_years: pd.DataFrame


def swe_change_trends(
    source: TableInput,
    output: FilePath | None = None,
    *,
    baseline_start: int | None = None,
    baseline_end: int | None = None,
    months: str | Sequence[int] | None = None,
    column: str = "similarity",
    sensor_change: date | None = None,
    zone: str | None = None,
    example_month: date | None = None,
    swe: StackInput | None = None,
    unit: str | None = None,
    reading: Reading = AUTOMATIC,
    deviations: FilePath | None = None,
    report: FilePath | None = None,
    progress: Progress = SILENT,
) -> SweChangeTrends:
    """`source` is a table from `detect_swe_change`. The output has a row for each zone and each month of each year.

    `zone` and `example_month` choose what the report's figures show; with `swe`, it shows maps of that month too.
    """
    maps = open_swe(swe, unit=unit).stack if swe else None
    with Staging([output, deviations, report], [*table_files(source), *(maps.files if maps else ())]) as staging:
        series = read_series(source, column, months, sensor_change, reading, progress.part(0, 0.1))
        days = with_deviations(series, baseline_start, baseline_end)
        zones = list(days["zone"].unique())
        if zone and zone not in zones:
            raise InputError(f"{series.label} has no zone {zone!r}. Its zones are: {', '.join(zones) or 'none'}.")
        by_month = daily_trends(days, ["year", "month"], progress.part(0.1, 0.3))
        by_winter = daily_trends(days, ["winter"], progress.part(0.3, 0.4))
        over_years = trends_over_years(days, series, progress.part(0.4, 0.5))
        unzoned = [] if series.has_zones else ["zone"]
        if output:
            write_table(staging[output], by_month.drop(columns=unzoned))
        if deviations:
            daily = days[["zone", "date", "value", "baseline", "deviation", "event", "sensor"]].drop(columns=unzoned)
            write_table(staging[deviations], daily.rename(columns={"value": column}))
        baseline_winters = days["winter"][days["winter"].between(baseline_start or 0, baseline_end or 9999)]
        span = int(baseline_winters.min()), int(baseline_winters.max())
        trends = Trends(series, column, span, days, by_month, by_winter, over_years)
        summary = trends_report(trends, zone or zones[0], example_month, maps)
        summary.save(staging, report, progress.part(0.5, 1))
    baseline = days["baseline"][days["zone"] == (zone or zones[0])].iloc[0]
    return SweChangeTrends(summary, float(baseline), by_month, by_winter, over_years)
