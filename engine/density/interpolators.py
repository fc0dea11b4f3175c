"""The paper's six models. Each is one of two estimators under no weights, weights in space, or in space and time."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ..progress import SILENT, Progress
from .neighbours import SAME_DAY, Kernel, Neighbours, Search, squared_distances
from .points import KM_PER_DEGREE, Points, Scaling
from .weighted import (
    fitted_values,
    global_pattern_means,
    local_coefficients,
    pattern_means,
    regression_table,
    squared_differences,
)

NETWORKS = ("gtwnn", "gwnn", "grnn")
REGRESSIONS = ("gtwr", "gwr", "linear")
GLOBAL = ("grnn", "linear")
SAME_DAY_ONLY = ("gwnn", "gwr")

# As a variance of predictors scaled to 0–1: it damps a slope where neighbours differ by under 1% of the range.
_LOCAL_RIDGE, _GLOBAL_RIDGE = 1e-4, 1e-10


@dataclass(frozen=True)
class Settings:
    """The defaults are the paper's. `phi` is in square degrees per square day; a fixed bandwidth is in km."""

    kernel: Kernel = field(default_factory=Kernel)
    phi: float = 0.01
    spread: float = 0.5

    def describe(self, method: str) -> str:
        width = f"{self.kernel.bandwidth:.4g} km" if self.kernel.bandwidth else f"{self.kernel.neighbours} neighbours"
        parts = [] if method in GLOBAL else [width]
        if method not in GLOBAL + SAME_DAY_ONLY:
            parts.append(f"φ {self.phi:g} (a day counts as {KM_PER_DEGREE * self.phi**0.5:.3g} km)")
        return ", ".join(parts + ([f"spread {self.spread:g}"] if method not in REGRESSIONS else [])) or "none"


def search_for(method: str, observed: Points, phi: float) -> Search:
    return Search(observed.places, SAME_DAY if method in SAME_DAY_ONLY else phi * KM_PER_DEGREE**2)


class Interpolator:
    """One of the six, ready to estimate at other points. NaN where no observation has weight."""

    def __init__(self, method: str, settings: Settings, observed: Points, values: np.ndarray) -> None:
        self.method, self.settings = method, settings
        self.scaling = Scaling.of(observed)
        self._predictors, self._values = (
            self.scaling.apply(observed.predictors).astype(float),
            np.asarray(values, float),
        )
        if method in REGRESSIONS:
            self._table = regression_table(self._predictors, self._values)
        if method == "linear":
            self._line = local_coefficients(np.ones(len(values)), self._table[:, None], _GLOBAL_RIDGE)
        elif method not in GLOBAL:
            self.search = search_for(method, observed, settings.phi)

    def predict(self, points: Points, progress: Progress = SILENT) -> np.ndarray:
        wanted, (kernel, spread) = self.scaling.apply(points.predictors), (self.settings.kernel, self.settings.spread)
        if self.method == "linear":
            return self._within_observed(fitted_values(self._line, wanted))
        if self.method == "grnn":
            return self.global_estimates(wanted, [spread])[0]
        estimates, everything = np.empty(len(points)), [(np.arange(len(points)), None)]
        for rows, patch in self.search.in_patches(points.places, kernel) if self.method in NETWORKS else everything:
            progress.check()
            if patch:
                differences = squared_distances(wanted[rows].astype(float), self._predictors[patch.rows])
                estimates[rows] = pattern_means(patch.weights, differences, self._values[patch.rows], [spread])[0]
                continue
            for run, neighbours in self.search.around(points.places.take(rows), kernel):
                progress.check()
                estimates[rows[run]] = self.local_estimates(neighbours, wanted[rows[run]], [kernel], [spread])[0, 0]
        return estimates

    def global_estimates(self, wanted: np.ndarray, spreads: list[float]) -> np.ndarray:
        """Shape (spreads, points), for scaled predictors."""
        return global_pattern_means(self._predictors, self._values, wanted, spreads)

    def local_estimates(
        self, neighbours: Neighbours, wanted: np.ndarray, kernels: list[Kernel], spreads: list[float]
    ) -> np.ndarray:
        """Shape (kernels, spreads, points): one search serves every setting that tuning tries."""
        each = [neighbours.weights(kernel, np.float32 if self.method in NETWORKS else np.float64) for kernel in kernels]
        rows = neighbours.rows[:, : max(weights.shape[1] for weights in each)]
        used = [(weights, np.s_[..., : weights.shape[1]]) for weights in each]
        if self.method in NETWORKS:
            differences, values = squared_differences(self._predictors, rows, wanted), self._values[rows]
            return np.array([pattern_means(weights, differences[at], values[at], spreads) for weights, at in used])
        table = self._table.take(rows, axis=1)
        lines = [local_coefficients(weights, table[at], _LOCAL_RIDGE) for weights, at in used]
        return self._within_observed(np.array([[fitted_values(line, wanted)] for line in lines]))

    def _within_observed(self, estimates: np.ndarray) -> np.ndarray:
        """A regression can run off to densities that snow does not have."""
        return np.clip(estimates, self._values.min(), self._values.max())
