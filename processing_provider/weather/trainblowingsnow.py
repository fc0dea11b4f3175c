from __future__ import annotations

from ...engine.progress import Progress
from ...engine.weather.classes import BALANCINGS, FEATURE_SETS, HOLD_OUTS, LEARNERS
from ...engine.weather.quantities import LABELLED_COLUMNS
from ..algorithm import Algorithm, Given, Preview, Sample
from ..parameters.outputs import REPORT, Value, model_output
from ..parameters.tables import Table, reading_of, table_parameters, table_preview
from ..parameters.values import SEED, Choice, Number
from .shared_parameters import CLEAR_SKY


class TrainBlowingSnow(Algorithm):
    """Trains a classifier of blowing snow and fog on your site's observations, and scores it beside Loeb's method.

    By default it follows the paper: balanced classes and the best of 100 AdaBoost models, on its seven features or on
    those that are present. It is scored on whole events or stations that it never saw.
    """

    title = "Train a blowing snow model"
    page = "blowing-snow.md"
    parameters = (
        Table(
            "INPUT",
            "Labelled weather records",
            "With a column observed: blowing_snow, fog or other, or an observer's words. “Prepare weather records” "
            "makes it from a log.",
            required=True,
        ),
        Choice(
            "LEARNER",
            "Learner",
            "AdaBoost is the paper's, and misses little. LightGBM raises fewer false alarms.",
            words=LEARNERS,
            default="adaboost",
        ),
        Choice(
            "FEATURES",
            "Features",
            "The paper's seven; those of its fifteen that pass the screening by correlation; or, for LightGBM, the "
            "pretrained model's, which include the hours around each record.",
            words=FEATURE_SETS,
            default="paper",
        ),
        Choice(
            "HOLD_OUT",
            "Held out for scoring",
            "With auto, stations if every class is found at three or more, else events. The paper's random quarter is "
            "always shown too.",
            words=HOLD_OUTS,
            default="auto",
            advanced=True,
        ),
        Choice(
            "BALANCE",
            "Balance the classes",
            "The paper's undersampling and SMOTE, or none. With auto, only AdaBoost is balanced.",
            words=BALANCINGS,
            default="auto",
            advanced=True,
        ),
        Number(
            "WEAK_LEARNERS", "Weak learners", "Of AdaBoost.", default=50, low=1, high=1000, whole=True, advanced=True
        ),
        Number(
            "REPEATS",
            "Repeats",
            "How many AdaBoost models to choose the best from.",
            default=100,
            low=1,
            high=1000,
            whole=True,
            advanced=True,
        ),
        CLEAR_SKY,
        SEED,
        *table_parameters(LABELLED_COLUMNS),
        model_output("For “Detect blowing snow and fog”."),
        REPORT,
    )
    values = (Value("F1_BLOWING_SNOW", "F1 of blowing snow"), Value("F1_FOG", "F1 of fog"))
    example = {"INPUT": Sample("synthetic_weather_5min.csv"), "REPEATS": 10}

    def compute(self, given: Given, progress: Progress) -> object:
        from ...engine.weather.training import train_blowing_snow

        return train_blowing_snow(
            given.INPUT,
            given.OUTPUT,
            report=given.REPORT,
            learner=given.LEARNER,
            features=given.FEATURES,
            hold_out=given.HOLD_OUT,
            balance=given.BALANCE,
            learners=given.WEAK_LEARNERS,
            repeats=given.REPEATS,
            clear_sky=given.CLEAR_SKY,
            seed=given.SEED,
            reading=reading_of(given, LABELLED_COLUMNS),
            progress=progress,
        )

    def preview(self, given: Given) -> Preview:
        return table_preview(given.INPUT, given, LABELLED_COLUMNS)
