"""scikit-learn's support vector machines, on standardised features."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...errors import InputError
from ...progress import Progress
from ..fitting import in_parallel
from ..learners import Kind, Learner, Span
from ..samples import Samples


def _fit(learner: Learner, settings: dict[str, Any], samples: Samples, progress: Progress) -> Any:
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.linear_model import LinearRegression
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC, SVR

    if learner.classify:
        rarest = int(np.unique(samples.target, return_counts=True)[1].min())
        if rarest < 2:
            raise InputError(f"{learner.title} needs at least 2 samples of each class. Add more.")
        machine = CalibratedClassifierCV(SVC(**settings), cv=min(3, rarest), ensemble=False)
    elif np.ptp(samples.target) == 0:
        # A constant, such as a class that never has snow, leaves no support vectors, and ONNX needs some.
        machine = LinearRegression()
    else:
        # C and epsilon are given for a target of unit spread, so that they mean the same for any quantity.
        spread = float(np.std(samples.target))
        scaled = {"C": settings.get("C", 1.0) * spread, "epsilon": settings.get("epsilon", 0.1) * spread}
        machine = SVR(**{**settings, **scaled})
    steps = Pipeline([("scale", StandardScaler()), ("svm", machine)])
    # The library has no callbacks, so it works on a thread of its own, which a cancelled run leaves behind.
    in_parallel(
        lambda rows, _: steps.fit(rows.values, rows.target, svm__sample_weight=rows.weights), [samples], progress
    )
    return steps


_SPACE = {"C": Span(0.1, 100.0, log=True), "gamma": Span(0.005, 2.0, log=True)}
KIND = Kind("Support vector machine", _fit, _SPACE, usual_samples=5_000, most_samples=50_000)
