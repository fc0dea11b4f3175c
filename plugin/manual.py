"""The manual, read offline from the plugin's own pages."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from qgis.PyQt.QtCore import Qt, QUrl, pyqtSlot
from qgis.PyQt.QtGui import QDesktopServices, QImage, QTextCursor, QTextTable
from qgis.PyQt.QtWidgets import QDialog, QHBoxLayout, QListWidget, QTextBrowser, QWidget

from ..processing_provider.algorithm import ROOT
from ..processing_provider.translation import tr

DOCS = ROOT / "docs"


def contents() -> dict[Path, str]:
    """The pages and their titles, in the order of the README's table."""
    rows = re.findall(r"^\| \[(.+?)\]\((docs/[\w-]+\.md)\)", (ROOT / "README.md").read_text(encoding="utf-8"), re.M)
    return {ROOT / page: title for title, page in rows}


class _Page(QTextBrowser):
    def loadResource(self, kind: int, name: QUrl) -> Any:
        image = QImage(str(DOCS / name.path()))
        room = self.viewport().width() - 60
        return image.scaledToWidth(room, Qt.TransformationMode.SmoothTransformation) if image.width() > room else image


class Manual(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Nivalis manual"))
        self._pages, self.index, self.page = contents(), QListWidget(), _Page()
        self.index.addItems(self._pages.values())
        self.index.setFixedWidth(self.index.sizeHintForColumn(0) + 24)
        self.index.currentRowChanged.connect(lambda row: self._read(list(self._pages)[row]))
        self.page.setOpenLinks(False)
        self.page.anchorClicked.connect(self.follow)
        layout = QHBoxLayout(self)
        layout.addWidget(self.index)
        layout.addWidget(self.page, 1)
        self.resize(1020, min(720, parent.screen().availableGeometry().height() - 80))

    def open_page(self, name: str) -> None:
        self.show()
        self.raise_()
        if DOCS / name in self._pages:
            self.index.setCurrentRow(list(self._pages).index(DOCS / name))

    @pyqtSlot(QUrl)
    def follow(self, link: QUrl) -> None:
        if link.scheme() in ("http", "https"):
            QDesktopServices.openUrl(link)
            return
        self.open_page(link.fileName())
        block = self.page.document().begin()
        while link.fragment() and block.isValid():
            if block.blockFormat().headingLevel() and re.sub(r"\W+", "-", block.text().lower()) == link.fragment():
                self.page.moveCursor(QTextCursor.MoveOperation.End)
                self.page.setTextCursor(QTextCursor(block))
                return
            block = block.next()

    def _read(self, path: Path) -> None:
        self.page.setMarkdown(path.read_text(encoding="utf-8"))
        document = self.page.document()
        document.setDocumentMargin(18)
        # Qt sets Markdown without room around headings or in tables.
        block = document.begin()
        while block.isValid():
            if (shape := block.blockFormat()).headingLevel():
                shape.setTopMargin(16)
                shape.setBottomMargin(6)
                QTextCursor(block).setBlockFormat(shape)
            block = block.next()
        for table in (frame for frame in document.rootFrame().childFrames() if isinstance(frame, QTextTable)):
            shape = table.format()
            shape.setCellPadding(4)
            shape.setCellSpacing(0)
            shape.setBorderCollapse(True)
            shape.setBorderBrush(self.palette().mid())
            shape.setBottomMargin(8)
            table.setFormat(shape)
