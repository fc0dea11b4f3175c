"""Maps in reports, in the colours of the canvas."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from osgeo import gdal

from ..io import crs as systems
from ..io.gdal_source import gdal_bands
from ..io.grid import Grid
from ..io.guard import reading
from ..io.legend import Classes, Legend, Ramp
from .builder import Report

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.colors import Colormap

_LONGEST_SIDE = 800
_UNKNOWN = "#c9ced4"


def colour_map(ramp: Ramp) -> Colormap:
    from matplotlib.colors import LinearSegmentedColormap

    return LinearSegmentedColormap.from_list("ramp", ramp.colours).with_extremes(bad=_UNKNOWN)


def add_map(report: Report, caption: str, written: Path, legend: Legend, index: int = 0) -> None:
    """One band of a raster that the run has just written; it is read only if the report is saved."""

    def draw(axes: Axes) -> None:
        # Once the run is over, the file has left its staging folder.
        path = written if written.exists() else written.parent.parent / written.name
        band = gdal_bands(path)[index]
        grid = band.source.grid
        step = max(1, max(grid.shape) / _LONGEST_SIDE)
        with reading(path):
            dataset = gdal.Open(str(path))
            size = {"buf_xsize": max(1, round(grid.width / step)), "buf_ysize": max(1, round(grid.height / step))}
            packed = dataset.GetRasterBand(index + 1).ReadAsArray(**size)
        draw_map(axes, band.physical(packed), grid, legend, band.unit)

    report.plot(caption, lambda figure: draw(figure.subplots()), (8.0, 5.0))


def draw_map(axes: Axes, values: np.ndarray, grid: Grid, legend: Legend, unit: str = "") -> None:
    """Values that span the grid's extent, at any resolution, with a legend. Unknown cells are grey."""
    from matplotlib.colors import to_rgba
    from matplotlib.patches import Patch

    extent, degrees = grid.extent, systems.is_geographic(grid.crs)
    per_unit = 1.0 if degrees else systems.metres_per_unit(grid.crs) / 1000
    placing = {
        "extent": [edge * per_unit for edge in (extent.west, extent.east, extent.south, extent.north)],
        "aspect": 1 / np.cos(np.radians((extent.south + extent.north) / 2)) if degrees else 1.0,
        "interpolation": "none",
    }
    axes.set(xlabel="Longitude (°)" if degrees else "x (km)", ylabel="Latitude (°)" if degrees else "y (km)")
    if isinstance(legend, Classes):
        image = np.full((*values.shape, 4), to_rgba(_UNKNOWN))
        for entry in legend.classes:
            image[values == entry.value] = to_rgba(entry.colour)
        axes.imshow(image, **placing)
        entries = [(entry.label, entry.colour) for entry in legend.classes]
        entries += [("No data", _UNKNOWN)] if np.isnan(values).any() else []
        handles = [Patch(facecolor=colour, edgecolor="#56626f", label=label) for label, colour in entries]
        axes.legend(handles=handles, loc="upper left", bbox_to_anchor=(1.02, 1))
        return
    known = values[np.isfinite(values)]
    low, high = legend.limits(*(np.percentile(known, [0.5, 99.5]) if known.size else (0.0, 1.0)))
    image = axes.imshow(values, cmap=colour_map(legend), vmin=low, vmax=high, **placing)
    axes.figure.colorbar(image, ax=axes, shrink=0.8, label=f"{unit} (grey: unknown)".strip())
