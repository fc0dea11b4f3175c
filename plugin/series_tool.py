"""The map tool that reads a clicked cell through a dated stack, with the observations of stations nearby."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeatureRequest,
    QgsProject,
    QgsRectangle,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
)
from qgis.gui import QgsMapToolEmitPoint, QgsVertexMarker
from qgis.PyQt.QtCore import QDate, QDateTime
from qgis.PyQt.QtGui import QColor

from ..processing_provider.parameters.rasters import crs_text, plain_raster
from ..processing_provider.translation import tr
from .background import Background
from .date_slider import is_stack

if TYPE_CHECKING:
    from ..engine.analysis.cell_series import CellSeries
    from ..engine.io.layer import RasterLayer


@dataclass(frozen=True)
class _Stations:
    """A snapshot of a layer that another thread may read."""

    features: QgsVectorLayerFeatureSource
    columns: list[str]
    transforms: Any


class SeriesTool(QgsMapToolEmitPoint):
    """`reading` answers with a `CellSeries`."""

    def __init__(self, iface: Any) -> None:
        super().__init__(iface.mapCanvas())
        self._iface, self.reading = iface, Background(self)
        self._marker: QgsVertexMarker | None = None
        self.canvasClicked.connect(self._clicked)

    def deactivate(self) -> None:
        self.unmark()
        super().deactivate()

    def unmark(self) -> None:
        if self._marker is not None:
            self.canvas().scene().removeItem(self._marker)
            self._marker = None

    def _clicked(self, point: Any, _button: Any) -> None:
        layer = next(filter(is_stack, [self._iface.activeLayer(), *self.canvas().layers()]), None)
        if layer is None:
            self.reading.failed.emit(tr("There is no dated raster layer on the map."))
            return
        self.unmark()
        self._marker = QgsVertexMarker(self.canvas())
        self._marker.setCenter(point)
        self._marker.setColor(QColor("#dd7a22"))
        self._marker.setPenWidth(3)
        project = QgsProject.instance()
        stations = [
            _Stations(QgsVectorLayerFeatureSource(one), one.fields().names(), project.transformContext())
            for one in project.mapLayers().values()
            if isinstance(one, QgsVectorLayer) and one.isSpatial() and {"station", "date"} <= set(one.fields().names())
        ]
        crs = self.canvas().mapSettings().destinationCrs()
        place = plain_raster(layer), point.x(), point.y(), crs_text(crs if crs.isValid() else layer.crs())
        self.reading.ask(lambda: _series(*place, stations))


def _series(source: RasterLayer, x: float, y: float, crs: str, layers: list[_Stations]) -> CellSeries:
    import pandas as pd

    from ..engine.analysis.cell_series import cell_series, comparable_column, reach_m
    from ..engine.io.crs import DEGREE_M, LONLAT, transform
    from ..engine.io.opening import open_stack

    stack, rows = open_stack(source), []
    column, (lon, lat) = comparable_column(stack), map(float, transform(x, y, crs, LONLAT))
    north = reach_m(stack) / DEGREE_M
    east = north / max(math.cos(math.radians(lat)), 0.01)
    for layer in (layer for layer in layers if column in layer.columns):
        request = QgsFeatureRequest().setDestinationCrs(QgsCoordinateReferenceSystem(LONLAT), layer.transforms)
        request.setFilterRect(QgsRectangle(lon - east, lat - north, lon + east, lat + north))
        for feature in layer.features.getFeatures(request):
            day, value, at = feature["date"], feature[column], feature.geometry().boundingBox().center()
            if isinstance(day, QDate | QDateTime) and day.isValid() and isinstance(value, float | int):
                rows.append((str(feature["station"]), pd.Timestamp(day.toString("yyyy-MM-dd")), at.x(), at.y(), value))
    stations = pd.DataFrame(rows, columns=["station", "date", "lon", "lat", "value"])
    return cell_series(stack, x, y, crs, stations.drop_duplicates(["station", "date"]))
