from __future__ import annotations

from dataclasses import replace

from ...engine.depth import words
from ...engine.io.legend import DIFFERENCE
from ...engine.io.tables.quantities import DATE, DEPTH, LAT, LON, STATION
from ...engine.learning.learners import KERNELS
from ...engine.progress import Progress
from ..algorithm import Algorithm, Given, Preview, Sample
from ..parameters.outputs import REPORT, TableOutput, Value, model_output
from ..parameters.rasters import Raster, layer_or_folder
from ..parameters.tables import Table, reading_of, table_parameters, table_preview
from ..parameters.values import SEED, Choice, Flag, Number
from . import inputs

_QUANTITIES = (STATION, DATE, LON, LAT, DEPTH)


class TrainSnowDepth(Algorithm):
    """Trains a model of snow depth on stations and brightness temperatures, with a regressor per land cover class.

    It learns from 19 and 37 GHz, position, and the terrain and vegetation that you give. It is validated on blocks of
    land that it has not seen, beside Chang's formula and the same learner without the satellite. Map with it in
    “Map snow depth”, giving the same rasters.
    """

    title = "Train a snow depth model"
    page = "snow-depth.md"
    parameters = (
        Table("INPUT", "Stations", "Station, date, position and snow depth, with the days of no snow.", required=True),
        Raster("BRIGHTNESS", "Brightness temperatures", inputs.CHANNEL_RASTER),
        inputs.FOLDER,
        inputs.DEM,
        inputs.LAND_COVER,
        inputs.TREE_COVER,
        Choice(
            "LEARNER",
            "Learner",
            "Best tries all five and takes the best in each class, which takes far longer.",
            words=(*words.LEARNER_WORDS, "best"),
            default="lightgbm",
        ),
        Number(
            "TRIALS",
            "Tuning trials",
            "For each learner and class, by TPE; the paper took 100. With 0 the settings stay as they are.",
            default=0,
            low=0,
            high=1000,
            whole=True,
        ),
        Choice(
            "PRESET",
            "Settings",
            "Paper takes those of its Tables 3 and 4.",
            words=words.PRESETS,
            default="default",
            advanced=True,
        ),
        Choice(
            "KERNEL", "Gaussian process kernel", "By default, the paper's for each class.", words=KERNELS, advanced=True
        ),
        Choice(
            "CHANNELS",
            "Channels",
            "To learn from; by default 19H, 19V, 37H and 37V. AMSR's nearest ones stand in.",
            words=words.CHANNELS,
            several=True,
            advanced=True,
        ),
        Flag(
            "POSITION",
            "Learn from longitude and latitude",
            "Switch it off for a model that is to be used beyond the stations' region.",
            default=True,
            advanced=True,
        ),
        Choice(
            "PASS",
            "Pass",
            "By default both: the morning, and the evening for stations between its swaths.",
            words=words.PASSES,
            advanced=True,
        ),
        *inputs.SELECTION,
        Choice(
            "SCREEN",
            "Screen",
            "Whether the model's maps use Grody's tree. Auto does so unless it validates worse.",
            words=words.SCREENS,
            default="auto",
            advanced=True,
        ),
        Number(
            "MIN_CLASS_SAMPLES",
            "Samples that a class needs",
            "A class with fewer is served by the pooled regressor.",
            default=words.MIN_CLASS_SAMPLES,
            low=20,
            whole=True,
            advanced=True,
        ),
        Number(
            "BLOCK_SIZE",
            "Validation block (°)",
            "Squares of this size are held out whole. By default 2°, or less if that gives fewer than ten.",
            low=0.001,
            high=90,
            advanced=True,
        ),
        Number("FOLDS", "Folds", "Of the validation.", default=words.FOLDS, low=2, high=50, whole=True, advanced=True),
        SEED,
        *inputs.MORE_GROUND,
        *table_parameters(_QUANTITIES),
        model_output("One file with all the regressors, their training ranges and their scores."),
        TableOutput(
            "ESTIMATES",
            "Held-out estimates",
            "Each station-day with its predictors, its estimate and its error.",
            legend=replace(DIFFERENCE, field="error_cm"),
            time=("date",),
        ),
        REPORT,
    )
    values = (
        Value("SAMPLES", "Station-days scored"),
        Value("RMSE_CM", "Held-out RMSE (cm)"),
        Value("MAE_CM", "Held-out MAE (cm)"),
        Value("BIAS_CM", "Held-out bias (cm)"),
        Value("R2", "Held-out R²"),
        Value("CHANG_RMSE_CM", "RMSE of Chang's formula (cm)"),
        Value("NO_BRIGHTNESS_RMSE_CM", "RMSE without brightness temperatures (cm)"),
        Value("OMISSION_RATE", "Share of snowy station-days that Grody's tree rejects"),
    )
    example = {
        "INPUT": Sample("synthetic_stations.csv"),
        "FOLDER": Sample("synthetic_brightness"),
        "DEM": Sample("synthetic_dem.tif"),
        "LAND_COVER": Sample("synthetic_land_cover.tif"),
        "TREE_COVER": Sample("synthetic_tree_cover.tif"),
    }

    def compute(self, given: Given, progress: Progress) -> object:
        from ...engine.depth.regressors import Recipe
        from ...engine.depth.training import train_snow_depth

        return train_snow_depth(
            given.INPUT,
            layer_or_folder(given, "BRIGHTNESS"),
            given.OUTPUT,
            ancillary=inputs.ancillary(given),
            recipe=Recipe(given.LEARNER, given.PRESET, given.TRIALS, given.KERNEL, given.MIN_CLASS_SAMPLES, given.SEED),
            selection=inputs.selection(given),
            reading=reading_of(given, _QUANTITIES),
            channels=given.CHANNELS or words.PAPER_CHANNELS,
            position=given.POSITION,
            screen=given.SCREEN,
            block_deg=given.BLOCK_SIZE,
            folds=given.FOLDS,
            estimates=given.ESTIMATES,
            report=given.REPORT,
            progress=progress,
        )

    def preview(self, given: Given) -> Preview:
        from ...engine.depth.opening import open_brightness

        stations = table_preview(given.INPUT, given, _QUANTITIES)
        if not (given.BRIGHTNESS or given.FOLDER):
            return stations
        selection = replace(inputs.selection(given), half=given.PASS or "both")
        channels = given.CHANNELS or words.PAPER_CHANNELS
        brightness = open_brightness(layer_or_folder(given, "BRIGHTNESS"), channels, (), selection)
        return replace(stations, found=f"{stations.found} {brightness.describe()}")
