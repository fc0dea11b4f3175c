"""Tables in the layouts that agencies deliver, brought to one row per station and time.

A family is one module with `records(table)`, which returns None for a table that is not of its kind.
"""

from __future__ import annotations

from collections.abc import Sequence

from ..quantities import Quantity
from ..reshaping import from_long, from_wide
from ..table import Table
from . import cdec, dwd, ghcn, nrcs

_FAMILIES = (nrcs, cdec, ghcn, dwd)


def as_records(table: Table, quantities: Sequence[Quantity]) -> Table:
    for family in _FAMILIES:
        if (found := family.records(table)) is not None:
            return found
    return from_long(table, quantities) or from_wide(table, quantities) or table
