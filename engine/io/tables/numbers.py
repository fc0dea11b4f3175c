"""Strict reading of numbers from text. A value is read rightly or refused, never guessed."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

MISSING = frozenset(
    ["", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "none", "nd", "nodata", "no data", "missing"]
).union(["m", "-", "--", "---", "----", "–", "—", ".", "?", "#div/0!", "#value!", "#num!", "#nv", "\\n"])
TRACE = frozenset(["t", "tr", "trace"])
# −99.9 is not among them: it is a longitude too. The range checks catch it.
SENTINELS = (-999.0, -999.9, -999.99, -9999.0, -9999.9, -9999.99, -99999.0, -999999.0, -32768.0)

_GROUP = "[ '’\u00a0\u202f\u2009]"
_FORMS = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:(?:{_GROUP}|[{other}])\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?",
        re.ASCII,
    )
    for mark, other in (".,", ",.")
}
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}")


class Unreadable(Exception):
    """The text at `place` cannot be read; `problem` continues a sentence about it, and says what to do."""

    def __init__(self, place: int, problem: str) -> None:
        super().__init__(problem)
        self.place, self.problem = place, problem


def is_number(text: str) -> bool:
    return any(form.fullmatch(text.replace("−", "-")) for form in _FORMS.values())


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The marks that some text proves to be decimal: 1,5 proves the comma, and 1,500 proves nothing."""
    proven: set[str] = set()
    for text in texts:
        if "," in text or "." in text:
            fitting = [mark for mark, form in _FORMS.items() if form.fullmatch(text.replace("−", "-"))]
            proven.update(fitting if len(fitting) == 1 else ())
    return proven


def parse_numbers(
    texts: Sequence[str], decimal: str | None = None, elsewhere: Iterable[str] = (), trace: bool = False
) -> np.ndarray:
    """One column's stripped texts as float64, NaN where missing.

    `decimal` is the user's word, and `elsewhere` the decimal marks that the table's other columns prove.
    """
    cells = np.array(texts, object)
    values = np.full(cells.size, np.nan)
    words = [place for place, text in enumerate(texts) if not text[-1:].isdigit()]
    written = np.ones(cells.size, bool)
    for place in words:
        word = texts[place].lower()
        written[place] = not (word in MISSING or (trace and word in TRACE))
        values[place] = 0.0 if word in TRACE else np.nan
    try:
        values[written] = _written(cells[written], decimal, set(elsewhere))
    except Unreadable as error:
        raise Unreadable(int(np.flatnonzero(written)[error.place]), error.problem) from None
    return without_sentinels(values)


def without_sentinels(values: np.ndarray) -> np.ndarray:
    values = np.array(values, float)
    low = np.flatnonzero(values <= -999)
    values[low[np.isin(values[low].round(2), SENTINELS)]] = np.nan
    values[np.isinf(values)] = np.nan
    return values


def _written(cells: np.ndarray, decimal: str | None, elsewhere: set[str]) -> np.ndarray:
    if decimal != "," and (decimal or "," not in elsewhere) and not re.search(r"[^-+.\deE]", "".join(cells), re.ASCII):
        with suppress(ValueError):
            return cells.astype(float)
    texts = [text.replace("−", "-") for text in cells]
    for place, text in enumerate(texts):
        if not is_number(text):
            raise Unreadable(place, "is not a number. Correct it, or empty the cell")
    mark = decimal or _decimal_mark(texts, elsewhere)
    for place, text in enumerate(texts):
        if not _FORMS[mark].fullmatch(text):
            raise Unreadable(place, f"is not a number with {mark!r} as its decimal mark. Use one mark in the column")
    grouping = re.compile(f"{_GROUP}|[{'.' if mark == ',' else ','}]")
    return np.array([float(grouping.sub("", text).replace(",", ".")) for text in texts], float)


def _decimal_mark(texts: list[str], elsewhere: set[str]) -> str:
    if proven := decimal_marks(texts):
        return max(proven)
    marked = [place for place, text in enumerate(texts) if "," in text or "." in text]
    if not marked:
        return "."
    # 1,234 follows the rest of the table. 1.234 among decimal commas may be a thousand, or pasted from elsewhere.
    if len(elsewhere) == 1 and not any(_GROUPED.fullmatch(texts[place]) for place in marked):
        return max(elsewhere)
    raise Unreadable(marked[0], "may have a decimal mark or a thousands mark. Choose the decimal mark (DECIMAL)")
