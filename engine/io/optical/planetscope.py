"""PlanetScope scenes and composites, with 4 or 8 bands, and their UDM2 masks."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping
from datetime import datetime

from ...errors import InputError
from .family import Calibration, Family, Part

_NAME = re.compile(
    r"(?P<scene>.*?(?P<time>20\d\d[01]\d[0-3]\d_[0-2]\d[0-5]\d[0-5]\d)(_\d{1,2})?_[0-9a-f]{4}|.*composite)"
    r"(?P<product>(_3B_(Analytic|Visual)\w*)?|(_3B)?_udm2\w*)\.tiff?",
    re.IGNORECASE,
)


def _part(path: str) -> Part | None:
    folder, name = posixpath.split(path)
    if not (found := _NAME.fullmatch(name)):
        return None
    product = found["product"].lower()
    time = datetime.strptime(found["time"], "%Y%m%d_%H%M%S") if found["time"] else None
    role = "mask" if "udm2" in product else "other" if "udm" in product else "all"
    rank = 0 if "_sr" in product else 1 if "analytic" in product else 2
    return Part(f"{folder}/{found['scene']}", role, time, rank)


def _calibration(files: Mapping[str, str]) -> Calibration | None:
    name = posixpath.basename(files["all"])
    if "_sr" in name.lower() or "_toar" in name.lower():
        return Calibration(1e-4)
    if "_3b_" in name.lower():
        raise InputError(
            f"{name} holds radiance or display colours, not surface reflectance. Order the product whose name has "
            "AnalyticMS_SR, or give a scale and an offset under Advanced."
        )
    return None


PLANETSCOPE = Family("PlanetScope", _part, _calibration, "udm2", layouts=((4, (0, 1, 2, 3)), (8, (1, 3, 5, 7))))
