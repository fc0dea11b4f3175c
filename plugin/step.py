"""One tab of a dialog: an algorithm's form, what was found in its inputs, and its runs."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingException, QgsProcessingUtils
from qgis.PyQt.QtCore import QEvent, Qt, QTimer, pyqtSignal
from qgis.PyQt.QtWidgets import QApplication, QFrame, QPushButton, QScrollArea, QVBoxLayout, QWidget

from ..engine.progress import SILENT
from ..processing_provider.algorithm import Algorithm, Preview, explained
from ..processing_provider.translation import tr
from . import memory
from .background import Background
from .command import command_line, portable
from .form import Form, project_context
from .notice import Notice, plain_label
from .run_row import RunRow
from .runs import Run, Runs

_SETTLE_MS = 250


def sample_folder() -> Path:
    """The synthetic sample, written once per session."""
    from ..engine.sample.dataset import INDEX, write_sample_data

    folder = Path(QgsProcessingUtils.tempFolder()) / "nivalis-sample"
    if not (folder / INDEX).exists():
        write_sample_data(folder, SILENT)
    return folder


class Step(QWidget):
    model_chosen = pyqtSignal(str)

    def __init__(self, algorithm: Algorithm, iface: Any, runs: Runs) -> None:
        super().__init__()
        self.algorithm, self._runs = algorithm, runs
        self.form, self.finding = Form(algorithm, iface), Notice()
        self.setup = QPushButton(tr("&Set-up…"), autoDefault=False, toolTip=tr("Install the missing packages."))
        self.finding.row.addWidget(self.setup)
        self.setup.hide()
        self.rows: list[RunRow] = []
        scroll = self._scroll = QScrollArea()
        scroll.setWidgetResizable(True)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setWidget(self.form)
        for backdrop in (scroll.viewport(), self.form):
            backdrop.setAutoFillBackground(False)
        summary = plain_label(algorithm.shortDescription())
        summary.setContentsMargins(9, 4, 9, 0)
        self._layout = QVBoxLayout(self)
        self._layout.addWidget(summary)
        self._layout.addWidget(scroll, 1)
        self._layout.addWidget(self.finding)

        self._looking, self._sampling, self._settling = Background(self), Background(self), QTimer(self)
        self._settling.setSingleShot(True)
        self._settling.timeout.connect(self._look)
        self._looking.answered.connect(self._found)
        self._looking.failed.connect(self._lacking)
        self._sampling.answered.connect(self._run_sample)
        self._sampling.failed.connect(self._lacking)
        self.form.edited.connect(self._edited)
        if remembered := memory.recall(algorithm):
            self.form.fill({**self.form.chosen(), **remembered} if "FOLDER" not in remembered else remembered)
        self._edited()

    @property
    def busy(self) -> bool:
        return self._settling.isActive() or self._looking.busy or self._sampling.busy

    def values(self) -> dict[str, Any]:
        return {**self.form.chosen(), **self.form.outputs()}

    def start(self) -> None:
        chosen = self.form.chosen()
        if not any("nivalis-sample" in str(value) for value in chosen.values()):
            memory.remember(self.algorithm, chosen)
        source = portable(chosen.get("INPUT") or chosen.get("FOLDER"))
        name = Path(source.split("|")[0].split("?")[0]).stem if isinstance(source, str) else ""
        run = Run(self.algorithm, self.values(), self.algorithm.displayName() + (f": {name}" if name else ""))
        for row in [row for row in self.rows if row.done]:
            self.rows.remove(row)
            row.deleteLater()
        self.rows.append(RunRow(run))
        self._layout.addWidget(self.rows[-1])
        self.rows[-1].model_chosen.connect(self.model_chosen)
        run.finished.connect(lambda: self.point_to(run.problem))
        self._runs.start(run)

    def try_sample(self) -> None:
        self._settling.stop()
        self._looking.forget()
        self.finding.say("neutral", tr("Making the synthetic sample data…"))
        if not self._sampling.busy:
            self._sampling.ask(sample_folder)

    def copy_command(self) -> None:
        try:
            QApplication.clipboard().setText(command_line(self.algorithm, self.values()))
        except ValueError as problem:
            self.finding.say("missing", str(problem))
        else:
            self.finding.say("good", tr("The qgis_process command is on the clipboard."))

    def _run_sample(self, folder: Path) -> None:
        self.form.fill(self.algorithm.example_values(folder))
        self.form.use_temporary_outputs()
        self.start()

    def _edited(self) -> None:
        self._looking.forget()
        self._settling.start(_SETTLE_MS)
        for row in self.rows:
            row.outdate()

    def _look(self) -> None:
        chosen = self.form.chosen()
        needed = [one for one in self.algorithm.parameters if one.required and one.name in self.form.inputs()]
        if missing := [tr(one.label) for one in needed if self.form.inputs()[one.name] is None]:
            self.finding.say("missing", tr("Still needed: {}.").format(", ".join(missing)))
            return
        try:
            with explained():
                given = self.algorithm.read_inputs(chosen, project_context())
        except QgsProcessingException as problem:
            self._lacking(str(problem))
            return
        self.finding.say("neutral", tr("Looking at the inputs…"))
        algorithm = type(self.algorithm)()
        self._looking.ask(lambda: algorithm.preview(given))

    def _found(self, preview: Preview | None) -> None:
        self.finding.say("good", preview.found if preview else tr("Ready to run."))
        self.setup.hide()
        self.form.suggest(preview.values if preview else {})

    def _lacking(self, message: str) -> None:
        self.finding.say("missing", message)
        self.point_to(message)

    def point_to(self, message: str) -> None:
        """Bring into view the field, or the set-up button, that a message speaks of."""
        if (widget := self.form.reveal(message)) is not None:
            QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
            self._scroll.ensureWidgetVisible(widget)
        self.setup.setVisible("Python package" in message)
