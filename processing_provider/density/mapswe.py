from __future__ import annotations

from ...engine.density.words import DENSITY_ERROR_KG_M3, DENSITY_UNITS
from ...engine.io.legend import AMOUNT
from ...engine.progress import Progress
from ..algorithm import Algorithm, Given, Preview, Sample
from ..parameters.outputs import REPORT, RasterOutput, TableOutput, Value
from ..parameters.places import zone_parameters
from ..parameters.rasters import Raster, layer_or_folder
from ..parameters.values import Choice, Number
from .shared_parameters import DEPTH, MODEL, PAGE, depth_options, depth_preview, model_options


class MapSwe(Algorithm):
    """Snow water equivalent as depth × density, with the volume of water in each basin and elevation band.

    Without a density map, the pretrained model supplies it. Bare ground is zero, and unknown stays unknown: each volume
    comes with the share of its area that was observed, and with an 80% interval.
    """

    title = "Map SWE"
    page = PAGE
    parameters = (
        *DEPTH,
        Raster("DENSITY", "Snow density", "A stack of the same days, or one map for all. By default, from the model."),
        *zone_parameters("Basins, for the volume in each.", "Basins"),
        Raster("DEM", "Elevation", "For the volume in each elevation band; in metres unless it states another unit."),
        Number(
            "BAND_HEIGHT",
            "Height of the bands (m)",
            "Of each elevation band.",
            default=250,
            low=10,
            high=5000,
            whole=True,
            advanced=True,
        ),
        Choice(
            "DENSITY_UNIT",
            "Unit of the density",
            "Needed only if the file does not state it.",
            words=DENSITY_UNITS,
            advanced=True,
            about=("DENSITY",),
        ),
        Number(
            "DENSITY_ERROR",
            "Error of the density map (kg/m³)",
            "Its RMSE, for the interval. The model brings its own interval.",
            default=DENSITY_ERROR_KG_M3,
            low=0,
            high=500,
            advanced=True,
        ),
        Number(
            "DEPTH_ERROR",
            "Error of the depth (%)",
            "Its standard deviation, for the interval. By default depth is taken as exact.",
            default=0.0,
            low=0,
            high=200,
            advanced=True,
        ),
        *MODEL,
        RasterOutput("OUTPUT", "SWE", "A stack in mm.", required=True, legend=AMOUNT),
        TableOutput(
            "TABLE",
            "Water volumes",
            "For each zone, date and elevation band; band `all` is the whole zone.",
            usual=True,
        ),
        REPORT,
    )
    values = (
        Value("VOLUME_M3", "Water on the whole map, on the date with most (m³)"),
        Value("MEAN_SWE_MM", "Mean SWE on that date (mm)"),
        Value("OBSERVED_FRACTION", "Share of the map observed on that date"),
    )
    example = {
        "INPUT": Sample("synthetic_depth.tif"),
        "DENSITY": Sample("synthetic_density.tif"),
        "ZONES": Sample("synthetic_basins.geojson"),
        "DEM": Sample("synthetic_dem.tif"),
    }

    def compute(self, given: Given, progress: Progress) -> object:
        from ...engine.density.swe import map_swe

        return map_swe(
            layer_or_folder(given),
            given.OUTPUT,
            density=given.DENSITY,
            density_unit=given.DENSITY_UNIT,
            density_error_kg_m3=given.DENSITY_ERROR,
            depth_error_pct=given.DEPTH_ERROR,
            zones=given.ZONES,
            dem=given.DEM,
            band_m=given.BAND_HEIGHT,
            table=given.TABLE,
            progress=progress,
            **depth_options(given),
            **model_options(given),
        )

    def preview(self, given: Given) -> Preview:
        return depth_preview(given)
