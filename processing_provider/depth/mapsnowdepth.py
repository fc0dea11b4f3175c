from __future__ import annotations

from ...engine.depth.words import MEMORY_DAYS, METHODS, PASSES, REASONS, SCREENS
from ...engine.io.legend import AMOUNT, TRAINING_RANGE
from ...engine.progress import Progress
from ..algorithm import Algorithm, Given, Preview, Sample
from ..parameters.files import model_parameters
from ..parameters.outputs import REPORT, RasterOutput, Value
from ..parameters.places import EXTENT
from ..parameters.rasters import Raster, layer_or_folder
from ..parameters.values import Choice, Number
from . import inputs


class MapSnowDepth(Algorithm):
    """Maps daily snow depth from passive microwave brightness temperatures, by Chang's or Foster's formula or a model.

    Grody's decision tree screens each cell. Precipitation, water, ice and gaps are unknown. Cells without the
    scattering of snow are 0 cm, but unknown where snow is plausible: under dense forest, after recent snow, or where a
    snow cover mask shows it. Give land cover to keep sea ice and glaciers out of the map.
    """

    title = "Map snow depth"
    page = "snow-depth.md"
    parameters = (
        Raster("INPUT", "Brightness temperatures", inputs.CHANNEL_RASTER),
        inputs.FOLDER,
        Choice("METHOD", "Method", "By default the model if there is one, else chang.", words=METHODS),
        *model_parameters("From “Train a snow depth model”. It needs the rasters that it was trained with."),
        inputs.LAND_COVER,
        inputs.TREE_COVER,
        inputs.DEM,
        EXTENT,
        Raster(
            "SNOW_COVER",
            "Snow cover mask",
            "One mask or a dated stack, with 1 for snow. Where it shows snow that the tree misses, depth is unknown.",
            advanced=True,
        ),
        Choice(
            "PASS",
            "Pass",
            "By default the morning, when snow is driest. Both fills its gaps from the evening.",
            words=PASSES,
            advanced=True,
        ),
        *inputs.SELECTION,
        Choice(
            "SCREEN",
            "Screen",
            "Auto is Grody's tree, unless the model validated better without it.",
            words=SCREENS,
            default="auto",
            advanced=True,
        ),
        Number(
            "MEMORY",
            "Days that snow stays plausible",
            "For this long after snow was found, a cell without its signal is unknown instead of 0 cm.",
            default=MEMORY_DAYS,
            low=0,
            high=366,
            whole=True,
            advanced=True,
        ),
        *inputs.MORE_GROUND,
        RasterOutput("OUTPUT", "Snow depth", "A band for each day, in cm.", legend=AMOUNT, required=True),
        RasterOutput("REASON", "Reason", "Why a cell has no depth, for each day.", legend=REASONS, usual=True),
        RasterOutput(
            "OUTSIDE",
            "Outside training range",
            "1 where a predictor is beyond anything that the model learned from.",
            legend=TRAINING_RANGE,
            advanced=True,
        ),
        REPORT,
    )
    values = (
        Value("DAYS", "Days mapped"),
        Value("MEAN_DEPTH_CM", "Mean known depth (cm)"),
        Value("KNOWN_FRACTION", "Share of land cells with a known depth"),
    )
    example = {
        "FOLDER": Sample("synthetic_brightness"),
        "METHOD": "foster",
        "LAND_COVER": Sample("synthetic_land_cover.tif"),
        "TREE_COVER": Sample("synthetic_tree_cover.tif"),
        "START": "2023-11-01",
    }

    def compute(self, given: Given, progress: Progress) -> object:
        from ...engine.depth.mapping import map_snow_depth

        return map_snow_depth(
            layer_or_folder(given),
            given.OUTPUT,
            method=given.METHOD,
            model=given.MODEL,
            trust_joblib=given.TRUST_JOBLIB,
            ancillary=inputs.ancillary(given),
            snow_cover=given.SNOW_COVER,
            selection=inputs.selection(given),
            extent=given.EXTENT,
            screen=given.SCREEN,
            memory_days=given.MEMORY,
            reasons=given.REASON,
            outside=given.OUTSIDE,
            report=given.REPORT,
            progress=progress,
        )

    def preview(self, given: Given) -> Preview:
        from ...engine.depth.mapping import choose_retrieval, open_for

        retrieval = choose_retrieval(given.METHOD, given.MODEL, given.TRUST_JOBLIB, given.SCREEN)
        brightness, _ = open_for(retrieval, layer_or_folder(given), inputs.selection(given))
        return Preview(brightness.clipped(given.EXTENT).describe())
