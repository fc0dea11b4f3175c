"""The folders in the user's profile where Set-up puts packages. `qgis_process` finds them too."""

from __future__ import annotations

import sys
from pathlib import Path

from qgis.core import QgsApplication


def _root() -> Path:
    # Compiled packages fit one version of Python, and a profile outlives upgrades of QGIS.
    return Path(QgsApplication.qgisSettingsDirPath()) / "nivalis" / "python{}.{}".format(*sys.version_info)


def added_folder() -> Path:
    """Packages that QGIS lacks. It comes last on the path, so it can hide nothing."""
    return _root() / "added"


def newer_folder() -> Path:
    """Newer versions of packages that QGIS has but that are too old; never numpy, scipy, GDAL or Qt."""
    return _root() / "newer"


def activate() -> None:
    deactivate()
    if added_folder().is_dir():
        sys.path.append(str(added_folder()))
    if newer_folder().is_dir():
        sys.path.insert(0, str(newer_folder()))


def deactivate() -> None:
    ours = str(added_folder()), str(newer_folder())
    sys.path[:] = [entry for entry in sys.path if entry not in ours]
