"""Opens a user's file with whichever driver GDAL picks, unless its name would reach a shell; see `netcdf_name`."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from typing import Any

from osgeo import gdal

from ..errors import InputError
from .guard import read_text

_SPECIAL = re.compile(r"[`$;&|<>'()\n]")
_VIRTUAL = ("VRT", "OGR_VRT")
_SOURCE_TAGS = ("sourcefilename", "sourcedataset", "srcdatasource")


def open_foreign(name: str, kind: int) -> Any:
    """`kind` is `gdal.OF_RASTER` or `gdal.OF_VECTOR`. Call it inside `reading`."""
    if sys.platform == "linux":
        _refuse_special(name, name, set())
    return gdal.OpenEx(name, kind | gdal.OF_VERBOSE_ERROR)


def _refuse_special(name: str, given: str, seen: set[str]) -> None:
    """A virtual file's sources count too. One that is no plain file, such as NETCDF:"a.nc":swe, may lead anywhere."""
    driver = gdal.IdentifyDriverEx(name, 0, ["netCDF", *_VIRTUAL])
    kind, is_file = driver.ShortName if driver else "", gdal.VSIStatL(name) is not None
    # What GDAL reads out of an archive, the library gets as bytes.
    exposed = (kind == "netCDF" and os.path.exists(name)) if is_file else (kind == "netCDF" or name != given)
    if exposed and (found := _SPECIAL.search(name)):
        raise InputError(
            f"{given} is not opened, since the NetCDF library could hand the {found[0]!r} in {name} to a shell. "
            "Take that character out of the file's or the folder's name."
        )
    if kind in _VIRTUAL and is_file and (real := os.path.realpath(name)) not in seen:
        seen.add(real)
        for source, relative in _sources(gdal.ParseXMLString(read_text(name))):
            folder = os.path.dirname(real if os.path.islink(name) else name)
            _refuse_special(os.path.join(folder, source) if relative else source, given, seen)


def _sources(node: list[Any]) -> Iterator[tuple[str, bool]]:
    """Each file that an XML tree names, and whether from the tree's own folder."""
    _, tag, *children = node
    if tag.lower() in _SOURCE_TAGS:
        flags = {child[1].lower(): child[2][1].lower() for child in children if child[0] == gdal.CXT_Attribute}
        relative = flags.get("relativetovrt", "0") not in ("0", "false", "no", "off")
        yield from ((child[1], relative) for child in children if child[0] == gdal.CXT_Text)
    for child in children:
        yield from _sources(child)
