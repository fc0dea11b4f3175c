from __future__ import annotations

from ...engine.cover import settings
from ...engine.progress import Progress
from ..algorithm import Algorithm, Given, Preview, Sample
from ..parameters.outputs import REPORT, RasterOutput, TableOutput, Value
from ..parameters.places import zone_parameters
from ..parameters.rasters import Raster
from ..parameters.values import Choice, Date, Number


class ValidateSnowCover(Algorithm):
    """Scores a snow map against lidar snow depth or another snow map, and maps where it misses or invents snow.

    With a canopy height model it also scores the open ground, the canopy and each distance from its edge. With meadows
    it scores each one, and shows how the scores follow their size and shape.
    """

    title = "Validate a snow map"
    page = "snow-cover-training.md"
    parameters = (
        Raster("INPUT", "Snow map", "0 no snow, 1 snow, 2 hidden, 255 no data.", required=True),
        Raster("DEPTH", "Lidar snow depth", "Flown on the day of the map, or close to it."),
        Choice(
            "UNIT",
            "Unit of depth",
            "Needed if the file does not state it.",
            words=settings.LENGTH_UNITS,
            about=("DEPTH",),
        ),
        Raster("REFERENCE", "Or another snow map", "Taken as the truth, in place of lidar."),
        Raster("CANOPY", "Canopy height", "In metres, or a mask with 1 for canopy. Canopy is above 2 m."),
        *zone_parameters("Outlines to score one by one.", "Meadows"),
        Number(
            "THRESHOLD",
            "Snow from (cm)",
            "The least lidar depth that counts as snow.",
            default=settings.SNOW_FROM_CM,
            low=0.1,
            advanced=True,
        ),
        Raster("DISTANCE", "Edge distance", "From canopyedgedistance, in place of the canopy height.", advanced=True),
        Date("DATE", "Date", "Which day to take from a dated stack.", advanced=True, about=("INPUT",)),
        RasterOutput(
            "OUTPUT",
            "Omission and commission",
            "0 no snow in either, 1 commission, 2 omission, 3 snow in both, 255 not compared.",
            legend=settings.AGREEMENT,
            required=True,
        ),
        TableOutput("SCORES", "Scores", "Scores and cell counts, overall and by canopy."),
        TableOutput("MEADOW_SCORES", "Scores per meadow", "With size, shape, and why any was filtered out."),
        REPORT,
    )
    values = (
        Value("F1", "F1"),
        Value("PRECISION", "Precision"),
        Value("RECALL", "Recall"),
        Value("PBIAS", "Bias in snow area (%)"),
        Value("MEADOW_F1", "Median F1 of the meadows"),
    )
    example = {
        "INPUT": Sample("synthetic_snow_map.tif"),
        "DEPTH": Sample("synthetic_lidar_depth.tif"),
        "CANOPY": Sample("synthetic_canopy_height.tif"),
        "ZONES": Sample("synthetic_meadows.geojson"),
    }

    def preview(self, given: Given) -> Preview:
        from ...engine.cover.validation import open_one_map

        found = f"A snow map with cells of {open_one_map(given.INPUT, given.DATE).grid.cell_size_m:.2g} m"
        if not given.DEPTH:
            return Preview(f"{found}.")
        lidar = open_one_map(given.DEPTH, given.DATE)
        unit = f"in {lidar.unit}" if lidar.unit else "that does not state its unit"
        values = {"UNIT": lidar.unit} if lidar.unit in settings.LENGTH_UNITS else {}
        return Preview(f"{found}, and depth with cells of {lidar.grid.cell_size_m:.2g} m {unit}.", values)

    def compute(self, given: Given, progress: Progress) -> object:
        from ...engine.cover.validation import validate_snow_cover

        return validate_snow_cover(
            given.INPUT,
            given.OUTPUT,
            depth=given.DEPTH,
            unit=given.UNIT,
            snow_from_cm=given.THRESHOLD,
            reference=given.REFERENCE,
            day=given.DATE,
            canopy=given.CANOPY,
            edge_distance=given.DISTANCE,
            meadows=given.ZONES,
            scores=given.SCORES,
            meadow_scores=given.MEADOW_SCORES,
            report=given.REPORT,
            progress=progress,
        )
