from __future__ import annotations

from ...engine.density.words import DENSITY_COLUMNS
from ...engine.progress import Progress
from ..algorithm import Algorithm, Given, Preview, Sample
from ..parameters.outputs import REPORT, Value, model_output
from ..parameters.rasters import Rasters
from ..parameters.tables import table_preview
from ..parameters.values import Number
from .shared_parameters import FIELDS, PAGE, SNOW_CLASSES, STATIONS, sampling_options, sampling_parameters


class TrainSnowDensity(Algorithm):
    """Trains a density model like the pretrained one on your own stations, and scores it on stations held out.

    It always learns from depth and the day of the season, and from the depth series if there are daily records. Any
    further predictor that you add must be supplied again wherever the model is used.
    """

    title = "Train snow density"
    page = PAGE
    parameters = (
        STATIONS,
        FIELDS,
        Rasters("PREDICTORS", "Predictor rasters", "Static or dated. Each is named by its band or its file."),
        Number(
            "TRIALS",
            "Tuning trials",
            "Settings to try inside each fold. Each takes about as long as a run with none.",
            default=0,
            low=0,
            high=500,
            whole=True,
        ),
        SNOW_CLASSES,
        *sampling_parameters(300_000),
        model_output("For Estimate SWE, Map snow density and Map SWE."),
        REPORT,
    )
    values = (
        Value("RMSE", "RMSE at held-out stations (kg/m³)"),
        Value("COVERAGE", "Share of their observations inside the 80% interval"),
    )
    example = {"INPUT": Sample("synthetic_stations.csv"), "FOLDS": 3, "MAX_SAMPLES": 2000}

    def compute(self, given: Given, progress: Progress) -> object:
        from ...engine.density.training import train_snow_density

        return train_snow_density(
            given.INPUT,
            given.OUTPUT,
            fields=given.FIELDS or (),
            predictors=given.PREDICTORS or (),
            snow_classes=given.SNOW_CLASSES,
            trials=given.TRIALS,
            progress=progress,
            **sampling_options(given),
        )

    def preview(self, given: Given) -> Preview:
        return table_preview(given.INPUT, given, DENSITY_COLUMNS)
