"""The learners that can be chosen, and what tuning may vary in each. `fitting` builds them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..errors import InputError

LEARNERS = {
    "lightgbm": "LightGBM",
    "xgboost": "XGBoost",
    "random_forest": "Random forest",
    "svm": "Support vector machine",
    "gaussian_process": "Gaussian process",
    "adaboost": "AdaBoost",
}
KERNELS = ("squared_exponential", "exponential", "matern52", "rational_quadratic")


class Span(NamedTuple):
    """The numbers that tuning may try for a setting."""

    low: float
    high: float
    log: bool = False
    whole: bool = False


Space = dict[str, Span | tuple[Any, ...]]

_BOOSTING: Space = {
    "n_estimators": Span(50, 350, log=True, whole=True),
    "learning_rate": Span(0.01, 0.4, log=True),
    "colsample_bytree": Span(0.35, 1.0),
    "subsample": Span(0.5, 1.0),
    "reg_lambda": Span(0.01, 30.0, log=True),
}
# Boosted trees stay within 64 leaves, which is what leaf bit masks can take.
SPACES: dict[str, Space] = {
    "lightgbm": {
        **_BOOSTING,
        "num_leaves": Span(4, 64, log=True, whole=True),
        "min_child_samples": Span(3, 60, log=True, whole=True),
        "extra_trees": (False, True),
    },
    "xgboost": {**_BOOSTING, "max_depth": Span(2, 6, whole=True), "min_child_weight": Span(1, 20, log=True)},
    "random_forest": {
        "n_estimators": Span(50, 300, log=True, whole=True),
        "max_depth": Span(2, 14, whole=True),
        "min_samples_leaf": Span(1, 20, log=True, whole=True),
        "max_features": Span(0.25, 1.0),
    },
    "svm": {"C": Span(0.1, 100.0, log=True), "gamma": Span(0.005, 2.0, log=True)},
    "gaussian_process": {"kernel": KERNELS},
    "adaboost": {"n_estimators": Span(20, 400, log=True, whole=True)},
}


@dataclass(frozen=True)
class Learner:
    """`settings` are the library's own keywords, in its scikit-learn form."""

    name: str
    settings: dict[str, Any] = field(default_factory=dict)
    classify: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        if self.name not in LEARNERS:
            raise InputError(f"There is no learner {self.name!r}. Choose one of {', '.join(LEARNERS)}.")
        if self.name == ("gaussian_process" if self.classify else "adaboost"):
            job = "tell classes apart" if self.classify else "estimate a quantity"
            raise InputError(f"{self.title} cannot {job} here. Choose another learner.")

    @property
    def title(self) -> str:
        return LEARNERS[self.name]

    @property
    def takes_nan(self) -> bool:
        return self.name in ("lightgbm", "xgboost")
