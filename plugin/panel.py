"""The Nivalis panel: the methods, the tools, and the date slider."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from qgis.gui import QgsDockWidget
from qgis.PyQt.QtCore import QSize, Qt
from qgis.PyQt.QtWidgets import (
    QAction,
    QFrame,
    QGridLayout,
    QLabel,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from ..processing_provider.translation import tr
from .date_slider import DateSlider
from .notice import Notice, plain_label


class _Card(QPushButton):
    """A button with an icon, a title and a line of explanation that wraps."""

    def __init__(self, action: QAction) -> None:
        super().__init__()
        self.setFlat(True)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName(action.text())
        self.setStyleSheet(
            "QPushButton { border: none; border-radius: 6px; }"
            "QPushButton:hover, QPushButton:focus { background: rgba(47, 127, 193, 45); }"
        )
        badge, layout = QLabel(), QGridLayout(self)
        badge.setPixmap(action.icon().pixmap(32, 32))
        layout.setContentsMargins(6, 5, 6, 5)
        layout.setVerticalSpacing(0)
        layout.addWidget(badge, 0, 0, 2, 1, Qt.AlignmentFlag.AlignTop)
        layout.addWidget(plain_label(action.text(), bold=True), 0, 1)
        layout.addWidget(plain_label(action.statusTip(), 0.9), 1, 1)
        layout.setColumnStretch(1, 1)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Minimum)
        self.clicked.connect(action.trigger)

    def sizeHint(self) -> QSize:
        return self.layout().sizeHint()


class Panel(QgsDockWidget):
    def __init__(self, iface: Any, methods: Sequence[QAction], tools: Sequence[QAction], series: QAction) -> None:
        super().__init__("Nivalis", iface.mainWindow())
        self.setObjectName("NivalisPanel")
        content, scroll = QWidget(), QScrollArea()
        layout = QVBoxLayout(content)
        layout.setSpacing(2)
        self.warning = Notice()
        self.warning.hide()
        layout.addWidget(self.warning)
        self.cards = [_Card(action) for action in methods]
        for card in self.cards:
            layout.addWidget(card)
        self.dates = DateSlider(iface)
        layout.addSpacing(8)
        layout.addWidget(plain_label(tr("Explore"), bold=True))
        layout.addWidget(self.dates)
        layout.addWidget(_button(series))
        layout.addSpacing(8)
        layout.addWidget(plain_label(tr("Tools"), bold=True))
        grid = QGridLayout()
        layout.addLayout(grid)
        for place, action in enumerate(tools):
            grid.addWidget(_button(action), *divmod(place, 2))
        layout.addStretch()
        scroll.setWidgetResizable(True)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setWidget(content)
        scroll.setMinimumWidth(content.minimumSizeHint().width() + scroll.verticalScrollBar().sizeHint().width())
        self.setWidget(scroll)


def _button(action: QAction) -> QToolButton:
    button = QToolButton()
    button.setDefaultAction(action)
    button.setAutoRaise(True)
    button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    return button
