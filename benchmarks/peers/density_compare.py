"""SciPy, scikit-learn and LightGBM: the seven methods, tuned on the same grids inside the same three kinds of folds.

Each method searches once for a fold and φ, and tries every kernel on that. It has neither Sturm nor a pretrained model.
"""

import itertools

import lightgbm
import numpy as np
import pandas as pd
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GroupKFold, KFold
from sklearn.preprocessing import MinMaxScaler

PHIS, SAME_DAY, SPREADS = (0.0003, 0.002, 0.01, 0.1), (1e12,), (0.05, 0.1, 0.15, 0.25, 0.5, 1.0)
NETWORK, REGRESSION = (8, 16, 32, 64, 128), (16, 32, 64, 128, 256)
# φ, neighbours and spread. A method without spreads is a regression, and one without neighbours is global.
GRIDS = {
    "gtwnn": (PHIS, NETWORK, SPREADS),
    "gwnn": (SAME_DAY, NETWORK, SPREADS),
    "grnn": ((None,), (None,), SPREADS),
    "gtwr": (PHIS, REGRESSION, (None,)),
    "gwr": (SAME_DAY, REGRESSION, (None,)),
    "linear": ((None,), (None,), (None,)),
    "paper": ((0.01,), (8,), (0.5,)),
}


def pattern(weights, unlike, values, spread):
    weights = weights * np.exp((unlike.min(1, keepdims=True) - unlike) / (2 * spread**2))
    return (weights * values).sum(1) / weights.sum(1)


def regression(weights, offsets, values):
    design = np.dstack([np.ones(weights.shape), offsets])
    weighted = (design * weights[:, :, None]).transpose(0, 2, 1)
    ridge = np.diag([1e-9] + [1e-4] * offsets.shape[2]) * (weights.sum(1) + 1e-9)[:, None, None]
    found = np.linalg.solve(weighted @ design + ridge, weighted @ values[:, :, None])[:, 0, 0]
    return np.where(weights.any(1), found.clip(50, 600), np.nan)


def estimates(days, y, train, test, phis, counts, spreads):
    """One row for each combination of the settings."""
    scaler, found = MinMaxScaler().fit(days["x"][train]), []
    known, wanted, y = scaler.transform(days["x"][train]), scaler.transform(days["x"][test]), y[train]
    if not counts[0] and not spreads[0]:
        return LinearRegression().fit(known, y).predict(wanted)[None]
    if not counts[0]:
        unlike = cdist(wanted, known, "sqeuclidean")
        return np.array([pattern(1, unlike, y, spread) for spread in spreads])
    for phi in phis:
        places = days["place"] * [1, 1, phi**0.5]
        distance, index = cKDTree(places[train]).query(places[test], counts[-1], distance_upper_bound=1e5, workers=-1)
        index = index.clip(max=len(train) - 1)
        offsets, values = known[index] - wanted[:, None], y[index]
        unlike = (offsets**2).sum(2) if spreads[0] else None
        for k in counts:
            weights = np.nan_to_num((1 - (distance[:, :k] / distance[:, k - 1 : k]) ** 2) ** 2)
            for spread in spreads:
                if spread:
                    found.append(pattern(weights, unlike[:, :k], values[:, :k], spread))
                else:
                    found.append(regression(weights, offsets[:, :k], values[:, :k]))
    return np.array(found)


def inner_folds(days, rows):
    return [(rows[train], rows[test]) for train, test in GroupKFold(4).split(rows, groups=days["station"][rows])]


def tuned(days, y, train, test, grid):
    choices, errors = list(itertools.product(*grid)), 0
    for known, held in inner_folds(days, train) if len(choices) > 1 else ():
        held = np.random.default_rng(0).permutation(held)[:375]
        errors += ((np.nan_to_num(estimates(days, y, known, held, *grid), nan=y[known].mean()) - y[held]) ** 2).sum(1)
    return estimates(days, y, train, test, *zip(choices[np.argmin(errors)]))[0]


def boosted(days, y, train, test):
    x = np.column_stack([days["x"], days["x"][:, 1:] / days["x"][:, :1], days["place"], days["place"][:, 2] % 365.25])
    settings = {"learning_rate": 0.09, "feature_fraction": 0.4, "max_bin": 63, "verbose": -1}
    settings["num_leaves"] = int(np.clip(len(train) // 350, 8, 31))
    residuals, trend = y.copy(), 0
    for known, held in inner_folds(days, train):
        trees = lightgbm.train(settings, lightgbm.Dataset(x[known], y[known]), 140)
        residuals[held] -= trees.predict(x[held])
        trend += trees.predict(x[test]) / 4
    return trend + 0.8 * np.nan_to_num(tuned(days, residuals, train, test, GRIDS["gtwnn"]))


@np.errstate(invalid="ignore")
def run(values):
    table = pd.read_csv(values["INPUT"], parse_dates=["date"])
    day = (table["date"] - table["date"].min()).dt.days
    days = {"x": table[values["FIELDS"]].to_numpy(), "place": np.column_stack([table["lon"], table["lat"], day])}
    days["station"], y = pd.factorize(table["station"])[0], table["density_kg_m3"].to_numpy()
    schemes = {
        "stations": GroupKFold(5).split(y, groups=days["station"]),
        "random": KFold(10, shuffle=True, random_state=0).split(y),
        "winters": GroupKFold(5).split(y, groups=table["date"].dt.year + (table["date"].dt.month >= 9)),
        "final settings": [(np.arange(len(y)), np.arange(1))],
    }
    scores = {}
    for scheme, folds in schemes.items():
        found = pd.DataFrame(np.nan, table.index, ["boosted", *GRIDS])
        for train, test in folds:
            each = [boosted(days, y, train, test), *(tuned(days, y, train, test, grid) for grid in GRIDS.values())]
            found.iloc[test] = np.transpose(each)
        scores[scheme] = found.sub(y, axis=0).pow(2).mean() ** 0.5
    pd.DataFrame(scores).drop(columns="final settings").to_csv(values["OUTPUT"])
