"""Where each record was taken: from geometry, from columns, or from lines above the header."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...errors import InputError
from ..crs import LONLAT, is_geographic, transform
from .headers import matches, recognised, split_unit
from .numbers import MISSING, Unreadable, parse_numbers
from .quantities import LAT, LON, Quantity
from .table import Table

_ANGLE = re.compile(
    r"([NSEW]?)\s*(-?)(\d+(?:[.,]\d+)?)\s*(?:[°º]\s*(?:(\d+(?:[.,]\d+)?)\s*['′]\s*(?:(\d+(?:[.,]\d+)?)\s*(?:\"|″|''))?)?)?"
    r"\s*([NSEW]?)"
)


class Positions(NamedTuple):
    """`headers` are the columns of longitude and latitude, where those were the source."""

    lon: np.ndarray
    lat: np.ndarray
    headers: tuple[str, ...] = ()


def find_positions(table: Table, taken: tuple[str, ...] = ()) -> Positions | None:
    """Columns that the user chose come first, then a layer's geometry. `taken` are columns that mean something else."""
    headers = [_axis(table, axis, taken) for axis in (LON, LAT)]
    chosen = {LON.name, LAT.name} & set(table.reading.columns)
    if table.points and not chosen and (table.points.crs or not all(headers)):
        x, y, crs = table.points
        return Positions(*_lonlat(table, x, y, crs or table.reading.crs, ("x", "y")))
    if headers[0] and headers[1]:
        names = headers[0], headers[1]
        x, y = (_coordinates(table, header) for header in names)
        # A CRS is for eastings and northings; it does not turn longitudes into metres.
        in_degrees = split_unit(names[1])[0].startswith("lat") and not np.any(np.abs(y) > 360)
        crs = table.reading.crs if table.reading.crs and not (in_degrees and not chosen) else None
        return Positions(*_lonlat(table, x, y, crs, names), names if crs is None or is_geographic(crs) else ())
    above = [stated_above(table, axis) for axis in (LON, LAT)]
    if above[0] and above[1]:
        try:
            x, y = (np.full(len(table), _degrees(str(text))) for text in above)
        except ValueError:
            return None
        return Positions(*_lonlat(table, x, y, None, ("longitude", "latitude")))
    return None


def stated_above(table: Table, quantity: Quantity) -> str | None:
    """The value in a line above the header, such as `Latitude: 48.47`."""
    pairs = (re.fullmatch(r'[#\s"]*([^:=,;\t"]+)"?[:=,;\t]+[\s"]*(.+?)[\s",;]*', line) for line in table.preamble)
    stated = {pair[1].strip(): pair[2] for pair in pairs if pair}
    return next((stated[found.header] for found in matches(stated, quantity)), None)


def _axis(table: Table, axis: Quantity, taken: tuple[str, ...]) -> str | None:
    if axis.name in table.reading.columns:
        return table.column(table.reading.columns[axis.name])
    found = recognised([name for name in table.names if name not in taken], axis, table.label)
    return found.header if found else None


def _coordinates(table: Table, header: str) -> np.ndarray:
    """Numbers, or angles such as 46°30'N."""
    column = table.columns[header]
    if isinstance(column, np.ndarray):
        return table.numbers(header)
    with table.explaining(header) as texts:
        if not re.search(r"[°º]|\d\s*[NSEW]$|^[NSEW]\s*\d", "\n".join(texts.distinct), re.MULTILINE):
            # No coordinate in degrees reaches a thousand, so 46,125 and 46.125 are decimals.
            if all(re.fullmatch(r"-?\d{0,3}([.,]\d+)?", text) for text in texts.distinct[:2000]):
                return parse_numbers([text.replace(",", ".") for text in texts.distinct], ".")[texts.codes]
            return table.numbers(header)
        values = np.full(len(texts.distinct), np.nan)
        for place, text in enumerate(texts.distinct):
            try:
                values[place] = np.nan if text.lower() in MISSING else _degrees(text)
            except ValueError:
                raise Unreadable(place, "is not a coordinate. Write degrees like -119.25") from None
        return values[texts.codes]


def _degrees(text: str) -> float:
    found = _ANGLE.fullmatch(text)
    if found is None:
        raise ValueError(text)
    degrees, minutes, seconds = (float((part or "0").replace(",", ".")) for part in found.group(3, 4, 5))
    if max(minutes, seconds) >= 60:
        raise ValueError(text)
    negative = found[2] or (found[1] or found[6]) in ("S", "W")
    return (degrees + minutes / 60 + seconds / 3600) * (-1 if negative else 1)


def _lonlat(
    table: Table, x: np.ndarray, y: np.ndarray, crs: str | None, names: tuple[str, str]
) -> tuple[np.ndarray, np.ndarray]:
    if crs is None or is_geographic(crs):
        wrong = np.flatnonzero((np.abs(y) > 90) | (x < -180) | (x > 360))
        if wrong.size:
            row = wrong[0]
            where = f"{table.label}, {table.row_word} {table.lines[row]}: {names[0]} {x[row]:g}, {names[1]} {y[row]:g}"
            if abs(x[row]) <= 90 and abs(y[row]) <= 360:
                raise InputError(
                    f"{where} is not on the Earth; latitude and longitude look swapped. Correct them, or choose "
                    "their columns (LON_FIELD, LAT_FIELD)."
                )
            raise InputError(f"{where} is not in degrees. Choose the CRS of the coordinates (TABLE_CRS).")
    if crs is not None:
        codes, places = distinct_places(x, y)
        x, y = (axis[codes] for axis in transform(*places, crs, LONLAT))
    return np.where(x > 180, x - 360, x), y


def distinct_places(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, tuple[np.ndarray, np.ndarray]]:
    """Each row's number among the distinct positions, and those. Stations repeat theirs on every day."""
    (across, xs), (down, ys) = (pd.factorize(np.asarray(axis, float), use_na_sentinel=False) for axis in (x, y))
    codes, pairs = pd.factorize(across * len(ys) + down)
    return codes, (xs[pairs // max(len(ys), 1)], ys[pairs % max(len(ys), 1)])
