"""Puts Nivalis in the main window, and takes it out again. Windows are made when they are first asked for."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import Any

from qgis.core import QgsSettings
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, Qt, QUrl, pyqtSlot
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import QAction, QMenu, QPushButton

from ..processing_provider.algorithm import Algorithm
from ..processing_provider.translation import tr
from .catalogue import METHODS, TOOLS, Topic, algorithm, icon

_HELP_SCHEME = "nivalis"
_PANEL_SHOWN = "nivalis/panel"


class Desktop(QObject):
    def __init__(self, iface: Any) -> None:
        super().__init__()
        self._iface = iface
        self.windows: dict[str, Any] = {}
        self.topics = {
            topic.group: self._action(topic.group, topic.title, tr(topic.question), partial(self.open, topic))
            for topic in (*METHODS, *TOOLS)
        }
        self.panel = self._action("nivalis", tr("Nivalis panel"), tr("Show or hide the panel."), self._toggle_panel)
        self.series = self._action("series", tr("Plot a cell"), tr("Click a dated layer for its series."), self._plot)
        self.extras = [
            self._action(
                "models", tr("Model library"), tr("What each model learned from, and its scores."), self.library
            ),
            self._action("setup", tr("Set-up"), tr("Check and install Python packages."), self.setup),
            self._action("manual", tr("Manual"), tr("The manual, offline."), partial(self.help, "getting-started.md")),
        ]
        self.series.setCheckable(True)
        window = iface.mainWindow()
        self.menu = QMenu("&Nivalis", window)
        self.menu.addAction(self.panel)
        for topics in (METHODS, TOOLS):
            self.menu.addSeparator()
            for topic in topics:
                steps = self.menu.addMenu(self.topics[topic.group].icon(), topic.title)
                for name in topic.steps:
                    steps.addAction(f"{algorithm(name).displayName()}…", partial(self.open, topic, name))
        self.menu.addSeparator()
        self.menu.addActions([self.series, *self.extras])
        window.menuBar().insertMenu(iface.firstRightStandardMenu().menuAction(), self.menu)
        self.toolbar = iface.addToolBar("Nivalis")
        self.toolbar.setObjectName("NivalisToolbar")
        self.toolbar.addActions([self.panel, *(self.topics[topic.group] for topic in METHODS), self.series])
        Algorithm.help_scheme = _HELP_SCHEME
        QDesktopServices.setUrlHandler(_HELP_SCHEME, self.follow)
        if QgsSettings().value(_PANEL_SHOWN, True, bool):
            self._toggle_panel()

    def open(self, topic: Topic, name: str | None = None) -> Any:
        from .dialog import TopicDialog
        from .runs import Runs

        def make() -> TopicDialog:
            dialog = TopicDialog(topic, self._iface, self._kept("runs", lambda: Runs(self._iface)))
            dialog.help_wanted.connect(self.help)
            dialog.setup_wanted.connect(self.setup)
            return dialog

        dialog = self._shown(topic.group, make)
        if name:
            dialog.show_step(name)
        return dialog

    def library(self) -> None:
        from .library import Library

        self._shown("library", lambda: Library(self._iface.mainWindow())).refresh()

    def setup(self) -> None:
        from .setup_page import SetupPage

        def make() -> SetupPage:
            page = SetupPage(self._iface.mainWindow())
            page.installer.finished.connect(self._warn_if_lacking)
            return page

        self._shown("setup", make).refresh()

    def help(self, page: str) -> None:
        from .manual import Manual

        self._shown("manual", lambda: Manual(self._iface.mainWindow())).open_page(page)

    @pyqtSlot(QUrl)
    def follow(self, link: QUrl) -> None:
        self.help(link.fileName())

    def close(self) -> None:
        QDesktopServices.unsetUrlHandler(_HELP_SCHEME)
        Algorithm.help_scheme = "file"
        if runs := self.windows.get("runs"):
            runs.close()
        if page := self.windows.get("setup"):
            page.installer.cancel()
        if tool := self.windows.get("tool"):
            self._iface.mapCanvas().unsetMapTool(tool)
        if panel := self.windows.get("panel"):
            QgsSettings().setValue(_PANEL_SHOWN, not panel.isHidden())
        for dock in filter(None, map(self.windows.get, ("panel", "series"))):
            self._iface.removeDockWidget(dock)
        self._iface.mainWindow().menuBar().removeAction(self.menu.menuAction())
        # At once, not later: the dialogs point to algorithms that go with the provider.
        for owned in (*self.windows.values(), self.menu, self.toolbar):
            sip.delete(owned)
        self.windows.clear()

    def _action(self, picture: str, text: str, tip: str, slot: Callable[[], object]) -> QAction:
        action = QAction(icon(picture), text, self)
        action.setStatusTip(tip)
        action.setToolTip(f"<b>{text}</b><br>{tip}")
        action.triggered.connect(lambda: slot())
        return action

    def _kept(self, name: str, make: Callable[[], Any]) -> Any:
        if name not in self.windows:
            self.windows[name] = make()
        return self.windows[name]

    def _shown(self, name: str, make: Callable[[], Any]) -> Any:
        window = self._kept(name, make)
        window.show()
        window.raise_()
        window.activateWindow()
        return window

    def _toggle_panel(self) -> None:
        if panel := self.windows.get("panel"):
            panel.setUserVisible(not panel.isUserVisible())
            return
        from .panel import Panel

        methods, tools = ([self.topics[topic.group] for topic in topics] for topics in (METHODS, TOOLS))
        panel = self.windows["panel"] = Panel(self._iface, methods, [*tools, *self.extras], self.series)
        self._iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, panel)
        self._iface.mainWindow().resizeDocks([panel], [panel.minimumSizeHint().width()], Qt.Orientation.Horizontal)
        panel.warning.say("missing", tr("Nivalis needs a few Python packages."))
        panel.warning.row.addWidget(QPushButton(tr("Set-up…"), clicked=lambda: self.setup()))
        self._warn_if_lacking()

    def _warn_if_lacking(self) -> None:
        if panel := self.windows.get("panel"):
            panel.warning.setVisible(not all(map(find_spec, ("onnxruntime", "onnx", "pandas"))))

    def _plot(self) -> None:
        from .series_dock import SeriesDock
        from .series_tool import SeriesTool

        if "tool" not in self.windows:
            dock, tool = SeriesDock(self._iface.mainWindow()), SeriesTool(self._iface)
            self.windows |= {"series": dock, "tool": tool}
            self._iface.addDockWidget(Qt.DockWidgetArea.BottomDockWidgetArea, dock)
            tool.setAction(self.series)
            tool.reading.answered.connect(dock.show_series)
            tool.reading.failed.connect(dock.say)
            tool.canvasClicked.connect(lambda: dock.setUserVisible(True))
        self._iface.mapCanvas().setMapTool(self.windows["tool"])
        self.series.setChecked(True)
        self.windows["series"].setUserVisible(True)
