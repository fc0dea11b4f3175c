"""Areas of interest, zones and coordinate systems."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from qgis.core import (
    QgsProcessing,
    QgsProcessingParameterCrs,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterExtent,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameters,
    QgsProviderRegistry,
)

from .parameter import Call, Parameter
from .rasters import crs_text
from .values import Field, plain_value

if TYPE_CHECKING:
    from ...engine.io.grid import Extent
    from ...engine.io.zones import Zones


class Area(Parameter):
    """Without a CRS of its own the rectangle is in that of the raster it is applied to."""

    def create(self, name: str, label: str) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterExtent(name, label)

    def convert(self, value: Any, call: Call) -> Extent:
        from ...engine.io.grid import Extent

        box = QgsProcessingParameters.parameterAsExtent(self.definition(), call.values, call.context)
        if box.isNull() or box.isEmpty():
            raise self.refusal(value, "a layer, or xmin,xmax,ymin,ymax [EPSG:code]")
        crs = QgsProcessingParameters.parameterAsExtentCrs(self.definition(), call.values, call.context)
        edges = box.xMinimum(), box.yMinimum(), box.xMaximum(), box.yMaximum()
        return Extent(*edges, crs_text(crs) if crs.isValid() else "")


EXTENT = Area("EXTENT", "Area of interest", "Only this rectangle is worked on. By default, everything.")


class Crs(Parameter):
    def create(self, name: str, label: str) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterCrs(name, label)

    def convert(self, value: Any, call: Call) -> str | None:
        crs = QgsProcessingParameters.parameterAsCrs(self.definition(), call.values, call.context)
        if not crs.isValid() and isinstance(value, str):
            raise self.refusal(value, "a CRS such as EPSG:4326")
        return crs_text(crs) if crs.isValid() else None


class Shapes(Parameter):
    """Polygons (and with `points`, points too), named by the column that the parameter `named_by` holds."""

    named_by: str = ""
    points: bool = False

    def create(self, name: str, label: str) -> QgsProcessingParameterDefinition:
        kinds = QgsProcessing.SourceType
        accepted = [kinds.TypeVectorPolygon, *([kinds.TypeVectorPoint] if self.points else [])]
        return QgsProcessingParameterFeatureSource(name, label, accepted)

    def convert(self, value: Any, call: Call) -> Zones:
        from qgis.core import QgsFeatureRequest, QgsProcessingFeatureSource

        from ...engine.io.zones import checked_zones, naming_field

        source = QgsProcessingParameters.parameterAsSource(self.definition(), call.values, call.context)
        if source is None:
            raise self.refusal(value, "a vector layer")
        layer = QgsProcessingParameters.parameterAsVectorLayer(self.definition(), call.values, call.context)
        path = layer and QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source()).get("path")
        field = naming_field(source.fields().names(), call.values.get(self.named_by) or None, source.sourceName())
        # A self-touching outline still encloses its cells.
        unchecked = QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks
        features = [feature for feature in source.getFeatures(QgsFeatureRequest(), unchecked) if feature.hasGeometry()]
        names = [_text(plain_value(feature[field])) if field else "" for feature in features]
        shapes = [bytes(feature.geometry().asWkb()) for feature in features]
        crs = crs_text(source.sourceCrs()) if source.sourceCrs().isValid() else ""
        return checked_zones(names, shapes, crs, path or source.sourceName())

    def files(self, value: Any) -> list[str]:
        return list(value.files)


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def zone_parameters(help: str, label: str = "Zones") -> list[Parameter]:
    """`ZONES`, which reads as `Zones`, and the field that names them."""
    naming = "The column that names each polygon. By default one called zone or name; else they are numbered."
    return [
        Shapes("ZONES", label, help, named_by="ZONE_FIELD"),
        Field("ZONE_FIELD", "Name field", naming, of="ZONES", advanced=True),
    ]
