from __future__ import annotations

from ...engine.analysis.legends import PERIODS, STATISTICS
from ...engine.progress import Progress
from ..algorithm import Algorithm, Given, Preview, Sample
from ..parameters.outputs import REPORT, RasterOutput, TableOutput, Value
from ..parameters.places import zone_parameters
from ..parameters.rasters import layer_or_folder
from ..parameters.values import Choice
from .over_time import SELECTION, STACK, preview_stack, shared_options


class PeriodStatistics(Algorithm):
    """Mean, maximum, variation, days with snow or anomaly of a stack by month, water year or snow period.

    The raster has one band for each period, and the table has every statistic for each zone and period. Gaps never
    count as zero: a cell with too few observed dates is unknown.

    North of the equator the snow periods are accumulation (September to November), stable (December to February) and
    melt (March to May), and the water year starts in October. South of it both come six months later.
    """

    title = "Period statistics"
    page = "analyses.md"
    parameters = (
        *STACK,
        Choice(
            "STATISTIC",
            "Statistic",
            "What the raster holds. cv is the coefficient of variation, and an anomaly is the mean less that of the "
            "same period over all years.",
            words=tuple(STATISTICS),
            default="mean",
        ),
        Choice("PERIOD", "Period", "What each band covers.", words=PERIODS, default="month"),
        *zone_parameters("Basins or other polygons for the table. By default, the whole area."),
        *SELECTION,
        RasterOutput(
            "OUTPUT",
            "Period statistic",
            "One band for each period, dated by its first day.",
            required=True,
            legend=lambda result: result.legend,
        ),
        TableOutput("TABLE", "Statistics by zone", "A row for each zone and period.", usual=True),
        REPORT,
    )
    values = (Value("PERIODS", "Number of periods"),)
    example = {"INPUT": Sample("synthetic_depth.tif"), "ZONES": Sample("synthetic_basins.geojson")}

    def compute(self, given: Given, progress: Progress) -> object:
        from ...engine.analysis.period_statistics import period_statistics

        return period_statistics(
            layer_or_folder(given),
            given.OUTPUT,
            period=given.PERIOD,
            table=given.TABLE,
            progress=progress,
            **shared_options(given),
        )

    def preview(self, given: Given) -> Preview:
        return preview_stack(given)
