from datetime import date

import numpy as np
import pandas as pd
import pytest

from nivalis.engine.analysis.period_statistics import period_statistics
from nivalis.engine.analysis.periods import read_months, season_months, snow_period, split_periods
from nivalis.engine.errors import InputError
from nivalis.engine.io.band import ArraySource, Band
from nivalis.engine.io.blocks import using
from nivalis.engine.io.grid import Grid
from nivalis.engine.io.stack import Stack, as_time
from nivalis.engine.io.writer import StackWriter
from support.rasters import descriptions, read

NORTH = Grid("EPSG:4326", 10, 61, 1, 1, 2, 3)
DAYS = np.arange("2019-10-01", "2022-10-01", dtype="datetime64[D]")
VALUES = np.random.default_rng(0).gamma(1, 30, (DAYS.size, 2, 3)).round(-1).astype(np.float32)
VALUES[np.random.default_rng(1).random(VALUES.shape) < 0.2] = np.nan
STACK = Stack.from_array(VALUES, NORTH, list(DAYS), "mm")


@pytest.mark.parametrize(("text", "months"), [("3", [3]), ("11-2", [11, 12, 1, 2]), ("December to Jan, 4", [12, 1, 4])])
def test_months_as_people_write_them(text, months):
    assert read_months(text) == months


@pytest.mark.parametrize("text", ["13", "winter", "1-2-3", "0"])
def test_other_months_are_refused(text):
    with pytest.raises(InputError, match="cannot be read"):
        read_months(text)


def test_periods_follow_the_hemisphere():
    assert snow_period(["2020-09-01", "2020-02-29", "2020-03-01", "2020-06-01"], 45).tolist() == [
        "accumulation",
        "stable",
        "melt",
        "",
    ]
    assert snow_period(["2020-03-01", "2020-08-31", "2020-09-01"], -45).tolist() == ["accumulation", "stable", "melt"]
    for lat, start, label in ((45, "2020-10-01", "2021"), (-45, "2020-04-01", "2020")):
        second = split_periods(DAYS, lat, "water_year", season_months(DAYS, lat, None))[1]
        assert (str(second.start), second.label, len(second.bands), second.steps) == (start, label, 365, 365)
    labels = [one.label for one in split_periods(DAYS, 45, "snow_period", range(1, 13))]
    assert labels[:4] == ["2020 accumulation", "2020 stable", "2020 melt", "2021 accumulation"]


def test_a_season_is_not_split_by_the_water_year_and_stray_months_do_not_count():
    autumn = split_periods(DAYS, 45, "water_year", season_months(DAYS, 45, "9-11"))[1]
    assert (str(autumn.start), len(autumn.bands)) == ("2020-09-01", 91)
    winters = DAYS[(snow_period(DAYS, 45) == "stable") | (np.datetime64("2020-06-01") == DAYS)]
    assert season_months(winters, 45, None) == [12, 1, 2]


@pytest.mark.parametrize("statistic", ["mean", "maximum", "cv", "snow_days", "anomaly"])
def test_monthly_statistics_equal_pandas_whatever_the_blocks(tmp_path, statistic):
    frame = pd.DataFrame(VALUES.reshape(DAYS.size, -1).astype(float), pd.DatetimeIndex(DAYS))
    months = frame.resample("MS")
    share = months.count().div(months.size(), axis=0)
    mean = months.mean().where(share >= 0.7)
    by_month = mean.groupby(mean.index.month)
    expected = {
        "mean": mean,
        "maximum": months.max(),
        "cv": months.std(ddof=0) / mean,
        "snow_days": (frame > 0).resample("MS").sum() / share,
        "anomaly": (mean - by_month.transform("mean")).where(by_month.transform("count") > 1),
    }[statistic].where(share >= 0.7)
    result = period_statistics(STACK, tmp_path / "a.tif", statistic=statistic)
    with using(block_bytes=700):
        period_statistics(STACK, tmp_path / "b.tif", statistic=statistic)
    assert mean.isna().any(axis=None)
    np.testing.assert_allclose(read(tmp_path / "a.tif").reshape(36, -1), expected, rtol=1e-5, atol=1e-4)
    np.testing.assert_array_equal(read(tmp_path / "a.tif"), read(tmp_path / "b.tif"))
    weights = np.repeat(np.cos(np.radians([60.5, 59.5])), 3) * expected.notna()
    np.testing.assert_allclose(
        result.table[statistic], (expected * weights).sum(axis=1) / weights.sum(axis=1), atol=0.01
    )


def test_a_period_with_few_dates_is_listed_and_never_zero(tmp_path):
    result = period_statistics(STACK.select(range(40)), tmp_path / "a.tif")
    assert descriptions(tmp_path / "a.tif") == ["2019-10-01"]
    assert result.report.omissions == [("2019-11", "It has 9 of 30 dates, less than 70%.")]
    period_statistics(
        STACK.select(range(0, 365, 5)), tmp_path / "a.tif", period="all", statistic="maximum", min_observed=0.5
    )
    np.testing.assert_array_equal(read(tmp_path / "a.tif"), np.nanmax(VALUES[:365:5], axis=0))


def test_cloud_in_a_snow_cover_stack_is_not_snow(tmp_path):
    source = ArraySource(
        np.repeat([1, 0, 2], [12, 12, 7]).astype(np.uint8)[:, None, None] * np.ones((2, 3), np.uint8), NORTH
    )
    stack = Stack.of(Band(source, index, "snow_cover", as_time(day)) for index, day in enumerate(DAYS[:31]))
    assert period_statistics(stack, tmp_path / "a.tif", statistic="snow_days").table["snow_days"] == pytest.approx(
        [15.5]
    )


@pytest.mark.parametrize(
    ("stack", "options", "cause"),
    [
        (STACK.select(range(5)), {}, "the best has 16%"),
        (STACK.select(range(90)), {"statistic": "anomaly"}, "several years"),
        (STACK.select(range(90)), {"months": "7"}, "no date in the chosen months"),
        (Stack.from_array(VALUES[0], NORTH), {}, "has no dates"),
        (Stack.from_array(VALUES[:31] * np.nan, NORTH, list(DAYS[:31])), {}, "No cell"),
        (
            Stack.from_array(VALUES[:2], NORTH, [date(2020, 1, 1), date(2020, 2, 1)]),
            {"statistic": "snow_days"},
            "a month",
        ),
    ],
)
def test_bad_input_leaves_no_file(tmp_path, stack, options, cause):
    with pytest.raises(InputError, match=cause):
        period_statistics(stack, tmp_path / "a.tif", **options)
    assert not any(tmp_path.iterdir())


def test_real_march_mean(data, tmp_path):
    period_statistics(data("swe/globsnow3-cubes/globsnow3_greatlakes_72x72_19991011_20130524.nc"), tmp_path / "a.tif")
    band = descriptions(tmp_path / "a.tif").index("2008-03-01")
    assert read(tmp_path / "a.tif")[band, 43, 49] == pytest.approx(126.032, abs=5e-4)


def test_a_table_over_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("nivalis.engine.analysis.period_statistics.MOST_ROWS", 35)
    with pytest.raises(InputError, match="over 35 rows"):
        period_statistics(STACK, tmp_path / "a.tif", period="month")
    assert not any(tmp_path.iterdir())


def test_cloud_in_a_folder_of_snow_maps_is_not_snow(tmp_path):
    (folder := tmp_path / "maps").mkdir()
    for day in range(1, 32):
        with StackWriter(folder / f"snow_202407{day:02}.tif", NORTH, ["snow cover"]) as writer:
            writer.write(np.full(NORTH.shape, 2 if day % 5 == 0 else 0))
    table = period_statistics(folder, tmp_path / "july.tif").table
    assert [table[name].item() for name in ("mean", "maximum", "snow_days")] == [0, 0, 0]
