"""Folds for cross-validation. An assignment is one fold number per row."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError


def grouped_folds(groups: ArrayLike, count: int | None = 5, seed: int = 0, what: str = "stations") -> np.ndarray:
    """Folds of about equal size that keep each group whole; with no `count`, one fold per group."""
    names, numbers, sizes = np.unique(np.asarray(groups), return_inverse=True, return_counts=True)
    if len(names) < 2:
        raise InputError(
            f"Validation holds out whole {what}, so it needs at least 2, and there is {len(names)}. Add more."
        )
    if count is None or count >= len(names):
        return numbers
    shuffled = np.random.default_rng(seed).permutation(len(names))
    fold_of, filled = np.empty(len(names), int), np.zeros(count, int)
    for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        fold_of[group] = filled.argmin()
        filled[fold_of[group]] += sizes[group]
    return fold_of[numbers]


def random_folds(rows: int, count: int = 5, seed: int = 0, strata: ArrayLike | None = None) -> np.ndarray:
    """Rows dealt out at random, and evenly within each of the `strata`."""
    if rows < 2:
        raise InputError(f"Validation needs at least 2 samples, and there is {rows}. Add more.")
    order = np.random.default_rng(seed).permutation(rows)
    if strata is not None:
        order = order[np.argsort(np.asarray(strata)[order], kind="stable")]
    folds = np.empty(rows, int)
    folds[order] = np.arange(rows) % count
    return folds


def splits(folds: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each fold, the rows to train on and the rows to score."""
    return [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds)]


def block_groups(lon: ArrayLike, lat: ArrayLike, size_deg: float = 2.0) -> np.ndarray:
    """A number for each square of longitude and latitude, so that neighbours are held out together."""
    corners = np.floor(np.column_stack([np.mod(lon, 360), np.asarray(lat)]) / size_deg)
    return np.unique(corners, axis=0, return_inverse=True)[1].ravel()
