import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from nivalis.engine.errors import InputError
from nivalis.engine.learning.folds import block_groups, grouped_folds, random_folds, splits
from nivalis.engine.learning.scores import Confusion, Detection, regression_scores, roc


def test_regression_scores_worked_out_on_paper():
    scores = regression_scores([0, 2, 4, np.nan, 9], [1, 2, 6, 5, np.nan])
    expected = {"count": 3, "rmse": (5 / 3) ** 0.5, "mae": 1, "bias": 1, "r2": 3 / 8, "correlation": 10 / 112**0.5}
    assert scores.summary() == pytest.approx(expected)


def test_undefined_scores_stay_undefined():
    constant = regression_scores([0.1] * 3, [0.1, 0.2, 0.3])
    assert np.isnan([constant.r2, constant.correlation, regression_scores([], []).rmse]).all()
    nothing = Detection(0, 0, 0, 9)
    assert np.isnan([nothing.precision, nothing.recall, nothing.f1, nothing.pbias, roc([1, 1], [0, 1]).area]).all()
    missed = Detection(0, 0, 4, 5)
    assert np.isnan(missed.precision) and (missed.recall, missed.f1, missed.pbias) == (0, 0, -100)


def test_counts_may_be_arrays_and_add_up():
    meadows = Detection(*np.array([[3, 0], [1, 0], [2, 0], [4, 7]], np.uint32))
    assert meadows.f1 == pytest.approx([2 / 3, np.nan], nan_ok=True)
    assert meadows.pbias[0] == -20
    assert Detection.of([1, 1, 0], [1, 0, 1]) + Detection(1, 2, 3, 4) == Detection(2, 3, 4, 4)


def test_class_scores_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    truth = random.choice([2, 5, 7], 300)
    found = np.where(random.random(300) < 0.6, truth, random.choice([2, 5, 7], 300))
    confusion = Confusion.of([*truth, 2], [*found, np.nan], [2, 5, 7])
    assert np.array_equal(confusion.counts, metrics.confusion_matrix(truth, found))
    expected = metrics.precision_recall_fscore_support(truth, found)[:3]
    assert np.allclose([confusion.precision, confusion.recall, confusion.f1], expected)
    assert confusion.kappa == pytest.approx(metrics.cohen_kappa_score(truth, found))
    assert Detection.of(truth == 5, found == 5).f1 == pytest.approx(expected[2][1])
    assert roc(truth == 7, found).area == pytest.approx(metrics.roc_auc_score(truth == 7, found))


@given(st.lists(st.integers(0, 12), min_size=2).filter(lambda groups: len(set(groups)) > 1), st.integers(2, 6))
def test_grouped_folds_keep_groups_whole_and_are_balanced(groups, count):
    groups, folds = np.array(groups), grouped_folds(groups, count)
    assert len(splits(folds)) == min(count, len(set(groups)))
    assert np.ptp(np.bincount(folds)) <= np.bincount(groups).max()
    for train, test in splits(folds):
        assert not set(groups[train]) & set(groups[test])
        assert sorted([*train, *test]) == list(range(len(groups)))


def test_one_group_cannot_be_held_out():
    with pytest.raises(InputError, match="whole polygons"):
        grouped_folds(["a", "a"], what="polygons")


def test_random_folds_share_out_a_rare_class():
    rare = np.arange(100) < 5
    assert sorted(random_folds(100, 5, strata=rare)[rare]) == [0, 1, 2, 3, 4]


def test_blocks_are_squares_of_degrees_in_either_convention():
    a, b, c, d = block_groups([-1.5, 359.9, 0.1, 0.1], [40.1, 41.9, 41.9, 42.1])
    assert a == b and len({b, c, d}) == 3
