"""A dialog's values as they would be given outside this project, and as a `qgis_process` command."""

from __future__ import annotations

import os
import re
import shlex
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProcessing,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsRasterLayer,
)
from qgis.PyQt.QtCore import QDate, QDateTime

from ..processing_provider.algorithm import Algorithm
from ..processing_provider.parameters.outputs import Output
from ..processing_provider.parameters.rasters import crs_text, plain_raster
from ..processing_provider.translation import tr


def portable(value: Any) -> Any:
    """Text, numbers and lists of them; None for what exists only in this project, such as a selection."""
    if isinstance(value, list):
        parts = [portable(one) for one in value]
        return None if None in parts else parts
    if isinstance(value, QDate | QDateTime):
        return value.toString("yyyy-MM-dd")
    if isinstance(value, QgsCoordinateReferenceSystem):
        return value.authid() or crs_text(value)
    if isinstance(value, QgsProcessingOutputLayerDefinition):
        return value.sink.staticValue()
    if isinstance(value, QgsProcessingFeatureSourceDefinition):
        whole = not (value.selectedFeaturesOnly or value.featureLimit >= 0 or getattr(value, "filterExpression", ""))
        return portable(value.source.staticValue()) if whole else None
    layer = QgsProject.instance().mapLayer(value) if isinstance(value, str) else None
    if layer is None:
        return value if isinstance(value, str | float | int) else None
    if layer.providerType() == "delimitedtext":
        return f"delimitedtext://{layer.source()}"
    if layer.providerType() not in ("gdal", "ogr") or layer.crs() != layer.dataProvider().crs():
        return None
    raster = plain_raster(layer) if isinstance(layer, QgsRasterLayer) else None
    return None if raster and (raster.nodata or raster.ignored_nodata) else layer.source()


def command_line(algorithm: Algorithm, values: dict[str, Any]) -> str:
    """Temporary outputs become files in the working folder. Raises ValueError for an input that has no file."""
    words = ["qgis_process", "run", f"nivalis:{algorithm.name()}", "--"]
    for parameter in (one for one in algorithm.declared() if one.name in values):
        value = portable(values[parameter.name])
        if value is None:
            problem = tr("{} has a selection or settings that exist only in this project. Export it to a file first.")
            raise ValueError(problem.format(tr(parameter.label)))
        if isinstance(parameter, Output) and value == QgsProcessing.TEMPORARY_OUTPUT:
            value = Path(parameter.file_name(algorithm.name()))
        parts = value if isinstance(value, list) else [value]
        words += [f"{parameter.name}={str(part).lower() if isinstance(part, bool) else part}" for part in parts]
    return quoted(words)


def quoted(words: list[str], windows: bool = os.name == "nt") -> str:
    """For the user's shell. On Windows that is OSGeo4W's cmd.exe, which knows only double quotes."""
    if not windows:
        return shlex.join(words)
    return " ".join(word if re.fullmatch(r"[\w:.-]+", word) else '"' + word.replace('"', '""') + '"' for word in words)
