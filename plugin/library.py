"""The model library: the shipped models and the user's own, each with its card."""

from __future__ import annotations

from pathlib import Path

from qgis.PyQt.QtWidgets import QDialog, QFileDialog, QGridLayout, QListWidget, QPushButton, QTextBrowser, QWidget

from ..processing_provider.algorithm import ROOT
from ..processing_provider.translation import tr
from .background import Background
from .catalogue import icon
from .memory import keep_models, own_models


def card_page(path: Path) -> str:
    from ..engine.learning.loading import load_model
    from ..engine.learning.reporting import add_card
    from ..engine.report.builder import Report

    model = load_model(path)
    report = Report(path.name, model.card.title or path.stem)
    add_card(report, model)
    return report.html(brief=True)


class Library(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Nivalis model library"))
        self._paths: list[Path] = []
        self.models, self.card, self.reading = QListWidget(), QTextBrowser(), Background(self)
        self.add, self.remove = QPushButton(tr("&Add…")), QPushButton(tr("&Forget"))
        self.add.setToolTip(tr("List a model file here. Those trained in a Nivalis dialog are listed by themselves."))
        self.remove.setToolTip(tr("Take it off the list. The file is kept."))
        self.models.setFixedWidth(250)
        # Reports are set dark on white, whatever the theme.
        self.card.setStyleSheet("QTextBrowser { background: white; }")
        layout = QGridLayout(self)
        layout.addWidget(self.models, 0, 0, 1, 2)
        layout.addWidget(self.card, 0, 2, 2, 1)
        layout.addWidget(self.add, 1, 0)
        layout.addWidget(self.remove, 1, 1)
        layout.setColumnStretch(2, 1)
        self.models.currentRowChanged.connect(self._chosen)
        self.reading.answered.connect(self.card.setHtml)
        self.reading.failed.connect(self.card.setPlainText)
        self.add.clicked.connect(self._browse)
        self.remove.clicked.connect(self._forget)
        self.resize(1020, min(660, parent.screen().availableGeometry().height() - 80))

    def refresh(self, row: int = 0) -> None:
        shipped = sorted((ROOT / "models").glob("*.onnx"))
        self._paths = [*shipped, *own_models()]
        self.models.clear()
        for place, path in enumerate(self._paths):
            self.models.addItem(path.stem + (tr(" (pretrained)") if path in shipped else ""))
            self.models.item(place).setIcon(icon("nivalis" if path in shipped else "models"))
        self.models.setCurrentRow(row % len(self._paths))

    def _chosen(self, row: int) -> None:
        if row >= 0:
            path = self._paths[row]
            self.remove.setEnabled(path in own_models())
            self.reading.ask(lambda: card_page(path))

    def _browse(self) -> None:
        names, _ = QFileDialog.getOpenFileNames(self, tr("Add models"), "", tr("ONNX models (*.onnx)"))
        if names:
            keep_models([*own_models(), *map(Path, names)])
            self.refresh(-1)

    def _forget(self) -> None:
        keep_models([path for path in own_models() if path != self._paths[self.models.currentRow()]])
        self.refresh()
