"""Fitting, tuning, cross-validation, SHAP and their report."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression
from threadpoolctl import threadpool_info

from nivalis.engine.errors import Cancelled, InputError
from nivalis.engine.io.blocks import using
from nivalis.engine.learning import reporting
from nivalis.engine.learning.card import Card, Feature
from nivalis.engine.learning.conversion import to_model
from nivalis.engine.learning.explanation import explain
from nivalis.engine.learning.fitting import fit
from nivalis.engine.learning.folds import grouped_folds
from nivalis.engine.learning.learners import Learner, Span, kinds
from nivalis.engine.learning.samples import Samples
from nivalis.engine.learning.scores import Confusion, Detection, regression_scores, roc
from nivalis.engine.learning.tuning import minimise, tune
from nivalis.engine.learning.validation import cross_predict
from nivalis.engine.progress import Progress
from nivalis.engine.report.builder import Report
from support.learning import synthetic

FEW = {"n_estimators": 20}


def test_features_know_their_range_and_gaps():
    samples = Samples.of({"a": [1, np.inf, 3], "b": [0, 0, 2]}, [0, 0, 0], units={"a": "cm"})
    assert samples.features == (Feature("a", "cm", 1, 3, optional=True), Feature("b", "", 0, 2))


@pytest.mark.parametrize("name", kinds())
def test_every_learner_can_be_cancelled_once_it_has_started(name):
    checks = iter([False])
    learner = Learner(name, classify=name == "adaboost")
    with pytest.raises(Cancelled):
        fit(learner, synthetic(classes=(0, 1)), Progress(is_cancelled=lambda: next(checks, True)))


def test_a_forest_grown_in_steps_is_the_same_forest_on_any_threads():
    samples, settings = synthetic(30_000), {"n_estimators": 7, "max_depth": 3}
    expected = RandomForestRegressor(**settings, random_state=0).fit(samples.values, samples.target)
    for workers in (1, 2):
        with using(workers=workers):
            found = fit(Learner("random_forest", settings), samples).predict(samples)
        assert np.array_equal(found, expected.predict(samples.values))


def test_kernel_methods_subsample_and_say_so():
    fitted = fit(Learner("gaussian_process", {"max_samples": 60}), synthetic(gaps=True))
    assert len(fitted.estimator.process.X_train_) == 60
    assert "unknown value" in fitted.notes[0] and "a random 60 of" in fitted.notes[1]
    assert np.isnan(fitted.predict({"depth": [np.nan], "elevation": [0], "day": [0], "wind": [0]})[0])
    with pytest.raises(InputError, match="at most 10,000"):
        fit(Learner("gaussian_process", {"max_samples": 10**6}), synthetic(10_001))


def test_what_cannot_be_learnt_is_refused():
    with pytest.raises(InputError, match="one class"):
        fit(Learner("lightgbm", classify=True), synthetic(classes=(1,)))
    with pytest.raises(InputError, match="1 complete sample"):
        fit(Learner("svm"), synthetic(1))
    with pytest.raises(InputError, match="cannot estimate a quantity"):
        Learner("adaboost")


def test_minimise_finds_a_minimum_quietly_and_reproducibly(capfd):
    def loss(settings):
        return np.nan if settings["word"] == "bad" else (settings["x"] - 3) ** 2

    space = {"x": Span(0, 10), "word": ("bad", "good")}
    best, losses = minimise(loss, space, 30)
    assert best == {"x": pytest.approx(3, abs=0.5), "word": "good"}
    assert len(losses) == 30
    assert minimise(loss, space, 30)[0] == best
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("settings", [{}, {"objective": "quantile", "alpha": 0.2}])
def test_tuning_improves_on_a_poor_start_and_keeps_other_settings(settings):
    tuned = tune(Learner("lightgbm", {"n_estimators": 2, **settings}), synthetic(200), 4)
    assert len(tuned.losses) == 4 and tuned.loss < 0.7 * tuned.losses[0]
    assert settings.items() <= tuned.learner.settings.items()


def test_gaussian_processes_side_by_side_leave_blas_as_it_was():
    before = threadpool_info()
    cross_predict(Learner("gaussian_process"), synthetic(60), np.arange(60) % 4)
    assert threadpool_info() == before


def test_no_fit_sees_the_scoring_fold():
    samples = synthetic(120)
    folds = grouped_folds(samples.groups, 2)
    spoilt = replace(samples, target=np.where(folds == 0, 1e3 - samples.target, samples.target))
    honest, other = (cross_predict(Learner("lightgbm", FEW), one, folds) for one in (samples, spoilt))
    assert np.array_equal(honest[folds == 0], other[folds == 0])
    assert other[folds == 1].min() > 900


def test_a_class_that_only_one_fold_has_gets_no_probability_there():
    samples = synthetic(classes=(1, 2, 3))
    folds = np.where(samples.target == 1, 0, np.arange(400) % 2)
    probabilities = cross_predict(Learner("lightgbm", FEW, classify=True), samples, folds)
    assert probabilities.sum(axis=0) == pytest.approx(1)
    assert not probabilities[0, folds == 0].any() and probabilities[0, folds == 1].all()


@pytest.mark.parametrize(("name", "exact"), [("lightgbm", True), ("xgboost", True), ("svm", False)])
def test_shap_values_add_up_and_find_what_matters(name, exact):
    samples = synthetic()
    fitted = fit(Learner(name), samples)
    found = explain(fitted, samples, rows=60)
    predicted = fitted.predict(dict(zip(found.names, found.values.T, strict=True)))
    assert found.exact == exact
    assert found.base + found.contributions.sum(axis=1) == pytest.approx(predicted, abs=1e-3)
    assert np.argsort(-found.importance).tolist() == [0, 1, 2, 3]


def test_sampled_shap_values_of_a_line_are_its_terms():
    samples = synthetic()
    line = LinearRegression().fit(samples.values, samples.target)
    found = explain(replace(fit(Learner("svm"), samples), estimator=line), samples, rows=20)
    assert np.diff(found.contributions, axis=0) == pytest.approx(np.diff(found.values, axis=0) * line.coef_, abs=1e-3)


@pytest.mark.parametrize("classes", [(0, 1), (2, 4, 6)])
def test_shap_values_are_those_of_the_last_class(classes):
    samples = synthetic(classes=classes)
    found = explain(fit(Learner("lightgbm", FEW, classify=True), samples), samples, rows=80)
    assert np.corrcoef(found.values[:, 0], found.contributions[:, 0])[0, 1] > 0.7


def test_the_report_has_every_part_and_names_stay_text():
    samples = replace(synthetic(gaps=True), names=("<script>", "$x$", "day", "wind"))
    tuned = tune(Learner("lightgbm", FEW), samples, 2)
    fitted = fit(tuned.learner, samples)
    estimated, report = fitted.predict(samples), Report("Training", "Done.")
    scores, truth = regression_scores(samples.target, estimated), samples.target > 0
    reporting.add_regression_scores(report, "Scores", {"LightGBM": scores}, "cm")
    reporting.add_regression_plots(report, "Many", samples.target, estimated, "cm")
    reporting.add_regression_plots(report, "None", [], [], "cm")
    reporting.add_detection_scores(report, "Found", {"snow": Detection(3, 1, 0, 4)})
    reporting.add_confusion(report, "Confusion", Confusion.of(truth, estimated > 0, [0, 1, 2], ["bare", "snow", "ice"]))
    reporting.add_roc(report, "ROC", {"snow": roc(truth, estimated)})
    reporting.add_shap(report, explain(fitted, samples, rows=100), "cm")
    reporting.add_tuning(report, tuned)
    card = Card("snow_depth", scores={"held out": scores.summary()}, limits=("Not for ice.",))
    reporting.add_card(report, to_model(fitted, card))
    page = report.html()
    assert report.tables[0].columns["RMSE (cm)"] == [scores.rmse]
    assert report.tables[1].columns["Precision"] == [0.75]
    assert page.count("<svg") == 6 and "Not for ice." in page and "$x$" in page and "<script" not in page
