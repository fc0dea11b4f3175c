"""Text files with any separator and encoding, read as strings."""

from __future__ import annotations

import csv
import gzip
import io
import re
import zlib
from collections import Counter
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
from charset_normalizer import from_bytes

from ...errors import InputError
from ...progress import Progress
from .agencies import ghcn
from .cells import column_kinds, read_cells
from .formulas import unshielded
from .layout import Header, find_header, records
from .table import MAX_ROWS, Table, Texts, check_size

MAX_BYTES = 2 * 2**30

_ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb2312"]
_SEPARATORS = ("\t", ";", "|", ",")
_SPACES = r"\s+"
_FIRST_LINES = 400


def read_delimited(path: Path, progress: Progress, most_rows: int | None = None) -> Table:
    """`most_rows` stops early, for a quick look."""
    data = _in_utf8(_contents(path, most_rows), path.name)
    origins = None
    if ghcn.lacks_header(data[:100].decode(errors="ignore")):
        text, origins = ghcn.with_header(data.decode())
        data = text.encode()
    first = list(islice(io.StringIO(data[: 2**21].decode(errors="ignore"), newline=""), _FIRST_LINES))
    lines = [line.rstrip("\r\n") for line in first]
    separator = _separator(lines)
    rows = [_cells(line, separator) for line in lines]
    header = _whole_header(find_header(rows, path.name), lines, separator)
    width = max(len(header.names), *(len(row) for row in rows[header.row :] if row[:1] and row[0][:1] != "#"), 1)
    check_size(path.name, data.count(b"\n") - _FIRST_LINES if len(data) > MAX_ROWS * 4 else 0, width)
    if not any(map(any, rows[header.first_record :])):
        raise InputError(f"{path.name} has a header but no records. Choose a table with records.")
    start = len("".join(first[: header.first_record]).encode())
    columns = read_cells(data, start, separator, column_kinds(rows[header.first_record :], width), path.name, progress)
    numbers = np.arange(len(columns[0].codes)) + header.first_record + 1
    numbers = numbers if origins is None else origins[numbers - 1]
    table = Table(path.name, dict(zip(map(str, range(width + 1)), columns, strict=True)), numbers, (str(path),))
    _refuse_surplus(table, len(header.names), separator)
    table = records(table, header._replace(names=[unshielded(name) for name in header.names]))
    plain = {name: _unshielded(table.texts(name)) for name in table.names}
    return replace(table, columns=dict(plain), preamble=tuple(lines[: header.row]))


def _contents(path: Path, most_rows: int | None) -> bytes:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    limit = 200 * most_rows if most_rows else MAX_BYTES
    parts: list[bytes] = []
    try:
        with opener(path, "rb") as file:
            step = min(limit, 2**27)
            while len(parts) * step <= limit and (part := file.read(step)):
                parts.append(part)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{path.name} is damaged or incomplete. Download or copy it again.") from None
    data = b"".join(parts)
    if len(data) > limit and not most_rows:
        raise InputError(f"{path.name} holds more than {limit // 2**20:,} MB of text, the most that is read. Split it.")
    if len(data) > limit:
        end = data.rfind(b"\n") + 1
        return data[: end + data[end:].startswith(b"\0")]
    return data


def _in_utf8(data: bytes, label: str) -> bytes:
    # The library's default threshold takes digits for noise, and its own best guess reads short UTF-8 files as another
    # encoding; so UTF-8 wins wherever it fits.
    found = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1.0)
    best = max(found, key=lambda one: "utf_8" in one.could_be_from_charset, default=None)
    if best is not None and ("utf_8" not in best.could_be_from_charset or best.bom):
        data = str(best).lstrip("\ufeff").encode()
    if best is None or b"\0" in data:
        raise InputError(f"{label} is not a text table. Save it as CSV in UTF-8, or as an .xlsx workbook.")
    return data.removesuffix(b"\x1a")  # the end mark of old loggers


def _cells(line: str, separator: str) -> list[str]:
    if separator == _SPACES:
        return [cell.strip('"') for cell in re.findall(r'"[^"]*"|\S+', line)]
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
    except csv.Error:
        return [line]


def _separator(lines: list[str]) -> str:
    """The one that cuts most lines into the same number of cells. A comma comes last, since numbers hold it too."""
    lines = [line for line in lines if line.strip() and not line.startswith("#")][-60:]

    def agreement(separator: str) -> float:
        counts = Counter(len(_cells(line, separator)) for line in lines)
        cut = [count for width, count in counts.items() if width > 1]
        return (max(cut) + sum(cut)) / (2 * len(lines)) if cut else 0.0

    scores = {separator: agreement(separator) for separator in _SEPARATORS}
    best = max(scores.values())
    if best < 0.5 and agreement(_SPACES) > 0.8:
        return _SPACES
    return next(separator for separator, score in scores.items() if score >= 0.8 * best) if best else ","


def _whole_header(header: Header, lines: list[str], separator: str) -> Header:
    """A name that was wrapped in a spreadsheet's cell runs over several lines."""
    start, end = header.row, header.row + 1
    if separator == _SPACES:
        return header
    if lines[start].count('"') % 2:
        opening = re.compile(f'(^|[{separator}])"[^"]*$')
        if start and opening.search(lines[start - 1]) and lines[start - 1].count('"') % 2:
            start -= 1
        elif opening.search(lines[start]):
            end += 1
    if end - start == 1:
        return header
    return Header(start, _cells(" ".join(lines[start:end]), separator), max(end, header.first_record))


def _refuse_surplus(table: Table, named: int, separator: str) -> None:
    """A cell beyond the header means that the row's values have shifted; so does a quote that swallowed lines."""
    comments = table.texts("0").where(lambda text: text.startswith("#"))
    for place, name in enumerate(table.names):
        texts = table.texts(name)
        if place >= named and any(texts.distinct) and (rows := np.flatnonzero(texts.where(bool) & ~comments)).size:
            hint = " Are decimal commas mixed with separating commas?" if separator == "," else ""
            raise InputError(
                f"{table.label}, line {table.lines[rows[0]]}: there are more cells than the header has names.{hint} "
                "Correct the line, or name every column."
            )
        if "\n" in "".join(texts.distinct):
            swallowed = texts.where(lambda text: "\n" in text and text.count(separator) >= max(named - 1, 2))
            if swallowed.any():
                line = table.lines[swallowed.argmax()]
                raise InputError(f"{table.label}, line {line}: a quotation mark is not closed. Correct the line.")


def _unshielded(texts: Texts) -> Texts:
    shielded = "'" in "".join(texts.distinct)
    return texts._replace(distinct=list(map(unshielded, texts.distinct))) if shielded else texts
