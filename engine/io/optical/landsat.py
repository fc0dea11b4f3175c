"""Landsat 4 to 9 Collection 2 Level-2: one file per band, loose or in the delivered .tar."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping
from datetime import datetime

from ...errors import InputError
from .family import SWIR, Calibration, Family, Part

OLI = {2: "blue", 3: "green", 4: "red", 5: "nir", 6: SWIR}
_THEMATIC_MAPPER = {1: "blue", 2: "green", 3: "red", 4: "nir", 5: SWIR}

_NAME = re.compile(
    r"(?P<scene>.*L[COTE]0(?P<satellite>[4-9])_(L[12]\w\w_\d{6}|(CU|AK|HI)_\d{6})_(?P<date>20\d{6}|19\d{6})_\d{8}_02)"
    r"(_(T1|T2|RT))?_(?P<layer>[\w.]+)\.(tiff?|txt|xml)",
    re.IGNORECASE,
)


def _part(path: str) -> Part | None:
    folder, name = posixpath.split(path)
    if not (found := _NAME.fullmatch(name)) or name.lower().endswith(".aux.xml"):
        return None
    layer = found["layer"].upper()
    role = "mask" if layer.startswith("QA_PIXEL") else "metadata" if layer == "MTL" else "other"
    if band := re.match(r"(?:SR_)?B(\d)(?!\d)", layer):
        role = (OLI if found["satellite"] >= "8" else _THEMATIC_MAPPER).get(int(band[1]), "other")
    return Part(f"{folder}/{found['scene']}", role, datetime.strptime(found["date"], "%Y%m%d"))


def _calibration(files: Mapping[str, str]) -> Calibration:
    if "_SR_" not in posixpath.basename(files["blue"]).upper():
        raise InputError(f"{files['blue']} is not surface reflectance. Use the Level-2 product of that scene.")
    return Calibration(2.75e-5, -0.2)


LANDSAT = Family("Landsat Collection 2", _part, _calibration, "qa_pixel")
