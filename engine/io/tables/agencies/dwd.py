"""The daily climate and precipitation files of Germany's weather service."""

from __future__ import annotations

from ..reshaping import renamed
from ..table import Table

_COLUMNS = {
    "STATIONS_ID": "station",
    "MESS_DATUM": "date",
    "SHK_TAG": "depth (cm)",
    "SH_TAG": "depth (cm)",
    "WASH_6": "swe (mm)",
    "TMK": "temperature (°C)",
    "TNK": "tmin_c",
    "TXK": "tmax_c",
    "RSK": "precipitation (mm)",
    "RS": "precipitation (mm)",
}


def records(table: Table) -> Table | None:
    if not (table.named("STATIONS_ID") and table.named("MESS_DATUM")):
        return None
    table = renamed(table, {header: _COLUMNS.get(header.upper(), header) for header in table.names})
    table.columns.pop("eor", None)  # "end of record"
    return table
