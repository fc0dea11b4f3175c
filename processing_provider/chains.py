"""The example chains in examples/, as a provider of their own: the toolbox lists them and the modeler opens them."""

from __future__ import annotations

from qgis.core import QgsProcessingModelAlgorithm

from .algorithm import ROOT
from .provider import Provider
from .translation import tr


class Chains(Provider):
    def id(self) -> str:
        return "nivalischains"

    def name(self) -> str:
        return tr("Nivalis example chains")

    def loadAlgorithms(self) -> None:
        for path in sorted((ROOT / "examples").glob("*.model3")):
            chain = QgsProcessingModelAlgorithm()
            if chain.fromFile(str(path)):
                chain.setSourceFilePath(str(path))
                self.addAlgorithm(chain)
