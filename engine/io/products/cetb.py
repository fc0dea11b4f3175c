"""NSIDC-0630, the calibrated enhanced-resolution brightness temperatures (CETB), versions 1 and 2."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path

from ...errors import InputError
from ..dates import date_in_name
from ..netcdf_source import NoGrid, netcdf_bands
from .microwave import Overpass, half_of_day
from .product import Product, ProductBand

_GRID, _SATELLITE = r"EASE2_(?P<grid>[NSTM])[\d.]+km", r"(?P<platform>[A-Z\d]+)_(?P<sensor>[A-Z\d]+)"
_CHANNEL, _PASS = r"(?P<channel>[\d.]+[HVF])", r"(?P<half>[MEAD])"
_NAMES = (
    re.compile(rf"NSIDC-0630-{_GRID}-{_SATELLITE}-(?P<day>\d{{7}})-{_CHANNEL}-{_PASS}-.*\.nc4?$"),
    re.compile(rf"NSIDC0630_[A-Z]+_{_GRID}_{_SATELLITE}_{_PASS}_{_CHANNEL}_(?P<day>\d{{8}})_.*\.nc4?$"),
)
# Subsets often lose their grid mapping, so the CRS comes from the name.
_CRS = {"N": "EPSG:6931", "S": "EPSG:6932", "T": "EPSG:6933", "M": "EPSG:6933"}
_NO_VALUE = (0.0, 60000.0)


def _parts(path: Path) -> re.Match[str] | None:
    return next(filter(None, (name.search(path.name) for name in _NAMES)), None)


def overpass(path: Path) -> Overpass | None:
    """None if the name is not one of this product's."""
    parts = _parts(path)
    if not (parts and (day := date_in_name(parts["day"]))):
        return None
    half = half_of_day(parts["half"], parts["platform"])
    return Overpass(f"{parts['platform']} {parts['sensor']}", day, half, parts["channel"])


def _bands(path: Path, crs: str | None) -> list[ProductBand]:
    parts, seen = _parts(path), overpass(path)
    if not (parts and seen):
        return []
    try:
        band = netcdf_bands(path, crs or _CRS[parts["grid"]], ["TB"])[0]
    except NoGrid:
        raise InputError(
            f"{path} holds only a header: it has no brightness temperatures (variable TB). Download it again."
        ) from None
    if band.scale == 1 and band.valid_range and band.valid_range[1] > 1000:
        raise InputError(
            f"TB in {path} holds packed values, but has lost its scale_factor. "
            "Download the file again, or subset it with a tool that keeps attributes."
        )
    nodata = tuple(dict.fromkeys((*band.nodata, *_NO_VALUE)))
    return [
        replace(
            band, name=seen.band_name, time=seen.day, unit="K", nodata=nodata, product="CETB", sensor=seen.satellite
        )
    ]


PRODUCT = Product("CETB", lambda path: overpass(path) is not None, _bands, one_day=True)
