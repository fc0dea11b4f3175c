"""pandas and LightGBM: the same 38 fits with the same settings, and as many samples and features."""

from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, KFold

from .density_estimate import series_features

SINGLE = {"num_iterations": 120, "learning_rate": 0.06, "num_leaves": 16}
SERIES = {"learning_rate": 0.075, "num_leaves": 32, "feature_fraction": 0.4, "max_bin": 127}
INTERVAL = {"objective": "quantile", "num_iterations": 24, "learning_rate": 0.18, "num_leaves": 16, "max_bin": 63}
BINS = {"bin_construct_sample_cnt": 5_000}


def fit(settings, x, y):
    return lightgbm.train({"verbose": -1, **settings}, lightgbm.Dataset(x, y))


def held_out(settings, x, y, folds):
    estimates = np.full(len(y), np.nan)
    for train, test in folds:
        estimates[test] = fit(settings, x[train], y[train]).predict(x[test])
    return estimates


def all_features(days):
    """Seven ratios bring the 18 of the other peers to our 25."""
    features = series_features(days)
    amounts = features[["peak", "top", "gains", "all gains", "losses", "all losses", "snow"]]
    return features.join(amounts.div(features["depth"], axis=0).add_suffix(" to depth"))


def cut_short(days, last_days, random):
    """The features of some of the last days of each winter, when its record ends on a random day."""
    winters = days.groupby([days["station"], days["date"].dt.year + (days["date"].dt.month >= 10)])
    left = random.integers(0, 273, winters.ngroups)[winters.ngroup()] - winters.cumcount()
    features = all_features(days[left >= 0])
    return features[left[features.index] < last_days]


def run(values):
    days, random = pd.read_csv(values["INPUT"], parse_dates=["date"]), np.random.default_rng(0)
    density = 1000 * days["swe_cm"] / days["depth_cm"]
    usable, whole = (days["depth_cm"] >= 5) & density.between(50, 600), all_features(days)
    series = pd.concat([whole, *(cut_short(days, last_days, random) for last_days in (1, 1, 4, 12, 30))])
    stations = days["station"][usable].nunique()
    trees = min(int(25 * stations**0.5), 350)
    boosters, estimates = [], []
    for settings, features in (
        (SINGLE, whole[["depth", "day"]]),
        ({**SERIES, **BINS, "num_iterations": trees, "extra_trees": trees < 350}, series),
    ):
        features = features[usable[features.index].to_numpy()]
        x, y = features.to_numpy(), density[features.index].to_numpy()
        folds = list(GroupKFold(5).split(x, groups=days["station"][features.index]))
        settings = {**settings, "min_data_in_leaf": max(5, len(y) // 400)}
        errors = y - held_out(settings, x, y, folds)
        estimates.append(held_out(settings, x, y, [next(KFold(5, shuffle=True, random_state=0).split(x))]))
        boosters.append(fit(settings, x, y))
        for quantile in (0.1, 0.9):
            end = {**INTERVAL, **BINS, "alpha": quantile, "min_data_in_leaf": len(y) // max(3, stations // 8)}
            estimates.append(held_out(end, x, errors, folds))
            boosters.append(fit(end, x, errors))
    Path(values["OUTPUT"]).with_suffix(".txt").write_text("".join(one.model_to_string() for one in boosters))
    return estimates
