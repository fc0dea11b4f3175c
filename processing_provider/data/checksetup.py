from __future__ import annotations

import platform
from types import SimpleNamespace

from qgis.core import Qgis

from ...engine.progress import Progress
from ..algorithm import Algorithm, Given
from ..packages import PURPOSES, install_command, packages
from ..parameters.outputs import REPORT, Value


class CheckSetup(Algorithm):
    """Lists the Python packages that each feature needs, and says which are missing and how to install them.

    It installs nothing.
    """

    title = "Check set-up"
    page = "getting-started.md"
    parameters = (REPORT,)
    values = (Value("MISSING", "Missing packages", text=True),)

    def compute(self, given: Given, progress: Progress) -> object:
        from osgeo import gdal

        from ...engine.io.staging import Staging
        from ...engine.report.builder import Report

        checked = {package: package.check() for package in progress.over(packages())}
        lacking = [package for package, (_, problem) in checked.items() if problem]
        names = ", ".join(package.name for package in lacking)
        mapping = "cannot map yet" if any(package.feature == "core" for package in lacking) else "is ready to map"
        answer = f"Nivalis {mapping}; these packages are lacking: {names}." if lacking else "Everything is installed."
        versions = {"QGIS": Qgis.version(), "GDAL": gdal.__version__, "Python": platform.python_version()}
        report = Report("Nivalis set-up", answer, inputs={**versions, "System": platform.platform()})
        if lacking:
            report.caution(f"Install them from Nivalis > Set-up, or with QGIS's Python: {install_command(lacking)}")
        columns = {
            "Needed for": [PURPOSES[package.feature] for package in checked],
            "Package": [package.name for package in checked],
            "Version": [version for version, _ in checked.values()],
            "State": [problem or "ready" for _, problem in checked.values()],
        }
        report.table("Packages", columns)
        for purpose, name, version, state in zip(*columns.values(), strict=True):
            progress.say(f"{' '.join([name, version]).strip()}: {state} ({purpose})")
        with Staging([given.REPORT]) as staging:
            report.save(staging, given.REPORT)
        return SimpleNamespace(report=report, missing=names)
