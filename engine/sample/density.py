"""The synthetic snowpack's true density, to multiply with its depth or to score a density map against."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ..io.writer import StackWriter
from .mountains import RANGE
from .winter import winter

CONTENTS = {"synthetic_density.tif": "daily snow density of the range, kg/m³, at 1 km"}


def write(folder: Path) -> None:
    days = list(winter(*RANGE.centres()))
    dates = [day.date for day in days]
    with StackWriter(folder / "synthetic_density.tif", RANGE, dates, "kg/m³", variable="density") as writer:
        writer.write(np.array([np.where(day.swe_mm > 0, day.density_kg_m3, np.nan) for day in days]).round())
