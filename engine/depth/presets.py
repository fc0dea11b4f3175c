"""The settings of each learner for each class: ours, or those of the paper's Tables 3 and 4."""

from __future__ import annotations

from typing import Any

from .words import Cover

# Depth, trees.
_FOREST = {
    Cover.GRASSLAND: (7, 100),
    Cover.BARE: (4, 160),
    Cover.SHRUBLAND: (5, 200),
    Cover.FOREST: (12, 300),
    Cover.FARMLAND: (8, 120),
    Cover.BUILT_UP: (2, 220),
}
_BOOSTING = ("learning_rate", "n_estimators", "max_depth", "colsample_bytree", "min_child_weight", "subsample")
_XGBOOST = {
    Cover.GRASSLAND: (0.301, 100, 6, 1.0, 1, 1.0),
    Cover.BARE: (0.028, 100, 8, 0.373, 1, 0.67),
    Cover.SHRUBLAND: (0.015, 220, 3, 0.819, 2, 0.99),
    Cover.FOREST: (0.546, 280, 8, 0.784, 7, 0.81),
    Cover.FARMLAND: (0.134, 330, 8, 0.576, 2, 0.53),
    Cover.BUILT_UP: (0.211, 260, 5, 0.774, 8, 0.57),
}
_LIGHTGBM = {
    Cover.GRASSLAND: (0.1, 100, 1, 1.0),  # the table's share of columns, 1.01, cannot be
    Cover.BARE: (0.131, 100, 2, 0.77),
    Cover.SHRUBLAND: (0.133, 180, 3, 0.83),
    Cover.FOREST: (0.504, 230, 6, 0.87),
    Cover.FARMLAND: (0.606, 150, 6, 0.61),
    Cover.BUILT_UP: (0.011, 170, 8, 0.73),
}
_KERNELS = {Cover.BARE: "matern52", Cover.SHRUBLAND: "rational_quadratic"}

# What the tables leave open is as the libraries have it.
_LIGHTGBM_REST = {"num_leaves": 31, "min_child_samples": 20, "subsample": 1.0, "reg_lambda": 0.0, "extra_trees": False}
_XGBOOST_REST = {"gamma": 0.0, "reg_lambda": 1.0, "max_leaves": 0, "grow_policy": "depthwise"}
_FOREST_REST = {"min_samples_leaf": 1, "min_samples_split": 2, "max_features": 1.0}

# Splits at random thresholds give smoother maps, which carry over better to places without stations.
_OUR_LIGHTGBM = {
    "n_estimators": 150,
    "learning_rate": 0.06,
    "num_leaves": 16,
    "min_child_samples": 5,
    "extra_trees": True,
}


def settings_of(learner: str, cover: Cover | None, preset: str, kernel: str | None = None) -> dict[str, Any]:
    """`cover` is None for the pooled regressor, which the paper lacks; it is set like the largest class, farmland."""
    cover = cover or Cover.FARMLAND
    if learner == "gaussian_process":
        return {"kernel": kernel or _KERNELS.get(cover, "exponential")}
    if preset != "paper":
        return dict(_OUR_LIGHTGBM) if learner == "lightgbm" else {}
    paper: dict[str, dict[str, Any]] = {
        "lightgbm": dict(zip(_BOOSTING, _LIGHTGBM[cover], strict=False)) | _LIGHTGBM_REST,
        "xgboost": dict(zip(_BOOSTING, _XGBOOST[cover], strict=True)) | _XGBOOST_REST,
        "random_forest": dict(zip(("max_depth", "n_estimators"), _FOREST[cover], strict=True)) | _FOREST_REST,
    }
    return paper.get(learner, {})
