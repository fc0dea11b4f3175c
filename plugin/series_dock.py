"""Shows a clicked cell's series, and saves it as CSV or an image."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.gui import QgsDockWidget
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtGui import QPixmap
from qgis.PyQt.QtWidgets import QFileDialog, QHBoxLayout, QPushButton, QSizePolicy, QVBoxLayout, QWidget

from ..processing_provider.translation import tr
from .background import Background
from .notice import plain_label

if TYPE_CHECKING:
    from ..engine.analysis.cell_series import CellSeries


class SeriesDock(QgsDockWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(tr("Nivalis cell series"), parent)
        self.setObjectName("NivalisSeries")
        self.series: CellSeries | None = None
        self.plot, self.drawing, self.saving, self._settling = (
            plain_label(),
            Background(self),
            Background(self),
            QTimer(self),
        )
        self.plot.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.plot.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.plot.setMinimumHeight(190)
        self._buttons = [
            self._button(tr("Save CSV…"), tr("CSV (*.csv)")),
            self._button(tr("Save image…"), tr("PNG (*.png);;SVG (*.svg);;PDF (*.pdf)")),
        ]
        self.setWidget(QWidget())
        layout, side = QHBoxLayout(self.widget()), QVBoxLayout()
        layout.addWidget(self.plot, 1)
        layout.addLayout(side)
        for button in self._buttons:
            side.addWidget(button)
        side.addStretch()
        self._settling.setSingleShot(True)
        self._settling.timeout.connect(self._draw)
        self.drawing.answered.connect(self._drawn)
        self.drawing.failed.connect(self.say)
        self.saving.failed.connect(self.plot.setText)
        self.say(tr("Click a dated layer on the map."))

    def say(self, text: str) -> None:
        self.show_series(None)
        self.plot.setText(text)

    def show_series(self, series: CellSeries | None) -> None:
        self.series = series
        self.drawing.forget()
        for button in self._buttons:
            button.setEnabled(series is not None)
        self._draw()

    def save(self, path: Path) -> None:
        if (series := self.series) is not None:
            self.saving.ask(lambda: _write(series, path))

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        self._settling.start(150)

    def _button(self, text: str, kinds: str) -> QPushButton:
        def choose() -> None:
            name, kind = QFileDialog.getSaveFileName(self, text, f"series{kinds.split('*')[1][:4]}", kinds)
            if name:
                self.save(Path(name if Path(name).suffix else name + kind.split("*")[1][:4]))

        button = QPushButton(text)
        button.clicked.connect(choose)
        return button

    def _draw(self) -> None:
        if self.series is not None:
            size = max(self.plot.width(), 400) / 96, max(self.plot.height(), 190) / 96
            draw, dpi = self.series.draw, 96 * self.devicePixelRatioF()
            self.drawing.ask(lambda: _picture(draw, size, "png", dpi))

    def _drawn(self, content: bytes) -> None:
        image = QPixmap()
        image.loadFromData(content)
        image.setDevicePixelRatio(self.devicePixelRatioF())
        self.plot.setPixmap(image)


def _picture(draw: Callable[[Any], object], size: tuple[float, float], kind: str, dpi: float) -> bytes:
    from ..engine.report.svg import picture

    return picture(draw, size, "series", format=kind, dpi=dpi)


def _write(series: CellSeries, path: Path) -> None:
    from ..engine.io.staging import Staging
    from ..engine.io.tables.writing import write_table

    with Staging([path]) as staging:
        if path.suffix.lower() == ".csv":
            write_table(staging[path], series.table)
        else:
            staging[path].write_bytes(_picture(series.draw, (9, 3.6), path.suffix[1:].lower(), 200))
