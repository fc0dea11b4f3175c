"""Leaf bit masks and the lookup table, against onnxruntime."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nivalis.engine.io.band import Band
from nivalis.engine.learning.card import Card
from nivalis.engine.learning.conversion import to_model
from nivalis.engine.learning.fitting import fit
from nivalis.engine.learning.learners import Learner
from nivalis.engine.learning.lookup import classify_packed, lookup_table
from nivalis.engine.learning.masks import Intervals
from support.learning import NAMES, by_onnxruntime, synthetic

FLOATS = st.floats(width=32, allow_nan=False, allow_infinity=False)


def trained(name, settings, samples, classify=False):
    return to_model(fit(Learner(name, {"n_estimators": 20, **settings}, classify), samples), Card("snow_depth"))


def awkward_rows(model, gaps):
    """Values on the thresholds, and on the float32 to either side of them."""
    random, columns = np.random.default_rng(0), []
    for index, feature in enumerate(model.card.features):
        edges = np.append(model.predictor.trees.thresholds(index), np.float32([0, 3e38, -3e38]))
        values = [edges, np.nextafter(edges, np.float32(99)), np.nextafter(edges, np.float32(-99))]
        columns.append(random.choice(np.concatenate(values), 3000))
        if gaps and feature.optional:
            columns[-1][random.random(3000) < 0.2] = np.nan
    return np.column_stack(columns)


@given(st.lists(FLOATS, min_size=1, unique=True), st.lists(FLOATS))
def test_intervals_are_those_of_a_binary_search(cuts, values):
    cuts, values = np.unique(np.float32(cuts)), np.float32(cuts + values)
    found = Intervals(cuts).of(np.append(values, np.float32("nan")))
    assert found.tolist() == [*np.searchsorted(cuts, values), len(cuts) + 1]


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("lightgbm", {"num_leaves": 16, "min_child_samples": 2}),
        ("lightgbm", {"num_leaves": 32, "min_child_samples": 2}),
        ("lightgbm", {"num_leaves": 64, "min_child_samples": 2}),
        ("lightgbm", {"objective": "gamma"}),
        ("xgboost", {"max_depth": 6}),
        ("random_forest", {"max_depth": 5}),
    ],
)
def test_masks_give_onnxruntimes_values(name, settings):
    samples = synthetic(800, gaps=True)
    model = trained(name, settings, replace(samples, target=samples.target + 60))
    rows = awkward_rows(model, gaps=True)
    assert model.predictor.masks
    found = model.predict(dict(zip(NAMES, rows.T, strict=True)))
    assert found == pytest.approx(by_onnxruntime(model, rows)[0][:, 0], rel=3e-6)


@pytest.mark.parametrize("classes", [(0, 1), (0, 1, 2)])
@pytest.mark.parametrize("name", ["lightgbm", "xgboost", "random_forest"])
def test_masks_give_onnxruntimes_labels_even_in_a_tie(name, classes):
    model = trained(name, {"n_estimators": 10, "max_depth": 6}, synthetic(150, classes, gaps=True), classify=True)
    rows = awkward_rows(model, gaps=True)
    labels, probabilities = model.classify(dict(zip(NAMES, rows.T, strict=True)))
    expected = by_onnxruntime(model, rows)
    assert model.predictor.masks
    assert np.array_equal(labels, expected[0])
    assert pytest.approx(expected[1], abs=1e-6) == probabilities.T


@pytest.mark.parametrize("settings", [{"num_leaves": 20}, {"num_leaves": 90, "min_child_samples": 1}])
def test_a_season_equals_its_days_however_it_is_cut(settings):
    model, random = trained("lightgbm", settings, synthetic()), np.random.default_rng(0)
    depth = random.uniform(-10, 10, (5, 60, 50))
    depth[random.random(depth.shape) < 0.3] = np.nan
    static = {"elevation": random.uniform(-10, 10, (60, 50)), "wind": 3.0}
    static["elevation"][0] = np.nan
    season = model.predict({"depth": depth, "day": np.arange(5)[:, None, None], **static})
    days = [model.predict({"depth": depth[day], "day": day, **static}) for day in range(5)]
    assert np.array_equal(season, days, equal_nan=True)
    assert np.array_equal(np.isnan(season), np.isnan(depth + static["elevation"]))
    row, col = np.argwhere(~np.isnan(season[2]))[77]
    alone = {"depth": depth[2, row, col], "day": 2, "elevation": static["elevation"][row, col], "wind": 3}
    assert model.predict(alone) == season[2, row, col]


def test_trees_without_a_split_predict_their_mean():
    samples = synthetic(10)
    assert trained("lightgbm", {}, samples).predict(samples.columns) == pytest.approx(samples.target.mean(), abs=1e-4)


BANDS = {
    np.uint16: Band(None, scale=4e-4, offset=-12, nodata=(0,)),
    np.int16: Band(None, scale=-4e-4, nodata=(-9999,), valid_range=(-30000, 30000)),
    np.uint8: Band(None, scale=0.1, offset=-12, nodata=(255,)),
    np.int32: Band(None, scale=5e-9),
}


@pytest.mark.parametrize("classes", [(0, 1), (2, 5, 9)])
@pytest.mark.parametrize(
    ("name", "settings"),
    [("random_forest", {"n_estimators": 10, "max_depth": 10}), ("lightgbm", {}), ("xgboost", {}), ("adaboost", {})],
)
def test_the_table_gives_onnxruntimes_labels(name, settings, classes):
    model, random = trained(name, settings, synthetic(1500, classes), classify=True), np.random.default_rng(1)
    for dtype, band in BANDS.items():
        packed = random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, (4, 40, 100), dtype, endpoint=True)
        packed[1, 0] = (band.nodata or [0])[0]
        physical = band.physical(packed).reshape(4, -1).T
        expected = np.where(np.isnan(physical).any(axis=1), 255, by_onnxruntime(model, physical)[0]).reshape(40, 100)
        strips = [dict(zip(NAMES, strip, strict=True)) for strip in np.split(packed, 4, axis=1)]
        with ThreadPoolExecutor(2) as threads:
            found = np.vstack(list(threads.map(classify_packed, [model] * 4, strips, [dict.fromkeys(NAMES, band)] * 4)))
        assert found.dtype == np.uint8 and np.array_equal(found, expected)
    if name != "adaboost":
        planes = list(random.integers(1, 65535, (4, 2000), np.uint16))
        assert lookup_table(model).look_up(planes, [BANDS[np.uint16]] * 4)[1].size < 200
