"""The columns of a table to be written, each with one type and with every distinct value formatted once."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..blocks import run_blocks
from .runs import factorized
from .table import as_text, distinct_headers

_INSTANT = re.compile(r"time|^start$|^end$", re.IGNORECASE)
_DIGITS = 14  # drops the noise of unit conversion, as in 25.400000000000002


class Field(NamedTuple):
    """`kind` is OGR's name for the type. Row i holds `values[codes[i]]`; code −1, the last of them, is unknown."""

    kind: str
    codes: np.ndarray
    values: list[Any]

    def stored(self) -> np.ndarray:
        """For SQLite, which takes NaN for NULL, and faster than None."""
        values = self.values[:-1]
        values = [f"{value[:-1]}.000Z" for value in values] if self.kind == "DateTime" else values
        return np.array([*values, np.nan], object)


def fields_of(table: pd.DataFrame | Mapping[str, Any]) -> dict[str, Field]:
    names, columns = zip(*table.items(), strict=True) if len(table.keys()) else ((), ())
    headers = distinct_headers(names)
    formatted = run_blocks(lambda column: _field(*column), list(zip(headers, columns, strict=True)), local=True)
    return {header: field for (header, _), field in formatted}


def _field(name: str, column: Any) -> Field:
    if not isinstance(column, pd.Series):
        typed = isinstance(column, np.ndarray | pd.Index | pd.Categorical)
        column = pd.Series(column if typed else [_scalar(value) for value in column], dtype=None if typed else object)
    if column.dtype == "category":
        codes, distinct = column.cat.codes.to_numpy(), column.cat.categories
    else:
        codes, distinct = factorized(column.to_numpy()) if isinstance(column.dtype, np.dtype) else pd.factorize(column)
    kind, values = _formatted(name, pd.Series(distinct, dtype=distinct.dtype).infer_objects())
    return Field(kind, codes, [*values, None])


def _scalar(value: Any) -> Any:
    return ", ".join(map(as_text, value)) if isinstance(value, list | tuple | np.ndarray) else value


def _formatted(name: str, distinct: pd.Series) -> tuple[str, list[Any]]:
    found = pd.api.types.infer_dtype(distinct)
    if found in ("integer", "boolean"):
        return "Integer64", distinct.to_numpy(np.int64).tolist()
    if found in ("floating", "mixed-integer-float"):
        single = distinct.dtype == np.float32
        return "Real", _rounded(distinct.to_numpy(float), 7 if single else _DIGITS).tolist()
    if found in ("datetime64", "datetime", "date"):
        times = pd.to_datetime(distinct, utc=True).dt.tz_localize(None).to_numpy("datetime64[s]")
        days = times.astype("datetime64[D]")
        if (days == times).all() and not _INSTANT.search(name):
            return "Date", days.astype(str).tolist()
        return "DateTime", [f"{time}Z" for time in times.astype(str).tolist()]
    return "String", [value if type(value) is str else as_text(value) for value in distinct.tolist()]


def _rounded(values: np.ndarray, digits: int) -> np.ndarray:
    """To significant digits, where powers of ten are exact; infinity is unknown."""
    with np.errstate(all="ignore"):
        places = digits - 1 - np.floor(np.log10(np.abs(values)))
        rounded = np.round(values * 10.0**places) / 10.0**places
    return np.where((places >= 0) & (places <= 22), rounded, np.where(np.isinf(values), np.nan, values)) + 0.0
