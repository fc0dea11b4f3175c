"""Raster inputs: a layer with what the user set on it, or a file that QGIS itself may be unable to open."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProcessing,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterRasterLayer,
    QgsProcessingUtils,
    QgsProviderRegistry,
    QgsRasterLayer,
)

from ...engine.errors import InputError
from .files import Folder
from .parameter import Call, Parameter, unopened
from .values import Choice, Text

if TYPE_CHECKING:
    from ...engine.io.layer import RasterLayer


class Raster(Parameter):
    def create(self, name: str, label: str) -> QgsProcessingParameterDefinition:
        return unopened(QgsProcessingParameterRasterLayer)(name, label)

    def convert(self, value: Any, call: Call) -> Any:
        from ...engine.io.layer import RasterLayer

        layer = value
        if not isinstance(value, QgsRasterLayer):
            name = output_name(value, call)
            layer = QgsProcessingUtils.mapLayerFromString(name, call.context, False)
            if not isinstance(layer, QgsRasterLayer):
                # GDAL's own names, such as NETCDF:"file":variable, are not paths.
                if not (os.path.exists(name) or name.startswith("/vsi") or ':"' in name):
                    raise self.refusal(name, "a raster layer or a file that exists")
                return RasterLayer(name)
        return plain_raster(layer)

    def files(self, value: Any) -> list[str]:
        return [value.name]


class Rasters(Raster):
    def create(self, name: str, label: str) -> QgsProcessingParameterDefinition:
        return unopened(QgsProcessingParameterMultipleLayers)(name, label, QgsProcessing.SourceType.TypeRaster)

    def convert(self, value: Any, call: Call) -> list[RasterLayer]:
        return [Raster.convert(self, one, call) for one in (value if isinstance(value, list) else [value])]

    def files(self, value: Any) -> list[str]:
        return [layer.name for layer in value]


def output_name(value: Any, call: Call) -> str:
    """The text of a value that may be an earlier step's output definition or a feature source definition."""
    held = getattr(value, "sink", None) or getattr(value, "source", None)
    return str(value if held is None else held.valueAsString(call.context.expressionContext())[0])


def crs_text(crs: QgsCoordinateReferenceSystem) -> str:
    return str(crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED_GDAL))


def plain_raster(layer: QgsRasterLayer) -> RasterLayer:
    """GDAL sees neither a CRS nor nodata values that were set on the layer, so they travel with its name."""
    from ...engine.io.layer import RasterLayer

    if layer.providerType() != "gdal" or not layer.isValid():
        raise InputError(f"The layer {layer.name()} is not a readable raster file. Export it as a GeoTIFF first.")
    provider, registry = layer.dataProvider(), QgsProviderRegistry.instance()
    parts = registry.decodeUri("gdal", layer.source())
    if parts.get("layerName"):
        name = layer.source().split("|")[0]
    else:
        name = (parts.get("vsiPrefix") or "") + parts["path"] + (parts.get("vsiSuffix") or "")
    numbers = range(1, layer.bandCount() + 1)
    return RasterLayer(
        name,
        crs_text(layer.crs()) if layer.crs().isValid() and layer.crs() != provider.crs() else None,
        tuple(
            (number - 1, _or(span.min(), "-inf"), _or(span.max(), "inf"))
            for number in numbers
            for span in provider.userNoDataValues(number)
        ),
        tuple(n - 1 for n in numbers if provider.sourceHasNoDataValue(n) and not provider.useSourceNoDataValue(n)),
    )


def _or(limit: float, open_end: str) -> float:
    return limit if limit == limit else float(open_end)


def stack_parameters(label: str, help: str, units: Sequence[str] = ()) -> list[Parameter]:
    """`INPUT`, `FOLDER` in its place, `VARIABLE` and, if there are `units` to choose from, `UNIT`."""
    detail: dict[str, Any] = {"advanced": True, "about": ("INPUT", "FOLDER")}
    unit = Choice("UNIT", "Unit", "Needed only if the files do not state it.", words=tuple(units), **detail)
    return [
        Raster("INPUT", label, help),
        Folder("FOLDER", "Or a folder of files", "Files as they were delivered, in place of the layer."),
        Text("VARIABLE", "Variable", "Which variable to read from files that hold several.", **detail),
        *([unit] if units else []),
    ]


def layer_or_folder(given: Any, layer: str = "INPUT", folder: str = "FOLDER") -> Any:
    """Whichever of the two the user gave."""
    found = [value for value in (getattr(given, layer), getattr(given, folder)) if value]
    if len(found) != 1:
        raise InputError(f"Choose {'only one of' if found else 'either'} a layer ({layer}) or a folder ({folder}).")
    return found[0]
