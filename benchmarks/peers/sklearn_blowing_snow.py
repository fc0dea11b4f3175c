"""The paper's procedure in scikit-learn: a split by month and class, balancing, and the best of 100 AdaBoosts."""

import joblib
import numpy as np
import pandas as pd
from sklearn.ensemble import AdaBoostClassifier
from sklearn.metrics import classification_report
from sklearn.model_selection import train_test_split
from sklearn.neighbors import NearestNeighbors

FEATURES = [
    "backscatter_10_20m",
    "backscatter_50_60m",
    "wind_speed_m_s",
    "humidity_pct",
    "visibility_m",
    "temperature_c",
    "wind_direction_deg",
]


def attempt(x, y, seed):
    fit_x, check_x, fit_y, check_y = train_test_split(x, y, test_size=0.25, stratify=y, random_state=seed)
    model = AdaBoostClassifier(n_estimators=50, random_state=0).fit(fit_x, fit_y)
    return model.score(check_x, check_y), model


def run(values):
    table, random = pd.read_csv(values["INPUT"]), np.random.default_rng(0)
    training = table.groupby([table["time"].str[:7], "observed"]).sample(frac=0.75, random_state=0)
    snow, fog, other = (part[FEATURES].to_numpy("f4") for _, part in training.groupby("observed"))
    rare, common = sorted([snow, fog], key=len)
    scaled, count = rare / rare.std(axis=0), min(len(rare), len(common) - len(rare))
    near = NearestNeighbors(n_neighbors=5).fit(scaled).kneighbors()[1][np.arange(count), random.integers(5, size=count)]
    made = rare[:count] + random.random((count, 1), "f4") * (rare[near] - rare[:count])
    parts = [np.vstack([rare, made]), common, random.permutation(other)[: round(len(common) * 3000 / 2646)]]
    labels = ["blowing_snow", "fog"][:: 1 if rare is snow else -1]
    x, y = np.vstack(parts), np.repeat([*labels, "other"], [len(part) for part in parts])
    _, best = max((attempt(x, y, seed) for seed in range(100)), key=lambda found: found[0])
    test = table.drop(training.index)
    classification_report(test["observed"], best.predict(test[FEATURES].to_numpy("f4")))
    joblib.dump(best, f"{values['OUTPUT']}.joblib")
