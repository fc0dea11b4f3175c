"""Labels that show text as text, and a tinted box for findings and results, in light and dark themes."""

from __future__ import annotations

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QFrame, QHBoxLayout, QLabel

_TINTS = {"neutral": (128, 138, 150), "good": (47, 143, 98), "missing": (221, 154, 34), "failed": (204, 62, 52)}


def plain_label(text: str = "", scale: float = 1.0, bold: bool = False) -> QLabel:
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(True)
    font = label.font()
    font.setPointSizeF(font.pointSizeF() * scale)
    font.setBold(bold)
    label.setFont(font)
    return label


class Notice(QFrame):
    """Buttons may be added to `row`, after the text."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("notice")
        self.kind = "neutral"
        self.label = plain_label()
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.label.setMinimumWidth(1)  # a long file name must not widen the window
        self.row = QHBoxLayout(self)
        self.row.setContentsMargins(10, 6, 6, 6)
        self.row.addWidget(self.label, 1)

    def say(self, kind: str, text: str) -> None:
        self.kind, tint = kind, ", ".join(map(str, _TINTS[kind]))
        self.setStyleSheet(f"#notice {{ background: rgba({tint}, 36); border-left: 4px solid rgb({tint}); }}")
        self.label.setText(text)
