"""Parameters that several density algorithms have, and the engine's keywords for them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...engine.density.words import DENSITY_COLUMNS, DEPTH_UNITS, KERNELS, SHALLOWEST_CM
from ..algorithm import Given, Preview
from ..parameters.files import model_parameters
from ..parameters.places import EXTENT
from ..parameters.rasters import Raster, Rasters, layer_or_folder, stack_parameters
from ..parameters.tables import Table, reading_of, table_parameters
from ..parameters.values import SEED, Choice, Date, Field, Names, Number

if TYPE_CHECKING:
    from ...engine.density.tuning import Choices

PAGE = "snow-density.md"

DEPTH = (
    *stack_parameters("Snow depth", "One raster, such as a lidar survey, or a stack of days.", DEPTH_UNITS),
    Date("DATE", "Date", "Needed only for a single raster that does not state its date.", about=("INPUT", "FOLDER")),
    EXTENT,
)
MODEL = (
    *model_parameters("A model from Train snow density. By default, the pretrained one.", advanced=True),
    Rasters("PREDICTORS", "The model's predictors", "Only for a model that was trained with them.", advanced=True),
)
STATIONS = Table("INPUT", "Stations", "Dated positions with snow density, or with depth and SWE.", required=True)
FIELDS = Field("FIELDS", "Predictor columns", "Columns of the table to predict from. SWE is refused.", several=True)
SNOW_CLASSES = Raster(
    "SNOW_CLASSES",
    "Snow classes",
    "The 2021 map of Sturm and Liston (NSIDC-0768), for Sturm's baseline. Without it, all snow counts as alpine.",
    advanced=True,
)
KINDS = (
    Names("CLASSES", "Predictors that are classes", "Names, with commas. Land cover is recognised.", advanced=True),
    Names("ANGLES", "Predictors that are angles", "Names, with commas. Aspect is recognised.", advanced=True),
)
KERNEL = Choice(
    "KERNEL",
    "Kernel",
    "An adaptive bisquare reaches to the k-th neighbour; a fixed one has the same width everywhere.",
    words=KERNELS,
    default="adaptive",
    advanced=True,
)


def sampling_parameters(most: int, fewest_folds: int = 2) -> list[Any]:
    """Which records are learnt from, how they are validated, and how the table is read."""
    skipping = " 0 skips the validation." * (fewest_folds == 0)
    return [
        Number(
            "FOLDS",
            "Folds",
            f"Groups of stations that are held out in turn.{skipping}",
            default=5,
            low=fewest_folds,
            high=20,
            whole=True,
            advanced=True,
        ),
        Number(
            "MIN_DEPTH",
            "Shallowest snow (cm)",
            "Densities of shallower snow are left out.",
            default=SHALLOWEST_CM,
            low=0,
            advanced=True,
        ),
        Number(
            "MAX_SAMPLES",
            "Most samples",
            "From more records than this, a sample is drawn.",
            default=most,
            low=50,
            high=2_000_000,
            whole=True,
            advanced=True,
        ),
        SEED,
        *table_parameters(DENSITY_COLUMNS),
    ]


def sampling_options(given: Given) -> dict[str, Any]:
    return {
        "reading": reading_of(given, DENSITY_COLUMNS),
        "folds": given.FOLDS,
        "min_depth_cm": given.MIN_DEPTH,
        "max_samples": given.MAX_SAMPLES,
        "seed": given.SEED,
        "report": given.REPORT,
    }


def kind_options(given: Given) -> dict[str, Any]:
    return {"classes": given.CLASSES, "angles": given.ANGLES}


def kernel_choices(given: Given) -> Choices:
    from ...engine.density.tuning import Choices

    own = (getattr(given, name, None) for name in ("NEIGHBOURS", "BANDWIDTH", "PHI", "SPREAD"))
    return Choices(given.KERNEL == "fixed", *own)


def model_options(given: Given) -> dict[str, Any]:
    return {
        "model": given.MODEL,
        "trust_joblib": given.TRUST_JOBLIB,
        "predictors": given.PREDICTORS or (),
        "report": given.REPORT,
    }


def depth_options(given: Given) -> dict[str, Any]:
    return {"variable": given.VARIABLE, "unit": given.UNIT, "day": given.DATE, "extent": given.EXTENT}


def depth_preview(given: Given) -> Preview:
    from ...engine.density.depth_maps import open_depth
    from ...engine.io.description import describe
    from ...engine.progress import SILENT

    return Preview(describe(open_depth(layer_or_folder(given), **depth_options(given), progress=SILENT).stack))
