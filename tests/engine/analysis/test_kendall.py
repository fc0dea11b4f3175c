import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from nivalis.engine.analysis.kendall import false_discovery_threshold, mann_kendall


def test_values_of_pymannkendall():
    """From pymannkendall 1.4.3's `original_test`."""
    found = mann_kendall([12, 15, 15, np.nan, 11, 19, 22, 15, np.nan, 30, 22, 27])
    assert [found.s, found.tau, found.z, found.p, found.slope] == pytest.approx(
        [27.0, 0.6, 2.370174789305, 0.017779677688, 1.333333333333], rel=1e-9
    )


@given(st.lists(st.one_of(st.integers(0, 6).map(float), st.just(np.nan)), min_size=3, max_size=25))
def test_any_series_with_ties_and_gaps_agrees_with_scipy(series):
    values, times = np.array(series), 1990 + np.arange(len(series)) ** 1.2
    found, known = mann_kendall(values, times), ~np.isnan(values)
    assert found.n == known.sum()
    if found.n < 3:
        assert np.isnan([found.s, found.p, found.slope]).all()
    elif np.ptp(values[known]) == 0:
        assert (found.s, found.p, found.slope) == (0, 1, 0)
    else:
        assert [found.slope, found.intercept] == pytest.approx(stats.theilslopes(values[known], times[known])[:2])
        # scipy's test has the same variance, but no correction for continuity.
        z = stats.norm.isf(stats.kendalltau(times[known], values[known], method="asymptotic")[1] / 2)
        assert abs(found.z) == pytest.approx(z * (1 - 1 / max(abs(found.s), 1)), abs=1e-6)


def test_many_series_equal_each_alone():
    values = np.random.default_rng(0).integers(0, 9, (30, 40, 20)).astype(np.float32)
    values[values == 0] = np.nan
    together = mann_kendall(values)
    for row, col in ((0, 0), (28, 14), (39, 19)):
        alone = mann_kendall(values[:, row, col])
        assert (together.p[row, col], together.slope[row, col]) == (alone.p, alone.slope)


def test_false_discovery_threshold_is_the_last_p_under_its_line():
    # Ranks 1 to 5 allow 0.01, 0.02, 0.03, 0.04 and 0.05.
    assert false_discovery_threshold([0.9, 0.025, 0.001, np.nan, 0.028, 0.045], 0.05) == 0.028
    assert false_discovery_threshold([0.04, 0.9], 0.05, counts=[9, 1]) == 0.04
    assert false_discovery_threshold([0.04, 0.9], 0.05) == false_discovery_threshold([], 0.05) == -1
