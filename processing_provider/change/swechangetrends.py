from __future__ import annotations

from typing import Any

from ...engine.change.vocabulary import SWE_UNITS
from ...engine.progress import Progress
from ..algorithm import Algorithm, Given, Preview, Sample
from ..parameters.outputs import REPORT, TableOutput, Value
from ..parameters.rasters import Raster
from ..parameters.tables import Table, reading_of, table_parameters
from ..parameters.values import Choice, Date, Number, Text

_YEAR: dict[str, Any] = {"low": 1800, "high": 2300, "whole": True}


class SweChangeTrends(Algorithm):
    """Compares daily SWE similarity with its long-term median, and tests for trends in each month, winter and period.

    It takes the table from Detect SWE change. Where the sensor changes, as GlobSnow's does on 1 January 2009, the
    plots mark the date and the periods before and after are given separately.
    """

    title = "Find trends in SWE change"
    page = "swe-change.md"
    parameters = (
        Table("INPUT", "SWE change table", "The table that Detect SWE change wrote.", required=True),
        Number("BASELINE_START", "First year of the baseline", "By default the first there is.", **_YEAR),
        Number("BASELINE_END", "Last year of the baseline", "By default the last there is.", **_YEAR),
        Text("MONTHS", "Months", "Such as 11-3 or 1,2. By default January to April, or in the south July to October."),
        Text("COLUMN", "Column", "What to analyse: similarity, or ssim.", default="similarity", advanced=True),
        Date(
            "SENSOR_CHANGE",
            "Sensor change",
            "The first day of a new sensor, if the table names none.",
            advanced=True,
            about=("INPUT",),
        ),
        Text(
            "ZONE",
            "Zone to draw",
            "The zone that the report's figures show. By default the first.",
            advanced=True,
            about=("INPUT",),
        ),
        Date(
            "EXAMPLE_MONTH", "Month to draw", "Any day of the month to show in detail.", advanced=True, about=("INPUT",)
        ),
        Raster("SWE", "Daily SWE", "The stack behind the table, for maps of the month in detail.", advanced=True),
        Choice(
            "UNIT",
            "Unit of the daily SWE",
            "Needed only if it states none.",
            words=SWE_UNITS,
            advanced=True,
            about=("SWE",),
        ),
        *table_parameters((), sites=False),
        TableOutput(
            "OUTPUT",
            "Monthly trends",
            "Mann-Kendall's test and the regression for each month of each year; slopes are per day.",
            required=True,
        ),
        TableOutput("DEVIATIONS", "Daily deviations", "Each day's deviation from the baseline."),
        REPORT,
    )
    values = (Value("BASELINE", "Baseline similarity"),)
    example = {"INPUT": Sample("synthetic_swe_similarity.csv")}

    def compute(self, given: Given, progress: Progress) -> object:
        from ...engine.change.trends import swe_change_trends

        return swe_change_trends(
            given.INPUT,
            given.OUTPUT,
            baseline_start=given.BASELINE_START,
            baseline_end=given.BASELINE_END,
            months=given.MONTHS,
            column=given.COLUMN,
            sensor_change=given.SENSOR_CHANGE,
            zone=given.ZONE,
            example_month=given.EXAMPLE_MONTH,
            swe=given.SWE,
            unit=given.UNIT,
            reading=reading_of(given, ()),
            deviations=given.DEVIATIONS,
            report=given.REPORT,
            progress=progress,
        )

    def preview(self, given: Given) -> Preview:
        from ...engine.change.series import read_series

        series = read_series(given.INPUT, given.COLUMN, given.MONTHS, given.SENSOR_CHANGE, reading_of(given, ()))
        return Preview(series.description)
