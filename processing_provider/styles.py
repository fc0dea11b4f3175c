"""Gives each output layer its style: as a .qml beside the file, and on the canvas, where time is switched on too."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from qgis.core import QgsMapLayer, QgsProcessingContext, QgsProcessingLayerPostProcessorInterface
from qgis.PyQt import sip
from qgis.PyQt.QtXml import QDomDocument

from ..engine.io.gdal_source import gdal_bands
from .animation import animate_stack, animate_table
from .parameters.outputs import LayerOutput, RasterOutput, TableOutput
from .qml import raster_qml, table_qml
from .translation import tr

_OTHER_LAYERS = (".tif", ".tiff", ".gpkg", ".shp", ".geojson", ".csv", ".nc", ".vrt", ".jp2", ".xlsx", ".txt")

# QGIS drops a post-processor that Python no longer refers to.
_WAITING: list[_PostProcessor] = []


class LayerStyle:
    def __init__(self, output: LayerOutput, path: Path, written: Path, result: object) -> None:
        """`written` is where the file is until it gets its name, `path`."""
        self._output, self._path, self._written = output, path, written
        legend = output.legend(result) if callable(output.legend) else output.legend
        self._qml, self._unit, self._times = "", "", []
        if isinstance(output, RasterOutput):
            bands = gdal_bands(written)
            self._unit = bands[getattr(legend, "band", 0)].unit
            self._times = [band.time for band in bands if band.time]
            self._qml = raster_qml(written, legend, self._unit, bool(self._times)) if legend else ""
        elif legend and path.suffix.lower() != ".csv":
            self._qml = table_qml(written, legend)

    def save_beside(self, outputs: Iterable[Path]) -> None:
        """Unless another layer has the same stem: that one may own the .qml."""
        namesakes = {self._path.with_suffix(ending) for ending in _OTHER_LAYERS} - {self._path}
        if self._qml and not (namesakes & set(outputs) or any(path.exists() for path in namesakes)):
            self._written.with_suffix(".qml").write_text(self._qml, encoding="utf-8")

    def apply(self, layer: QgsMapLayer) -> None:
        if self._qml:
            document = QDomDocument()
            document.setContent(self._qml)
            layer.importNamedStyle(document)
        if self._times:
            animate_stack(layer, self._times)
        elif isinstance(self._output, TableOutput) and self._output.time:
            animate_table(layer, self._output.time)
        if layer.name() in (self._output.name, tr(self._output.label)):
            layer.setName(tr(self._output.label) + (f" ({self._unit})" if self._unit else ""))
        layer.triggerRepaint()

    def apply_on_loading(self, context: QgsProcessingContext) -> None:
        for name in context.layersToLoadOnCompletion():
            if Path(name) == self._path:
                _WAITING[:] = [*(one for one in _WAITING if not sip.isdeleted(one)), _PostProcessor(self)]
                context.layerToLoadOnCompletionDetails(name).setPostProcessor(_WAITING[-1])


class _PostProcessor(QgsProcessingLayerPostProcessorInterface):
    def __init__(self, style: LayerStyle) -> None:
        super().__init__()
        self._style = style

    def postProcessLayer(self, layer: QgsMapLayer, _context: Any, _feedback: Any) -> None:
        self._style.apply(layer)
