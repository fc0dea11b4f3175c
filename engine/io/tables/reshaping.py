"""Long tables (a row per variable) and wide ones (a column per station or day) as one row per station and time."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ...errors import InputError
from .headers import matches, split_unit
from .numbers import MISSING, is_number
from .quantities import DATE, ELEVATION, LAT, LON, SNOW, STATION, TIME, Quantity
from .table import Column, Table, Texts, check_size
from .times import is_date


def row_groups(keys: Sequence[np.ndarray]) -> np.ndarray:
    """A number for each distinct combination of the keys' codes, in order of first appearance."""
    groups = np.zeros(len(keys[0]), np.int64)
    for codes in keys:
        groups = pd.factorize(groups * (int(codes.max(initial=0)) + 1) + codes)[0]
    return groups


def pivoted(table: Table, keys: Sequence[str], variables: Texts, values: np.ndarray) -> Table:
    """A column for each variable that has a name. Values that repeat one get rows of their own, so none is lost."""
    kept = np.flatnonzero(variables.where(bool))
    if not kept.size:
        raise InputError(f"{table.label} holds none of the variables that are read, such as snow depth or SWE.")
    names = Texts.of(variables.spread()[kept])
    groups = row_groups([table.texts(key).codes[kept] for key in keys])
    repeats = pd.Series(groups).groupby([groups, names.codes]).cumcount().to_numpy()
    groups = row_groups([groups, repeats])
    first = kept[np.unique(groups, return_index=True)[1]]
    result = replace(table, columns={key: table.columns[key] for key in keys}).rows(first)
    cells = np.full((len(names.distinct), len(first)), np.nan)
    cells[names.codes, groups] = values[kept]
    spread = {name: column for name, column in zip(names.distinct, cells, strict=True) if name}
    return replace(result, columns={**result.columns, **spread})


def melted(table: Table, kept: Sequence[str], key: str, blocks: Mapping[str, Mapping[str, str]]) -> Table:
    """A block of rows for each value of the new column `key`; `blocks` maps it to its {new header: old header}."""
    check_size(table.label, len(table) * len(blocks))
    rows = np.tile(np.arange(len(table)), len(blocks))
    result = replace(table, columns={name: table.columns[name] for name in kept}).rows(rows)
    columns: dict[str, Column] = {key: Texts(np.repeat(np.arange(len(blocks)), len(table)), list(blocks))}
    unknown = np.full(len(table), np.nan)
    for name in dict.fromkeys(name for block in blocks.values() for name in block):
        parts = [table.numbers(block[name], trace=True) if name in block else unknown for block in blocks.values()]
        columns[name] = np.concatenate(parts)
    return replace(result, columns={**result.columns, **columns})


def renamed(table: Table, names: Mapping[str, str]) -> Table:
    """The user's choices of columns follow the new names."""
    chosen = {name: names.get(table.named(header) or "", header) for name, header in table.reading.columns.items()}
    columns = {names.get(header, header): column for header, column in table.columns.items()}
    return replace(table, columns=columns, reading=replace(table.reading, columns=chosen))


def from_long(table: Table, quantities: Sequence[Quantity]) -> Table | None:
    """A table with the columns `variable` and `value`, and perhaps `unit`."""
    variable = table.named("variable", "element", "datatype", "parameter", "quantity", "measurement", "var", "param")
    value, unit = table.named("value", "values", "wert", "valeur"), table.named("unit", "units", "einheit")
    keys = _identifying(table)
    if not (variable and value and keys) or _holds_measurements(table, quantities):
        return None
    names = table.text(variable)
    if unit:
        names = np.where(table.text(unit) == "", names, names + " (" + table.text(unit) + ")")
    return pivoted(table, keys, Texts.of(names), table.numbers(value, trace=True))


def from_wide(table: Table, quantities: Sequence[Quantity]) -> Table | None:
    """A column for each day; or a column for each station, if a second table places them.

    The cells hold the quantity that the headers or a title name, else the only one that was given a unit.
    """
    if _holds_measurements(table, quantities):
        return None
    keys = _identifying(table)
    days = [name for name in table.names if is_date(name)]
    if len(days) > 1 and not matches(table.names, DATE):
        header = _measured(table, quantities)
        kept = [name for name in table.names if name not in days]
        return melted(table, kept, DATE.name, {day: {header: day} for day in days}) if header else None
    others = [name for name in table.names if name not in keys and _is_numeric(table, name)]
    if table.reading.sites is None or matches(table.names, STATION) or not (keys and others):
        return None
    blocks: dict[str, dict[str, str]] = {}
    for name in others:
        station, header = _station_and_quantity(name, quantities) or (name, _measured(table, quantities))
        if not header:
            return None
        blocks.setdefault(station, {})[header] = name
    return melted(table, keys, STATION.name, blocks)


def _identifying(table: Table) -> list[str]:
    found = {one.header for key in (STATION, DATE, TIME, LON, LAT, ELEVATION) for one in matches(table.names, key)}
    found |= {table.named(name) or "" for name in ("year", "month", "day", "hour", *table.reading.columns.values())}
    return [name for name in table.names if name in found]


def _measurements(quantities: Sequence[Quantity]) -> list[Quantity]:
    return [one for one in quantities if one.kind == "number" and one.name not in (LON.name, LAT.name, ELEVATION.name)]


def _holds_measurements(table: Table, quantities: Sequence[Quantity]) -> bool:
    wanted = _measurements(quantities)
    chosen = (table.named(table.reading.columns.get(one.name, "")) for one in wanted)
    return not wanted or any(chosen) or any(matches(table.names, one) for one in wanted)


def _is_numeric(table: Table, header: str) -> bool:
    texts = [text for text in table.texts(header).distinct[:50] if text.lower() not in MISSING]
    return not texts or any(map(is_number, texts))


def _station_and_quantity(header: str, quantities: Sequence[Quantity]) -> tuple[str, str] | None:
    """Of a header such as `Davos depth (cm)` or `DAV_swe_mm`."""
    for place in (place for place, char in enumerate(header) if char in " _" and place):
        if any(matches([header[place + 1 :]], quantity) for quantity in _measurements(quantities)):
            return header[:place].strip(" _-:"), header[place + 1 :]
    return None


def _measured(table: Table, quantities: Sequence[Quantity]) -> str | None:
    """The header for the cells of a wide table."""
    wanted = _measurements(quantities)
    given = [one for one in wanted if table.reading.units.get(one.name)]
    if len(given) == 1:
        return given[0].name
    titles = [line.strip('#", ;\t') for line in table.preamble] + [table.label.rsplit(".", 1)[0]]
    for title in titles:
        if any(matches([title], one) and split_unit(title, one)[1] for one in wanted):
            return title
    if snow := [f"{one.key}_UNIT" for one in wanted if one in SNOW]:
        raise InputError(
            f"{table.label} has no column that is recognised as snow. If it has a column for each station or day, say "
            f"what they hold by choosing one unit ({', '.join(snow)}); otherwise choose the column "
            f"({snow[0].replace('_UNIT', '_FIELD')}). Its columns are {table.listed()}."
        )
    return None
