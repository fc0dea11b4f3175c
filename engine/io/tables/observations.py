"""Any table of station records as a frame with canonical columns and units."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from ...progress import SILENT, Progress
from .agencies import as_records
from .headers import Match, conversion, matches, recognised, split_unit
from .moments import find_moments, in_utc, states_zone, with_clock
from .positions import distinct_places, find_positions, stated_above
from .quantities import DATE, ELEVATION, LAT, LON, STATION, Quantity
from .reading import read_table
from .series import Series
from .sites import site_rows
from .source import AUTOMATIC, Reading, TableInput, table_files
from .table import Table, Texts, distinct_headers, text_series

_QUICK_ROWS = 3000


@dataclass(frozen=True)
class Observations:
    """`frame` has the table's rows in order: the canonical columns, then the user's others.

    `columns` and `units` say where each canonical column came from, and `notes` what the user should know.
    `times` are those of the records as written, with their time of day. `flagged` holds, under canonical names, the
    values that the agency marks as wrong, which are unknown in `frame`. `zoneless` times were taken as UTC
    for want of any word on their zone.
    """

    frame: pd.DataFrame
    table: Table
    files: tuple[str, ...]
    columns: dict[str, str]
    units: dict[str, str]
    notes: tuple[str, ...]
    times: np.ndarray | None = None
    flagged: dict[str, np.ndarray] = field(default_factory=dict)
    zoneless: bool = False

    @property
    def label(self) -> str:
        return self.table.label

    @property
    def lines(self) -> np.ndarray:
        return self.table.lines

    @cached_property
    def series(self) -> Series:
        return Series.of(self.frame, self.times)


@dataclass
class _Found:
    """What has been recognised so far. `used` are the headers that canonical columns replace."""

    values: dict[str, Any] = field(default_factory=dict)
    columns: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    used: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    times: np.ndarray | None = None
    flagged: dict[str, np.ndarray] = field(default_factory=dict)
    zoneless: bool = False


def read_observations(
    source: TableInput,
    needs: Sequence[Quantity] = (DATE, LON, LAT),
    wants: Sequence[Quantity] = (),
    reading: Reading = AUTOMATIC,
    progress: Progress = SILENT,
) -> Observations:
    """No row is dropped and no range is checked. `station` is always there; one of `wants` only if the table has it."""
    table = as_records(read_table(source, reading, progress), [*needs, *wants])
    asked = {quantity.name: quantity for quantity in [STATION, *needs, *wants]}
    found = _Found(notes=list(table.notes))
    _recognise(table, asked, needs, found, progress)
    if reading.sites is not None:
        _join_sites(table, asked, found, progress)
    for quantity in needs:
        if quantity.name not in found.values and quantity.name != STATION.name:
            raise missing(table, quantity)
    found.values[STATION.name] = text_series(_stations(table, found))
    kinds = {"text": 0, "date": 1, "time": 1}
    order = sorted(asked, key=lambda name: kinds.get(asked[name].kind, 3 - (name in (LON.name, LAT.name))))
    canonical = {name: found.values[name] for name in order if name in found.values}
    others = [header for header in table.names if header not in found.used]
    headers = [f"{header} (as given)" if header.casefold() in canonical else header for header in others]
    columns = [*canonical.values(), *(table.typed(header) for header in progress.part(1, 1).over(others))]
    frame = pd.DataFrame(dict(zip(distinct_headers([*canonical, *headers]), columns, strict=True)), copy=False)
    files = (*table.files, *table_files(reading.sites))
    return Observations(
        frame, table, files, found.columns, found.units, tuple(found.notes), found.times, found.flagged, found.zoneless
    )


def describe_table(
    source: TableInput, quantities: Sequence[Quantity], reading: Reading = AUTOMATIC
) -> tuple[str, dict[str, str], dict[str, str]]:
    """A sentence on the first records, and the header and unit of each quantity that is recognised in them."""
    table = read_table(source, reading, most_rows=_QUICK_ROWS)
    found = read_observations(table, (), quantities, reading)
    labels = [
        quantity.label + (f" ({found.units[quantity.name]})" if found.units.get(quantity.name) else "")
        for quantity in quantities
        if quantity.name in found.frame and quantity.name != STATION.name
    ]
    count = f"{len(found.frame):,} records" if len(table) < _QUICK_ROWS else "Records"
    sentence = f"{count} with {', '.join(labels) or 'no column that is recognised'}."
    columns = {name: header for name, header in found.columns.items() if header in table.columns}
    return " ".join([sentence, *found.notes]), columns, found.units


def missing(table: Table, quantity: Quantity, *alternatives: Quantity) -> InputError:
    remedy = f"Choose its column ({', '.join(f'{one.key}_FIELD' for one in (quantity, *alternatives))})"
    label = " or ".join(", ".join(one.label for one in (quantity, *alternatives)).rsplit(", ", 1))
    if quantity.name in (LON.name, LAT.name):
        remedy = "Choose the columns (LON_FIELD, LAT_FIELD), or a second table with the stations' positions (SITES)"
    return InputError(
        f"{table.label} has no column that is recognised as the {label}, such as {quantity.name}. "
        f"{remedy}. Its columns are {table.listed()}."
    )


def _recognise(
    table: Table, asked: dict[str, Quantity], needs: Sequence[Quantity], found: _Found, progress: Progress
) -> None:
    calendar: tuple[str, ...] = ()
    for quantity in asked.values():
        if quantity.kind in ("date", "time") and (moments := find_moments(table, quantity)):
            days = moments.times.astype("datetime64[D]").astype("datetime64[s]")
            found.values[quantity.name] = days if quantity.kind == "date" else in_utc(table, moments)
            found.columns[quantity.name], calendar = ", ".join(moments.headers), moments.headers
            found.times, found.zoneless = moments.times, quantity.kind == "time" and not states_zone(table, moments)
            with suppress(InputError):  # a date stands without its time of day, which may be a word such as "noon"
                found.times = with_clock(table, moments).times
            # A column that also holds the time of day is kept, since the date alone would lose it.
            if len(calendar) == 1 and (quantity.kind == "time" or not (days < moments.times).any()):
                found.used += calendar
    # With a second table, a column that was chosen for a coordinate may be one of that table's.
    elsewhere = table.reading.sites is not None and not table.named(table.reading.columns.get(LON.name, LON.name))
    if LON.name in asked and not elsewhere and (positions := find_positions(table, calendar)):
        found.values.update(lon=positions.lon, lat=positions.lat)
        found.columns.update(zip((LON.name, LAT.name), positions.headers, strict=False))
        found.used += [*positions.headers, *(name for name in table.names if name.lower() in (LON.name, LAT.name))]
    for quantity in asked.values():
        progress.check()
        if quantity.kind in ("number", "text") and quantity.name not in (LON.name, LAT.name):
            _read_quantity(table, quantity, quantity in needs, found)


def _read_quantity(table: Table, quantity: Quantity, needed: bool, found: _Found) -> None:
    chosen = table.reading.columns.get(quantity.name)
    try:
        match = _match(table, quantity, found.used)
        if match is None:
            return
        unit = table.reading.units.get(quantity.name) or match.unit
        what = f"Column {match.header!r} of {table.label}"
        factor, offset = _conversion(unit, quantity, what) if quantity.unit else (1.0, 0.0)
    except InputError as error:
        if needed or chosen:
            raise
        found.notes.append(f"The {quantity.label} was not read. {error}")
        return
    if quantity.kind == "text":
        texts = table.texts(match.header)
        found.values[quantity.name] = texts if quantity.name == STATION.name else text_series(texts)
    else:

        def converted(values: np.ndarray) -> np.ndarray:
            return values if (factor, offset) == (1, 0) else (values * factor + offset).round(6)

        found.values[quantity.name] = table.numbers(match.header, quantity.trace, converted)
        found.units[quantity.name] = unit
        if match.header in table.flagged:
            found.flagged[quantity.name] = converted(table.flagged[match.header])
    found.columns[quantity.name] = match.header
    found.used.append(match.header)


def _conversion(unit: str, quantity: Quantity, what: str) -> tuple[float, float]:
    try:
        return conversion(unit, quantity, what)
    except InputError as error:
        raise InputError(f"{str(error).rpartition(' (')[0]} ({quantity.key}_UNIT).") from None


def _match(table: Table, quantity: Quantity, used: list[str]) -> Match | None:
    chosen = table.reading.columns.get(quantity.name)
    if chosen is None:
        headers = [name for name in table.names if name not in used]
        match = recognised(headers, quantity, table.label)
        # An id that differs in every row counts records, not stations.
        if match and match.header.lower() == "id" and len(table) > 1 and _counts_rows(table, match.header):
            return None
        return match
    header = table.column(chosen)
    return next(iter(matches([header], quantity)), Match(0, header, split_unit(header, quantity)[1]))


def _counts_rows(table: Table, header: str) -> bool:
    dated = bool(matches(table.names, DATE))
    return dated and len(pd.unique(table.texts(header).codes)) == len(table)


def _join_sites(table: Table, asked: dict[str, Quantity], found: _Found, progress: Progress) -> None:
    reading = table.reading
    axes = {name: header for name, header in reading.columns.items() if name in (LON.name, LAT.name)}
    own = Reading(axes, {ELEVATION.name: reading.units.get(ELEVATION.name, "")}, crs=reading.crs)
    sites = read_table(reading.sites, replace(own, decimal=reading.decimal), progress.part(1, 1))
    positions = find_positions(sites)
    if positions is None:
        raise missing(sites, LON)
    heights = _Found(notes=found.notes)
    if ELEVATION.name in asked and ELEVATION.name not in found.values:
        _read_quantity(sites, ELEVATION, False, heights)
    stations = found.values.get(STATION.name) or _stated_station(table)
    rows, found.values[STATION.name], notes = site_rows(table, stations, sites, positions, found.values.get(DATE.name))
    found.notes += notes
    for name, values in {LON.name: positions.lon, LAT.name: positions.lat, **heights.values}.items():
        joined = np.append(values, np.nan)[rows]
        found.values[name] = np.where(np.isnan(joined), found.values[name], joined) if name in found.values else joined


def _stated_station(table: Table) -> Texts | None:
    name = stated_above(table, STATION)
    return Texts.repeated(name, len(table)) if name else None


def _stations(table: Table, found: _Found) -> Texts:
    """Records that name no station are told apart by their position."""
    named: Texts | None = found.values.get(STATION.name) or _stated_station(table)
    if named is not None and not (blank := named.where("".__eq__)).any():
        return named
    if LON.name not in found.values:
        return named or Texts.repeated(Path(table.label).name.split(".")[0], len(table))
    codes, places = distinct_places(found.values[LON.name], found.values[LAT.name])
    names = [
        f"{abs(lat):.5f}{'NS'[lat < 0]} {abs(lon):.5f}{'EW'[lon < 0]}" if lon + lat == lon + lat else ""
        for lon, lat in zip(*(axis.tolist() for axis in places), strict=True)
    ]
    if named is None:
        return Texts(codes, names)
    return Texts(np.where(blank, codes + len(named.distinct), named.codes), [*named.distinct, *names])
