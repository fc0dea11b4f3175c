from dataclasses import replace

import lightgbm
import numpy as np
import onnx
import pytest

from nivalis.engine.errors import ModelError
from nivalis.engine.io.legend import Class
from nivalis.engine.learning.card import Card
from nivalis.engine.learning.conversion import to_model
from nivalis.engine.learning.fitting import fit
from nivalis.engine.learning.learners import KERNELS, Learner
from nivalis.engine.learning.parts import routed, side_by_side
from nivalis.engine.learning.samples import Samples
from nivalis.engine.learning.scores import regression_scores
from support.learning import by_onnxruntime, synthetic

FEW = {"n_estimators": 30}
REGRESSORS = [
    *(Learner(name, FEW) for name in ("lightgbm", "xgboost", "random_forest")),
    Learner("lightgbm", {"objective": "quantile", "alpha": 0.5}),
    Learner("svm"),
    *(Learner("gaussian_process", {"kernel": kernel}) for kernel in KERNELS),
]


@pytest.mark.parametrize("learner", REGRESSORS, ids=str)
def test_a_regressor_learns_and_its_file_answers_alike_anywhere(learner, capfd):
    fitted, unseen = fit(learner, synthetic(250)), synthetic(seed=1)
    model = to_model(fitted, Card("snow_depth"))
    expected = fitted.predict(unseen)
    assert regression_scores(unseen.target, expected).r2 > 0.9
    assert model.predict(unseen.columns) == pytest.approx(expected, abs=2e-3)
    assert by_onnxruntime(model, unseen.values)[0][:, 0] == pytest.approx(expected, abs=2e-3)
    graph = onnx.load_from_string(model.content)
    onnx.checker.check_model(graph, full_check=True)
    assert graph.ir_version <= 7 and max(entry.version for entry in graph.opset_import) <= 13
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("classes", [(0, 1), (3, 7), (1, 4, 9)])
@pytest.mark.parametrize("name", ["lightgbm", "xgboost", "random_forest", "adaboost", "svm"])
def test_a_classifier_keeps_its_class_values(name, classes, capfd):
    fitted = fit(
        Learner(name, {} if name == "svm" else {"n_estimators": 15}, classify=True), synthetic(classes=classes)
    )
    model = to_model(fitted, Card("snow_cover", classes=(Class(classes[1], "snow", "#ffffff"), Class(99, "rock", ""))))
    unseen = synthetic(classes=classes, seed=1)
    values, probabilities = model.classify(unseen.columns)
    assert [entry.value for entry in model.card.classes] == list(classes)
    assert model.card.classes[1].label == "snow"
    assert np.mean(values == unseen.target) > 0.65
    assert probabilities == pytest.approx(fitted.probabilities(unseen), abs=1e-4)
    assert np.array_equal(values, by_onnxruntime(model, unseen.values)[0])
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("classes", [(), (3, 7), (1, 4, 9)])
def test_boosted_trees_are_lightgbms_own_with_gaps_seen_or_not(classes):
    settings = {**FEW, "max_bin": 15, "colsample_bytree": 0.5, "subsample": 0.7, "min_child_samples": 5}
    samples, unseen = synthetic(classes=classes, gaps=True), synthetic(gaps=True, seed=1).values
    unseen[::3, 2] = np.nan
    kind = lightgbm.LGBMClassifier if classes else lightgbm.LGBMRegressor
    plain = kind(**settings, subsample_freq=1, random_state=4, n_jobs=1, verbose=-1).fit(samples.values, samples.target)
    model = to_model(fit(Learner("lightgbm", settings, bool(classes), 4), samples), Card("snow_depth"))
    expected = plain.predict_proba(unseen) if classes else plain.predict(unseen)[:, None]
    assert by_onnxruntime(model, unseen)[-1] == pytest.approx(expected, abs=1e-4)


def test_a_split_between_neighbouring_float32_values_survives():
    lower = np.nextafter(np.float32(1), np.float32(2))
    column = np.repeat([lower, np.nextafter(lower, np.float32(2))], 50)
    samples = Samples.of({"x": column}, np.repeat([0.0, 10.0], 50))
    model = to_model(fit(Learner("lightgbm"), samples), Card("snow_depth"))
    assert model.predict(samples.columns) == pytest.approx(samples.target, abs=0.01)


def test_a_conversion_that_differs_is_not_saved():
    fitted = fit(Learner("random_forest", FEW), synthetic())
    fitted.estimator.predict = lambda rows: np.zeros(len(rows))
    with pytest.raises(ModelError, match="differs"):
        to_model(fitted, Card("snow_depth"))


@pytest.mark.parametrize("name", ["lightgbm", "xgboost", "random_forest", "svm", "gaussian_process"])
def test_a_constant_target_converts(name):
    samples = replace(synthetic(30), target=np.full(30, 5.0))
    model = to_model(fit(Learner(name), samples), Card("snow_depth"))
    assert model.predict(samples.columns) == pytest.approx(5.0, abs=1e-3)


def test_routed_parts_serve_their_own_codes():
    samples, unseen = synthetic(150), synthetic(60, seed=1)
    fits = {
        "grass": (fit(Learner("lightgbm", FEW), samples), [10, 11]),
        "bare": (fit(Learner("gaussian_process"), samples.take(samples.values[:, 0] < 0).only(["day", "depth"])), [20]),
        "forest": (fit(Learner("svm"), samples), [30]),
        "absent": (fit(Learner("xgboost", FEW), samples), [40]),
    }
    model = routed(fits, "cover", Card("snow_depth"))
    cover = np.resize([10, 20, 11, 30, 99, np.nan], 60)
    expected = np.full(60, np.nan)
    for fitted, codes in fits.values():
        expected = np.where(np.isin(cover, codes), fitted.predict(unseen), expected)
    columns = {**unseen.columns, "cover": cover}
    assert model.predict(columns) == pytest.approx(expected, abs=2e-3, nan_ok=True)
    anywhere = by_onnxruntime(model, np.column_stack([columns[name] for name in model.card.names]))[0]
    assert anywhere[:, 0] == pytest.approx(expected, abs=2e-3, nan_ok=True)
    assert model.outside({"depth": 5, "elevation": 0, "day": 0, "wind": 0, "cover": [10, 20, 99]}).tolist() == [0, 1, 0]
    season = model.predict({**columns, "depth": np.stack([columns["depth"], np.full(60, np.nan)])})
    assert season[0] == pytest.approx(expected, abs=2e-3, nan_ok=True) and np.isnan(season[1]).all()


def test_parts_side_by_side_need_only_their_own_features():
    samples = synthetic()
    fits = {
        "low": fit(Learner("lightgbm", {**FEW, "objective": "quantile", "alpha": 0.1}), samples),
        "depth only": fit(Learner("lightgbm", FEW), samples.only(["depth"])),
    }
    model = side_by_side(fits, Card("snow_density"))
    for (name, fitted), anywhere in zip(fits.items(), by_onnxruntime(model, samples.values), strict=True):
        own = model.part(name).predict(samples.only(fitted.names).columns)
        assert own == pytest.approx(fitted.predict(samples), abs=1e-4)
        assert own == pytest.approx(anywhere[:, 0], abs=1e-4)
        assert model.part(name).predictor.masks
    with pytest.raises(ModelError, match="low, depth only"):
        model.predict(samples.columns)
    with pytest.raises(ModelError, match="no part 'high'"):
        model.part("high")
