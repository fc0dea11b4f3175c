"""Fits any of the interpolating methods, and cross-validates it with its tuning kept inside each fold."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..learning.fitting import in_parallel
from ..learning.folds import grouped_folds
from ..progress import SILENT, Progress
from .boosted import Boosted, fit_boosted
from .interpolators import REGRESSIONS, Interpolator
from .points import Points
from .tuning import Choices, Tuning
from .words import BOOSTED

_INNER_FOLDS = 4

Runs = Mapping[str, tuple[str, Choices]]  # a method and what is fixed of it, under any name
Split = tuple[np.ndarray, np.ndarray]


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


def fit_methods(
    runs: Runs, observed: Observed, seed: int = 0, progress: Progress = SILENT
) -> dict[str, Interpolator | Boosted]:
    """Whatever their choices leave open is tuned on held-out stations of these observations."""
    points, density = observed.points, observed.density
    alone = np.ptp(observed.site) == 0  # as when a held-out winter takes all stations but one with it
    tuning = Tuning(points, grouped_folds(np.arange(len(observed)) if alone else observed.site, _INNER_FOLDS, seed))

    def fitted(method: str, choices: Choices) -> Interpolator | Boosted:
        if method == BOOSTED:
            return fit_boosted(tuning, density, choices, observed.depth_column, progress)
        return Interpolator(method, tuning.settings(method, density, choices, progress), points, density)

    # Regressions search widest, and the others then need no search of their own.
    return {name: fitted(*runs[name]) for name in sorted(runs, key=lambda name: runs[name][0] not in REGRESSIONS)}


def held_out_estimates(
    runs: Runs, observed: Observed, schemes: Sequence[Sequence[Split]], seed: int = 0, progress: Progress = SILENT
) -> list[dict[str, np.ndarray]]:
    """For each scheme of splits and each run, the estimates of the rows that it holds out; the others are NaN."""

    def estimate(job: tuple[int, Split], watch: Progress) -> dict[str, np.ndarray]:
        train, test = map(observed.take, job[1])
        return {
            name: model.predict(test.points, watch) for name, model in fit_methods(runs, train, seed, watch).items()
        }

    estimates = [{name: np.full(len(observed), np.nan) for name in runs} for _ in schemes]
    jobs = [(number, split) for number, scheme in enumerate(schemes) for split in scheme]
    for (number, (_, test)), found in in_parallel(estimate, jobs, progress):
        for name, values in found.items():
            estimates[number][name][test] = values
    return estimates


def held_out_means(values: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """The simplest baseline: the mean of the other folds."""
    return (values.sum() - np.bincount(folds, values)[folds]) / (values.size - np.bincount(folds)[folds])
