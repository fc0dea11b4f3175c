"""Snow water equivalent of the synthetic region: many warming winters, and a month of daily files."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ..io.stack import as_time
from ..io.writer import StackWriter
from .mountains import REGION
from .winter import WATER_YEAR, winter

CONTENTS = {
    "synthetic_swe_winters.tif": "SWE of the region on every fifth day of 15 warming winters, mm, at 25 km",
    "synthetic_swe_files": "SWE of the region in February as daily files, mm, two of them missing",
}

_MISSING_DAYS = (9, 10)


def write(folder: Path) -> None:
    # Of the model's winters every tenth is taken, so that 15 of them show a clear warming.
    days, dates = [], []
    for back in range(14, -1, -1):
        season = list(winter(*REGION.centres(), WATER_YEAR - 10 * back))
        start = np.datetime64(f"{WATER_YEAR - back - 1}-10-01")
        days += season[::5]
        dates += [start + number for number in range(0, len(season), 5)]
    with StackWriter(folder / "synthetic_swe_winters.tif", REGION, dates, "mm", variable="swe") as writer:
        writer.write(np.array([day.swe_mm for day in days]).round())
    (folder / "synthetic_swe_files").mkdir(exist_ok=True)
    for day in season:
        date = as_time(day.date)
        if date.month == 2 and date.day not in _MISSING_DAYS:
            path = folder / "synthetic_swe_files" / f"synthetic_swe_{date:%Y%m%d}.tif"
            with StackWriter(path, REGION, ["swe"], "mm") as writer:
                writer.write(day.swe_mm.round())
