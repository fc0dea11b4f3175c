import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from nivalis.engine.density.features import SERIES_FEATURES, series_features
from nivalis.engine.density.series import Winter, winter_and_day
from nivalis.engine.density.sturm import snow_classes, sturm_density_kg_m3

SEASON = np.interp(np.arange(270), [0, 30, 180, 240], [0, 0, 200, 0])


def winter(depth, first_day=0):
    return Winter.of(np.array(depth, float)[:, None], first_day)


def without(days):
    return np.where(np.isin(np.arange(270), days), np.nan, SEASON)


@pytest.mark.parametrize(
    ("depth", "is_series"),
    [
        (SEASON, True),
        (without(range(100, 114)), True),
        (without(range(100, 115)), False),
        (without(range(1, 270, 2)), True),
        (without([day for day in range(270) if day % 7]), False),
        (without(range(125)), False),
        (without(range(40)), True),
        (without(range(150, 270)), True),
        (without(range(150, 260)), True),
        (without(range(2, 29)), True),
    ],
    ids=[
        "whole",
        "gap",
        "long gap",
        "every other day",
        "weekly",
        "from February",
        "from November",
        "until now",
        "dead in spring",
        "gap on bare ground",
    ],
)
def test_what_makes_a_series(depth, is_series):
    assert winter(depth).is_series()[0] == is_series


def test_spikes_and_dropouts_are_bridged_but_a_storm_stays():
    depth = SEASON.copy()
    depth[[100, 120, 121, 140, 150]] = 600, 0, 0, 7500, -99
    depth[160:] += 90
    found = winter(depth)
    assert list(np.flatnonzero(found.spike)) == [100, 120, 121]
    assert found.depth_cm[:, 0] == pytest.approx(SEASON + 90 * (np.arange(270) >= 160), abs=0.01)


def test_features_worked_out_on_paper():
    found = winter([0, 10, 0, 20, 40, 30, 25], first_day=50)
    features = series_features(found, np.arange(7)[:, None] == 5)
    expected = {
        "depth_cm": 30,
        "day_of_season": 55,
        "peak_so_far_cm": 40,
        "share_of_peak": 0.75,
        "days_since_peak": 1,
        "days_with_snow": 3,
        "accumulated_gains_cm": 40,
        "gains_melted_away_cm": 10,
        "in_3_days_to_depth": 25 / 30,
        "later_days_with_snow": 2,
        "winter_gains_cm": 50,
        "days_to_end_of_record": 1,
    }
    assert {name: features[name].item() for name in expected} == pytest.approx(expected)


@given(arrays(float, (30, 3), elements=st.just(np.nan) | st.floats(0, 300, width=16)), st.integers(1, 9))
def test_features_are_known_and_depend_on_neither_the_calendar_nor_other_places(depth, margin):
    alone = series_features(Winter.of(depth[:, :1], 20), depth[:, :1] > 0)
    padded = np.pad(depth, [(margin, margin), (0, 0)], constant_values=np.nan)
    found = Winter.of(padded, 20 - margin)
    among = series_features(found, (padded > 0) & [True, False, False])
    for name in SERIES_FEATURES if found.observed[:, 0].any() else ():
        assert np.isfinite(alone[name]).all() and among[name] == pytest.approx(alone[name], rel=1e-5), name


def test_september_snow_belongs_to_the_coming_winter_in_each_hemisphere():
    dates = np.array(["2023-09-20", "2024-02-01", "2024-03-20", "2024-08-02"], "datetime64[D]")
    winters, days = winter_and_day(dates, [45, 45, -45, -45])
    assert list(winters) == [2024] * 4 and list(days) == [-11, 123, -12, 123]


def test_sturm_worked_out_on_paper():
    # 1 October is day −92, 1 January day 1 and 30 June day 181.
    alpine = [1000 * (0.2237 + 0.3738 * (1 - np.exp(-0.12 - 0.0038 * day))) for day in (-92, 1, 181)]
    assert sturm_density_kg_m3([100] * 3, [0, 92, 272]) == pytest.approx(alpine)
    classes = snow_classes([1, 2, 3, 4, 5, np.nan])
    assert list(classes) == ["tundra", "taiga", "maritime", "alpine", "prairie", "alpine"]
    assert sturm_density_kg_m3(100, 151, classes[:3]) == pytest.approx([295.8, 217, 352.9], abs=0.1)
