"""ESA Snow CCI: daily snow water equivalent, and snow cover fraction (SCFV and SCFG)."""

from __future__ import annotations

import math
import re
from dataclasses import replace
from pathlib import Path

from ..dates import date_in_name
from ..netcdf import is_netcdf
from ..netcdf_source import netcdf_bands
from .product import Product, ProductBand

_NAME = re.compile(r"\d{8}-ESACCI-L3\w_SNOW-(?:SWE|SCF[VG])-(?P<sensor>.+?)-fv(?P<version>\d+\.\d+)")
# Codes lie outside these: below zero for SWE (water, mountain, ice), and above 100 for cover (cloud, night, water).
_MEASURED = {"swe": (0, math.inf), "scf": (0, 100)}


def _recognises(path: Path) -> bool:
    return bool(_NAME.match(path.name)) and is_netcdf(path)


def _bands(path: Path, crs: str | None) -> list[ProductBand]:
    sensor, version = _NAME.findall(path.name)[0]
    return [
        replace(
            band,
            time=date_in_name(path.name),
            valid_range=_MEASURED.get(band.name[:3], band.valid_range),
            product="Snow CCI",
            sensor=sensor,
            quantity="swe" if band.name == "swe" else "",
            preference=float(version),
        )
        for band in netcdf_bands(path, crs)
    ]


PRODUCT = Product("Snow CCI", _recognises, _bands, one_day=True)
