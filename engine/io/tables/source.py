"""Where a table comes from, and the user's word on how to read it. Nothing heavy is imported here."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Union

if TYPE_CHECKING:
    import pandas as pd

    from .table import Table

TEXT_ENDINGS = (".csv", ".tsv", ".txt", ".dat", ".tab", ".psv", ".dly", ".gz", "")
WORKBOOK_ENDINGS = (".xlsx", ".xlsm")


@dataclass(frozen=True)
class TableLayer:
    """A QGIS layer as plain data: a file for us to read, values copied from the layer, or both.

    With `read_file` and `values`, the rows are the file's `lines`, and `values` are the layer's added columns.
    `points` holds the x and y of each copied feature, and `axes` the columns that a text layer takes them from.
    """

    label: str
    path: str = ""
    read_file: bool = True
    sheet: str | None = None
    crs: str | None = None
    axes: tuple[str, str] | None = None
    values: Mapping[str, Sequence[Any]] | None = None
    lines: Sequence[int] | None = None
    points: Sequence[tuple[float, float]] | None = None


TableInput = Union[str, os.PathLike[str], TableLayer, "Table", "pd.DataFrame"]


@dataclass(frozen=True)
class Reading:
    """What a table does not say for itself. `columns` and `units` are keyed by canonical name, such as `depth_cm`.

    `sheet` is a workbook's sheet or a vector file's layer, and `sites` a second table with the stations' positions.
    """

    columns: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    date_order: str | None = None
    decimal: str | None = None
    utc_offset_h: float | None = None
    crs: str | None = None
    sheet: str | None = None
    sites: TableInput | None = None


AUTOMATIC = Reading()


def table_files(*sources: TableInput | None) -> list[str]:
    """The files behind tables, which no output may replace."""
    files: list[str] = []
    for source in sources:
        if isinstance(source, str | os.PathLike):
            files.append(os.fspath(source))
        elif isinstance(source, TableLayer):
            files += [source.path] if source.path else []
        elif hasattr(type(source), "files"):
            files += source.files  # type: ignore[union-attr]
    return files
