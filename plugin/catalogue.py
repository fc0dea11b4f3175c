"""The dialogs: which algorithms each one offers, in the order that people work."""

from __future__ import annotations

from typing import NamedTuple

from qgis.core import QgsApplication
from qgis.PyQt.QtGui import QIcon

from ..processing_provider.algorithm import GROUPS, ROOT, Algorithm
from ..processing_provider.translation import tr


class Topic(NamedTuple):
    """`steps` holds a tab's label by algorithm id."""

    group: str
    question: str
    steps: dict[str, str]

    @property
    def title(self) -> str:
        return tr(GROUPS[self.group])


METHODS = (
    Topic(
        "cover",
        "Where is there snow? From PlanetScope, Sentinel-2 or Landsat.",
        {
            "mapsnowcover": "Map",
            "snowcoverseason": "Season",
            "trainsnowcover": "Train",
            "validatesnowcover": "Validate",
            "canopyedgedistance": "Canopy edge",
        },
    ),
    Topic(
        "depth",
        "How deep is it? From passive microwave.",
        {"mapsnowdepth": "Map", "trainsnowdepth": "Train", "validatemap": "Validate"},
    ),
    Topic(
        "density",
        "How much water does it hold? From depth or stations.",
        {
            "estimateswe": "At stations",
            "mapsnowdensity": "Map density",
            "interpolatesnowdensity": "Interpolate",
            "mapswe": "Map SWE",
            "trainsnowdensity": "Train",
            "comparedensitymodels": "Compare",
        },
    ),
    Topic(
        "change",
        "On which days did it change? From daily SWE maps.",
        {"detectswechange": "Detect", "swechangetrends": "Trends", "trainswechange": "Train"},
    ),
    Topic(
        "weather",
        "Blowing snow, or fog? From weather stations and ceilometers.",
        {"detectblowingsnow": "Detect", "prepareweather": "Prepare instrument files", "trainblowingsnow": "Train"},
    ),
)
TOOLS = (
    Topic(
        "data",
        "Files as delivered become dated stacks and station layers.",
        {
            "buildtimestack": "Time stack",
            "importstations": "Stations",
            "terrainpredictors": "Terrain",
            "samplepredictors": "Training table",
            "sampledata": "Sample data",
        },
    ),
    Topic(
        "analysis",
        "Statistics, trends and validation of any map.",
        {"periodstatistics": "Periods", "trend": "Trend", "validatemap": "Validate", "applymodel": "Apply a model"},
    ),
)


def algorithm(name: str) -> Algorithm:
    found: Algorithm = QgsApplication.processingRegistry().algorithmById(f"nivalis:{name}")
    return found


def icon(name: str) -> QIcon:
    return QIcon(str(ROOT / "icons" / f"{name}.svg"))
