from __future__ import annotations

from ...engine.progress import Progress
from ..algorithm import Algorithm, Given, Preview, Sample
from ..parameters.outputs import REPORT, RasterOutput
from ..parameters.places import EXTENT
from ..parameters.rasters import Raster
from ..parameters.values import Choice, Number


class TerrainPredictors(Algorithm):
    """Elevation, slope, aspect, and the standard deviations of elevation and slope, for any grid.

    They are computed on the DEM's own cells, with true distances and true north in any CRS, and then gathered into
    the cells of the chosen grid. Slope computed from a coarse DEM instead would be far too gentle.
    """

    title = "Terrain predictors"
    page = "analyses.md"
    parameters = (
        Raster("INPUT", "DEM", "Elevations, projected or in degrees.", required=True),
        Raster("GRID", "On the grid of", "A raster whose CRS and cells the result takes. By default, the DEM's own."),
        EXTENT,
        Choice(
            "UNIT",
            "Unit of the DEM",
            "By default what it states, or else metres.",
            words=("m", "ft"),
            advanced=True,
            about=("INPUT",),
        ),
        Number(
            "MIN_COVERAGE",
            "Minimum coverage",
            "A coarse cell is unknown if the DEM covers less than this share of it.",
            default=0.5,
            low=0,
            high=1,
            advanced=True,
        ),
        RasterOutput("OUTPUT", "Terrain", "Bands elevation, slope, aspect, elevation_sd and slope_sd.", required=True),
        REPORT,
    )
    example = {"INPUT": Sample("synthetic_dem.tif"), "GRID": Sample("synthetic_depth.tif")}

    def compute(self, given: Given, progress: Progress) -> object:
        from ...engine.analysis.terrain_predictors import terrain_predictors

        return terrain_predictors(
            given.INPUT,
            given.OUTPUT,
            grid=given.GRID,
            unit=given.UNIT,
            extent=given.EXTENT,
            min_coverage=given.MIN_COVERAGE,
            report=given.REPORT,
            progress=progress,
        )

    def preview(self, given: Given) -> Preview:
        from ...engine.io.description import describe
        from ...engine.io.opening import open_raster

        return Preview(describe(open_raster(given.INPUT)))
