"""Runs algorithms as background tasks, records them in Processing's history, and puts their layers on the map."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingFeedback,
    QgsProcessingUtils,
    QgsProject,
    QgsRasterLayer,
)
from qgis.gui import QgsGui
from qgis.PyQt.QtCore import QCoreApplication, QObject, QTimer, pyqtSignal

from ..processing_provider.algorithm import Algorithm
from ..processing_provider.translation import tr
from .form import project_context
from .memory import keep_models, own_models


class _Feedback(QgsProcessingFeedback):
    def __init__(self) -> None:
        super().__init__()
        self.errors: list[str] = []
        self.warnings: list[str] = []

    def reportError(self, error: str, fatalError: bool = False) -> None:
        self.errors.append(error)

    def pushWarning(self, warning: str) -> None:
        self.warnings.append(warning)


class Run(QObject):
    """After `finished`, a run has `results`, or a `problem`, or neither if it was cancelled."""

    finished = pyqtSignal()

    def __init__(self, algorithm: Algorithm, values: dict[str, Any], title: str) -> None:
        super().__init__()
        self.algorithm, self.title, self.feedback = algorithm, title, _Feedback()
        self.results: dict[str, Any] | None = None
        self.layers: list[Any] = []
        self.main: Any = None
        self.problem = ""
        self._values, self._context = values, project_context()
        self._task: QgsProcessingAlgRunnerTask | None = None

    @property
    def model(self) -> str | None:
        """The model file that the run trained, if it did."""
        path = str((self.results or {}).get("OUTPUT"))
        return path if path.endswith(".onnx") else None

    def start(self) -> None:
        task = QgsProcessingAlgRunnerTask(self.algorithm, self._values, self._context, self.feedback)
        if task.isCanceled():  # the inputs were refused
            self.problem = self._first_error()
            self._finish()
            return
        self._record()
        self._task = task
        task.executed.connect(self._executed)
        QgsApplication.taskManager().addTask(task)

    def cancel(self) -> None:
        if self._task is not None:
            self._task.cancel()

    def _executed(self, succeeded: bool, results: dict[str, Any]) -> None:
        self._task = None
        if succeeded and not self.feedback.isCanceled():
            self.results = results
            self._load(results)
            if self.model:
                keep_models([*own_models(), Path(self.model)])
        elif not self.feedback.isCanceled():
            self.problem = self._first_error()
        self._finish()

    def _finish(self) -> None:
        # Layers belong to this thread, and the garbage collector may come for the context on another.
        self._context.temporaryLayerStore().removeAllMapLayers()
        self.finished.emit()

    def _first_error(self) -> str:
        return self.feedback.errors[0].strip() if self.feedback.errors else tr("The run failed; see QGIS's log.")

    def _load(self, results: dict[str, Any]) -> None:
        """Points above rasters and the main map above the others, which start switched off."""
        project, loaded = QgsProject.instance(), []
        order = [str(results[one.name]) for one in self.algorithm.declared() if one.name in results]
        waiting = {
            str(Path(name)): (name, details) for name, details in self._context.layersToLoadOnCompletion().items()
        }
        for name, details in (waiting[path] for path in order if path in waiting):
            layer = QgsProcessingUtils.mapLayerFromString(name, self._context, True, details.layerTypeHint)
            if layer is None:
                continue
            layer = self._context.temporaryLayerStore().takeMapLayer(layer) or layer.clone()
            layer.setName(details.name)
            if details.postProcessor():
                details.postProcessor().postProcessLayer(layer, self._context, self.feedback)
            loaded.append(project.addMapLayer(layer, False))
        if not loaded:
            return
        group, self.layers = project.layerTreeRoot().insertGroup(0, self.title), loaded
        self.main = next((layer for layer in loaded if layer.isSpatial()), None)
        for layer in sorted(loaded, key=lambda layer: isinstance(layer, QgsRasterLayer)):
            node = group.addLayer(layer)
            node.setItemVisibilityChecked(layer is self.main)
            node.setExpanded(layer is self.main)

    def _record(self) -> None:
        entry = {"python_command": self.algorithm.asPythonCommand(self._values, self._context)}
        if not hasattr(QgsGui, "historyProviderRegistry"):  # before QGIS 3.24
            from processing.core.ProcessingLog import ProcessingLog

            ProcessingLog.addToLog(entry["python_command"])
            return
        entry |= {"algorithm_id": self.algorithm.id(), "parameters": self.algorithm.asMap(self._values, self._context)}
        QgsGui.historyProviderRegistry().addEntry("processing", entry)


class Runs(QObject):
    """All runs under way. A run's objects must outlive its thread, so they are kept here, not in a dialog."""

    def __init__(self, iface: Any) -> None:
        super().__init__()
        self._iface = iface
        self.active: list[Run] = []
        self._zooming = QTimer(self, singleShot=True, timeout=self._bring_into_view)
        QgsProject.instance().cleared.connect(self.cancel)

    def start(self, run: Run) -> None:
        self.active.append(run)
        run.finished.connect(lambda: self._finished(run))
        run.start()

    def cancel(self) -> None:
        for run in list(self.active):
            run.cancel()

    def close(self) -> None:
        """Cancel everything and wait: the plugin's code is about to go."""
        QgsProject.instance().cleared.disconnect(self.cancel)
        self.cancel()
        while self.active:
            QCoreApplication.processEvents()

    def _finished(self, run: Run) -> None:
        self.active.remove(run)
        if run.main is not None:
            self._iface.setActiveLayer(run.main)
            # A new project takes its CRS from its first layer a moment later.
            self._zooming.start(200)
        if run.problem:
            QgsApplication.messageLog().logMessage(f"{run.title}: {run.problem}", "Nivalis")

    def _bring_into_view(self) -> None:
        layer, canvas = self._iface.activeLayer(), self._iface.mapCanvas()
        if layer is not None and layer.isSpatial():
            extent, view = canvas.mapSettings().layerExtentToOutputExtent(layer, layer.extent()), canvas.extent()
            if (
                not view.intersects(extent)
                or not view.width() / 20 < (extent.width() or view.width()) < view.width() * 20
            ):
                self._iface.zoomToActiveLayer()
