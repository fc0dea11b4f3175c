"""Series features by pandas, then LightGBM with as many trees as the shipped model and its interval have.

The boosters are fitted once, in the warm-up run, to a stand-in target: only their size matters here.
"""

import lightgbm
import numpy as np
import pandas as pd

BOOSTERS = {}
SIZES = {"density_kg_m3": (350, 32), "low": (24, 16), "high": (24, 16)}


def series_features(days):
    """Of the rows with snow."""
    season = [days["station"], days["date"].dt.year + (days["date"].dt.month >= 10)]
    depth = days["depth_cm"].where(days["depth_cm"].between(0, 2000)).interpolate().fillna(0)
    winters = depth.groupby(season)
    change = winters.diff().fillna(0)
    features = {"depth": depth, "day": winters.cumcount(), "peak": winters.cummax(), "top": winters.transform("max")}
    for name, daily in {"gains": change.clip(0), "losses": -change.clip(None, 0), "snow": depth > 3}.items():
        features[name], features[f"all {name}"] = daily.groupby(season).cumsum(), daily.groupby(season).transform("sum")
    for span in (5, 14, 40):
        features[f"mean {span}"] = winters.ewm(alpha=1 / span).mean().droplevel([0, 1]) / depth.clip(1)
    for lag in (1, 3, 7, -3, -20):
        features[f"change {lag}"] = winters.diff(lag) / depth.clip(1)
    return pd.DataFrame(features)[days["depth_cm"] > 0].astype("float32")


def predict(name, snow):
    if name not in BOOSTERS:
        trees, leaves = SIZES[name]
        stand_in = snow["day"] + snow["depth"] + np.random.default_rng(0).normal(0, 50, len(snow))
        settings = {"num_leaves": leaves, "verbose": -1, "feature_fraction": 0.4, "learning_rate": 0.075}
        BOOSTERS[name] = lightgbm.train(settings, lightgbm.Dataset(snow.to_numpy(), stand_in), trees)
    return pd.Series(BOOSTERS[name].predict(snow.to_numpy()), snow.index)


def run(values):
    days = pd.read_csv(values["INPUT"], parse_dates=["date"])
    snow = series_features(days)
    for name in SIZES:
        days[name] = predict(name, snow).round(1)
        days[f"swe {name}"] = (days[name] * days["depth_cm"] / 100).round(2)
    days.to_csv(values["OUTPUT"], index=False)
