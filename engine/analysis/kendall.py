"""Mann-Kendall's test and the Theil-Sen slope for many series at once."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

FEWEST_VALUES = 3

_SLOPES_AT_ONCE = 250_000  # few enough to stay in the processor's cache


@dataclass(frozen=True)
class MannKendall:
    """One value per series. All but `n` are NaN for a series with fewer than three values.

    `tau` is S over the number of pairs, `p` is two-sided, and the line is `intercept` + `slope` × time.
    """

    n: np.ndarray
    s: np.ndarray
    tau: np.ndarray
    z: np.ndarray
    p: np.ndarray
    slope: np.ndarray
    intercept: np.ndarray


def mann_kendall(values: ArrayLike, times: ArrayLike | None = None) -> MannKendall:
    """Series along the first axis, with NaN for gaps, at distinct `times` (by default 0, 1, …).

    The variance of S is corrected for ties and z for continuity (Kendall 1975); the slope is the median over all
    pairs (Sen 1968).
    """
    values = np.asarray(values)
    values = values if values.dtype == np.float32 else values.astype(np.float64)
    shape = values.shape[1:]
    times = np.arange(len(values), dtype=float) if times is None else np.asarray(times, float)
    series = values.reshape(len(values), math.prod(shape))
    counts = np.count_nonzero(~np.isnan(series), axis=0)
    s, ties, slope, intercept = np.full((4, counts.size), np.nan)
    usable = np.flatnonzero(counts >= FEWEST_VALUES)
    step = max(1, _SLOPES_AT_ONCE // max(1, len(times) * (len(times) - 1) // 2))
    for start in range(0, usable.size, step):
        some = usable[start : start + step]
        s[some], ties[some], slope[some], intercept[some] = _pairs(series[:, some], times, counts[some])
    variance = (counts * (counts - 1.0) * (2 * counts + 5) - ties) / 18
    z = (s - np.sign(s)) / np.sqrt(np.maximum(variance, 1e-300))
    # S is a whole number, so few values of z occur.
    distinct, places = np.unique(np.abs(z[usable]), return_inverse=True)
    p = np.full(counts.size, np.nan)
    p[usable] = np.array([math.erfc(value / math.sqrt(2)) for value in distinct])[places]
    tau = s / np.maximum(counts * (counts - 1.0) / 2, 1)
    return MannKendall(*(one.reshape(shape) for one in (counts, s, tau, z, p, slope, intercept)))


def _pairs(series: np.ndarray, times: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, ...]:
    """S, the tie term, slope and intercept of series of shape (times, series)."""
    earlier, later = np.triu_indices(len(times), 1)
    slopes = series[later]
    slopes -= series[earlier]
    slopes /= (times[later] - times[earlier]).astype(series.dtype)[:, None]
    s = (slopes > 0).sum(axis=0, dtype=np.int32) - (slopes < 0).sum(axis=0, dtype=np.int32)
    slope = _median(_sorted_rows(slopes), counts * (counts - 1) // 2)
    ordered = _sorted_rows(series)
    # The k-th repeat of a value adds 6k(k + 2) to Σ t(t − 1)(2t + 5).
    places = np.arange(1, len(times))
    repeats = places - np.maximum.accumulate(np.where(ordered[:, 1:] == ordered[:, :-1], 0, places), axis=1)
    ties = 6 * (repeats * (repeats + 2)).sum(axis=1)
    middle = _median(_sorted_rows(np.where(np.isnan(series), np.nan, times[:, None])), counts)
    return s, ties, slope, _median(ordered, counts) - slope * middle


def _sorted_rows(columns: np.ndarray) -> np.ndarray:
    """Each column as a sorted row, NaN last."""
    rows = np.array(columns.T, order="C")
    rows.sort(axis=1)
    return rows


def _median(ordered: np.ndarray, counts: np.ndarray) -> np.ndarray:
    rows = np.arange(len(ordered))
    return (ordered[rows, (counts - 1) // 2].astype(float) + ordered[rows, counts // 2]) / 2


def false_discovery_threshold(p: ArrayLike, alpha: float, counts: ArrayLike | None = None) -> float:
    """The largest p that is significant by Benjamini and Hochberg (1995), or −1 if none is.

    `counts` says how many tests gave each p.
    """
    p = np.ravel(p).astype(float)
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    ranks = np.cumsum(np.ones(order.size) if counts is None else np.ravel(counts)[order])
    passing = p[order][p[order] <= alpha * ranks / ranks[-1]] if order.size else order
    return float(passing[-1]) if passing.size else -1.0
