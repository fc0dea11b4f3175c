"""Builds the ZIP that QGIS's plugin manager installs."""

from __future__ import annotations

import configparser
import zipfile
from pathlib import Path

from environment import CHECKOUT

CONTENTS = [
    "__init__.py",
    "metadata.txt",
    "pyproject.toml",
    "LICENSE",
    "*.md",
    "plugin/**/*",
    "processing_provider/**/*",
    "engine/**/*",
    "models/*.*",
    "icons/*",
    "i18n/*.qm",
    "examples/*",
    "docs/**/*",
]


def build_zip(folder: Path) -> Path:
    metadata = configparser.ConfigParser()
    metadata.read(CHECKOUT / "metadata.txt", encoding="utf-8")
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"nivalis-{metadata['general']['version']}.zip"
    files = {file for pattern in CONTENTS for file in CHECKOUT.glob(pattern) if file.is_file()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in sorted(files):
            if "__pycache__" not in file.parts:
                archive.write(file, Path("nivalis") / file.relative_to(CHECKOUT))
    return path
