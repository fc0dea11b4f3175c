"""Chooses an interpolator's settings on held-out stations, with one neighbour search for each fold and φ."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ..learning.folds import splits
from ..progress import SILENT, Progress
from .interpolators import GLOBAL, NETWORKS, SAME_DAY_ONLY, Interpolator, Settings, search_for
from .neighbours import Kernel, Neighbours
from .points import Points

_NEIGHBOURS = (8, 16, 32, 64, 128)
_REGRESSION_NEIGHBOURS = (16, 32, 64, 128, 256)
_PHIS = (0.0003, 0.002, 0.01, 0.1)
_SPREADS = (0.05, 0.1, 0.15, 0.25, 0.5, 1.0)
_SCORED_POINTS = 1500  # enough to rank the settings


@dataclass(frozen=True)
class Choices:
    """What the user has fixed; None is left to tuning. `fixed` asks for a fixed kernel in place of an adaptive one."""

    fixed: bool = False
    neighbours: int | None = None
    bandwidth_km: float | None = None
    phi: float | None = None
    spread: float | None = None

    def as_in_paper(self) -> Choices:
        """The paper's values for whatever is still open."""
        paper = Settings()
        phi = paper.phi if self.phi is None else self.phi
        neighbours, spread = self.neighbours or paper.kernel.neighbours, self.spread or paper.spread
        return replace(self, neighbours=neighbours, phi=phi, spread=spread)


TUNED = Choices()


class Tuning:
    """Folds of some points. It remembers their neighbours, so that the methods tuned on it share one search."""

    def __init__(self, points: Points, folds: np.ndarray) -> None:
        self.points, self.folds = points, folds
        self._searched: dict[tuple[int, bool, float], tuple[int, list[tuple[slice, Neighbours]]]] = {}

    def settings(self, method: str, values: np.ndarray, choices: Choices, progress: Progress = SILENT) -> Settings:
        """Those with the least squared error when each fold is estimated from the others."""
        spreads = [choices.spread or Settings().spread] if choices.spread or method not in NETWORKS else list(_SPREADS)
        timeless = method in GLOBAL + SAME_DAY_ONLY
        phis = [choices.phi] if choices.phi is not None else [Settings().phi] if timeless else list(_PHIS)
        kernels = [[Kernel()] if method in GLOBAL else _kernels(method, self.points, phi, choices) for phi in phis]
        errors = np.zeros((len(phis), len(kernels[0]), len(spreads)))
        for fold, (train, test) in enumerate(splits(self.folds) if errors.size > 1 else ()):
            test = _thinned(test, _SCORED_POINTS // (self.folds.max() + 1))
            known, held_out = self.points.take(train), self.points.take(test)
            model = Interpolator(method, Settings(), known, values[train])
            wanted = model.scaling.apply(held_out.predictors)
            for error, phi, tried in zip(errors, phis, kernels, strict=True):
                progress.check()
                if method in GLOBAL:
                    estimates = model.global_estimates(wanted, spreads)[None]
                else:
                    runs = self._around(fold, method, phi, known, held_out, tried[-1])
                    each = [model.local_estimates(found, wanted[rows], tried, spreads) for rows, found in runs]
                    estimates = np.concatenate(each, axis=2)
                # A kernel that reaches no observation must not win by leaving the hard points out.
                error += np.square(np.nan_to_num(estimates, nan=values[train].mean()) - values[test]).sum(axis=2)
        at_phi, at_kernel, at_spread = np.unravel_index(errors.argmin(), errors.shape)
        return Settings(kernels[at_phi][at_kernel], phis[at_phi], spreads[at_spread])

    def _around(
        self, fold: int, method: str, phi: float, known: Points, held_out: Points, kernel: Kernel
    ) -> Iterable[tuple[slice, Neighbours]]:
        if kernel.bandwidth or kernel.neighbours > _REGRESSION_NEIGHBOURS[-1]:  # these may be too many to keep
            return search_for(method, known, phi).around(held_out.places, kernel)
        key = fold, method in SAME_DAY_ONLY, phi
        if key not in self._searched or self._searched[key][0] < kernel.neighbours:
            runs = search_for(method, known, phi).around(held_out.places, kernel)
            self._searched[key] = kernel.neighbours, list(runs)
        return self._searched[key][1]


def _kernels(method: str, points: Points, phi: float, choices: Choices) -> list[Kernel]:
    """From the narrowest to the widest."""
    if choices.bandwidth_km:
        return [Kernel(bandwidth=choices.bandwidth_km)]
    usual = _NEIGHBOURS if method in NETWORKS else _REGRESSION_NEIGHBOURS
    counts = [choices.neighbours] if choices.neighbours else list(usual)
    if not choices.fixed:
        return [Kernel(count) for count in counts]
    # Fixed bandwidths that hold about as many observations as the adaptive ones do.
    some = points.places.take(_thinned(np.arange(len(points)), 200))
    distance = search_for(method, points, phi).nearest(some, counts[-1]).distance
    farthest = np.maximum.accumulate(np.where(np.isfinite(distance), distance, 0), axis=1)
    widths = [np.quantile(farthest[:, :count][:, -1], 0.75) for count in counts]
    return [Kernel(bandwidth=float(f"{max(width, 1.0):.3g}")) for width in widths]


def _thinned(rows: np.ndarray, count: int) -> np.ndarray:
    return rows if rows.size <= count else np.sort(np.random.default_rng(0).choice(rows, count, replace=False))
