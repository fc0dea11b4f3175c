"""The grid of a NetCDF variable, from its coordinates: a GeoTransform attribute can contradict them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from . import crs as systems
from .grid import Grid
from .guard import collected
from .netcdf import NetCDF, Variable

# GDAL 3.6 turns EPSG:3408 and 3409 into EASE-Grid 2, 13 km away.
EASE_NORTH = "+proj=laea +lat_0=90 +lon_0=0 +R=6371228 +units=m"
EASE_SOUTH = "+proj=laea +lat_0=-90 +lon_0=0 +R=6371228 +units=m"

_AXIS_WORDS = {
    "x": {"x", "lon", "long", "longitude", "easting", "projection_x_coordinate", "degrees_east", "degree_east"},
    "y": {"y", "lat", "latitude", "northing", "projection_y_coordinate", "degrees_north", "degree_north"},
}
_UNEVEN = 0.05  # of a cell: float32 coordinates and Gaussian latitudes stay within it


@dataclass(frozen=True)
class Layout:
    """How stored rows and columns lie on `grid`. The grid's first column is stored column `roll`."""

    grid: Grid
    south_up: bool
    mirrored: bool
    roll: int


def axis_of(coordinate: Variable) -> str:
    """`x`, `y`, or nothing."""
    words = {coordinate.name.lower(), coordinate.unit.lower()}
    if not any(words & known for known in _AXIS_WORDS.values()):
        words = {str(coordinate.attribute(name, "")).lower() for name in ("standard_name", "axis")}
    return next((axis for axis, known in _AXIS_WORDS.items() if words & known), "")


def layout_of(file: NetCDF, variable: Variable, x: Variable, y: Variable, crs: str | None) -> Layout:
    crs = crs or _stated_crs(file, variable, x)
    degrees = systems.is_geographic(crs)
    across, down = _centres(x), _centres(y)
    if degrees:
        across = np.unwrap(across, period=360)
    elif x.unit.lower() in ("km", "kilometers", "kilometres"):
        across, down = (centres * 1000 / systems.metres_per_unit(crs) for centres in (across, down))
    x_step, y_step = _step(across, x), _step(down, y)
    width, height = abs(x_step or y_step), abs(y_step or x_step)
    if not width:
        raise InputError(f"{file.path} has a single cell, whose size is unknown. Download a larger area.")
    west, roll = float(across.min()) - width / 2, 0
    # Longitudes from 0 to 360 are brought to −180 to 180, where QGIS draws everything else.
    if degrees and abs(across.size * width - 360) < _UNEVEN * width and across.max() > 180:
        roll = int(np.count_nonzero(across < 180))
        west += roll * width - 360
    elif degrees and across.min() >= 180:
        west -= 360
    grid = Grid(crs, west, float(down.max()) + height / 2, width, height, down.size, across.size)
    return Layout(grid, y_step > 0, x_step < 0, roll)


def _centres(coordinate: Variable) -> np.ndarray:
    packed, (scale, offset) = coordinate.packed(), coordinate.scaling
    centres = packed.astype(np.float64)
    if packed.dtype == np.float32 and packed.size:
        # The ends set the grid, and 9.1 in float32 is meant as 9.1.
        centres[[0, -1]] = float(str(packed[0])), float(str(packed[-1]))
    return centres * scale + offset


def _step(centres: np.ndarray, coordinate: Variable) -> float:
    if centres.size < 2:
        return 0.0
    step = float(centres[-1] - centres[0]) / (centres.size - 1)
    if not np.all(np.abs(centres - centres[0] - step * np.arange(centres.size)) < _UNEVEN * abs(step)):
        raise InputError(f"{coordinate.name} in {coordinate.path} is not evenly spaced. Regrid the file first.")
    return step


def _stated_crs(file: NetCDF, variable: Variable, x: Variable) -> str:
    mapping = str(variable.attribute("grid_mapping", ""))
    stated = file[mapping].attributes if mapping in file else {}
    pole = stated.get("latitude_of_projection_origin")
    sphere = stated.get("semi_major_axis") or stated.get("earth_radius")
    centred = not stated.get("longitude_of_projection_origin")
    azimuthal = stated.get("grid_mapping_name") == "lambert_azimuthal_equal_area"
    if azimuthal and sphere == 6371228 and centred and pole in (90, -90):
        return EASE_NORTH if pole == 90 else EASE_SOUTH
    in_degrees = {x.name.lower(), x.unit.lower()} & {"lon", "long", "longitude", "degrees_east", "degree_east"}
    crs = stated.get("crs_wkt") or stated.get("spatial_ref")
    if stated and not crs and not in_degrees:
        with collected():
            reference = variable.array.GetSpatialRef()
            crs = reference.ExportToWkt() if reference else None
    if not (crs or in_degrees):
        raise InputError(f"{file.path} does not state its CRS. Add it to QGIS and set the layer's CRS, or assign one.")
    return str(crs or systems.LONLAT)
