"""A method's dialog: a tab for each step of the work."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QDialog, QHBoxLayout, QLabel, QPushButton, QTabWidget, QVBoxLayout, QWidget

from ..processing_provider.translation import tr
from .catalogue import Topic, algorithm, icon
from .notice import plain_label
from .runs import Runs
from .step import Step

_TABBED = (Qt.FocusPolicy.TabFocus, Qt.FocusPolicy.StrongFocus, Qt.FocusPolicy.WheelFocus)


class TopicDialog(QDialog):
    help_wanted = pyqtSignal(str)
    setup_wanted = pyqtSignal()

    def __init__(self, topic: Topic, iface: Any, runs: Runs) -> None:
        super().__init__(iface.mainWindow())
        self.setWindowTitle(f"{topic.title} – Nivalis")
        self.setWindowIcon(icon(topic.group))
        self._iface, self._runs, self._names = iface, runs, list(topic.steps)
        self._steps: dict[str, Step] = {}

        badge, heading, words = QLabel(), QHBoxLayout(), QVBoxLayout()
        badge.setPixmap(icon(topic.group).pixmap(40, 40))
        words.setSpacing(0)
        words.addWidget(plain_label(topic.title, 1.3, bold=True))
        words.addWidget(plain_label(tr(topic.question)))
        heading.addWidget(badge)
        heading.addLayout(words, 1)

        self.tabs = QTabWidget()
        for name, label in topic.steps.items():
            holder = QWidget()
            QVBoxLayout(holder).setContentsMargins(0, 0, 0, 0)
            self.tabs.setTabToolTip(self.tabs.addTab(holder, tr(label)), algorithm(name).displayName())

        layout, self._buttons = QVBoxLayout(self), QHBoxLayout()
        layout.addLayout(heading)
        layout.addWidget(self.tabs, 1)
        layout.addLayout(self._buttons)
        self.help = self._button(tr("&Help"), tr("This step's page of the manual."), self._help)
        self.sample = self._button(
            tr("&Try with sample data"), tr("Fill in synthetic data and run."), lambda: self.step.try_sample()
        )
        self.copy = self._button(
            tr("Co&py as qgis_process command"),
            tr("The same run, for a script or a server."),
            lambda: self.step.copy_command(),
        )
        self._buttons.addStretch()
        self.run = self._button(
            tr("&Run"), tr("Runs in the background; several can run at once."), lambda: self.step.start()
        )
        self.run.setDefault(True)
        self._button(tr("Close"), tr("Runs under way go on."), self.close)
        self.tabs.currentChanged.connect(self._shown)
        self._shown()
        line = self.fontMetrics().height()
        window = iface.mainWindow()
        self.resize(41 * line, min(38 * line, window.screen().availableGeometry().height() - 150))
        # At the side, so that the map stays in view.
        self.move(window.geometry().right() - max(self.width(), self.minimumSizeHint().width()) - 8, window.y() + 90)
        self.tabs.setFocus()

    @property
    def step(self) -> Step:
        return self._steps[self._names[self.tabs.currentIndex()]]

    def show_step(self, name: str) -> None:
        self.tabs.setCurrentIndex(self._names.index(name))

    def _shown(self) -> None:
        """A step's widgets are made when it is first looked at."""
        name = self._names[self.tabs.currentIndex()]
        if name not in self._steps:
            step = self._steps[name] = Step(algorithm(name), self._iface, self._runs)
            step.setup.clicked.connect(self.setup_wanted)
            step.model_chosen.connect(self._use_model)
            self.tabs.currentWidget().layout().addWidget(step)
            # The keyboard goes through the form before the buttons below it.
            last = self.tabs
            for widget in [*_focus_chain(step), *self.findChildren(QPushButton, "action")]:
                QWidget.setTabOrder(last, widget)
                last = widget
        self.sample.setEnabled(bool(self.step.algorithm.example))

    def _button(self, text: str, tip: str, action: Callable[[], object]) -> QPushButton:
        button = QPushButton(text, self)
        button.setObjectName("action")
        button.setToolTip(tip)
        button.setAutoDefault(False)
        button.clicked.connect(lambda: action())
        self._buttons.addWidget(button)
        return button

    def _use_model(self, path: str) -> None:
        self.show_step(next(name for name in self._names if algorithm(name).parameterDefinition("MODEL")))
        # A method chosen earlier would be used in the model's place.
        others = {name: value for name, value in self.step.form.chosen().items() if name != "METHOD"}
        self.step.form.fill({**others, "MODEL": path})
        self.step.point_to("MODEL")

    def _help(self) -> None:
        self.help_wanted.emit(self.step.algorithm.page)


def _focus_chain(parent: QWidget) -> list[QWidget]:
    chain, widget = [], parent.nextInFocusChain()
    while widget is not parent:
        if parent.isAncestorOf(widget) and widget.focusProxy() is None and widget.focusPolicy() in _TABBED:
            chain.append(widget)
        widget = widget.nextInFocusChain()
    return chain
