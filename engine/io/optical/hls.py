"""Harmonized Landsat and Sentinel-2 (HLS): one file per band, with L30 or S30 in its name."""

from __future__ import annotations

import posixpath
import re
from datetime import datetime

from .family import Calibration, Family, Part
from .landsat import OLI
from .sentinel2 import BANDS

_SENSOR = re.compile(r"(?<![a-z0-9])(?:HLS)?([LS])30(?![a-z0-9])", re.IGNORECASE)
_BAND = re.compile(r"(?<![a-z0-9])(B\d[\dA]|Fmask)(?![a-z0-9])", re.IGNORECASE)
_DAY = re.compile(r"(?<!\d)(20\d\d(?:[0-2]\d\d|3[0-6]\d))(T[0-2]\d[0-5]\d[0-5]\d)?(?!\d)")


def _part(path: str) -> Part | None:
    folder, name = posixpath.split(path)
    sensor, band = _SENSOR.search(name), _BAND.search(name)
    if not (sensor and band and name.lower().endswith((".tif", ".tiff"))):
        return None
    code = band[1].upper().replace("B0", "B")
    roles = BANDS if sensor[1].upper() == "S" else {f"B{number}": role for number, role in OLI.items()}
    day = _DAY.search(name)
    time = datetime.strptime(day[1] + (day[2] or "T000000"), "%Y%jT%H%M%S") if day else None
    scene = re.sub(r"[._-]?" + band[1], "", posixpath.splitext(name)[0])
    # B8A is the band that matches Landsat's.
    return Part(f"{folder}/{scene}", "mask" if code == "FMASK" else roles.get(code, "other"), time, int(code == "B8"))


HLS = Family("HLS", _part, lambda _files: Calibration(1e-4), "fmask", fill=-9999)
