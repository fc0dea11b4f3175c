"""The report generator of the US Natural Resources Conservation Service (SNOTEL)."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from ....errors import InputError
from ..headers import plain
from ..reshaping import melted
from ..table import Table, Texts
from ..times import MONTHS, calendar_days

_SITE = re.compile(r"#\s*(?:SNOTEL|SNOLITE|SCAN|SNOW COURSE\S*|[A-Z][A-Z /]+) (\w+): \S")
# In a report on several sites: "Virginia Lakes Ridge (846) Snow Depth (in) Start of Day Values".
_SITE_COLUMN = re.compile(r".+? \((\w*\d\w*)\) (.+\(.+\).*)")


def records(table: Table) -> Table | None:
    by_month = table.names[:2] == ["Water Year", "Day"] and all(plain(name) in MONTHS for name in table.names[2:])
    sites = [found[1] for found in map(_SITE.match, table.preamble) if found]
    columns = {name: found for name in table.names if (found := _SITE_COLUMN.fullmatch(name))}
    if columns and table.names[0] == "Date":
        blocks: dict[str, dict[str, str]] = {}
        for name, found in columns.items():
            blocks.setdefault(found[1], {})[found[2]] = name
        return melted(table, ["Date"], "station", blocks)
    if by_month:
        table = _by_day(table)
    if len(sites) == 1 and not table.named("Station Id"):
        return replace(table, columns={"station": Texts.repeated(sites[0], len(table)), **table.columns})
    return table if by_month else None


def _by_day(table: Table) -> Table:
    """A row per water year and day of the month and a column per month; the first row names what they hold."""
    months = table.names[2:]
    held = {table.text(month)[0] for month in months}
    if len(held) != 1 or table.text("Day")[0]:
        raise InputError(f"{table.label} does not say what its months hold. Export the report as a time series.")
    header = held.pop()
    blocks = {str(MONTHS[plain(month)]): {header: month} for month in months}
    table = melted(table.rows(np.arange(1, len(table))), ["Water Year", "Day"], "month", blocks)
    year, month, day = (np.nan_to_num(table.numbers(name)).astype(int) for name in ("Water Year", "month", "Day"))
    dates = calendar_days(year - (month >= 10), month, day)
    table = replace(table, columns={"date": dates, header: table.columns[header]})
    return table.rows(dates.argsort(kind="stable")[: np.count_nonzero(~np.isnat(dates))])
