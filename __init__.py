"""Nivalis: snow tools for QGIS. This entry point imports nothing until QGIS asks for the plugin."""

from typing import Any


def classFactory(iface: Any) -> Any:
    from .plugin.nivalis import Nivalis

    return Nivalis(iface)
