"""Writes the whole sample. A module in this folder that defines `write` and `CONTENTS` is found by itself."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ..discovery import modules_of
from ..io.staging import FilePath, Staging
from ..progress import SILENT, Progress
from ..report.builder import Report

INDEX = "synthetic_README.txt"


@dataclass(frozen=True)
class SampleData:
    report: Report


def write_sample_data(folder: FilePath, progress: Progress = SILENT) -> SampleData:
    """Every file's name starts with `synthetic_`, and the same files come out every time."""
    writers = [module for module in modules_of(__package__) if hasattr(module, "CONTENTS")]
    contents = {name: meaning for writer in writers for name, meaning in writer.CONTENTS.items()}
    index = Path(folder) / INDEX
    with Staging([index]) as staging:
        for writer in progress.over(writers):
            writer.write(staging[index].parent)
        lines = ["Synthetic sample data for Nivalis: an invented mountain range. Nothing here was measured.", ""]
        lines += [f"{name}: {meaning}" for name, meaning in sorted(contents.items())]
        staging[index].write_text("\n".join(lines) + "\n", encoding="utf-8")
    return SampleData(Report("Synthetic sample data", f"{len(contents)} synthetic data sets are in {folder}."))
