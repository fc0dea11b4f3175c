"""Finds the header among titles and comments, and the records among blank rows and footnotes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from statistics import median
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from .headers import plain, split_unit, unit_named, words_in
from .numbers import is_number
from .table import Table, distinct_headers
from .times import is_date

Rows = Sequence[Sequence[str]]

_COMMENT = re.compile(r"#([\s#=*-]|$)")
_DURATIONS = ("h", "hours", "min", "minutes")
_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|mean|average):?", re.IGNORECASE)


class Header(NamedTuple):
    row: int
    names: list[str]
    first_record: int


def filled(row: Sequence[str]) -> int:
    return sum(map(bool, row))


def is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


def find_header(rows: Rows, label: str) -> Header:
    """Among the first rows, whose cells are stripped. A row of units below the names is joined to them."""
    used = [at for at, row in enumerate(rows) if filled(row) and not _COMMENT.match(row[0])]
    used = [at for at in used if not rows[at][0].startswith("#") or filled(rows[at]) > 1]
    if not used:
        raise InputError(f"{label} is empty. Choose a table with a header and records.")
    counts = [filled(rows[at]) for at in used]
    enough = min(0.75 * max(counts), max(median(counts[len(counts) // 2 :]), 0.5 * max(counts) + 0.5))
    wide = [at for at in used if filled(rows[at]) + (filled(rows[at]) > 1 and not rows[at][0]) >= enough]
    at = wide[0]
    for below in wide[1:]:
        if any(map(is_value, rows[below])):
            break
        if filled(rows[below]) > filled(rows[at]) and not _are_units(rows[below], rows[at]):
            at = below
    names = list(rows[at])
    if _is_record(names):
        above = list(rows[at - 1]) if at else []
        if filled(above) < max(filled(names), 2) or not above[0].startswith("#"):
            raise InputError(f"{label} has no header: line {at + 1} is a record. Add a first line of column names.")
        at, names = at - 1, above
    names[0] = names[0].lstrip("# ") or names[0]
    following, *rest = [below for below in used if below > at] or [at]
    # Units stand above numbers. In a table of words, "C" is a record.
    if not (_are_units(rows[following], names) and any(is_value(cell) for below in rest[:5] for cell in rows[below])):
        return Header(at, names, at + 1)
    for place, cell in enumerate(rows[following][: len(names)]):
        stated = _ends_in(names[place], cell) or split_unit(names[place])[1] == unit_named(cell)
        if cell.strip("()[]- ") and not stated:
            names[place] += f" ({cell.strip('()[] ')})"
    return Header(at, names, following + 1)


def records(table: Table, header: Header) -> Table:
    """The table under its header's names, without blank rows, comments, repeated headers and footnotes."""
    columns = [table.texts(name) for name in table.names]
    names = [*header.names, *[""] * len(columns)][: len(columns)]
    kept = [place for place, column in enumerate(columns) if names[place] or any(column.distinct)]
    headers = distinct_headers(names)
    table = replace(table, columns={headers[place]: columns[place] for place in kept})
    columns, names = [columns[place] for place in kept], [names[place] for place in kept]
    counts: np.ndarray = np.array([column.where(bool) for column in columns]).sum(axis=0, dtype=np.int32)
    dropped = (counts == 0) | columns[0].where(_COMMENT.match)
    dropped |= (counts == 1) & columns[0].where(lambda text: text.startswith("#"))
    if names[0] in columns[0].distinct:
        dropped |= np.all([one.where(name.__eq__) for one, name in zip(columns[:3], names, strict=False)], axis=0)
    notes = []
    for row in np.flatnonzero(~dropped)[::-1][:20]:
        first = columns[0].distinct[columns[0].codes[row]]
        alone = counts[row] == 1 and len(columns) > 1 and first and not is_value(first)
        if not (alone or _TOTAL.fullmatch(first)):
            break
        dropped[row] = True
        notes.append(f"The last {table.row_word} of {table.label}, {first[:60]!r}, is not a record and was skipped.")
    return replace(table.rows(~dropped) if dropped.any() else table, notes=tuple(notes[:1]))


def _is_record(row: Sequence[str]) -> bool:
    """A wide table's header holds dates or station numbers, but never a measurement, nor a value in its first cell."""
    cells = [cell for cell in row if cell]
    dates = sum(map(is_date, cells))
    measured = any(re.fullmatch(r"-?\d+[.,]\d+", cell) for cell in cells)
    return is_value(row[0]) or (dates == 1 and sum(map(is_value, cells)) > 1) or (measured and dates > 0)


def _ends_in(name: str, unit: str) -> bool:
    return words_in(name)[1:][-1:] == [plain(unit)]


def _are_units(row: Sequence[str], names: Sequence[str]) -> bool:
    cells = [cell for cell in row if cell]
    known = [
        cell
        for cell, name in zip_longest(row, names, fillvalue="")
        if unit_named(cell) or plain(cell) in _DURATIONS or _ends_in(name, cell)
    ]
    return bool(known) and not any(map(is_value, cells)) and 2 * len(known) >= len(cells) - 2 and known != ["M"]
