"""NSIDC-0032, the SSM/I and SSMIS brightness temperatures on the original EASE-Grid: headerless tenths of a kelvin."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path

from ..dates import date_in_name
from ..grid import Grid
from ..netcdf_grid import EASE_NORTH, EASE_SOUTH
from ..raw_source import raw_source
from .microwave import Overpass, half_of_day
from .product import Product, ProductBand

_NAME = re.compile(
    r"EASE-(?P<platform>F\d\d)-(?P<grid>[NSM][LH])(?P<day>\d{7})(?P<half>[AD])(-V\d)?\.(?P<channel>\d\d[HV])(\.GZ)?"
)
_FIRST_SSMIS = "F16"
_CELL_M = 25_067.525
_CYLINDER = "+proj=cea +lat_ts=30 +lon_0=0 +R=6371228 +units=m"


def _grid(crs: str, cell_m: float, height: int, width: int, cols_to_origin: float) -> Grid:
    return Grid(crs, -cols_to_origin * cell_m, height / 2 * cell_m, cell_m, cell_m, height, width)


_GRIDS = {
    "NL": _grid(EASE_NORTH, _CELL_M, 721, 721, 360.5),
    "SL": _grid(EASE_SOUTH, _CELL_M, 721, 721, 360.5),
    "ML": _grid(_CYLINDER, _CELL_M, 586, 1383, 691.5),
    "NH": _grid(EASE_NORTH, _CELL_M / 2, 1441, 1441, 720.5),
    "SH": _grid(EASE_SOUTH, _CELL_M / 2, 1441, 1441, 720.5),
    "MH": _grid(_CYLINDER, _CELL_M / 2, 1171, 2766, 1382.5),
}


def overpass(path: Path) -> Overpass | None:
    """None if the name is not one of this product's."""
    parts = _NAME.fullmatch(path.name.upper())
    if not (parts and (day := date_in_name(parts["day"]))):
        return None
    platform = parts["platform"]
    satellite = f"{platform} {'SSMIS' if platform >= _FIRST_SSMIS else 'SSMI'}"
    return Overpass(satellite, day, half_of_day(parts["half"], platform), parts["channel"])


def _bands(path: Path, crs: str | None) -> list[ProductBand]:
    parts, seen = _NAME.fullmatch(path.name.upper()), overpass(path)
    if not (parts and seen):
        return []
    grid = _GRIDS[parts["grid"]]
    source = raw_source(path, replace(grid, crs=crs or grid.crs), "<u2")
    band = ProductBand(source, name=seen.band_name, time=seen.day, unit="K", scale=0.1, valid_range=(500, 3500))
    return [replace(band, product="NSIDC-0032", sensor=seen.satellite)]


PRODUCT = Product("NSIDC-0032", lambda path: overpass(path) is not None, _bands, one_day=True)
