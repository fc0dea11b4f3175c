from __future__ import annotations

from ...engine.analysis.legends import TREND_CLASSES, YEARLY_STATISTICS
from ...engine.io.legend import DIFFERENCE
from ...engine.progress import Progress
from ..algorithm import Algorithm, Given, Preview, Sample
from ..parameters.outputs import REPORT, RasterOutput, Value
from ..parameters.places import zone_parameters
from ..parameters.rasters import layer_or_folder
from ..parameters.values import Choice, Flag, Number
from .over_time import SELECTION, STACK, preview_stack, shared_options


class Trend(Algorithm):
    """Where a stack rises or falls over the years: the Theil-Sen slope and Mann-Kendall test of each cell.

    A stack with several dates a year is first reduced to one value a year over the chosen months. The bands are slope
    (per year), tau, p and class: 1 falling significantly, 2 falling, 3 stable, 4 rising, 5 rising significantly.

    Among thousands of cells, one in twenty passes the test by chance, so false discoveries are controlled by default.
    """

    title = "Trend"
    page = "analyses.md"
    parameters = (
        *STACK,
        Choice("STATISTIC", "Yearly value", "What each year is reduced to.", words=YEARLY_STATISTICS, default="mean"),
        *SELECTION,
        Number(
            "STABLE_SLOPE",
            "Stable below",
            "A smaller slope than this, in the stack's unit per year, counts as stable. By default only zero does.",
            default=0.0,
            low=0,
        ),
        *zone_parameters("Basins or other polygons, for the share of each in each class."),
        Number(
            "ALPHA",
            "Significance level",
            "The largest two-sided p, or share of false discoveries, that counts as significant.",
            default=0.05,
            low=0.0001,
            high=0.5,
            advanced=True,
        ),
        Flag(
            "FDR",
            "Control false discoveries",
            "Holds the expected share of chance findings among the significant cells to the significance level.",
            default=True,
            advanced=True,
        ),
        Number(
            "MIN_YEARS", "Fewest years", "A cell with fewer has no trend.", default=5, low=3, whole=True, advanced=True
        ),
        Number(
            "FIRST_YEAR",
            "Year of the first band",
            "For a raster with one band a year and no dates.",
            low=1800,
            high=2300,
            about=("INPUT",),
            whole=True,
            advanced=True,
        ),
        RasterOutput("OUTPUT", "Trend", "Bands slope, tau, p and class.", required=True, legend=DIFFERENCE),
        RasterOutput("CLASSES", "Class of trend", "The class band with its legend.", usual=True, legend=TREND_CLASSES),
        REPORT,
    )
    values = (
        Value("YEARS", "Number of years"),
        Value("FALLING_SHARE", "Share of the area that falls significantly"),
        Value("RISING_SHARE", "Share of the area that rises significantly"),
        Value("STABLE_SHARE", "Share of the area that is stable"),
    )
    example = {"INPUT": Sample("synthetic_swe_winters.tif"), "MONTHS": "12-4"}

    def compute(self, given: Given, progress: Progress) -> object:
        from ...engine.analysis.trend import trend

        return trend(
            layer_or_folder(given),
            given.OUTPUT,
            min_years=given.MIN_YEARS,
            alpha=given.ALPHA,
            fdr=given.FDR,
            stable_slope=given.STABLE_SLOPE,
            first_year=given.FIRST_YEAR,
            classes=given.CLASSES,
            progress=progress,
            **shared_options(given),
        )

    def preview(self, given: Given) -> Preview:
        return preview_stack(given)
