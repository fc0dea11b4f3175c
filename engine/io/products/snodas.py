"""NOAA's SNODAS: a day's tar, or the grids taken out of it, gzipped or not, each with its header."""

from __future__ import annotations

import re
import tarfile
from pathlib import Path

from ...errors import InputError
from ..crs import LONLAT
from ..dates import date_in_name
from ..grid import Grid
from ..raw_source import open_bytes, raw_source
from .product import Product, ProductBand

_TAR = re.compile(r"SNODAS_(unmasked_)?\d{8}.*\.tar", re.IGNORECASE)
_GRID = re.compile(r"(?:us|zz)_ssmv\d(?P<code>\d{4})(?P<level>\w{4,5})[A-Z]\d{4}TTNATS(?P<day>\d{8})\w+\.dat(?:\.gz)?")
# By product code, and for precipitation its kind: name, unit, the unit's share in one stored number, quantity.
_VARIABLES = {
    "1034": ("swe", "mm", 1.0, "swe"),
    "1036": ("depth", "mm", 1.0, "depth"),
    "1038": ("snowpack_temperature", "K", 1.0, "other temperature"),
    "1039": ("blowing_snow_sublimation", "mm", 0.01, "water"),
    "1044": ("melt", "mm", 0.01, "water"),
    "1050": ("sublimation", "mm", 0.01, "water"),
    "1025SlL00": ("rain", "mm", 0.1, "water"),
    "1025SlL01": ("snowfall", "mm", 0.1, "water"),
}
_MISSING, _SATURATED = -9999, 32767


def _recognises(path: Path) -> bool:
    return bool(_TAR.fullmatch(path.name) or _GRID.fullmatch(path.name))


def _bands(path: Path, crs: str | None) -> list[ProductBand]:
    if _GRID.fullmatch(path.name):
        names = [path.name, *(found.name for found in path.parent.glob(f"{path.name.split('.')[0]}.*"))]
        return [_band(path, "", _header_name(path, path.name, names), crs)]
    with open_bytes(path) as file, tarfile.open(fileobj=file) as archive:
        names = archive.getnames()
    grids = sorted(name for name in names if _GRID.fullmatch(Path(name).name))
    if not grids:
        raise InputError(f"{path} holds no SNODAS grid. Download it again.")
    return [_band(path, name, _header_name(path, name, names), crs) for name in grids]


def _header_name(path: Path, grid: str, names: list[str]) -> str:
    stem = grid.removesuffix(".gz").removesuffix(".dat")
    found = [name for name in names if name.removesuffix(".gz") in (f"{stem}.txt", f"{stem}.Hdr")]
    if not found:
        raise InputError(f"{path} lacks the header {Path(stem).name}.txt, which gives the grid. Use the whole tar.")
    return found[0]


def _band(path: Path, member: str, header_name: str, crs: str | None) -> ProductBand:
    with open_bytes(path, header_name) if member else open_bytes(path.with_name(header_name)) as file:
        header = dict(re.findall(r"^(.+?): *(.*?)\s*$", file.read().decode("latin-1"), re.MULTILINE))
    try:
        west, north = float(header["Minimum x-axis coordinate"]), float(header["Maximum y-axis coordinate"])
        steps = float(header["X-axis resolution"]), float(header["Y-axis resolution"])
        grid = Grid(crs or LONLAT, west, north, *steps, int(header["Number of rows"]), int(header["Number of columns"]))
    except (KeyError, ValueError) as error:
        raise InputError(f"The header {header_name} of {path} is damaged ({error}). Download it again.") from None
    code, level, day = _GRID.findall(Path(member or path).name)[0]
    name, unit, scale, quantity = _VARIABLES.get(code) or _VARIABLES.get(code + level, (code, "", 1.0, ""))
    return ProductBand(
        raw_source(path, grid, ">i2", member),
        name=name,
        time=date_in_name(day),
        unit=unit,
        scale=scale,
        nodata=(_MISSING, _SATURATED),
        product="SNODAS",
        quantity=quantity,
    )


PRODUCT = Product("SNODAS", _recognises, _bands, one_day=True)
