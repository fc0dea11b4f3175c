"""Trains models/snow_cover.onnx, the general snow cover model.

Band ratios tell snow from ice and rock better than brightness does, but a model of ratios is too slow for a whole
scene. So boosted trees and two small networks learn from the labelled pixels and their ratios, and one deep tree on
the plain bands learns to copy their mean vote on jittered copies of those pixels, which are thus model-labelled.
"""

from __future__ import annotations

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
from labelled_pixels import (
    GLACIER_CREDIT,
    LIMITS,
    MODELS,
    TUOLUMNE_CREDIT,
    by_sensor,
    glaciers,
    samples_of,
    summer_city_percent,
    tuolumne,
)
from lightgbm import LGBMClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from nivalis.engine.cover.classes import SURFACES, TASK
from nivalis.engine.io.optical.family import COLOURS
from nivalis.engine.learning.card import Card
from nivalis.engine.learning.conversion import to_model
from nivalis.engine.learning.fitting import Fitted, fit
from nivalis.engine.learning.folds import grouped_folds, random_folds, splits
from nivalis.engine.learning.learners import Learner
from nivalis.engine.learning.samples import Samples

# Tuolumne's 100,000 pixels are one scene; more of them would drown the other four sites.
TUOLUMNE_PIXELS = 4_000
# Dirty and shadowed snow is missed more often than ice is taken for snow.
SNOW_ODDS = 1.5
# The labels have no clear, dark water, whose colour is that of shadowed snow. The MODIS snow algorithm keeps water out
# with the same floor on green reflectance.
DARKEST_GREEN = 0.1
STUDENT = Learner(
    "random_forest",
    {"n_estimators": 1, "bootstrap": False, "max_features": 4, "max_depth": None, "max_leaf_nodes": 9_000},
    classify=True,
)


def jittered(bands: np.ndarray, copies: int, brightness: float, tint: float, seed: int) -> np.ndarray:
    """The pixels, then copies as other slopes and sensors would show them."""
    random, many = np.random.default_rng(seed), np.tile(bands, (copies, 1))
    gain = random.normal(0, brightness, (len(many), 1)) + random.normal(0, tint, many.shape)
    return np.vstack([bands, many * np.exp(gain)])


def with_ratios(bands: np.ndarray) -> np.ndarray:
    logs = np.log(np.clip(bands, 0, None) + 0.05)
    return np.column_stack([logs, *(logs[:, a] - logs[:, b] for a, b in [(0, 1), (1, 2), (2, 3), (0, 2), (1, 3)])])


def train(pixels: pd.DataFrame) -> Fitted:
    bands, snow = pixels[list(COLOURS)].to_numpy(), pixels["snow"].to_numpy()
    network = {"max_iter": 12, "batch_size": 512, "learning_rate_init": 0.01, "alpha": 0.01}
    teachers = [
        LGBMClassifier(num_leaves=16, learning_rate=0.15, n_estimators=80, min_child_samples=50, n_jobs=1, verbose=-1),
        *(make_pipeline(StandardScaler(), MLPClassifier((32, 16), random_state=seed, **network)) for seed in (0, 1)),
    ]
    for teacher in teachers:
        teacher.fit(with_ratios(jittered(bands, 3, 0.12, 0.015, seed=0)), np.tile(snow, 4))
    lessons = np.vstack([jittered(bands, 18, 0.15, 0.02, seed=1), jittered(bands, 4, 0.5, 0.08, seed=2)]).round(3)
    vote = np.average([one.predict_proba(with_ratios(lessons))[:, 1] for one in teachers], axis=0, weights=[2, 1, 1])
    vote[lessons[:, 1] < DARKEST_GREEN] = 0
    # Each copy counts as snow and as no snow, in the proportion of the vote, so that leaves hold probabilities.
    both = dict(zip(COLOURS, np.vstack([lessons, lessons]).T, strict=True))
    weights = np.concatenate([1 - vote, SNOW_ODDS * vote])
    return fit(STUDENT, Samples.of(both, np.repeat([0, 1], len(lessons)), weights=weights))


def held_out(points: pd.DataFrame, extra: pd.DataFrame, folds: np.ndarray) -> np.ndarray:
    found = np.zeros(len(points))
    for training, testing in splits(folds):
        found[testing] = train(pd.concat([points.iloc[training], extra])).predict(samples_of(points.iloc[testing]))
    return found


def main() -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    points, meadows = glaciers(), tuolumne().sample(TUOLUMNE_PIXELS, random_state=0)
    pixels = pd.concat([points, meadows])
    fitted = train(pixels)
    card = Card(
        TASK,
        title="Snow cover: general model",
        classes=SURFACES,
        credit=f"{GLACIER_CREDIT} {TUOLUMNE_CREDIT}",
        split=(
            "One glacier left out at a time, with a random quarter held out beside it. The form of the model was "
            "chosen on the same glaciers, so these scores may be slightly high."
        ),
        scores={
            **by_sensor("glacier left out", points, held_out(points, meadows, grouped_folds(points["site"], None))),
            **by_sensor("random folds", points, held_out(points, meadows, random_folds(len(points), 4))),
        },
        limits=(
            *LIMITS,
            "It learned from summer glaciers and one spring scene. Bare glacier ice is no snow to it; shadowed and "
            "dirty snow are its commonest misses.",
            f"Pixels with a green reflectance under {DARKEST_GREEN} are no snow, be they water or deep shadow.",
            f"White roofs and salt can pass for snow: {summer_city_percent(fitted.predict):.1f}% of a summer scene "
            "of Cape Town does.",
        ),
    )
    model = to_model(fitted, card)
    # The training range is that of the real pixels, not of their copies.
    ranges = [
        replace(one, unit="reflectance", low=float(pixels[one.name].min()), high=float(pixels[one.name].max()))
        for one in model.card.features
    ]
    learner = "one decision tree that copies boosted trees and neural networks on band ratios"
    model.with_card(replace(model.card, features=tuple(ranges), learner=learner)).save(MODELS / "snow_cover.onnx")
    print(*card.scores.items(), card.limits[-1], sep="\n")


if __name__ == "__main__":
    main()
