"""Gives each output layer its style: as a .qml beside the file, and on the canvas, where time is switched on too."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import QgsMapLayer, QgsProcessingContext, QgsProcessingLayerPostProcessorInterface
from qgis.PyQt import sip
from qgis.PyQt.QtXml import QDomDocument

from ..engine.io.band import Band
from ..engine.io.gdal_source import gdal_bands
from .animation import animate_stack, animate_table
from .parameters.outputs import LayerOutput, RasterOutput, TableOutput
from .qml import raster_qml, table_qml
from .translation import tr

_OTHER_LAYERS = (".tif", ".tiff", ".gpkg", ".shp", ".geojson", ".csv", ".nc", ".vrt", ".jp2", ".xlsx", ".txt")

# QGIS drops a post-processor that Python no longer refers to.
_WAITING: list[_PostProcessor] = []


@dataclass(frozen=True)
class LayerStyle:
    output: LayerOutput
    path: Path
    qml: str
    bands: Sequence[Band]

    @classmethod
    def of_result(cls, output: LayerOutput, path: Path, written: Path, result: object) -> LayerStyle:
        """`written` is where the file is until it gets its name, `path`."""
        legend = output.legend(result) if callable(output.legend) else output.legend
        if isinstance(output, RasterOutput):
            bands = gdal_bands(written)
            return cls(output, path, raster_qml(written, legend, bands) if legend else "", bands)
        return cls(output, path, table_qml(written, legend) if legend and path.suffix.lower() != ".csv" else "", ())

    @classmethod
    def of_saved(cls, output: LayerOutput, path: Path) -> LayerStyle:
        """For the output of an earlier run, whose colours QGIS loads from the .qml."""
        return cls(output, path, "", gdal_bands(path) if isinstance(output, RasterOutput) else ())

    def save_beside(self, written: Path, outputs: Iterable[Path]) -> None:
        """Unless another layer has the same stem: that one may own the .qml."""
        namesakes = {self.path.with_suffix(ending) for ending in _OTHER_LAYERS} - {self.path}
        if self.qml and not (namesakes & set(outputs) or any(path.exists() for path in namesakes)):
            written.with_suffix(".qml").write_text(self.qml, encoding="utf-8")

    def apply(self, layer: QgsMapLayer) -> None:
        if self.qml:
            document = QDomDocument()
            document.setContent(self.qml)
            layer.importNamedStyle(document)
        if times := [band.time for band in self.bands if band.time]:
            animate_stack(layer, times)
        elif isinstance(self.output, TableOutput) and self.output.time:
            animate_table(layer, self.output.time)
        units = {band.unit for band in self.bands}
        if layer.name() in (self.output.name, tr(self.output.label)):
            layer.setName(tr(self.output.label) + (f" ({units.pop()})" if len(units) == 1 and all(units) else ""))
        layer.triggerRepaint()

    def apply_on_loading(self, context: QgsProcessingContext) -> None:
        for name in context.layersToLoadOnCompletion():
            if Path(name) == self.path:
                _WAITING[:] = [*(one for one in _WAITING if not sip.isdeleted(one)), _PostProcessor(self)]
                context.layerToLoadOnCompletionDetails(name).setPostProcessor(_WAITING[-1])


class _PostProcessor(QgsProcessingLayerPostProcessorInterface):
    def __init__(self, style: LayerStyle) -> None:
        super().__init__()
        self._style = style

    def postProcessLayer(self, layer: QgsMapLayer, _context: Any, _feedback: Any) -> None:
        self._style.apply(layer)
