"""Boosted trees for the broad pattern, and GTWNN on their out-of-fold residuals for the local one."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..learning.card import Card
from ..learning.conversion import to_model
from ..learning.fitting import Fitted, fit
from ..learning.folds import splits
from ..learning.learners import Learner
from ..learning.model import Model
from ..learning.samples import Samples
from ..progress import SILENT, Progress
from .interpolators import Interpolator, Settings
from .points import Points, Scaling
from .pretrained import PLAUSIBLE_KG_M3, TASK
from .tuning import Choices, Tuning

_TREES = {"n_estimators": 140, "learning_rate": 0.09, "colsample_bytree": 0.4, "max_bin": 63}
_AXES = 5
_CORRECTION = 0.8  # neighbours' residuals are partly their own sites' quirks


@dataclass(frozen=True)
class Boosted:
    """The trees of every fold are kept and averaged, which also keeps them from learning single stations by place."""

    trees: tuple[Fitted | Model, ...]
    correction: Interpolator
    depth_column: int | None

    @property
    def settings(self) -> Settings:
        return self.correction.settings

    @property
    def scaling(self) -> Scaling:
        return self.correction.scaling

    def predict(self, points: Points, progress: Progress = SILENT) -> np.ndarray:
        features = _features(points, self.depth_column)
        each = [trees.predict(features | _axes(points, seed)) for seed, trees in enumerate(self.trees)]
        trend = np.mean(each, axis=0, dtype=float)
        return np.clip(trend + _CORRECTION * np.nan_to_num(self.correction.predict(points, progress)), *PLAUSIBLE_KG_M3)

    def compiled(self) -> Boosted:
        """The same trees in the form that maps quickly."""
        card = Card(TASK)
        return replace(self, trees=tuple(to_model(one, card) if isinstance(one, Fitted) else one for one in self.trees))


def fit_boosted(
    tuning: Tuning,
    values: np.ndarray,
    choices: Choices,
    depth_column: int | None,
    progress: Progress = SILENT,
) -> Boosted:
    """`depth_column` is the predictor that holds snow depth, if there is one."""
    points, features = tuning.points, _features(tuning.points, depth_column)
    # On few samples, small trees do better at held-out stations.
    leaves, leaf = int(np.clip(len(values) // 350, 8, 31)), int(np.clip(len(values) // 50, 3, 20))
    settings = {**_TREES, "num_leaves": leaves, "min_child_samples": leaf}
    trees, residuals = [], np.array(values, float)
    for seed, (train, test) in enumerate(progress.over(splits(tuning.folds))):
        samples = Samples.of(features | _axes(points, seed), values)
        trees.append(fit(Learner("lightgbm", settings, seed=seed), samples.take(train), progress.quiet))
        residuals[test] -= trees[-1].predict(samples.take(test))
    chosen = tuning.settings("gtwnn", residuals, choices, progress)
    return Boosted(tuple(trees), Interpolator("gtwnn", chosen, points, residuals), depth_column)


def _axes(points: Points, seed: int) -> dict[str, np.ndarray]:
    """The place, along other axes for each fold: splits that all ran the same way would show as stripes on the map."""
    position = points.places.position
    directions = np.random.default_rng(seed).normal(size=(_AXES, position.shape[1]))
    return {f"axis_{number}": (position * one).sum(axis=1) for number, one in enumerate(directions)}


def _features(points: Points, depth_column: int | None) -> dict[str, np.ndarray]:
    """Predictors and time. Density is an amount per depth, so each number is offered per depth too."""
    features = {"day": points.places.day, "day_of_season": points.day_of_season}
    for column, (kind, values) in enumerate(zip(points.kinds, points.predictors.T, strict=True)):
        if kind == "angle":
            features[f"sine_{column}"] = np.nan_to_num(np.sin(np.radians(values)))
            features[f"cosine_{column}"] = np.nan_to_num(np.cos(np.radians(values)))
            continue
        features[f"predictor_{column}"] = values
        if kind == "value" and depth_column not in (None, column):
            features[f"per_depth_{column}"] = values / np.maximum(points.predictors[:, depth_column], 1)
    return features
