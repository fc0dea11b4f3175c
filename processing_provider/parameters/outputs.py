"""The files and values that an algorithm hands back."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from qgis.core import (
    QgsProcessingOutputDefinition,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameters,
    QgsProcessingParameterVectorDestination,
)

from ...engine.errors import OutputError
from ...engine.io.legend import QUANTITY, Legend
from ..translation import tr
from .parameter import Call, Parameter


class Output(Parameter):
    """Reads as a `Path`, or None if it was not asked for. The desktop offers it ticked if it is `usual`."""

    usual: bool = False

    def definition(self) -> QgsProcessingParameterDefinition:
        definition = super().definition()
        definition.setCreateByDefault(self.required or self.usual)
        return definition

    def file_name(self, stem: str) -> str:
        """A name for this output of a run called `stem`."""
        stem = stem if self.name in ("OUTPUT", "REPORT") else f"{stem}_{self.name.lower()}"
        return stem + self.ending()

    def ending(self) -> str:
        return ""

    def convert(self, value: Any, call: Call) -> Path:
        return Path(QgsProcessingParameters.parameterAsFileOutput(self.definition(), call.values, call.context))


class LayerOutput(Output):
    """`legend` may be a function of the engine's result."""

    legend: Legend | Callable[[Any], Legend | None] | None = None

    def convert(self, value: Any, call: Call) -> Path:
        path = QgsProcessingParameters.parameterAsOutputLayer(self.definition(), call.values, call.context)
        if path.startswith(("ogr:", "postgres:", "memory:")) or "|" in path:
            raise OutputError(f"{self.name} is written as a file of its own. Choose a file name in place of {path}.")
        return Path(path)


class RasterOutput(LayerOutput):
    legend: Legend | Callable[[Any], Legend | None] | None = QUANTITY

    def create(self, name: str, label: str) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterRasterDestination(name, label)

    def ending(self) -> str:
        return ".tif"


class TableOutput(LayerOutput):
    """CSV or any vector format. `time` names the column of instants, or those of starts and ends, that animate it."""

    time: tuple[str, ...] = ()

    def create(self, name: str, label: str) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterVectorDestination(name, label)

    def ending(self) -> str:
        return ".gpkg"


class FileOutput(Output):
    filter: str

    def create(self, name: str, label: str) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterFileDestination(name, label, self.filter)

    def ending(self) -> str:
        return f".{self.definition().defaultFileExtension()}"


class FolderOutput(Output):
    def create(self, name: str, label: str) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterFolderDestination(name, label)


def model_output(help: str) -> FileOutput:
    return FileOutput("OUTPUT", "Model", help, filter="ONNX models (*.onnx)", required=True)


REPORT = FileOutput(
    "REPORT", "Report", "The answer, how far to trust it, and what was left out.", filter="HTML (*.html)", usual=True
)
# The algorithm's base class adds this wherever there is a report, and fills it.
TABLES = FileOutput(
    "TABLES", "Report tables", "Each table of the report as a layer.", filter="GeoPackage (*.gpkg)", advanced=True
)


class Value(NamedTuple):
    """A number or text for the modeler: the attribute of the engine's result whose name this is in lower case."""

    name: str
    label: str
    text: bool = False

    def definition(self) -> QgsProcessingOutputDefinition:
        return (QgsProcessingOutputString if self.text else QgsProcessingOutputNumber)(self.name, tr(self.label))

    def of(self, result: object) -> float | int | str | None:
        """Unknown is null, which JSON can hold and NaN is not."""
        value = getattr(result, self.name.lower())
        value = value.item() if hasattr(value, "item") else value
        return None if value != value else value
