"""scikit-learn's random forest."""

from __future__ import annotations

from typing import Any

from ...io.blocks import resources
from ...progress import Progress
from ..learners import Kind, Learner, Span
from ..samples import Samples


def _fit(learner: Learner, settings: dict[str, Any], samples: Samples, progress: Progress) -> Any:
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    kind = RandomForestClassifier if learner.classify else RandomForestRegressor
    workers = resources().workers if samples.values.size > 20_000 else 1
    forest = kind(**{"max_depth": 12, "random_state": learner.seed, **settings}, n_jobs=workers, warm_start=True)
    # Growing it in steps gives the same trees as at once, with a chance to cancel in between.
    trees, step = forest.n_estimators, workers * max(1, 400_000 // samples.values.size)
    for grown in progress.over(range(0, trees, step)):
        forest.set_params(n_estimators=min(grown + step, trees)).fit(samples.values, samples.target, samples.weights)
    return forest.set_params(n_jobs=1, warm_start=False)


_SPACE = {
    "n_estimators": Span(50, 300, log=True, whole=True),
    "max_depth": Span(2, 14, whole=True),
    "min_samples_leaf": Span(1, 20, log=True, whole=True),
    "max_features": Span(0.25, 1.0),
}
KIND = Kind("Random forest", _fit, _SPACE)
