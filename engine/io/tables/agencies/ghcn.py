"""NOAA's Global Historical Climatology Network, daily: .dly files and CSV with a row per element or per day."""

from __future__ import annotations

import calendar
import re
from dataclasses import replace
from functools import partial

import numpy as np

from ..headers import matches
from ..quantities import LAT, LON
from ..reshaping import pivoted, renamed
from ..table import Table, Texts

# Each element's header, and the size of its stored unit.
_ELEMENTS = {
    "SNWD": ("depth (mm)", 1.0),
    "WESD": ("swe (mm)", 0.1),
    "PRCP": ("precipitation (mm)", 0.1),
    "TAVG": ("temperature (°C)", 0.1),
    "TMAX": ("tmax_c", 0.1),
    "TMIN": ("tmin_c", 0.1),
}
_ID = r"[A-Z]{2}[0-9A-Z][0-9A-Z-]{8}"
_MONTH_LINE = re.compile(rf"({_ID})(\d{{4}})(0[1-9]|1[0-2])([A-Z][A-Z0-9*]{{3}})([ \d-]{{5}}.*)")
_DAY_LINE = re.compile(rf"{_ID},\d{{8}},[A-Z][A-Z0-9*]{{3}},")
_HEADER = "ID,DATE,ELEMENT,DATA_VALUE,M_FLAG,Q_FLAG,S_FLAG,OBS_TIME\n"


def lacks_header(text: str) -> bool:
    return bool(_MONTH_LINE.match(text) or _DAY_LINE.match(text))


def with_header(text: str) -> tuple[str, np.ndarray]:
    """As CSV with a row per element and day, and the line of the file that each of its lines comes from.

    In a .dly file a line is a month, with eight characters a day.
    """
    if _DAY_LINE.match(text):
        return _HEADER + text, np.arange(len(text.splitlines()) + 1)
    rows, origins = [_HEADER], [0]
    for number, line in enumerate(text.splitlines(), 1):
        found = _MONTH_LINE.match(line)
        if found is None and line.strip():
            rows.append(f"{line[:11]},{line[11:21]},SNWD,\n")  # refused later, as no date
        elif found and found[4] in _ELEMENTS:
            station, year, month, element, days = found.groups()
            for day in range(calendar.monthrange(int(year) or 1, int(month))[1]):
                cell = days[8 * day : 8 * day + 8].ljust(8)
                rows.append(f"{station},{year}{month}{day + 1:02},{element},{cell[:5]},{cell[5]},{cell[6]}\n")
        origins += [number] * (len(rows) - len(origins))
    return "".join(rows), np.array(origins)


def records(table: Table) -> Table | None:
    return _by_element(table) or _by_day(table)


def _by_element(table: Table) -> Table | None:
    element, value = table.named("element", "attr", "elem", "datatype"), table.named("data_value", "value")
    date = table.named("date")
    if not (element and value and date) or table.named("unit", "units"):
        return None
    # NRCS and NOAA's web service use the same codes with other units, but only the archive writes no decimal point.
    elements = table.texts(element)
    if not set(elements.distinct) & set(_ELEMENTS) or "WTEQ" in elements.distinct:
        return None
    if _has_decimals(table, value):
        return None
    after = table.names[table.names.index(value) + 1 :]
    flag = table.named("q_flag") or (after[1] if len(after) >= 3 else None)
    failed = table.texts(flag).where(lambda text: len(text) == 1) if flag else np.zeros(len(table), bool)
    headers, sizes = zip(*(_ELEMENTS.get(name, ("", 1.0)) for name in elements.distinct), strict=True)
    values = table.numbers(value) * np.array(sizes)[elements.codes]
    station = table.named("station", "id", "station_id")
    position = [found.header for axis in (LON, LAT) for found in matches(table.names, axis)]
    spread = partial(pivoted, table, [*filter(None, [station]), date, *position], Texts(elements.codes, list(headers)))
    result = spread(np.where(failed, np.nan, values))
    if failed.any():
        wrong = spread(np.where(failed, values, np.nan))
        result = replace(result, flagged={name: wrong.numbers(name) for name in wrong.names if name in headers})
    return renamed(result, {station: "station"} if station else {})


def _by_day(table: Table) -> Table | None:
    """The archive's own CSV, whose numbers are whole. Orders from Climate Data Online do not say their units."""
    present = [name for name in _ELEMENTS if {name, f"{name}_ATTRIBUTES"} <= set(table.names)]
    if not present or any(_has_decimals(table, name) for name in present):
        return None
    columns = {name: table.columns[name] for name in table.names[:6] if name.split("_")[0] not in _ELEMENTS}
    columns = {"elevation_m" if name == "ELEVATION" else name: column for name, column in columns.items()}
    flagged = {}
    for name in present:
        header, size = _ELEMENTS[name]
        values = table.numbers(name) * size
        failed = table.texts(f"{name}_ATTRIBUTES").where(re.compile(r"[^,]*,[A-Z]").match)
        columns[header], flagged[header] = np.where(failed, np.nan, values), np.where(failed, values, np.nan)
    return replace(table, columns=columns, flagged=flagged)


def _has_decimals(table: Table, header: str) -> bool:
    """Depths in inches are mostly whole, but are written as 5.0."""
    return any("." in text for text in table.texts(header).distinct)
