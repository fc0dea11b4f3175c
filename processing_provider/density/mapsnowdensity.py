from __future__ import annotations

from ...engine.density.words import DENSITY, MODEL_USED
from ...engine.progress import Progress
from ..algorithm import Algorithm, Given, Preview, Sample
from ..parameters.outputs import REPORT, RasterOutput, Value
from ..parameters.rasters import layer_or_folder
from .shared_parameters import DEPTH, MODEL, PAGE, depth_options, depth_preview, model_options


class MapSnowDensity(Algorithm):
    """Snow density from a depth raster or stack, with a pretrained model that needs no stations.

    Where a cell has a daily series that begins before its snow does, the more accurate series model runs. Everything
    else, such as a lidar survey, gets the single-date model. Cells without snow have no density.

    The models were trained at mountain stations. They know nothing of wind-packed tundra or prairie snow.
    """

    title = "Map snow density"
    page = PAGE
    parameters = (
        *DEPTH,
        *MODEL,
        RasterOutput("OUTPUT", "Snow density", "A stack in kg/m³.", required=True, legend=DENSITY),
        RasterOutput(
            "MODEL_USED",
            "Model used",
            "Which model ran, and where it left its training range.",
            usual=True,
            legend=MODEL_USED,
        ),
        RasterOutput("LOW", "Low end of the density", "Of the 80% interval.", advanced=True, legend=DENSITY),
        RasterOutput("HIGH", "High end of the density", "Of the 80% interval.", advanced=True, legend=DENSITY),
        REPORT,
    )
    values = (Value("MEAN_DENSITY", "Mean density (kg/m³)"),)
    example = {"INPUT": Sample("synthetic_depth.tif"), "EXTENT": "476000,524000,5226000,5274000 [EPSG:32611]"}

    def compute(self, given: Given, progress: Progress) -> object:
        from ...engine.density.mapping import map_snow_density

        return map_snow_density(
            layer_or_folder(given),
            given.OUTPUT,
            low=given.LOW,
            high=given.HIGH,
            model_used=given.MODEL_USED,
            progress=progress,
            **depth_options(given),
            **model_options(given),
        )

    def preview(self, given: Given) -> Preview:
        return depth_preview(given)
