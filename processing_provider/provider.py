"""The Processing provider, which finds the algorithms in its method folders."""

from __future__ import annotations

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..engine.discovery import modules_of
from .algorithm import GROUPS, ROOT, Algorithm


def algorithm_classes() -> list[type[Algorithm]]:
    classes = []
    for group in GROUPS:
        for module in modules_of(f"{__package__}.{group}"):
            own = [one for one in vars(module).values() if isinstance(one, type) and one.__module__ == module.__name__]
            classes += [one for one in own if issubclass(one, Algorithm)]
    return classes


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "nivalis"

    def name(self) -> str:
        return "Nivalis"

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def svgIconPath(self) -> str:
        return str(ROOT / "icons" / "nivalis.svg")

    def supportsNonFileBasedOutput(self) -> bool:
        return False

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["tif", "tiff"]

    def supportedOutputRasterLayerFormatAndExtensions(self) -> list[tuple[str, str]]:
        return [("GTiff", extension) for extension in self.supportedOutputRasterLayerExtensions()]

    def defaultRasterFileExtension(self) -> str:
        return "tif"

    def defaultVectorFileExtension(self, _has_geometry: bool = True) -> str:
        return "gpkg"

    def loadAlgorithms(self) -> None:
        for algorithm in algorithm_classes():
            self.addAlgorithm(algorithm())
