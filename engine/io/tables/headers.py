"""Recognises quantities and their units in column headers. Nothing heavy is imported here."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from ...errors import InputError
from .. import units
from .quantities import Quantity

# Words that leave a header's meaning as it is.
_FILLER = re.compile(
    r"\b((start|end) of (day|month) values|local standard|local|lst|utc|gmt|wgs ?84|decimal|dd|mean|avg|average|"
    r"daily|(?<!temperature )observed|measured|value)\b"
)
_BRACKETED = re.compile(r"[(\[{]([^)\]}]*)[)\]}]")


class Match(NamedTuple):
    rank: int
    header: str
    unit: str


def words_in(header: str) -> list[str]:
    """In lower case, without accents or punctuation."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", header).replace("%", " pct ").replace("°", " deg ")
    bare = "".join(char for char in unicodedata.normalize("NFKD", spaced) if not unicodedata.combining(char))
    return re.findall(r"[^\W_]+", bare.casefold())


def plain(header: str) -> str:
    return "".join(words_in(header))


def unit_named(spelling: str, quantity: Quantity | None = None) -> str | None:
    """A unit in any punctuation: `kg_m3`, `m s-1`, `deg F`."""
    for name in quantity.scaled if quantity else ():
        if plain(name) == plain(spelling):
            return name
    words = words_in(spelling)
    forms = (spelling, "".join(words), "/".join(words), "".join(words).replace("per", "/"), "-".join(words))
    return next(filter(None, map(units.known, forms)), None) if words else None


def conversion(unit: str, quantity: Quantity, what: str) -> tuple[float, float]:
    """The factor and offset from a unit as found to the quantity's own."""
    unit = unit_named(unit, quantity) or unit
    if unit in quantity.scaled:
        return quantity.scaled[unit], 0.0
    return units.conversion(unit or (quantity.unit if quantity.assumed else ""), quantity.unit, what)


def unit_choices(quantity: Quantity) -> tuple[str, ...]:
    """The units that people use for it."""
    usual = {
        "cm": ("cm", "m", "mm", "in"),
        "mm": ("mm", "cm", "m", "in"),
        "m": ("m", "km", "ft", "mi"),
        "°C": ("°C", "°F", "K"),
        "m/s": ("m/s", "km/h", "kn", "mph"),
        "kg/m³": ("kg/m³", "g/cm³"),
        "%": ("%", "fraction"),
        "°": ("°",),
    }.get(quantity.unit, ("Pa", "hPa", "kPa") if quantity.unit.endswith("Pa") else (quantity.unit,))
    return (*usual, *quantity.scaled) if quantity.unit else ()


def split_unit(header: str, quantity: Quantity | None = None) -> tuple[str, str]:
    """The header's own words, joined, and its unit; the unit is empty if it states none."""
    stem = _FILLER.sub(" ", " ".join(words_in(_BRACKETED.sub(" ", header)))).split()
    bracketed = [text.strip() for text in _BRACKETED.findall(header)]
    for text in bracketed:
        if unit := unit_named(text, quantity):
            return "".join(stem), unit
    for start in range(max(1, len(stem) - 4), len(stem)):
        if unit := unit_named(" ".join(stem[start:]), quantity):
            # In "depth in cm", "in" is no unit.
            return "".join(stem[: start - (start > 1 and stem[start - 1] == "in")]), unit
    return "".join(stem), bracketed[0] if bracketed else ""


def matches(headers: Iterable[str], quantity: Quantity) -> list[Match]:
    """The headers that stand for the quantity, the best first."""
    ranks = {word: rank for rank, word in reversed(list(enumerate(quantity.words.split())))}
    found = []
    for header in headers:
        written = re.sub(r" #\d+$", "", header)  # without the mark of a repeated header
        whole, (stem, unit) = plain(written), split_unit(written, quantity)
        if whole == plain(quantity.name):
            found.append(Match(-1, header, quantity.unit))
        elif whole in ranks:
            found.append(Match(ranks[whole], header, quantity.implied.get(whole, "")))
        elif stem in ranks:
            found.append(Match(ranks[stem], header, unit or quantity.implied.get(stem, "")))
    return sorted(found, key=lambda match: match.rank)


def recognised(headers: Iterable[str], quantity: Quantity, label: str) -> Match | None:
    """The column of a quantity. Two that might hold different measurements are refused."""
    found = matches(headers, quantity)
    if not found:
        return None
    best = found[0]
    # Identifiers, times and positions have a best kind; of measurements, only one in two units is the same thing.
    ranked = quantity.kind != "number" or quantity.name in ("lon", "lat")
    rivals = [
        other
        for other in found[1:]
        if (other.rank == best.rank and other.unit == best.unit) or (other.rank != best.rank >= 0 and not ranked)
    ]
    if rivals:
        raise InputError(
            f"In {label}, both {best.header!r} and {rivals[0].header!r} could be the {quantity.label}. "
            f"Choose its column ({quantity.key}_FIELD)."
        )
    return best
