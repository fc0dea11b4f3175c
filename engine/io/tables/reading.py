"""The one way in for tables: a text file, a workbook, a vector file, a layer or a data frame."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ...errors import InputError
from ...progress import SILENT, Progress
from .source import AUTOMATIC, TEXT_ENDINGS, WORKBOOK_ENDINGS, Reading, TableInput, TableLayer
from .table import Points, Table, check_size, column_of, distinct_headers


def read_table(
    source: TableInput, reading: Reading = AUTOMATIC, progress: Progress = SILENT, most_rows: int | None = None
) -> Table:
    """`most_rows` lets a quick look stop early in a long file."""
    if isinstance(source, Table):
        return source if reading == AUTOMATIC else replace(source, reading=reading)
    if isinstance(source, pd.DataFrame):
        check_size("The table", *source.shape)
        headers = distinct_headers(source.columns)
        columns = {header: column_of(source.iloc[:, place]) for place, header in enumerate(headers)}
        table = Table("The table", columns, np.arange(len(source)) + 1, row_word="row")
    elif isinstance(source, TableLayer):
        table = _layer(source, reading, progress, most_rows)
    else:
        table = _file(Path(source), reading.sheet, progress, most_rows)
    check_size(table.label, len(table))
    if not len(table):
        raise InputError(f"{table.label} has no records. Choose another table, or clear its filter or selection.")
    return replace(table, reading=reading)


def _file(path: Path, sheet: str | None, progress: Progress, most_rows: int | None) -> Table:
    if not path.exists():
        raise InputError(f"{path} does not exist. Choose a table file or a layer.")
    if path.suffix.lower() in WORKBOOK_ENDINGS:
        from .workbook import read_workbook

        return read_workbook(path, sheet, progress, most_rows)
    if path.suffix.lower() in TEXT_ENDINGS and path.is_file():
        from .delimited import read_delimited

        return read_delimited(path, progress, most_rows)
    from .vector import read_vector

    return read_vector(path, sheet, progress, most_rows)


def _layer(layer: TableLayer, reading: Reading, progress: Progress, most_rows: int | None) -> Table:
    lines = np.asarray(layer.lines if layer.lines is not None else [], np.int64)
    if layer.read_file:
        table = _file(Path(layer.path), layer.sheet or reading.sheet, progress, None if lines.size else most_rows)
    else:
        table = Table(layer.label, {}, lines, (layer.path,) if layer.path else (), row_word="feature")
    if layer.values is not None:
        shown = np.isin(lines, table.lines)
        if layer.read_file:
            table = table.rows(np.searchsorted(table.lines, lines[shown]))
        copied = {name: column_of(np.array(values, object)[shown]) for name, values in layer.values.items()}
        table = replace(table, columns={**copied, **table.columns})
        if layer.points:
            x, y = np.array(layer.points, float)[shown].T
            return replace(table, points=Points(x, y, layer.crs))
    if layer.axes and all(axes := [table.named(axis) for axis in layer.axes]):
        x, y = (replace(table, reading=reading).numbers(str(axis)) for axis in axes)
        return replace(table, points=Points(x, y, layer.crs))
    return replace(table, points=table.points._replace(crs=layer.crs)) if table.points and layer.crs else table
