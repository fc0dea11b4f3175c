"""Excel workbooks, with the values that their formulas last gave."""

from __future__ import annotations

import unicodedata
import warnings
import zipfile
import zlib
from dataclasses import replace
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError  # nosec B405: only the exception's class

import numpy as np

from ...errors import InputError
from ...progress import Progress
from .delimited import MAX_BYTES
from .layout import filled, find_header, is_value, records
from .table import Table, Texts, as_text, check_size

_FIRST_ROWS = 200


def read_workbook(path: Path, sheet: str | None, progress: Progress, most_rows: int | None = None) -> Table:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InputError(f"{path.name} unpacks to more than {MAX_BYTES // 2**20:,} MB. Split it.")
        with warnings.catch_warnings(), path.open("rb") as file:
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            chosen = _sheet(openpyxl.load_workbook(file, read_only=True, data_only=True), sheet, path.name)
            rows = _rows(chosen, most_rows, progress)
    except (zipfile.BadZipFile, zlib.error, ParseError, EOFError, KeyError, ValueError):
        raise InputError(f"{path.name} is damaged or is not a workbook. Save it again as .xlsx or CSV.") from None
    header = find_header(rows[:_FIRST_ROWS], path.name)
    body = rows[header.first_record :]
    cells = [*zip_longest(header.names, *body, fillvalue="")]
    check_size(path.name, len(body), len(cells))
    columns = {str(place): Texts.of(np.array(column[1:], object)) for place, column in enumerate(cells)}
    lines = np.arange(len(body)) + header.first_record + 1
    table = records(Table(path.name, dict(columns), lines, (str(path),), row_word="row"), header)
    return replace(table, preamble=tuple(",".join(row).rstrip(",") for row in rows[: header.row]))


def _rows(sheet: Any, most: int | None, progress: Progress) -> list[list[str]]:
    sheet.reset_dimensions()  # some programs state a wrong size
    rows = []
    for row in islice(sheet.iter_rows(values_only=True), most):
        progress.check()
        rows.append([_cell(value) for value in row])
    return rows


def _cell(value: object) -> str:
    text = unicodedata.normalize("NFC", as_text(value))
    # A stored 1.234 is no thousand, whatever the cells of text around it use.
    return f"{text}0" if isinstance(value, float) and text[-4:-3] == "." and "e" not in text else text


def _sheet(book: Any, name: str | None, label: str) -> Any:
    """The one that was named, else the only visible one that holds a table."""
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if name is not None:
        if name not in sheets:
            raise InputError(f"{label} has no sheet {name!r}. Choose one of: {', '.join(sheets)} (SHEET).")
        return sheets[name]
    visible = [sheet for sheet in sheets.values() if sheet.sheet_state == "visible"] or list(sheets.values())
    tables = [sheet for sheet in visible if _holds_table(sheet)] if len(visible) > 1 else visible
    if len(tables) > 1:
        titles = ", ".join(sheet.title for sheet in tables)
        raise InputError(f"{label} has tables on several sheets: {titles}. Choose one (SHEET).")
    return (tables or visible)[0]


def _holds_table(sheet: Any) -> bool:
    return any(filled(row) > 2 and any(map(is_value, row)) for row in _rows(sheet, _FIRST_ROWS, Progress()))
