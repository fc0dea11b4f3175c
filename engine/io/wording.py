"""Counts, lists and dates as they are said in messages and reports."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from .dates import MONTHS
from .stack import as_time
from .steps import date_runs


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[object], most: int = 8) -> str:
    """As in `a, b and c`, or past `most` of them, `a, b and 4 more`."""
    words = [str(item) for item in items]
    words = [*words[:most], f"{len(words) - most:,} more"] if len(words) > most else words
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def day_text(day: np.datetime64) -> str:
    time = as_time(day)
    return f"{time.day} {MONTHS[time.month - 1]} {time.year}"


def period_text(first: np.datetime64, last: np.datetime64) -> str:
    """As in `3 Feb to 5 Mar 2008`."""
    start, end = day_text(first), day_text(last)
    return end if start == end else f"{start.removesuffix(end[-5:])} to {end}"


def date_spans(dates: np.ndarray) -> list[str]:
    return [period_text(run[0], run[-1]) for run in date_runs(dates)]
