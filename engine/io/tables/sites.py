"""Matches records to a second table that lists the stations' positions."""

from __future__ import annotations

import re
from collections import defaultdict

import numpy as np

from ...errors import InputError
from .headers import matches
from .positions import Positions
from .quantities import STATION
from .table import Table, Texts


def site_rows(
    table: Table, stations: Texts | None, sites: Table, positions: Positions, dates: np.ndarray | None
) -> tuple[np.ndarray, Texts, list[str]]:
    """Each record's row in `sites`, or −1; the records' stations; and notes on those that are not listed."""
    keys = [found.header for found in matches(sites.names, STATION)]
    if stations is None:
        if len(sites) > 1:
            raise InputError(
                f"{table.label} does not name its station, and {sites.label} lists several. Choose the station's "
                "column (STATION_FIELD), or list only that station."
            )
        return np.zeros(len(table), int), Texts.repeated(sites.text(keys[0])[0] if keys else "1", len(table)), []
    names = [stations.distinct[code] for code in np.flatnonzero(np.bincount(stations.codes))]
    listings = [_listing(sites.text(header), names) for header in keys or sites.names]
    listing = max(listings, key=len)
    if not listing:
        raise InputError(
            f"No station of {table.label}, such as {names[0]!r}, is listed in {sites.label}. Use the same station "
            "codes in both, in a column called station."
        )
    rows = np.array([listing.get(name, [-1])[0] for name in stations.distinct])[stations.codes]
    for name, listed in listing.items():
        if len({(positions.lon[row], positions.lat[row]) for row in listed}) > 1 and len(listed) > 1:
            own = stations.where(name.__eq__)
            rows[own] = _by_period(sites, name, listed, None if dates is None else dates[own])
    absent = [name for name in names if name not in listing]
    note = f"{sites.label} does not list {len(absent):,} of the stations: {', '.join(absent[:5])}"
    return rows, stations, [note + (", …" if len(absent) > 5 else ".")] if absent else []


def _listing(codes: np.ndarray, names: list[str]) -> dict[str, list[int]]:
    """The rows for each name. Case and leading zeros count only where they tell two stations apart."""
    exact, loose, spellings = defaultdict(list), defaultdict(list), defaultdict(set)
    for row, code in enumerate(codes):
        exact[code].append(row)
        loose[_loosely(code)].append(row)
    for name in names:
        spellings[_loosely(name)].add(name)
    listing = {}
    for name in filter(None, names):
        similar = loose.get(_loosely(name), [])
        if name in exact:
            listing[name] = exact[name]
        elif len({codes[row] for row in similar}) == 1 and len(spellings[_loosely(name)]) == 1:
            listing[name] = similar
    return listing


def _loosely(code: str) -> str:
    return re.sub(r"^0+(?=\d+$)", "", code.casefold())


def _by_period(sites: Table, name: str, rows: list[int], dates: np.ndarray | None) -> np.ndarray:
    """A station that moved is listed once for each place, with the day from which it stood there."""
    header = sites.named("von_datum", "from", "start", "start_date", "valid_from")
    if header is None or dates is None:
        raise InputError(
            f"{sites.label} gives station {name!r} two positions, on {sites.row_word}s {sites.lines[rows[0]]} and "
            f"{sites.lines[rows[1]]}. Keep one, or add a column `from` with the first day at each."
        )
    starts = sites.times(header)[0][rows]
    order = starts.argsort()
    return np.array(rows)[order][np.maximum(np.searchsorted(starts[order], dates, "right") - 1, 0)]
