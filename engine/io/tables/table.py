"""A table as it was written, whose columns are read strictly on demand."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...errors import InputError
from .headers import plain
from .numbers import Unreadable, decimal_marks, parse_numbers, without_sentinels
from .runs import factorized
from .source import AUTOMATIC, Reading
from .times import parse_clocks, parse_times

MAX_ROWS = 20_000_000
MAX_COLUMNS = 20_000

# 007 and a 16-digit code are names: as numbers they would change.
_IDENTIFIER = re.compile(r"^(0\d|\d{16,}$|\d+[eE]\d+$)", re.MULTILINE)


class Points(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    crs: str | None


class Texts(NamedTuple):
    """A column as its distinct texts, and each row's place among them. Each text is parsed only once."""

    codes: np.ndarray
    distinct: list[str]

    @classmethod
    def of(cls, values: np.ndarray) -> Texts:
        codes, distinct = factorized(values)
        distinct = distinct.astype("datetime64[s]") if distinct.dtype.kind == "M" else distinct
        texts = [value.strip() if type(value) is str else as_text(value) for value in distinct.tolist()]
        return cls(np.where(codes < 0, len(texts), codes), [*texts, ""])

    @classmethod
    def repeated(cls, text: str, count: int) -> Texts:
        return cls(np.zeros(count, np.int8), [text])

    def where(self, test: Callable[[str], object]) -> np.ndarray:
        return np.array([bool(test(text)) for text in self.distinct], bool)[self.codes]

    def spread(self) -> np.ndarray:
        return np.array(self.distinct, object)[self.codes]


Column = Texts | np.ndarray  # an array holds numbers or datetime64, from a source that has types


@dataclass(frozen=True, eq=False)
class Table:
    """`lines` holds each row's line in the file, or its number in a layer. `preamble` stood above the header.

    `flagged` holds, under a column's header, the values that the agency marks as wrong; the column itself lacks them.
    """

    label: str
    columns: dict[str, Column]
    lines: np.ndarray
    files: tuple[str, ...] = ()
    preamble: tuple[str, ...] = ()
    points: Points | None = None
    reading: Reading = AUTOMATIC
    notes: tuple[str, ...] = ()
    row_word: str = "line"
    flagged: dict[str, np.ndarray] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    def named(self, *names: str) -> str | None:
        """The header that is the first of these names, whatever its case and punctuation."""
        by_plain = {plain(header): header for header in reversed(self.columns)}
        found = (name if name in self.columns else by_plain.get(plain(name) or "?") for name in names)
        return next(filter(None, found), None)

    def column(self, name: str) -> str:
        if header := self.named(name):
            return header
        raise InputError(f"{self.label} has no column {name!r}. Its columns are {self.listed()}.")

    def listed(self) -> str:
        return ", ".join(name[:40] for name in self.names[:30]) + (", …" if len(self.columns) > 30 else "")

    def rows(self, kept: np.ndarray) -> Table:
        """The rows that a mask or indexes choose."""
        columns = {name: _rows(column, kept) for name, column in self.columns.items()}
        points = self.points and Points(self.points.x[kept], self.points.y[kept], self.points.crs)
        flagged = {name: values[kept] for name, values in self.flagged.items()}
        return replace(self, columns=columns, lines=self.lines[kept], points=points, flagged=flagged)

    def texts(self, header: str) -> Texts:
        column = self.columns[header]
        return column if isinstance(column, Texts) else Texts.of(column)

    def text(self, header: str) -> np.ndarray:
        return self.texts(header).spread()

    def numbers(
        self, header: str, trace: bool = False, converted: Callable[[np.ndarray], np.ndarray] = np.asarray
    ) -> np.ndarray:
        """float64, NaN where missing. With `trace`, T is zero. Each distinct text is `converted` only once."""
        column = self.columns[header]
        if isinstance(column, np.ndarray) and column.dtype.kind != "M":
            return converted(without_sentinels(column))
        with self.explaining(header) as texts:
            return converted(parse_numbers(texts.distinct, self.reading.decimal, self._marks, trace))[texts.codes]

    def times(self, header: str) -> tuple[np.ndarray, np.ndarray]:
        """datetime64[s] as written, and the offsets from UTC in minutes, NaN where none is written."""
        column = self.columns[header]
        if isinstance(column, np.ndarray) and column.dtype.kind == "M":
            return column.astype("datetime64[s]"), np.full(len(self), np.nan)
        with self.explaining(header) as texts:
            times, offsets = parse_times(texts.distinct, self.reading.date_order)
        return times[texts.codes], offsets[texts.codes]

    def clocks(self, header: str) -> tuple[np.ndarray, np.ndarray]:
        """Times of day in seconds, and their offsets from UTC in minutes."""
        with self.explaining(header) as texts:
            seconds, offsets = parse_clocks(texts.distinct)
        return seconds[texts.codes], offsets[texts.codes]

    def typed(self, header: str) -> Any:
        """Numbers if every cell is one and none would change by it, else text."""
        column = self.columns[header]
        if isinstance(column, np.ndarray):
            return without_sentinels(column) if column.dtype.kind == "f" else column
        joined = "\n".join(column.distinct)
        if re.search(r"\d", joined) and not _IDENTIFIER.search(joined):
            try:
                values = parse_numbers(column.distinct, self.reading.decimal, self._marks)
            except Unreadable:
                return text_series(column)
            whole = not re.search(r"[.,eE]", joined) and not np.isnan(values[column.codes]).any()
            return (np.nan_to_num(values).astype(np.int64) if whole else values)[column.codes]
        return text_series(column)

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame({header: self.typed(header) for header in self.columns}, copy=False)

    def refusal(self, row: int, header: str, problem: str) -> InputError:
        texts = self.texts(header)
        value = texts.distinct[texts.codes[row]][:60]
        return InputError(f"{self.label}, {self.row_word} {self.lines[row]}: {value!r} in column {header!r} {problem}.")

    @contextmanager
    def explaining(self, header: str) -> Iterator[Texts]:
        """The column's texts; one that proves unreadable is refused with its line."""
        texts = self.texts(header)
        try:
            yield texts
        except Unreadable as error:
            raise self.refusal(int(np.argmax(texts.codes == error.place)), header, error.problem) from None

    @cached_property
    def _marks(self) -> set[str]:
        columns = [column.distinct for column in self.columns.values() if isinstance(column, Texts)]
        return decimal_marks(text for texts in columns[:200] for text in texts[:: len(texts) // 100 + 1])


def text_series(texts: Texts) -> pd.Series:
    """As Python strings in every version of pandas."""
    return pd.Series(texts.spread(), dtype=object, copy=False)


def as_text(value: object) -> str:
    """A typed value as text that reads back as the same value."""
    if value is None or value is pd.NaT or value is pd.NA or value != value:
        return ""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e16 else repr(float(value))
    return value.isoformat() if hasattr(value, "isoformat") else str(value).strip()


def column_of(values: pd.Series | np.ndarray) -> Column:
    """A column of any Python or pandas values. Numbers and naive times keep their type."""
    series = values if isinstance(values, pd.Series) else pd.Series(values, dtype=values.dtype, copy=False)
    if series.dtype == object and pd.api.types.infer_dtype(series) != "string":
        series = series.infer_objects()
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "iufbM":
        return series.to_numpy()
    if pd.api.types.infer_dtype(series) in ("floating", "integer", "mixed-integer-float"):
        return series.to_numpy(float, na_value=np.nan)
    return Texts.of(series.to_numpy(object))


def distinct_headers(headers: Sequence[object]) -> list[str]:
    """Every column gets a name of its own, whatever the case; a repeated one is marked as such."""
    taken: dict[str, str] = {}
    for number, header in enumerate(headers, 1):
        name = " ".join(as_text(header).split()) or f"column {number}"
        while name.casefold() in taken:
            name += f" #{number}"
        taken[name.casefold()] = name
    return list(taken.values())


def check_size(label: str, rows: int, columns: int = 0) -> None:
    for count, most, what in ((rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns")):
        if count > most:
            raise InputError(f"{label} has more than {most:,} {what}, the most that is read. Split it into parts.")


def _rows(column: Column, kept: np.ndarray) -> Column:
    if isinstance(column, np.ndarray):
        return column[kept]
    # Texts of the rows that went must not be parsed any more.
    codes, used = pd.factorize(column.codes[kept])
    return Texts(codes, [column.distinct[place] for place in used])
