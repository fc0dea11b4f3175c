from __future__ import annotations

from ...engine.cover import settings
from ...engine.progress import Progress
from ..algorithm import Algorithm, Given, Preview, Sample
from ..parameters.outputs import REPORT, RasterOutput, Value
from ..parameters.rasters import Raster
from ..parameters.values import Choice, Number


class CanopyEdgeDistance(Algorithm):
    """Maps how far each cell is from the edge of the forest canopy: positive in the open, negative under trees.

    Optical snow maps are reliable from about 10 m out. The classes are those of Yang et al. (2023), from forest
    clusters through small, medium and large gaps to open ground.
    """

    title = "Distance to the canopy edge"
    page = "snow-cover-training.md"
    parameters = (
        Raster("INPUT", "Canopy height", "Heights above the ground, or a mask with 1 for canopy.", required=True),
        Number("HEIGHT", "Canopy is above (m)", "Lower plants count as open.", default=settings.CANOPY_ABOVE_M, low=0),
        Choice(
            "UNIT",
            "Unit of height",
            "By default the file's own, or else metres.",
            words=settings.LENGTH_UNITS,
            about=("INPUT",),
            advanced=True,
        ),
        Choice(
            "METHOD",
            "Distance",
            "A straight line, or steps to the four neighbours as in Mazzotti's program.",
            words=settings.METRICS,
            default=settings.METRICS[0],
            advanced=True,
        ),
        Number(
            "MAX_DISTANCE",
            "Greatest distance (m)",
            "Cells farther from an edge get this value.",
            default=settings.FARTHEST_M,
            low=101,
            advanced=True,
        ),
        RasterOutput(
            "OUTPUT",
            "Edge distance",
            "In metres, negative under the canopy.",
            legend=settings.EDGE_DISTANCE,
            required=True,
        ),
        RasterOutput("CLASSES", "Edge classes", "The paper's six, and both ends.", legend=settings.EDGE_CLASSES),
        REPORT,
    )
    values = (Value("CANOPY_FRACTION", "Share under canopy"),)
    example = {"INPUT": Sample("synthetic_canopy_height.tif")}

    def preview(self, given: Given) -> Preview:
        from ...engine.cover.distance import open_canopy

        canopy = open_canopy(given.INPUT, given.HEIGHT, given.UNIT, Progress())
        grid = canopy.heights.grid
        return Preview(
            f"{grid.width:,} × {grid.height:,} cells of {grid.cell_size_m:.2g} m. {canopy.assumption}".strip()
        )

    def compute(self, given: Given, progress: Progress) -> object:
        from ...engine.cover.canopy import canopy_edge_distance

        return canopy_edge_distance(
            given.INPUT,
            given.OUTPUT,
            classes=given.CLASSES,
            report=given.REPORT,
            canopy_above_m=given.HEIGHT,
            unit=given.UNIT,
            metric=given.METHOD,
            farthest_m=given.MAX_DISTANCE,
            progress=progress,
        )
