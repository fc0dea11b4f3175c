"""Daily SWE over the synthetic region as a microwave retrieval might give it, and a series of daily similarities."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ..io.writer import StackWriter
from .mountains import REGION, elevation_m, noise
from .winter import WATER_YEAR, winter

CONTENTS = {
    "synthetic_swe_daily.tif": "daily SWE of the region, mm, at 25 km: January to April of four winters, with a lake",
    "synthetic_swe_similarity.csv": "invented day-to-day similarities of SWE maps over twelve winters and two sensors",
}

_SENSOR_CHANGE = np.datetime64(f"{WATER_YEAR - 4}-01-01")


def write(folder: Path) -> None:
    x, y = np.broadcast_arrays(*REGION.centres())
    lake = (noise(x, y, 180_000, 31) > 0.55) & (elevation_m(x, y) < 900)
    days = [
        day for year in range(WATER_YEAR - 3, WATER_YEAR + 1) for day in winter(x, y, year) if _late_winter(day.date)
    ]
    swe = np.array([day.swe_mm for day in days])
    swe *= 1 + 0.02 * np.random.default_rng(31).standard_normal(swe.shape)
    dates = [day.date for day in days]
    with StackWriter(folder / "synthetic_swe_daily.tif", REGION, dates, "mm", variable="swe") as writer:
        writer.write(np.where(lake, np.nan, swe.round()))
    lines = ["date,similarity,event,mean_swe_mm,sensor"]
    lines += [
        line
        for year in range(WATER_YEAR - 11, WATER_YEAR + 1)
        for line in _similarities(x[::8, ::8], y[::8, ::8], year)
    ]
    (folder / "synthetic_swe_similarity.csv").write_text("\n".join(lines) + "\n", encoding="utf-8")


def _late_winter(date: np.datetime64) -> bool:
    return int(str(date)[5:7]) <= 4


def _similarities(x: np.ndarray, y: np.ndarray, year: int) -> list[str]:
    """No network made these: they simply fall as more of the snow moves, and a little with the later sensor."""
    days = list(winter(x, y, year))
    swe = np.array([day.swe_mm for day in days])
    steps = np.diff(swe, axis=0, prepend=0 * swe[:1])
    moved = (np.abs(steps) / (swe + 30)).mean((1, 2)) + np.random.default_rng(year).gamma(3, 0.005, len(days))
    signs = np.sign(steps.mean((1, 2)).round())
    words = {(1, 1): "snowfall-snowfall", (-1, -1): "ablation-ablation"} | dict.fromkeys(
        [(1, -1), (-1, 1)], "snowfall-ablation"
    )
    lines = []
    for number, day in enumerate(days):
        if _late_winter(day.date):
            later = day.date >= _SENSOR_CHANGE
            event = words.get((signs[number - 1], signs[number]), "none")
            similarity = np.exp(-moved[number]) - 0.01 * later
            lines.append(f"{day.date},{similarity:.4f},{event},{day.swe_mm.mean():.1f},{'B' if later else 'A'}")
    return lines
