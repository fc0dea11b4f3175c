"""Units as files spell them, and conversion between those of one kind."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from ..errors import InputError


class _Unit(NamedTuple):
    kind: str
    factor: float
    spellings: str
    offset: float = 0.0


# A value in the kind's base unit is value × factor + offset. A kilogram of water per square metre is a millimetre.
_UNITS = {
    "m": _Unit("length", 1.0, "meter meters metre metres mofwaterequivalent masl"),
    "cm": _Unit("length", 0.01, "centimeter centimeters centimetre centimetres"),
    "mm": _Unit("length", 0.001, "millimeter millimeters millimetre millimetres kgm-2 kg/m2 mmw.e. mmwe"),
    "km": _Unit("length", 1000.0, "kilometer kilometers kilometre kilometres"),
    "in": _Unit("length", 0.0254, "inch inches"),
    "ft": _Unit("length", 0.3048, "foot feet ussurveyfoot ftus"),
    "mi": _Unit("length", 1609.344, "mile miles sm"),
    "K": _Unit("temperature", 1.0, "kelvin kelvins degk degreesk"),
    "°C": _Unit("temperature", 1.0, "c degc degreec degreesc celsius degreecelsius degreescelsius", 273.15),
    "°F": _Unit("temperature", 5 / 9, "f degf degreef degreesf fahrenheit", 273.15 - 32 * 5 / 9),
    "m/s": _Unit("speed", 1.0, "ms-1 mps"),
    "km/h": _Unit("speed", 1 / 3.6, "kmh kmh-1 kph km/hr"),
    "kn": _Unit("speed", 1852 / 3600, "kt kts knot knots"),
    "mph": _Unit("speed", 0.44704, "mi/h"),
    "kg/m³": _Unit("density", 1.0, "kg/m3 kgm-3 kgm3"),
    "g/cm³": _Unit("density", 1000.0, "g/cm3 gcm-3 gcm3"),
    "Pa": _Unit("pressure", 1.0, "pascal"),
    "hPa": _Unit("pressure", 100.0, "mb mbar millibar millibars"),
    "kPa": _Unit("pressure", 1000.0, ""),
    "%": _Unit("share", 0.01, "percent pct"),
    "fraction": _Unit("share", 1.0, "(0-1) 0-1"),
    "°": _Unit("angle", 1.0, "deg degree degrees"),
}
_BY_SPELLING = {word: name for name, unit in _UNITS.items() for word in [name.lower(), *unit.spellings.split()]}


@lru_cache(maxsize=1024)
def known(spelling: str) -> str | None:
    """Our name for a unit (`kg m**-2` is `mm`), or None if it is not one that can be converted."""
    return _BY_SPELLING.get(re.sub(r"[\s_*^]", "", spelling.lower()).replace("²", "2").replace("º", "°"))


def conversion(source: str, target: str, what: str) -> tuple[float, float]:
    """The factor and offset that take values of `what` (named in errors) from one unit to another."""
    old, new = _UNITS.get(known(source) or ""), _UNITS.get(known(target) or "")
    if source == target or (old is not None and old is new):
        return 1.0, 0.0
    if old is None or new is None or old.kind != new.kind:
        choices = ", ".join(name for name, unit in _UNITS.items() if new and unit.kind == new.kind) or target
        problem = f"is in {source!r}, which cannot be converted to {target}" if source else "does not state its unit"
        raise InputError(f"{what} {problem}. Choose its unit ({choices}).")
    return old.factor / new.factor, (old.offset - new.offset) / new.factor
