"""Plots of stations: where they are, and their records over time."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from ..io.legend import AMOUNT, Ramp

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_VECTOR_DOTS = 1_500


def draw_stations(
    axes: Axes, lon: np.ndarray, lat: np.ndarray, values: np.ndarray, label: str, ramp: Ramp = AMOUNT
) -> None:
    from matplotlib.colors import LinearSegmentedColormap

    known = values[np.isfinite(values)]
    low, high = ramp.limits(*np.percentile(known if known.size else [0], [2, 98]))
    dots = axes.scatter(
        lon,
        lat,
        c=values,
        s=float(np.clip(6_000 / len(lon), 9, 45)),
        cmap=LinearSegmentedColormap.from_list("ramp", ramp.colours),
        vmin=low,
        vmax=high,
        edgecolors="#55606b",
        linewidths=0.3,
        rasterized=len(lon) > _MOST_VECTOR_DOTS,
    )
    axes.set_aspect(1 / max(np.cos(np.radians(np.mean(lat))), 0.2), adjustable="datalim")
    axes.set(xlabel="Longitude", ylabel="Latitude")
    axes.ticklabel_format(useOffset=False)
    axes.locator_params(nbins=4)
    # At the side it would crowd a neighbouring plot's labels.
    alone = len(axes.figure.axes) == 1
    axes.figure.colorbar(dots, ax=axes, location="right" if alone else "top", aspect=25, label=label)


def draw_series(axes: Axes, dates: np.ndarray, series: Mapping[str, np.ndarray], label: str) -> None:
    """Lines that break at gaps; dots where the dates are too few or too scattered for lines."""
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    gaps = np.diff(dates) / np.timedelta64(1, "D")
    daily = gaps.size > 30 and np.median(gaps) <= 2
    breaks = np.flatnonzero(gaps > 7) + 1 if daily else np.empty(0, int)
    for name, values in series.items():
        broken = np.insert(dates, breaks, dates[breaks]), np.insert(values.astype(float), breaks, np.nan)
        axes.plot(*broken, "-" if daily else "o", label=name, linewidth=1.2, markersize=4)
    locator = AutoDateLocator(minticks=3, maxticks=8)
    axes.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
    axes.set_ylabel(label)
    if len(series) > 1:
        axes.legend()
