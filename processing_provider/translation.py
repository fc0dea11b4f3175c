"""Text that users see goes through Qt's translator, in one context."""

from qgis.PyQt.QtCore import QCoreApplication


def tr(text: str) -> str:
    return str(QCoreApplication.translate("Nivalis", text))
