"""The plugin object that QGIS starts and stops. Under `qgis_process` there is no `iface`, and no desktop."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QLocale, QTimer, QTranslator

from ..processing_provider.algorithm import ROOT
from ..processing_provider.provider import Provider
from . import package_folders

_AFTER_START_MS = 1500


class Nivalis:
    def __init__(self, iface: Any) -> None:
        self._iface = iface
        self._providers: list[Provider] = []
        self._translator = QTranslator()
        self.desktop: Any = None

    def initProcessing(self) -> None:
        if not self._providers:
            package_folders.activate()
            if self._translator.load(QLocale(QgsApplication.locale()), "nivalis", "_", str(ROOT / "i18n")):
                QgsApplication.installTranslator(self._translator)
            self._register(Provider())

    def initGui(self) -> None:
        from .desktop import Desktop

        self.initProcessing()
        self.desktop = Desktop(self._iface)
        # Reading the chains takes as long as all the rest, and can wait until QGIS is up.
        QTimer.singleShot(_AFTER_START_MS, self._add_chains)

    def unload(self) -> None:
        if self.desktop is not None:
            self.desktop.close()
            self.desktop = None
        while self._providers:
            QgsApplication.processingRegistry().removeProvider(self._providers.pop())
        QgsApplication.removeTranslator(self._translator)
        package_folders.deactivate()

    def _add_chains(self) -> None:
        if self.desktop is not None:
            from ..processing_provider.chains import Chains

            self._register(Chains())

    def _register(self, provider: Provider) -> None:
        self._providers.append(provider)
        QgsApplication.processingRegistry().addProvider(provider)
