"""One run in a dialog: its progress and Cancel, then its headline and its report."""

from __future__ import annotations

from qgis.PyQt.QtCore import QUrl, pyqtSignal
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import QProgressBar, QPushButton

from ..processing_provider.translation import tr
from .notice import Notice
from .runs import Run


class RunRow(Notice):
    model_chosen = pyqtSignal(str)

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.run, self.done = run, False
        self.progress, self.button = QProgressBar(), QPushButton(tr("Cancel"))
        self.progress.setFixedWidth(160)
        self.button.setAutoDefault(False)
        self.row.addWidget(self.progress)
        self.row.addWidget(self.button)
        self.say("neutral", run.title)
        self.progress.setValue(0)
        run.feedback.progressChanged.connect(self._advanced)
        run.finished.connect(self._finished)
        self.button.clicked.connect(self._pressed)

    def outdate(self) -> None:
        """The form has moved on, so say which run this was."""
        if self.done and self.run.results:
            self.say("neutral", f"{self.run.title}. {self.run.results['SUMMARY']}")
        elif self.done:
            self.hide()

    def _advanced(self, percent: float) -> None:
        self.progress.setValue(round(percent))

    def _finished(self) -> None:
        results, feedback, self.done = self.run.results, self.run.feedback, True
        self.progress.hide()
        self.button.setText(tr("Open report"))
        self.button.setVisible(bool(results and results.get("REPORT")))
        if model := self.run.model:
            self.use = QPushButton(tr("Use model"), autoDefault=False, toolTip=tr("Go to mapping, with this model."))
            self.use.clicked.connect(lambda: self.model_chosen.emit(model))
            self.row.addWidget(self.use)
        if results is not None:
            cautions = tr(" See the report for how far to trust this.")
            self.say("good", results["SUMMARY"] + (cautions if feedback.warnings else ""))
            self.setToolTip("\n".join(feedback.warnings).replace("<", "‹"))
        elif not self.run.problem:
            self.say("neutral", tr("Cancelled. Nothing was written."))
        else:
            self.say("failed", self.run.problem)

    def _pressed(self) -> None:
        if self.run.results:
            QDesktopServices.openUrl(QUrl.fromLocalFile(self.run.results["REPORT"]))
        else:
            self.run.cancel()
