from __future__ import annotations

from ...engine.density.words import DENSITY_COLUMNS, DENSITY_UNITS
from ...engine.progress import Progress
from ..algorithm import Algorithm, Given, Preview, Sample
from ..parameters.outputs import REPORT, TableOutput, Value
from ..parameters.rasters import Raster, Rasters
from ..parameters.tables import table_preview
from ..parameters.values import Choice, Field, Flag
from .shared_parameters import (
    FIELDS,
    KERNEL,
    KINDS,
    PAGE,
    SNOW_CLASSES,
    STATIONS,
    kernel_choices,
    kind_options,
    sampling_options,
    sampling_parameters,
)


class CompareDensityModels(Algorithm):
    """Tunes and cross-validates GTWNN and its five relatives, beside boosted trees, the pretrained model and baselines.

    Stations are held out, then random samples as in the paper, then winters. Without predictors of your choice, the
    table's depth, elevation, temperature and precipitation serve. The best method and its settings can feed Interpolate
    snow density in a model.
    """

    title = "Compare density models"
    page = PAGE
    parameters = (
        STATIONS,
        FIELDS,
        Rasters("PREDICTORS", "Predictor rasters", "Static or dated. Each is named by its band or its file."),
        Field("REGION_FIELD", "Region column", "For the accuracy in each region."),
        Raster("REANALYSIS", "Reanalysis density", "A product such as ERA5-Land's snow density, to score beside them."),
        Choice(
            "REANALYSIS_UNIT",
            "Unit of the reanalysis",
            "Needed only if the file does not state it.",
            words=DENSITY_UNITS,
            advanced=True,
            about=("REANALYSIS",),
        ),
        SNOW_CLASSES,
        KERNEL,
        Flag(
            "PAPER_SPLIT",
            "Also use the paper's ten random folds",
            "They take half of the time.",
            default=True,
            advanced=True,
        ),
        *KINDS,
        *sampling_parameters(20_000),
        TableOutput("OUTPUT", "Scores", "A row for each method and way of splitting.", usual=True),
        TableOutput(
            "ESTIMATES",
            "Held-out estimates",
            "Each sample as every method estimates it without its station.",
            advanced=True,
        ),
        REPORT,
    )
    values = (
        Value("METHOD", "The best method", text=True),
        Value("RMSE", "Its RMSE at held-out stations (kg/m³)"),
        Value("NEIGHBOURS", "Its neighbours"),
        Value("BANDWIDTH", "Its fixed bandwidth (km)"),
        Value("PHI", "Its weight of time, φ"),
        Value("SPREAD", "Its spread"),
    )
    example = {"INPUT": Sample("synthetic_stations.csv"), "FOLDS": 2, "PAPER_SPLIT": False, "MAX_SAMPLES": 600}

    def compute(self, given: Given, progress: Progress) -> object:
        from ...engine.density.comparison import compare_density_models

        return compare_density_models(
            given.INPUT,
            given.OUTPUT,
            fields=given.FIELDS or (),
            predictors=given.PREDICTORS or (),
            region_field=given.REGION_FIELD,
            reanalysis=given.REANALYSIS,
            reanalysis_unit=given.REANALYSIS_UNIT,
            snow_classes=given.SNOW_CLASSES,
            choices=kernel_choices(given),
            paper_split=given.PAPER_SPLIT,
            estimates=given.ESTIMATES,
            progress=progress,
            **kind_options(given),
            **sampling_options(given),
        )

    def preview(self, given: Given) -> Preview:
        return table_preview(given.INPUT, given, DENSITY_COLUMNS)
