"""What the user may have to say about optical scenes, and the choice of a snow cover model."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...engine.cover import settings
from ...engine.cover.classes import SHIPPED
from ..parameters.files import model_parameters
from ..parameters.rasters import Raster
from ..parameters.values import BandNumber, Choice, Flag, Names, Number

if TYPE_CHECKING:
    from ...engine.io.optical.scene import SceneOptions

_COLOURS = {"BLUE": "blue", "GREEN": "green", "RED": "red", "NIR": "nir", "SWIR": "swir1"}
_SCENES = ("INPUT", "FOLDER")
_BAND_HELP = "Needed only if the file does not say which band it is."

MASK = Raster(
    "MASK",
    "Cloud mask",
    "UDM2, SCL, QA_PIXEL, Fmask, or 1 for cloud. One beside the scene is found by itself.",
    about=_SCENES,
)
CLOUD_FREE = Flag(
    "CLOUD_FREE",
    "The scene is cloud-free",
    "Four bands cannot tell cloud from snow. Tick this to map a scene without a mask. A mask is used if there is one.",
    about=_SCENES,
)
REFERENCE = Raster(
    "REFERENCE",
    "Snow-free reference scene",
    "A clear scene of the same ground without snow. Snow in forests is found by how much brighter than it a pixel is.",
)
BRIGHTENING = Number(
    "BRIGHTENING",
    "Brightening for snow in forests",
    "How much blue reflectance must rise over the snow-free state. Lower finds thinner snow, under denser crowns.",
    default=settings.BRIGHTENING,
    low=0.01,
    high=0.5,
    advanced=True,
)
BANDS = (
    BandNumber("BLUE", "Blue band", _BAND_HELP, advanced=True),
    BandNumber("GREEN", "Green band", _BAND_HELP, advanced=True),
    BandNumber("RED", "Red band", _BAND_HELP, advanced=True),
    BandNumber("NIR", "Near-infrared band", _BAND_HELP, advanced=True),
    BandNumber("SWIR", "Shortwave infrared band", "Near 1.6 µm. It stands in for a missing cloud mask.", advanced=True),
)
SCALING = (
    Number(
        "SCALE",
        "Scale",
        "Reflectance is value × scale + offset. By default, the product's.",
        low=0,
        advanced=True,
        about=_SCENES,
    ),
    Number(
        "OFFSET",
        "Offset",
        "In reflectance: −0.1 for Sentinel-2 from baseline 04.00.",
        low=-1,
        high=1,
        advanced=True,
        about=_SCENES,
    ),
)
MASK_TYPE = Choice(
    "MASK_TYPE",
    "Mask type",
    "By default it follows from the mask's name or bands. In a binary mask 0 is clear; none ignores the mask.",
    words=("auto", "udm2", "scl", "qa_pixel", "fmask", "binary", "none"),
    default="auto",
    about=(*_SCENES, "MASK"),
    advanced=True,
)
SNOW_MODEL = (
    Choice(
        "METHOD",
        "Pretrained model",
        "The general model, or the forest of Yang et al. (2023), which takes ice and bright roofs for snow.",
        words=tuple(SHIPPED),
        default="general",
        advanced=True,
    ),
    *model_parameters("Your own snow cover model, in place of the pretrained one.", advanced=True),
    Names(
        "FEATURES",
        "Model's features",
        "For a model that does not name them, as in blue,green,red,nir.",
        advanced=True,
        about=("MODEL",),
    ),
)


def scene_options(given: Any) -> SceneOptions:
    """From those of the parameters above that the algorithm has."""
    from ...engine.io.optical.scene import SceneOptions

    values = vars(given)
    bands = {colour: values[name] for name, colour in _COLOURS.items() if values.get(name)}
    kind = None if values.get("MASK_TYPE") == "auto" else values.get("MASK_TYPE")
    return SceneOptions(bands, values.get("SCALE"), values.get("OFFSET"), values.get("MASK"), kind)


def model_choice(given: Any) -> dict[str, Any]:
    """`SNOW_MODEL` as the engine's keyword arguments."""
    return {
        "method": given.METHOD,
        "model": given.MODEL,
        "trust_joblib": given.TRUST_JOBLIB,
        "features": given.FEATURES,
    }
