"""Installs packages into the user's profile with pip, on request, and never in place of QGIS's numpy, scipy or GDAL."""

from __future__ import annotations

import importlib
import json
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from qgis.PyQt.QtCore import QObject, QProcess, QProcessEnvironment, pyqtSignal

from ..processing_provider.packages import held_versions, installed_version
from ..processing_provider.requirements import HELD
from ..processing_provider.translation import tr
from .command import quoted
from .package_folders import activate, added_folder, newer_folder


def interpreter(
    executable: str = sys.executable, prefix: str = sys.prefix, version: tuple[int, int] = sys.version_info[:2]
) -> Path | None:
    """The Python that QGIS embeds. On Windows and macOS `sys.executable` is QGIS itself, and would open a window."""
    program, versioned = Path(executable), "python{}.{}".format(*version)
    candidates = [program] if program.name.lower().startswith("python") else []
    candidates += [
        Path(prefix) / "python.exe",  # OSGeo4W's apps\Python3x, and conda on Windows
        *(
            folder / name
            for folder in (Path(prefix) / "bin", program.parent / "bin")
            for name in (versioned, "python3")
        ),
        # Recent macOS bundles have a wrapper that sets up the environment, beside the bare program.
        *(program.parent / name for name in ("python", versioned, "python3")),
    ]
    return next((path for path in candidates if path.is_file()), None)


def manual_command(requirements: list[str]) -> str:
    """The same result by hand: the folder comes last on the path, so QGIS's own copies still win."""
    pins = held_versions(("numpy", "scipy"))
    words = [
        str(interpreter() or "python"),
        "-m",
        "pip",
        "install",
        "--target",
        str(added_folder()),
        *pins,
        *requirements,
    ]
    return quoted(words)


class Installer(QObject):
    """pip first works out what is lacking beside what QGIS has, then fetches just that into a scratch folder."""

    said = pyqtSignal(str)
    advanced = pyqtSignal(int)
    finished = pyqtSignal(bool)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._process = QProcess(self)
        self._process.setProcessChannelMode(QProcess.ProcessChannelMode.MergedChannels)
        self._process.readyRead.connect(self._heard)
        self._process.finished.connect(self._stepped)
        self._process.errorOccurred.connect(self._broke)
        self._scratch: Path | None = None
        self._plan: dict[Path, list[str]] | None = None
        self._steps: list[list[str]] = []
        self._fetched = 0
        self.replaced_any = False

    @property
    def running(self) -> bool:
        return self._scratch is not None

    def install(self, requirements: list[str]) -> None:
        added_folder().mkdir(parents=True, exist_ok=True)
        self._scratch = Path(tempfile.mkdtemp(prefix=".installing-", dir=added_folder().parent))
        self._plan, self._fetched = None, 0
        (held := self._scratch / "held.txt").write_text("\n".join(held_versions()), encoding="utf-8")
        report = str(self._scratch / "report.json")
        self.advanced.emit(0)
        self._pip("--dry-run", "--report", report, "--constraint", str(held), *requirements)

    def cancel(self) -> None:
        if self.running:
            self._process.kill()
            self._process.waitForFinished()

    def _pip(self, *words: str) -> None:
        variables = QProcessEnvironment.systemEnvironment()
        variables.insert("PYTHONPATH", os.pathsep.join(filter(None, sys.path)))
        variables.insert("PYTHONIOENCODING", "utf-8")
        self._process.setProcessEnvironment(variables)
        quiet = ["--no-input", "--disable-pip-version-check", "--progress-bar", "off", "--retries", "1"]
        self._process.start(str(interpreter() or "python"), ["-m", "pip", "install", *quiet, "--prefer-binary", *words])

    def _heard(self) -> None:
        text = bytes(self._process.readAll()).decode("utf-8", "replace")
        self.said.emit(text)
        self._fetched += len(re.findall("^Collecting", text, re.MULTILINE))
        if self._plan is None:
            self.advanced.emit(round(50 * self._fetched / (self._fetched + 8)))
        else:
            self.advanced.emit(50 + round(40 * self._fetched / sum(map(len, self._plan.values()))))

    def _broke(self, error: QProcess.ProcessError) -> None:
        if error == QProcess.ProcessError.FailedToStart:
            self.said.emit(tr("QGIS's Python could not be started.\n"))
            self._end(False)

    def _stepped(self, code: int, status: QProcess.ExitStatus) -> None:
        if code or status != QProcess.ExitStatus.NormalExit or self._scratch is None:
            self._end(False)
            return
        if self._plan is None:
            self._plan, self._fetched = _plan(self._scratch / "report.json"), 0
            targets = [(str(self._scratch / folder.name), pins) for folder, pins in self._plan.items()]
            self._steps = [["--no-deps", "--target", target, *pins] for target, pins in targets]
        if self._steps:
            self._pip(*self._steps.pop())
            return
        try:
            for folder in self._plan:
                shutil.copytree(self._scratch / folder.name, folder, dirs_exist_ok=True, copy_function=os.replace)
        except OSError as error:
            self.said.emit(f"{error}\n")
            self._end(False)
            return
        self.replaced_any |= newer_folder() in self._plan
        activate()
        importlib.invalidate_caches()
        self._end(True)

    def _end(self, succeeded: bool) -> None:
        if self._scratch is not None:
            shutil.rmtree(self._scratch, ignore_errors=True)
            self._scratch = None
            self.finished.emit(succeeded)


def _plan(report: Path) -> dict[Path, list[str]]:
    """Exact versions by the folder that they go to."""
    plan: dict[Path, list[str]] = {}
    for entry in json.loads(report.read_text(encoding="utf-8"))["install"]:
        name, version = entry["metadata"]["name"], entry["metadata"]["version"]
        present = installed_version(name) is not None
        if not (present and name in HELD):
            plan.setdefault(newer_folder() if present else added_folder(), []).append(f"{name}=={version}")
    return plan
