"""Input files and folders."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessing,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterFile,
    QgsProcessingParameterMultipleLayers,
)

from .parameter import Call, Parameter
from .values import Flag


class File(Parameter):
    filter: str = "All files (*)"

    def create(self, name: str, label: str) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterFile(name, label, fileFilter=self.filter)

    def convert(self, value: Any, call: Call) -> Any:
        if not Path(value).is_file():
            raise self.refusal(value, "a file that exists")
        return Path(value)

    def files(self, value: Any) -> list[str]:
        return [str(value)]


class Files(File):
    def create(self, name: str, label: str) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterMultipleLayers(name, label, QgsProcessing.SourceType.TypeFile)

    def convert(self, value: Any, call: Call) -> list[Path]:
        return [File.convert(self, path, call) for path in (value if isinstance(value, list) else [value])]

    def files(self, value: Any) -> list[str]:
        return [str(path) for path in value]


class Folder(Parameter):
    def create(self, name: str, label: str) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterFile(name, label, QgsProcessingParameterFile.Behavior.Folder)

    def convert(self, value: Any, call: Call) -> Path:
        if not Path(value).is_dir():
            raise self.refusal(value, "a folder that exists")
        return Path(value)


def model_parameters(help: str, *, required: bool = False, advanced: bool = False) -> list[Parameter]:
    """`MODEL` and `TRUST_JOBLIB`."""
    kinds = "Models (*.onnx *.joblib);;All files (*)"
    return [
        File("MODEL", "Model", help, filter=kinds, required=required, advanced=advanced),
        Flag(
            "TRUST_JOBLIB",
            "I trust this .joblib file",
            "Loading a .joblib model runs whatever code it holds. Tick this only for a file whose maker you trust.",
            about=("MODEL",),
            advanced=True,
        ),
    ]
