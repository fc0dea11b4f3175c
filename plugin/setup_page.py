"""The set-up page: what each feature needs, and a button that installs what is lacking."""

from __future__ import annotations

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QTextCursor
from qgis.PyQt.QtWidgets import (
    QDialog,
    QLineEdit,
    QPlainTextEdit,
    QProgressBar,
    QPushButton,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from ..processing_provider.packages import PURPOSES, Package, packages
from ..processing_provider.translation import tr
from .background import Background
from .installer import Installer, manual_command
from .notice import Notice, plain_label


class SetupPage(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Nivalis set-up"))
        self._lacking: dict[str, list[Package]] = {}
        self._requested: list[str] = []
        self.features, self.notice, self.progress = QTreeWidget(), Notice(), QProgressBar()
        self.button, self.command, self.log = QPushButton(tr("&Install")), QLineEdit(), QPlainTextEdit()
        self.features.setHeaderLabels([tr("Feature"), tr("State"), tr("Packages")])
        self.features.setRootIsDecorated(False)
        self.command.setReadOnly(True)
        self.log.setReadOnly(True)
        self.progress.setFixedWidth(160)
        self.notice.row.addWidget(self.progress)
        self.notice.row.addWidget(self.button)
        introduction = tr(
            "Nivalis installs nothing by itself. Tick what you need and press Install: the packages come from PyPI "
            "into a folder in your QGIS profile, and QGIS's own numpy, scipy and GDAL stay as they are."
        )
        layout = QVBoxLayout(self)
        for widget in (plain_label(introduction), self.features, self.notice, self.command, self.log):
            layout.addWidget(widget)
        for widget in (self.progress, self.command, self.log):
            widget.hide()

        self.checking, self.installer = Background(self), Installer(self)
        self.checking.answered.connect(self._checked)
        self.checking.failed.connect(lambda problem: self.notice.say("failed", problem))
        self.installer.said.connect(self._logged)
        self.installer.advanced.connect(self.progress.setValue)
        self.installer.finished.connect(self._installed)
        self.features.itemChanged.connect(
            lambda: self.button.setEnabled(self.installer.running or bool(self._ticked()))
        )
        self.button.clicked.connect(self._pressed)
        self.resize(820, 440)

    def refresh(self) -> None:
        if not self.installer.running:
            self.button.setEnabled(False)
            self.notice.say("neutral", tr("Checking the packages…"))
            self.checking.ask(lambda: {package: package.check()[1] for package in packages()})

    def _checked(self, problems: dict[Package, str]) -> None:
        self.features.clear()
        self._lacking = {name: [one for one in problems if one.feature == name and problems[one]] for name in PURPOSES}
        for feature, lacking in self._lacking.items():
            listed = ", ".join(one.name for one in lacking or [one for one in problems if one.feature == feature])
            item = QTreeWidgetItem([tr(PURPOSES[feature]), tr("Lacks") if lacking else tr("Ready"), listed])
            item.setToolTip(2, "\n".join(f"{one.name}: {problems[one]}" for one in lacking) or listed)
            if lacking:
                item.setCheckState(0, Qt.CheckState.Checked if feature == "core" else Qt.CheckState.Unchecked)
            self.features.addTopLevelItem(item)
        self.features.resizeColumnToContents(0)
        self.button.setEnabled(bool(self._ticked()))
        if self.installer.replaced_any:
            self.notice.say("missing", tr("Installed. Restart QGIS so that it uses the newer packages."))
        elif self._lacking["core"]:
            self.notice.say("missing", tr("Mapping needs packages that this QGIS does not have."))
        else:
            rest = tr(" The other features are optional.") if any(self._lacking.values()) else ""
            self.notice.say("good", tr("Nivalis is ready to map.") + rest)

    def _ticked(self) -> list[str]:
        items = map(self.features.topLevelItem, range(self.features.topLevelItemCount()))
        return [
            package.requirement
            for item, lacking in zip(items, self._lacking.values(), strict=False)
            if item.checkState(0) == Qt.CheckState.Checked
            for package in lacking
        ]

    def _pressed(self) -> None:
        if self.installer.running:
            self.installer.cancel()
            return
        self._requested = self._ticked()
        self.log.clear()
        self.command.hide()
        self.log.show()
        self.progress.show()
        self.button.setText(tr("Cancel"))
        self.notice.say("neutral", tr("Installing…"))
        try:
            self.installer.install(self._requested)
        except OSError as error:
            self._logged(f"{error}\n")
            self._installed(False)

    def _logged(self, text: str) -> None:
        self.log.moveCursor(QTextCursor.MoveOperation.End)
        self.log.insertPlainText(text)

    def _installed(self, succeeded: bool) -> None:
        self.progress.hide()
        self.button.setText(tr("&Install"))
        if succeeded:
            self.refresh()
            return
        self.notice.say("failed", tr("Nothing was installed; pip's messages are below. To do it by hand, run:"))
        self.command.setText(manual_command(self._requested))
        self.command.setCursorPosition(0)
        self.command.show()
