"""pandas and LightGBM: the same six boosters and validations, but without the samples from records cut short."""

from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, KFold

from .density_estimate import series_features

SINGLE = {"num_iterations": 120, "learning_rate": 0.06, "num_leaves": 16}
SERIES = {"num_iterations": 350, "learning_rate": 0.075, "num_leaves": 32, "feature_fraction": 0.4, "max_bin": 127}
INTERVAL = {"objective": "quantile", "num_iterations": 24, "learning_rate": 0.18, "num_leaves": 16, "max_bin": 63}


def fit(settings, x, y):
    return lightgbm.train(
        {"verbose": -1, "min_data_in_leaf": max(5, len(y) // 400), **settings}, lightgbm.Dataset(x, y)
    )


def held_out(settings, x, y, folds):
    estimates = np.full(len(y), np.nan)
    for train, test in folds:
        estimates[test] = fit(settings, x[train], y[train]).predict(x[test])
    return estimates


def run(values):
    days = pd.read_csv(values["INPUT"], parse_dates=["date"])
    features, density = series_features(days), 1000 * days["swe_cm"] / days["depth_cm"]
    rows = days.index[(days["depth_cm"] >= 5) & density.between(50, 600)]
    y, folds = density[rows].to_numpy(), list(GroupKFold(5).split(rows, groups=days["station"][rows]))
    boosters, estimates = [], []
    for settings, names in ((SINGLE, ["depth", "day"]), (SERIES, features.columns)):
        x = features.loc[rows, names].to_numpy()
        errors = y - held_out(settings, x, y, folds)
        estimates.append(held_out(settings, x, y, [next(KFold(5, shuffle=True, random_state=0).split(x))]))
        boosters.append(fit(settings, x, y))
        for quantile in (0.1, 0.9):
            end = {**INTERVAL, "alpha": quantile}
            estimates.append(held_out(end, x, errors, folds))
            boosters.append(fit(end, x, errors))
    Path(values["OUTPUT"]).with_suffix(".txt").write_text("".join(one.model_to_string() for one in boosters))
    return estimates
