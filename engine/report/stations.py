"""Stations as coloured dots on a map."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..io.legend import AMOUNT, Ramp
from .maps import colour_map

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_VECTOR_DOTS = 1_500


def draw_stations(
    axes: Axes, lon: np.ndarray, lat: np.ndarray, values: np.ndarray, label: str, ramp: Ramp = AMOUNT
) -> None:
    known = values[np.isfinite(values)]
    low, high = ramp.limits(*np.percentile(known if known.size else [0], [2, 98]))
    dots = axes.scatter(
        lon,
        lat,
        c=values,
        s=float(np.clip(6_000 / len(lon), 9, 45)),
        cmap=colour_map(ramp),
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
