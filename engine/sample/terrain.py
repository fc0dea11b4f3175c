"""The synthetic range's elevation, basins and daily snowpack, which several methods' examples share."""

from __future__ import annotations

import json
from pathlib import Path

import numpy as np

from ..io.crs import LONLAT, transform
from ..io.grid import Grid
from ..io.writer import StackWriter
from .mountains import RANGE, elevation_m
from .winter import winter

CONTENTS = {
    "synthetic_dem.tif": "elevation of the range, m, at 250 m",
    "synthetic_basins.geojson": "four basins of the range",
    "synthetic_depth.tif": "daily snow depth of the range, cm, at 1 km",
}

# Corners as fractions of the way across and down the range.
_BASINS = {
    "Larch Creek": [(0.04, 0.06), (0.3, 0.03), (0.42, 0.25), (0.5, 0.5), (0.26, 0.55), (0.05, 0.42)],
    "Marmot River": [(0.3, 0.03), (0.7, 0.05), (0.95, 0.2), (0.92, 0.46), (0.5, 0.5), (0.42, 0.25)],
    "Pika Fork": [(0.05, 0.42), (0.26, 0.55), (0.5, 0.5), (0.62, 0.74), (0.66, 0.96), (0.14, 0.9)],
    "Raven Brook": [(0.5, 0.5), (0.92, 0.46), (0.97, 0.8), (0.66, 0.96), (0.62, 0.74)],
}


def write(folder: Path) -> None:
    fine = Grid(RANGE.crs, RANGE.west, RANGE.north, 250.0, 250.0, RANGE.height * 4, RANGE.width * 4)
    with StackWriter(folder / "synthetic_dem.tif", fine, ["elevation"], "m") as writer:
        writer.write(elevation_m(*np.broadcast_arrays(*fine.centres())).round())
    days = list(winter(*RANGE.centres()))
    dates = [day.date for day in days]
    with StackWriter(folder / "synthetic_depth.tif", RANGE, dates, "cm", variable="depth") as writer:
        writer.write(np.array([day.depth_cm for day in days]).round())
    write_polygons(folder / "synthetic_basins.geojson", RANGE, list(_BASINS.items()))


def write_polygons(
    path: Path, grid: Grid, outlines: list[tuple[str, list[tuple[float, float]]]], field: str = "name"
) -> None:
    """Named outlines, whose corners are fractions of the way across and down the grid, as GeoJSON."""
    features = []
    for name, corners in outlines:
        across, down = np.array([*corners, corners[0]]).T
        ring = np.column_stack(transform(*grid.xy(down * grid.height, across * grid.width), grid.crs, LONLAT))
        geometry = {"type": "Polygon", "coordinates": [ring.round(7).tolist()]}
        features.append({"type": "Feature", "properties": {field: name}, "geometry": geometry})
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}), encoding="utf-8")
