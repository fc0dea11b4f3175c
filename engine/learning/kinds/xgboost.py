"""XGBoost."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...progress import Progress
from ..learners import BOOSTING, Kind, Learner, Span
from ..samples import Samples


def _fit(learner: Learner, settings: dict[str, Any], samples: Samples, progress: Progress) -> Any:
    import xgboost

    settings = {"n_estimators": 100, "learning_rate": 0.1, "max_depth": 5, "random_state": learner.seed, **settings}

    class Watch(xgboost.callback.TrainingCallback):
        def after_iteration(self, _model: Any, epoch: int, _log: Any) -> bool:
            progress.reach(epoch / settings["n_estimators"])
            return False

    kind = xgboost.XGBClassifier if learner.classify else xgboost.XGBRegressor
    # On one thread, since its sums depend on how many there are.
    estimator = kind(**settings, n_jobs=1, verbosity=0, callbacks=[Watch()])
    target = np.unique(samples.target, return_inverse=True)[1] if learner.classify else samples.target
    estimator.fit(samples.values, target, sample_weight=samples.weights)
    estimator.callbacks = None
    return estimator


# Six levels make 64 leaves, as many as leaf bit masks can take.
_SPACE = {**BOOSTING, "max_depth": Span(2, 6, whole=True), "min_child_weight": Span(1, 20, log=True)}
KIND = Kind("XGBoost", _fit, _SPACE, takes_nan=True)
