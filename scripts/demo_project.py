"""The demo's QGIS project and its picture of the maps, drawn by QGIS with the styles that the algorithms wrote."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsLayerTree,
    QgsLayerTreeModel,
    QgsLegendRenderer,
    QgsLegendSettings,
    QgsLegendStyle,
    QgsMapLayer,
    QgsMapRendererParallelJob,
    QgsMapSettings,
    QgsProject,
    QgsRasterLayer,
    QgsReferencedRectangle,
    QgsRenderContext,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QSize, Qt
from qgis.PyQt.QtGui import QColor, QFont, QImage, QPainter

from nivalis.engine.sample.mountains import CRS
from nivalis.processing_provider.algorithm import Algorithm
from nivalis.processing_provider.parameters.outputs import LayerOutput, RasterOutput
from nivalis.processing_provider.styles import LayerStyle

_MAP, _LEGEND, _TITLE, _MARGIN, _COLUMNS = 280, 230, 30, 16, 3


def save_project(path: Path, runs: list[tuple[Algorithm, dict[str, str]]]) -> list[tuple[str, QgsMapLayer]]:
    """A group of layers per method. Returns each algorithm's main map with its title."""
    project, maps = QgsProject.instance(), []
    project.setTitle("Nivalis demo (synthetic data)")
    project.setCrs(QgsCoordinateReferenceSystem(CRS))
    for algorithm, results in runs:
        for output in algorithm.declared():
            if not isinstance(output, LayerOutput) or output.name not in results:
                continue
            file = Path(results[output.name])
            layer = (QgsRasterLayer if isinstance(output, RasterOutput) else QgsVectorLayer)(str(file), output.label)
            LayerStyle.of_saved(output, file).apply(layer)
            root = project.layerTreeRoot()
            group = root.findGroup(algorithm.group()) or root.addGroup(algorithm.group())
            node = group.addLayer(project.addMapLayer(layer, False))
            node.setItemVisibilityChecked(output.name == "OUTPUT" and algorithm.name() == "mapsnowcover")
            node.setExpanded(node.itemVisibilityChecked())
            if node.itemVisibilityChecked():
                project.viewSettings().setDefaultViewExtent(QgsReferencedRectangle(layer.extent(), layer.crs()))
            if output.name == "OUTPUT" and isinstance(output, RasterOutput):
                maps.append((algorithm.displayName(), layer))
    if not project.write(str(path)):
        raise OSError(project.error())
    return maps


def save_picture(path: Path, maps: list[tuple[str, QgsMapLayer]]) -> None:
    width, height = _MAP + _LEGEND + _MARGIN, _MAP + _TITLE + _MARGIN
    rows = -(-len(maps) // _COLUMNS)
    picture = QImage(_COLUMNS * width + _MARGIN, rows * height + 2 * _MARGIN, QImage.Format.Format_RGB32)
    picture.fill(QColor("white"))
    painter = QPainter(picture)
    painter.setFont(QFont("DejaVu Sans", 10))
    painter.drawText(_MARGIN, picture.height() - _MARGIN, "Nivalis on synthetic data")
    for place, (title, layer) in enumerate(maps):
        left, top = _MARGIN + place % _COLUMNS * width, place // _COLUMNS * height + _TITLE
        painter.drawText(left, top - 8, title)
        painter.drawImage(left, top, _rendered(layer))
        painter.drawImage(left + _MAP, top, _legend(layer))
    painter.end()
    picture.save(str(path))


def _rendered(layer: QgsMapLayer) -> QImage:
    settings = QgsMapSettings()
    settings.setLayers([layer])
    settings.setDestinationCrs(layer.crs())
    settings.setOutputSize(QSize(_MAP, _MAP))
    settings.setExtent(layer.extent())
    settings.setBackgroundColor(QColor("#c9ced4"))
    job = QgsMapRendererParallelJob(settings)
    job.start()
    job.waitForFinished()
    return job.renderedImage()


def _legend(layer: QgsMapLayer) -> QImage:
    tree, settings = QgsLayerTree(), QgsLegendSettings()
    QgsLegendRenderer.setNodeLegendStyle(tree.addLayer(layer), QgsLegendStyle.Style.Hidden)
    style = settings.style(QgsLegendStyle.Style.SymbolLabel)
    style.setFont(QFont("DejaVu Sans", 8))
    settings.setStyle(QgsLegendStyle.Style.SymbolLabel, style)
    # Drawn large and then reduced: at this size QGIS's text loses its hyphens and minus signs.
    image = QImage(3 * _LEGEND, 3 * _MAP, QImage.Format.Format_RGB32)
    image.setDotsPerMeterX(3 * 3780)
    image.setDotsPerMeterY(3 * 3780)
    image.fill(QColor("white"))
    painter, model = QPainter(image), QgsLayerTreeModel(tree)
    context = QgsRenderContext.fromQPainter(painter)
    painter.scale(context.scaleFactor(), context.scaleFactor())
    QgsLegendRenderer(model, settings).drawLegend(context)
    painter.end()
    return image.scaledToWidth(_LEGEND, Qt.TransformationMode.SmoothTransformation)
