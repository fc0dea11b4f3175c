"""PRISM precipitation and temperature, as BIL or GeoTIFF. The files state no unit."""

from __future__ import annotations

import re
from datetime import datetime
from pathlib import Path

from ...errors import InputError
from ..gdal_source import gdal_bands
from .product import Product, ProductBand

_NAME = re.compile(
    r"prism_(?P<variable>[a-z]+)_(?P<stage>[a-z]+)_\w+?_(?P<year>\d{4})(?P<month>\d\d)?(?P<day>\d\d)?(_bil)?\.(bil|tif)"
)
_MEANINGS = {"ppt": ("mm", "precipitation"), "tmean": ("°C", "temperature"), "tdmean": ("°C", "")}
_MEANINGS |= {"tmin": ("°C", ""), "tmax": ("°C", ""), "vpdmin": ("hPa", ""), "vpdmax": ("hPa", "")}
# A day is published several times as more stations report.
_STAGES = {"early": 1, "provisional": 2, "stable": 3}


def _recognises(path: Path) -> bool:
    return bool(_NAME.fullmatch(path.name.lower()))


def _bands(path: Path, crs: str | None) -> list[ProductBand]:
    variable, stage, year, month, day, *_ = _NAME.findall(path.name.lower())[0]
    try:
        time = datetime(int(year), int(month or 1), int(day or 1))
    except ValueError:
        raise InputError(f"The date in the name of {path} does not exist. Restore the file's name.") from None
    unit, quantity = _MEANINGS.get(variable, ("", ""))
    return [
        ProductBand.of(
            band,
            name=variable + ("" if day else "_monthly" if month else "_annual"),
            time=time,
            unit=unit,
            nodata=(*band.nodata, -9999),
            product="PRISM",
            quantity=quantity,
            preference=_STAGES.get(stage, 0),
        )
        for band in gdal_bands(path.as_posix(), crs)
    ]


PRODUCT = Product("PRISM", _recognises, _bands)
