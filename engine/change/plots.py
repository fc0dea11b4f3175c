"""Drawing that the reports on change and on its trends share."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes

GUIDE = "#56626f"
SENSOR = "#8a6d3b"


def mark_sensor_changes(axes: Axes, changes: Iterable[tuple[object, str]], labelled: bool = True) -> None:
    """A vertical line at each position, with its text."""
    for position, text in changes:
        axes.axvline(position, color=SENSOR, linewidth=1.2)
        if labelled:
            placing = {"xycoords": ("data", "axes fraction"), "xytext": (3, 2), "textcoords": "offset points"}
            axes.annotate(text, (position, 0), color=SENSOR, fontsize=8, **placing)


def with_gaps(dates: np.ndarray, values: np.ndarray, longest_days: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """The series with NaN wherever it skips, so that no line is drawn across a gap."""
    breaks = np.flatnonzero(np.diff(dates).astype(int) > longest_days) + 1
    return np.insert(dates, breaks, dates[breaks]), np.insert(values.astype(float), breaks, np.nan)
