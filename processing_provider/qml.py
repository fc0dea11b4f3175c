"""A legend as a QGIS style. No layer is opened for it, since QGIS would scan the values."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from osgeo import gdal, ogr
from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsColorRampLegendNodeSettings,
    QgsColorRampShader,
    QgsExpression,
    QgsFeatureRequest,
    QgsGradientColorRamp,
    QgsGradientStop,
    QgsGraduatedSymbolRenderer,
    QgsMarkerSymbol,
    QgsRasterShader,
    QgsReadWriteContext,
    QgsRendererCategory,
    QgsRendererRange,
)
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtXml import QDomDocument, QDomElement

from ..engine.io.band import Band
from ..engine.io.guard import reading
from ..engine.io.legend import Classes, Legend, Ramp
from ..engine.report.builder import shown
from .translation import tr

_STEPS = 7
_COLUMN_UNITS = {"_cm": "cm", "_mm": "mm", "_kg_m3": "kg/m³", "_pct": "%", "_h": "h", "_m_s": "m/s", "_m": "m"}


def raster_qml(path: Path, legend: Legend, bands: Sequence[Band]) -> str:
    """A dated stack gets one ramp over all its bands, and opens on its middle date; an amount, on its peak."""
    document, root = _document()
    renderer = _child(_child(root, "pipe"), "rasterrenderer", opacity=1, alphaBand=-1, band=1)
    if isinstance(legend, Classes):
        renderer.setAttribute("type", "paletted")
        palette = _child(renderer, "colorPalette")
        for entry in legend.classes:
            _child(palette, "paletteEntry", value=entry.value, label=tr(entry.label), color=entry.colour, alpha=255)
        return str(document.toString())
    unit, dated = bands[legend.band].unit, bands[0].time is not None
    with reading(path):
        dataset = gdal.Open(str(path))
        numbers = range(1, dataset.RasterCount + 1) if dated else [legend.band + 1]
        saved = {number: dataset.GetRasterBand(number).GetMetadataItem("range") for number in numbers}
    ranges = {number: [*map(float, text.split())] for number, text in saved.items() if text} or {numbers[0]: [0, 1]}
    low, high = _rounded(*legend.limits(*_span(np.array(list(ranges.values())))))
    peak = max(ranges, key=lambda number: ranges[number][1])
    opening = peak if legend.low == 0 else list(ranges)[len(ranges) // 2]
    settings = {"type": "singlebandpseudocolor", "band": opening, "classificationMin": low, "classificationMax": high}
    for name, value in settings.items():
        renderer.setAttribute(name, str(value))
    ramp, labels = QgsColorRampShader(low, high, _gradient(legend)), QgsColorRampLegendNodeSettings()
    stops = zip(np.linspace(low, high, len(legend.colours)).tolist(), legend.colours, strict=True)
    ramp.setColorRampItemList([QgsColorRampShader.ColorRampItem(at, QColor(hue), f"{at:g}") for at, hue in stops])
    labels.setSuffix(f" {unit}" if unit else "")
    ramp.setLegendSettings(labels)
    shader = QgsRasterShader(low, high)
    shader.setRasterShaderFunction(ramp)
    shader.writeXml(document, renderer)
    return str(document.toString())


def table_qml(path: Path, legend: Legend) -> str:
    """Points coloured by one column; nothing for a table without points or without that column."""
    with reading(path):
        dataset = gdal.OpenEx(str(path), gdal.OF_VECTOR)
        layer = dataset.GetLayer(0)
        if ogr.GT_Flatten(layer.GetGeomType()) != ogr.wkbPoint or layer.FindFieldIndex(legend.field, True) < 0:
            return ""
        values = [] if isinstance(legend, Classes) else _some_values(layer, legend.field)
    column = QgsExpression.quotedColumnRef(legend.field)
    if isinstance(legend, Classes):
        kinds = [QgsRendererCategory(one.value, _marker(QColor(one.colour)), tr(one.label)) for one in legend.classes]
        renderer = QgsCategorizedSymbolRenderer(column, kinds)
    else:
        edges = np.linspace(*_rounded(*legend.limits(*np.percentile(values or [0], [2, 98]))), _STEPS + 1)
        labels = [f"{shown(low)} to {shown(high)}" for low, high in pairwise(edges[1:-1])]
        labels = [f"up to {shown(edges[1])}", *labels, f"over {shown(edges[-2])}"]
        unit = next((unit for ending, unit in _COLUMN_UNITS.items() if legend.field.endswith(ending)), "")
        labels = [f"{label} {unit}".strip() for label in labels]
        edges[[0, -1]] = -1e30, 1e30
        hues = [_gradient(legend).color(step / (_STEPS - 1)) for step in range(_STEPS)]
        steps = [QgsRendererRange(edges[at], edges[at + 1], _marker(hues[at]), labels[at]) for at in range(_STEPS)]
        renderer = QgsGraduatedSymbolRenderer(column, steps)
        # A station's records lie on top of each other: the largest shows.
        renderer.setOrderBy(QgsFeatureRequest.OrderBy([QgsFeatureRequest.OrderByClause(f"abs({column})")]))
        renderer.setOrderByEnabled(True)
    document, root = _document()
    root.appendChild(renderer.save(document, QgsReadWriteContext()))
    return str(document.toString())


def _some_values(layer: Any, field: str) -> list[float]:
    count = layer.GetFeatureCount()
    features = (layer.GetFeature(number) for number in range(1, count, max(1, count // 2000)))
    return [feature.GetFieldAsDouble(field) for feature in features if feature and feature.IsFieldSetAndNotNull(field)]


def _span(ranges: np.ndarray) -> tuple[float, float]:
    """One day's outlier must not flatten the colours of a whole archive."""
    return float(np.percentile(ranges[:, 0], 2, method="higher")), float(np.percentile(ranges[:, 1], 98))


def _rounded(low: float, high: float) -> tuple[float, float]:
    step = 10 ** np.floor(np.log10(high - low) - 1)
    return float(f"{np.floor(low / step + 1e-6) * step:.6g}"), float(f"{np.ceil(high / step - 1e-6) * step:.6g}")


def _gradient(ramp: Ramp) -> QgsGradientColorRamp:
    first, *middle, last = map(QColor, ramp.colours)
    stops = [QgsGradientStop(place / (len(middle) + 1), hue) for place, hue in enumerate(middle, 1)]
    return QgsGradientColorRamp(first, last, False, stops)


def _marker(colour: QColor) -> QgsMarkerSymbol:
    return QgsMarkerSymbol.createSimple({"color": colour.name(), "outline_color": "#1d2733", "size": "2.6"})


def _document() -> tuple[QDomDocument, QDomElement]:
    document = QDomDocument("qgis")
    root = document.createElement("qgis")
    root.setAttribute("version", "3.22.0")
    root.setAttribute("styleCategories", "Symbology")
    document.appendChild(root)
    return document, root


def _child(parent: QDomElement, tag: str, **attributes: object) -> QDomElement:
    element = parent.ownerDocument().createElement(tag)
    for name, value in attributes.items():
        element.setAttribute(name, str(value))
    parent.appendChild(element)
    return element
