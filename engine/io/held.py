"""Which quantity a stack holds, so that depth is never taken for SWE, nor cloud for snow."""

from __future__ import annotations

from functools import lru_cache

from . import units
from .description import quantity_of
from .stack import Stack
from .tables.headers import matches, words_in
from .tables.quantities import DENSITY, DEPTH, SNOW_PRESSURE, SWE

_STATISTICS = {"maximum", "max", "minimum", "min", "peak", "median"}


def held_quantity(stack: Stack) -> str:
    """`swe`, `depth`, `density`, `snow_cover`, `temperature`, `precipitation`, or nothing if it does not say.

    The product has the first word, then the variable's name, then the unit. `sd` alone says nothing: it is SWE in ERA5
    and depth elsewhere.
    """
    by_unit = "density" if units.known(stack.unit) in ("kg/m³", "g/cm³") else ""
    by_name = "" if stack.names[0].lower() == "sd" else named_quantity(stack.names[0])
    return quantity_of(stack) or by_name or by_unit


@lru_cache(maxsize=256)
def named_quantity(name: str) -> str:
    """What the name of a variable or a column says."""
    words = [word for word in words_in(name) if word not in _STATISTICS]
    if words == ["snow", "cover"]:
        return "snow_cover"
    known = (("swe", SWE), ("swe", SNOW_PRESSURE), ("depth", DEPTH), ("density", DENSITY))
    found = next((word for word, quantity in known if matches([name, " ".join(words)], quantity)), "")
    return found or ("swe" if any(word.strip("0123456789") == "swe" for word in words) else "")
