"""GlobSnow v3 snow water equivalent: daily files as delivered."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from ..dates import date_in_name
from ..netcdf import global_attributes, is_netcdf
from ..netcdf_source import netcdf_bands
from .product import Product, ProductBand

_DELIVERED = re.compile(r"\d{8}_northern_hemisphere_swe_0\.25grid")
# The first year of each radiometer in the record.
_SENSORS = {2009: "DMSP F17", 1996: "DMSP F13", 1992: "DMSP F11", 1988: "DMSP F08", 0: "Nimbus-7"}


def _recognises(path: Path) -> bool:
    return bool(_DELIVERED.match(path.name)) and is_netcdf(path)


def globsnow_bands(path: Path, crs: str | None) -> list[ProductBand]:
    """The files declare none of their codes: −1 is water, −2 mountain, and some days hold −2³¹."""
    bands = netcdf_bands(path, crs)
    day = None if bands[0].time else _day(path)
    return [
        ProductBand.of(
            band,
            time=band.time or day,
            valid_range=(-band.offset / band.scale, math.inf),
            product="GlobSnow",
            sensor=_sensor(band.time or day),
            quantity="swe" if band.name.lower() == "swe" else "",
        )
        for band in bands
    ]


def _like(path: Path, others: Sequence[Any]) -> Sequence[ProductBand]:
    """Opening a file costs half as much as reading it, and an archive has thousands."""
    day = _day(path)
    sources = [replace(band.source, files=(str(path),), assumed=True) for band in others]
    return [replace(band, source=one, time=day, sensor=_sensor(day)) for band, one in zip(others, sources, strict=True)]


def _day(path: Path) -> datetime | None:
    return date_in_name(path.name) or date_in_name(str(global_attributes(path).get("time_coverage_start", "")))


def _sensor(time: datetime | None) -> str:
    return next(name for year, name in _SENSORS.items() if time.year >= year) if time else ""


PRODUCT = Product("GlobSnow", _recognises, globsnow_bands, one_day=True, like=_like)
