"""The mean density of each day of a map, and its figures."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..io.legend import QUANTITY
from ..io.wording import day_text
from ..report.builder import Report
from ..report.maps import add_map

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass
class DailyMeans:
    """The mean of each band's known densities, added up over blocks."""

    total: np.ndarray
    count: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> DailyMeans:
        counts = np.array([np.count_nonzero(band > 0) for band in values])
        return cls(np.fmax(values, 0).sum(axis=(1, 2), dtype=float), counts)

    def add(self, bands: range, other: DailyMeans) -> None:
        self.total[bands] += other.total
        self.count[bands] += other.count

    @property
    def overall(self) -> float:
        return float(self.total.sum() / self.count.sum()) if self.count.any() else np.nan

    def add_figures(self, report: Report, dates: np.ndarray, path: Path) -> int:
        """The map of the middle one of the days with most snow, whose band is returned, and the course of the mean."""
        fullest = np.flatnonzero(self.count >= 0.95 * self.count.max())
        band = int(fullest[fullest.size // 2])
        add_map(report, f"Density on {day_text(dates[band])}; grey where there is no snow, too", path, QUANTITY, band)

        def draw(axes: Axes) -> None:
            axes.plot(dates, self.total / np.where(self.count, self.count, np.nan), ".-", markersize=3)
            axes.set(ylabel="Density (kg/m³)")
            axes.grid()

        if dates.size > 1:
            report.plot("Mean density of the cells with snow", lambda figure: draw(figure.subplots()), (8.0, 2.8))
        return band
