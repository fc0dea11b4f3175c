"""Sentinel-2 Level-2A: a .SAFE product, zipped or not, or loose files with one band each."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping
from datetime import datetime

from ...errors import InputError
from ..guard import read_text
from .family import SWIR, Calibration, Family, Part

BANDS = {"B2": "blue", "B3": "green", "B4": "red", "B8": "nir", "B8A": "nir", "B11": SWIR, "SCL": "mask"}

_BAND = re.compile(r"(?<![a-z0-9])(?:B0?(?P<number>8A|1[0-2]|[1-9])|SCL)(?:_(?P<metres>[126]0)m)?(?![a-z0-9])", re.I)
_MISSION = re.compile(r"sentinel|(?<![a-z0-9])(S2[A-D]?|T\d\d[A-Z]{3})(?![a-z0-9])|^(B\d[\dA]|SCL)[._]", re.I)
_TIME = re.compile(r"(?<!\d)20\d\d[01]\d[0-3]\dT[0-2]\d[0-5]\d[0-5]\d")


def _part(path: str) -> Part | None:
    folder, name = posixpath.split(path)
    product = re.match(r".*\.SAFE(?=/)", path, re.I)
    stamp = _TIME.search(posixpath.basename(product[0]) if product else name)
    time = datetime.strptime(stamp[0], "%Y%m%dT%H%M%S") if stamp else None
    if re.fullmatch(r"MTD_MSIL(2A|1C)\.xml", name):
        return Part(folder, "metadata", time)
    if not name.lower().endswith((".jp2", ".tif", ".tiff")) or not _MISSION.search(name):
        return None
    bands = list(_BAND.finditer(name))
    if len(bands) != 1 or name.startswith("MSK_"):
        return Part(product[0], "other", time) if product else None
    code = f"B{bands[0]['number'].upper()}" if bands[0]["number"] else "SCL"
    scene = product[0] if product else f"{folder}/{_BAND.sub('', posixpath.splitext(name)[0]).strip('._-')}"
    return Part(scene.rstrip("/"), BANDS.get(code, "other"), time, int(bands[0]["metres"] or 10) + (code == "B8A"))


def _calibration(files: Mapping[str, str]) -> Calibration | None:
    """From baseline 04.00 on, 1000 is added to every value. Old scenes were reprocessed, so the date does not tell."""
    if any("MSIL1C" in path for path in files.values()):
        raise InputError(f"{files['blue']} is top-of-atmosphere Level-1C. Use the Level-2A product of that scene.")
    if "metadata" in files:
        text = read_text(files["metadata"])
        if quantum := re.search(r"BOA_QUANTIFICATION_VALUE[^>]*>\s*([1-9][\d.]*)", text):
            added = re.search(r"<BOA_ADD_OFFSET [^>]*>\s*(-?[\d.]+)", text)
            return Calibration(1 / float(quantum[1]), float(added[1]) / float(quantum[1]) if added else 0.0)
    # A GeoTIFF was converted by someone, who may have removed the offset whatever its name says.
    baseline = re.search(r"MSIL2A_\d{8}T\d{6}_N(\d{4})", files["blue"])
    if baseline and files["blue"].lower().endswith(".jp2"):
        return Calibration(1e-4, -0.1 if baseline[1] >= "0400" else 0.0)
    return None


SENTINEL2 = Family("Sentinel-2 L2A", _part, _calibration, "scl")
