"""The rhythm of a stack's dates: its usual step, its gaps and its unbroken runs."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from .stack import Stack


def step_of(dates: np.ndarray) -> np.timedelta64:
    """The usual interval between distinct sorted dates: years, months, or a number of days."""
    gaps = np.diff(dates).astype(int)
    if not gaps.size:
        return np.timedelta64(1, "D")
    if gaps.min() >= 28 and np.any(gaps <= 31):
        return np.timedelta64(1, "M")
    if gaps.min() >= 300:
        return np.timedelta64(1, "Y")
    lengths, counts = np.unique(gaps, return_counts=True)
    # A few scattered days are a daily series with gaps.
    regular = gaps.min() > 1 and counts.max() >= max(3, gaps.size / 2)
    return np.timedelta64(int(lengths[counts.argmax()]) if regular else 1, "D")


def is_daily(dates: np.ndarray) -> bool:
    return str(step_of(dates)) == "1 days"


def missing_dates(stack: Stack) -> np.ndarray:
    """The dates at which the stack's usual step leaves a gap, as datetime64[D]."""
    dates = np.unique(stack.dates)
    step = step_of(dates)
    dates = dates.astype(f"datetime64[{np.datetime_data(step.dtype)[0]}]")
    gaps = [
        np.arange(before + step, after - step // 2, step) for before, after in pairwise(dates) if after > before + step
    ]
    return np.concatenate([dates[:0], *gaps]).astype("datetime64[D]")


def date_runs(dates: np.ndarray) -> list[np.ndarray]:
    """Sorted dates, split where they are not consecutive days."""
    return np.split(dates, np.flatnonzero(np.diff(dates) > np.timedelta64(1, "D")) + 1) if len(dates) else []
