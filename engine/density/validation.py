"""Fits any of the interpolating methods, and cross-validates it with its tuning kept inside each fold."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..learning.fitting import in_parallel
from ..learning.folds import grouped_folds, splits
from ..progress import SILENT, Progress
from .boosted import Boosted, fit_boosted
from .interpolators import Interpolator
from .points import Points
from .tuning import Choices, tuned_settings
from .words import BOOSTED

_INNER_FOLDS = 4


@dataclass(frozen=True)
class Observed:
    """Densities in kg/m³ at points. `site` numbers the stations, and `depth_column` is the predictor of depth."""

    points: Points
    density: np.ndarray
    site: np.ndarray
    depth_column: int | None = None

    def __len__(self) -> int:
        return len(self.density)

    def take(self, rows: np.ndarray) -> Observed:
        return replace(self, points=self.points.take(rows), density=self.density[rows], site=self.site[rows])


def fit_method(
    method: str, observed: Observed, choices: Choices, seed: int = 0, progress: Progress = SILENT
) -> Interpolator | Boosted:
    """Whatever `choices` leaves open is tuned on held-out stations of these observations."""
    points, density = observed.points, observed.density
    alone = np.ptp(observed.site) == 0  # as when a held-out winter takes all stations but one with it
    folds = grouped_folds(np.arange(len(observed)) if alone else observed.site, _INNER_FOLDS, seed)
    if method == BOOSTED:
        return fit_boosted(points, density, folds, choices, observed.depth_column, progress)
    return Interpolator(method, tuned_settings(method, points, density, folds, choices, progress), points, density)


def held_out_estimates(
    method: str,
    observed: Observed,
    folds: np.ndarray,
    choices: Choices,
    seed: int = 0,
    progress: Progress = SILENT,
    scored_folds: int | None = None,
) -> np.ndarray:
    """Each observation's estimate from the other folds. With `scored_folds`, the later folds stay NaN."""

    def estimate(split: tuple[np.ndarray, np.ndarray], watch: Progress) -> np.ndarray:
        model = fit_method(method, observed.take(split[0]), choices, seed, watch)
        return model.predict(observed.points.take(split[1]), watch)

    estimates = np.full(len(observed), np.nan)
    for (_, test), found in in_parallel(estimate, splits(folds)[:scored_folds], progress):
        estimates[test] = found
    return estimates


def held_out_means(values: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """The simplest baseline: the mean of the other folds."""
    return (values.sum() - np.bincount(folds, values)[folds]) / (values.size - np.bincount(folds)[folds])
