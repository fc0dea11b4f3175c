"""ERA5 and ERA5-Land in the Climate Data Store's old and new NetCDF."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..grid import Window
from ..netcdf import global_attributes, open_netcdf
from ..netcdf_source import netcdf_bands
from ..stack import Stack
from .product import Product, ProductBand, Span

_WATER: tuple[str, ...] = ("sf", "smlt", "e", "es", "pev", "ro", "sro", "ssro", "cp", "lsp", "csf", "lsf")
_WATER += ("evabs", "evaow", "evatc", "evavt")
_ENERGY = ("ssrd", "strd", "ssr", "str", "slhf", "sshf", "tisr", "fdir", "tsr", "ttr")
_TEMPERATURES = ("d2m", "skt", "tsn", "mx2t", "mn2t", "stl1", "stl2", "stl3", "stl4")
# ERA5's "snow depth" is water equivalent; only ERA5-Land has a true depth.
_QUANTITIES = {"sd": "swe", "sde": "depth", "rsn": "density", "t2m": "temperature", "tp": "precipitation"}
_QUANTITIES |= dict.fromkeys(_WATER, "water") | dict.fromkeys(_TEMPERATURES, "other temperature")
_LAND_CELL_DEGREES = 0.1
_BY_CDO = re.compile(r"\b(day|mon|year)(sum|mean|max|min)\b")
_VERSIONS = re.compile(r"_[15]$")


def _recognises(path: Path) -> bool:
    stated = global_attributes(path)
    return stated.get("GRIB_centre") == "ecmf" or "grib_to_netcdf" in str(stated.get("history", ""))


def _bands(path: Path, crs: str | None) -> list[ProductBand]:
    bands = netcdf_bands(path, crs)
    with open_netcdf(path) as file:
        mixed = "expver" in file and file["expver"].dimensions == ("expver",) and file["expver"].shape != (1,)
        step_types = {name: file[name].attribute("GRIB_stepType", "accum") for name in file.names}
        in_days = any(file[name].unit.startswith("days since") for name in file.names)
        summarised = in_days or bool(_BY_CDO.search(str(file.attributes.get("history"))))
    bands = _one_version(bands) if mixed else bands
    times = {band.time for band in bands if band.time}
    # Daily statistics and monthly means are already dated by the period that they cover.
    summarised |= len(times) > 1 and all((time.day, time.hour) == (1, 0) for time in times)
    land = abs(bands[0].source.grid.cell_height / _LAND_CELL_DEGREES - 1) < 0.01

    def span(name: str) -> Span:
        if name not in ("tp", *_WATER, *_ENERGY):
            return "instant"
        return "step" if summarised or step_types[name] != "accum" else "since midnight" if land else "past hour"

    product = "ERA5-Land" if land else "ERA5"
    return [
        replace(band, product=product, quantity=_QUANTITIES.get(band.name, band.quantity), span=span(band.name))
        for band in bands
    ]


def _one_version(bands: list[ProductBand]) -> list[ProductBand]:
    """Old files that reach into the last months hold each hour either as final (1) or as preliminary (5)."""
    versions = defaultdict(list)
    for band in bands:
        versions[_VERSIONS.sub("", band.name), band.name.endswith("_5")].append(band)
    chosen = []
    for name in dict.fromkeys(name for name, _ in versions):
        final, preliminary = versions[name, False], versions[name, True]
        grid = final[0].source.grid
        empty = np.isnan(Stack.of(final).read(Window(grid.height // 2, 0, 1, grid.width))).all(axis=(1, 2))
        pairs = zip(final, preliminary or final, empty, strict=True)
        chosen += [replace(later if lacking else first, name=name) for first, later, lacking in pairs]
    return chosen


PRODUCT = Product("ERA5", _recognises, _bands, rank=50)
