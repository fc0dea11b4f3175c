"""NOAA's Global Historical Climatology Network, daily: .dly files and CSV with a row per element or per day."""

from __future__ import annotations

import calendar
import re
from dataclasses import replace

import numpy as np

from ..reshaping import pivoted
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


def with_header(text: str) -> str:
    """As CSV with a row per element and day. In a .dly file a line is a month, with eight characters a day."""
    if _DAY_LINE.match(text):
        return _HEADER + text
    rows = [_HEADER]
    for line in filter(str.strip, text.splitlines()):
        found = _MONTH_LINE.match(line)
        if found is None:
            rows.append(f"{line[:11]},{line[11:21]},SNWD,\n")  # refused later, as no date
        elif found[4] in _ELEMENTS:
            station, year, month, element, days = found.groups()
            for day in range(calendar.monthrange(int(year) or 1, int(month))[1]):
                cell = days[8 * day : 8 * day + 8].ljust(8)
                rows.append(f"{station},{year}{month}{day + 1:02},{element},{cell[:5]},{cell[5]},{cell[6]}\n")
    return "".join(rows)


def records(table: Table) -> Table | None:
    return _by_element(table) or _by_day(table)


def _by_element(table: Table) -> Table | None:
    element, value = table.named("element", "attr", "elem", "datatype"), table.named("data_value", "value")
    date = table.named("date")
    if not (element and value and date) or table.named("unit", "units"):
        return None
    # NRCS and NOAA's web service use the same codes with other units, but only the archive's are all whole numbers.
    elements = table.texts(element)
    if not set(elements.distinct) & set(_ELEMENTS) or "WTEQ" in elements.distinct:
        return None
    values = table.numbers(value)
    if np.any(values % 1 > 0):
        return None
    after = table.names[table.names.index(value) + 1 :]
    flag = table.named("q_flag") or (after[1] if len(after) >= 3 else None)
    failed = table.texts(flag).where(lambda text: len(text) == 1) if flag else np.zeros(len(table), bool)
    headers, sizes = zip(*(_ELEMENTS.get(name, ("", 1.0)) for name in elements.distinct), strict=True)
    values = np.where(failed, np.nan, values * np.array(sizes)[elements.codes])
    station = table.named("station", "id", "station_id")
    result = pivoted(table, [*filter(None, [station]), date], Texts(elements.codes, list(headers)), values)
    columns = {"station" if name == station else name: column for name, column in result.columns.items()}
    return _noting(replace(result, columns=columns), failed & elements.where(_ELEMENTS.get))


def _by_day(table: Table) -> Table | None:
    """The archive's own CSV, whose numbers are whole. Orders from Climate Data Online do not say their units."""
    present = [name for name in _ELEMENTS if {name, f"{name}_ATTRIBUTES"} <= set(table.names)]
    if not present or any("." in text for name in present for text in table.texts(name).distinct):
        return None
    columns = {name: table.columns[name] for name in table.names[:6] if name.split("_")[0] not in _ELEMENTS}
    columns = {"elevation_m" if name == "ELEVATION" else name: column for name, column in columns.items()}
    failures = []
    for name in present:
        failures.append(table.texts(f"{name}_ATTRIBUTES").where(re.compile(r"[^,]*,[A-Z]").match))
        columns[_ELEMENTS[name][0]] = np.where(failures[-1], np.nan, table.numbers(name) * _ELEMENTS[name][1])
    return _noting(replace(table, columns=columns), np.array(failures))


def _noting(table: Table, failed: np.ndarray) -> Table:
    note = f"{failed.sum():,} values in {table.label} failed NOAA's quality checks and are unknown."
    return replace(table, notes=(*table.notes, note)) if failed.any() else table
