"""The method's choices, classes and legends. The provider imports this, so it stays light."""

from __future__ import annotations

from enum import IntEnum
from pathlib import Path

from ..io.legend import Class, Classes

TASK = "snow_depth"
METHODS = ("chang", "foster", "model")
PASSES = ("morning", "evening", "both")
SCREENS = ("auto", "grody", "none")
LEGENDS = ("auto", "cci", "igbp")
PRESETS = ("default", "paper")
CHANNELS = ("19H", "19V", "22V", "37H", "37V", "91H", "91V")
PAPER_CHANNELS = ("19H", "19V", "37H", "37V")
MEMORY_DAYS = 7
FOLDS = 5
MIN_CLASS_SAMPLES = 300
LEARNER_WORDS = ("lightgbm", "xgboost", "random_forest", "svm", "gaussian_process")
CLASS_TABLE = Path(__file__).with_name("land_cover_classes.csv")


class Cover(IntEnum):
    """The paper's nine land cover classes."""

    GRASSLAND = 1
    BARE = 2
    SHRUBLAND = 3
    FOREST = 4
    FARMLAND = 5
    BUILT_UP = 6
    WETLAND = 7
    WATER = 8
    GLACIER = 9

    @property
    def word(self) -> str:
        return self.name.lower().replace("_", "-")


MODELLED = tuple(cover for cover in Cover if cover < Cover.WETLAND)


class Reason(IntEnum):
    """Why a cell has the depth that it has, or none."""

    RETRIEVED = 0
    NO_SCATTERING = 1
    PRECIPITATION = 2
    COLD_DESERT = 3
    FROZEN_GROUND = 4
    WATER_OR_ICE = 5
    NO_OBSERVATION = 6
    NO_PREDICTOR = 7


SNOW_FREE = (Reason.NO_SCATTERING, Reason.COLD_DESERT, Reason.FROZEN_GROUND)
# Added to a snow-free reason where snow is plausible all the same, and the depth therefore unknown.
DOUBTED = 10

REASONS = Classes(
    (
        Class(int(Reason.RETRIEVED), "Depth retrieved", "#2b6cb0"),
        Class(int(Reason.NO_SCATTERING), "No scattering: 0 cm", "#f4efe3"),
        Class(int(Reason.COLD_DESERT), "Cold desert: 0 cm", "#ecd08a"),
        Class(int(Reason.FROZEN_GROUND), "Frozen ground: 0 cm", "#cdb8a4"),
        Class(Reason.NO_SCATTERING + DOUBTED, "No scattering: snow plausible", "#7fb685"),
        Class(Reason.COLD_DESERT + DOUBTED, "Cold desert: snow plausible", "#d98a2b"),
        Class(Reason.FROZEN_GROUND + DOUBTED, "Frozen ground: snow plausible", "#8a6d3b"),
        Class(int(Reason.PRECIPITATION), "Precipitation", "#b5446e"),
        Class(int(Reason.WATER_OR_ICE), "Water or ice", "#a9dde6"),
        Class(int(Reason.NO_PREDICTOR), "Wetland or no predictor", "#7b62b3"),
        Class(int(Reason.NO_OBSERVATION), "No observation", "#8d96a0"),
    )
)
