"""Steps through the dates of the active raster layer. It needs no temporal controller, so it works in QGIS 3.22."""

from __future__ import annotations

from datetime import datetime
from typing import Any

from qgis.core import QgsPalettedRasterRenderer, QgsRasterLayer
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QGridLayout, QSlider, QToolButton, QWidget

from ..processing_provider.parameters.rasters import plain_raster
from ..processing_provider.translation import tr
from .background import Background
from .notice import plain_label


def is_stack(layer: Any) -> bool:
    return (
        isinstance(layer, QgsRasterLayer)
        and layer.isValid()
        and layer.providerType() == "gdal"
        and layer.bandCount() > 1
    )


def show_band(layer: QgsRasterLayer, number: int) -> None:
    """With the same colours."""
    renderer = layer.renderer()
    if isinstance(renderer, QgsPalettedRasterRenderer):
        layer.setRenderer(QgsPalettedRasterRenderer(layer.dataProvider(), number, renderer.classes()))
    elif setter := next((name for name in ("setInputBand", "setBand", "setGrayBand") if hasattr(renderer, name)), None):
        getattr(renderer, setter)(number)
        layer.rendererChanged.emit()
    layer.triggerRepaint()


class DateSlider(QWidget):
    def __init__(self, iface: Any) -> None:
        super().__init__()
        self._layer: QgsRasterLayer | None = None
        self._times: list[tuple[datetime, int]] = []
        self.label, self.slider, self.reading = plain_label(), QSlider(Qt.Orientation.Horizontal), Background(self)
        self.slider.setAccessibleName(tr("Date"))
        self.slider.setToolTip(tr("The date that the selected layer shows."))
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.label, 0, 0, 1, 3)
        layout.addWidget(self._arrow(Qt.ArrowType.LeftArrow, tr("Previous date"), -1), 1, 0)
        layout.addWidget(self.slider, 1, 1)
        layout.addWidget(self._arrow(Qt.ArrowType.RightArrow, tr("Next date"), 1), 1, 2)
        self.slider.valueChanged.connect(self._moved)
        self.reading.answered.connect(self._dated)
        iface.currentLayerChanged.connect(self.follow)
        self.follow(iface.activeLayer())

    def follow(self, layer: Any) -> None:
        self.reading.forget()
        self._dated([])
        self._layer = layer if is_stack(layer) else None
        if self._layer is not None:
            source = plain_raster(self._layer)
            self.reading.ask(lambda: _band_times(source))

    def _arrow(self, direction: Qt.ArrowType, tip: str, step: int) -> QToolButton:
        button = QToolButton()
        button.setArrowType(direction)
        button.setToolTip(tip)
        button.setAutoRepeat(True)
        button.clicked.connect(lambda: self.slider.setValue(self.slider.value() + step))
        return button

    def _dated(self, times: list[tuple[datetime, int]]) -> None:
        self._times = []
        self.setEnabled(bool(times))
        self.label.setText(tr("Select a dated layer to step through it."))
        if times and self._layer is not None and not sip.isdeleted(self._layer):
            numbers, showing = [number for _, number in times], self._layer.renderer().usesBands()[0]
            self.slider.setRange(0, len(times) - 1)
            self.slider.setValue(numbers.index(showing) if showing in numbers else 0)
            self._times = times
            self._name(self.slider.value())

    def _moved(self, place: int) -> None:
        if self._times and self._layer is not None and not sip.isdeleted(self._layer):
            show_band(self._layer, self._times[place][1])
            self._name(place)

    def _name(self, place: int) -> None:
        moment = self._times[place][0].isoformat(" ", "minutes").removesuffix(" 00:00")
        self.label.setText(tr("{} ({} of {})").format(moment, place + 1, len(self._times)))


def _band_times(source: Any) -> list[tuple[datetime, int]]:
    from ..engine.io.opening import open_bands

    bands = open_bands(source)
    return sorted((band.time, band.index + 1) for band in bands if band.time and band.name == bands[0].name)
