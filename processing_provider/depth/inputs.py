"""The inputs that mapping and training share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...engine.depth.words import CLASS_TABLE, LEGENDS
from ..algorithm import Given
from ..parameters.files import File, Folder
from ..parameters.rasters import Raster
from ..parameters.values import Choice, Date, Names

if TYPE_CHECKING:
    from ...engine.depth.channels import Selection
    from ...engine.depth.ground import Ancillary

CHANNEL_RASTER = "One raster whose bands are described 19H, 19V, 22V, 37H and 37V, in kelvins."
FOLDER = Folder(
    "FOLDER",
    "Or a folder of files",
    "CETB or NSIDC-0032 files as delivered, daily rasters with named channels, or one time stack per channel.",
)
LAND_COVER = Raster(
    "LAND_COVER", "Land cover", "ESA CCI or IGBP codes. Gives water, ice, forest and a model's classes."
)
TREE_COVER = Raster("TREE_COVER", "Tree cover", "Forest fraction in percent, such as MOD44B's, or from 0 to 1.")
DEM = Raster("DEM", "DEM", "Gives a model elevation, slope and aspect.")
MORE_GROUND = (
    Raster("NON_TREE_COVER", "Non-tree vegetation", "For a model: MOD44B's percent of it.", advanced=True),
    Raster("NON_VEGETATED", "Non-vegetated ground", "For a model: MOD44B's percent of it.", advanced=True),
    Choice(
        "VEGETATION_UNIT",
        "Unit of the vegetation rasters",
        "Needed only if their values do not show it.",
        words=("%", "fraction"),
        about=("TREE_COVER", "NON_TREE_COVER", "NON_VEGETATED"),
        advanced=True,
    ),
    Choice(
        "LEGEND",
        "Land cover legend",
        "By default, the one that has all the codes.",
        words=LEGENDS,
        about=("LAND_COVER",),
        advanced=True,
    ),
    File(
        "CLASS_TABLE",
        "Land cover class table",
        f"Your own table of code and class. Start from a copy of engine/depth/{CLASS_TABLE.name} in the plugin.",
        filter="Tables (*.csv *.txt *.xlsx);;All files (*)",
        advanced=True,
    ),
)
SELECTION = (
    Names(
        "SENSOR",
        "Sensor",
        "Needed where a day is there from two: one such as F17, or an order of preference such as F18,F17.",
        advanced=True,
    ),
    Date("START", "First day", "By default, the first that there is.", advanced=True),
    Date("END", "Last day", "By default, the last that there is.", advanced=True),
    Date(
        "DATE",
        "Date of the raster",
        "For one raster that has no date in its name.",
        advanced=True,
        about=("INPUT", "BRIGHTNESS"),
    ),
)


def ancillary(given: Given) -> Ancillary:
    from ...engine.depth.ground import Ancillary

    return Ancillary(
        dem=given.DEM,
        land_cover=given.LAND_COVER,
        tree_cover=given.TREE_COVER,
        non_tree_cover=given.NON_TREE_COVER,
        non_vegetated=given.NON_VEGETATED,
        class_table=given.CLASS_TABLE,
        legend=given.LEGEND or "auto",
        vegetation_unit=given.VEGETATION_UNIT,
    )


def selection(given: Given) -> Selection:
    from ...engine.depth.channels import Selection

    return Selection(given.PASS, tuple(given.SENSOR), given.START, given.END, given.DATE)
