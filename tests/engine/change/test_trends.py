from datetime import date

import numpy as np
import pandas as pd
import pymannkendall
import pytest
from scipy.stats import linregress

from nivalis.engine.change.trends import swe_change_trends
from nivalis.engine.errors import InputError


@pytest.fixture
def days():
    """Six years with gaps, and a step of −0.05 when the sensor changes in 2009."""
    random = np.random.default_rng(0)
    dates = pd.date_range("2006-01-01", "2011-12-31")
    dates = dates[random.random(len(dates)) > 0.1]
    later = dates.year >= 2009
    similarity = (0.95 - 0.05 * later + random.normal(0, 0.01, len(dates))).round(3)
    return pd.DataFrame({"date": dates, "similarity": similarity, "sensor": np.where(later, "F17", "F13")})


def test_each_month_agrees_with_pymannkendall_and_scipy(days, tmp_path):
    days.to_csv(tmp_path / "in.csv", index=False)
    result = swe_change_trends(tmp_path / "in.csv", tmp_path / "out.csv", deviations=tmp_path / "daily.csv")
    season = days[days["date"].dt.month <= 4]
    assert result.baseline == pytest.approx(season["similarity"].median())
    daily, months = pd.read_csv(tmp_path / "daily.csv"), pd.read_csv(tmp_path / "out.csv")
    np.testing.assert_allclose(daily["deviation"], season["similarity"] - result.baseline, atol=1e-9)
    assert len(months) == 24 and len(result.by_winter) == 6
    for row in months.itertuples():
        some = days[(days["date"].dt.year == row.year) & (days["date"].dt.month == row.month)]
        test, line = (
            pymannkendall.original_test(some["similarity"]),
            linregress(some["date"].dt.day, some["similarity"]),
        )
        expected = len(some), test.s, test.Tau, test.p, line.slope, line.rvalue**2
        assert (row.n, row.s, row.tau, row.p, row.slope, row.r2) == pytest.approx(expected, abs=1e-8)


def test_the_baseline_takes_only_the_chosen_years_and_zones_have_their_own(days):
    zoned = pd.concat([days.assign(zone="007"), days.assign(zone="07", similarity=days["similarity"] - 0.5)])
    result = swe_change_trends(zoned, baseline_start=2009, baseline_end=2010, months="2")
    expected = days["similarity"][days["date"].dt.year.isin([2009, 2010]) & (days["date"].dt.month == 2)].median()
    assert dict(result.by_month.groupby("zone")["baseline"].first()) == pytest.approx(
        {"007": expected, "07": expected - 0.5}
    )


def test_sensors_are_told_apart_and_a_pair_that_straddles_them_is_left_out(days):
    days.loc[(days["sensor"] == "F17").idxmax(), ["sensor", "similarity"]] = "F13 to F17", 0.1
    result = swe_change_trends(days)
    seasons = result.over_years.query("month == 0").set_index("sensor")
    assert dict(seasons["winters"]) == {"all": "2006–2011", "F13": "2006–2008", "F17": "2009–2011"}
    assert list(seasons["median"][["F13", "F17"]]) == pytest.approx([0.95, 0.90], abs=0.003)
    assert "from F13 to F17" in result.report.cautions[0]
    assert ("1 row", "Their two maps come from different sensors.") in result.report.omissions


def test_a_sensor_change_can_be_given_and_is_asked_for_across_2009(days):
    unnamed = days.drop(columns="sensor")
    assert "2009-01-01" in swe_change_trends(unnamed).report.cautions[0]
    assert "0.90" in swe_change_trends(unnamed, sensor_change=date(2009, 1, 1)).report.answer.split("earlier sensor")[1]


def test_a_winter_across_new_year_is_one_and_the_south_has_its_own_months(days):
    winters = swe_change_trends(days, months="12-1").by_winter.set_index("winter")["n"]
    assert winters[2007] == days["date"].between("2006-12-01", "2007-01-31").sum()
    southern = days.assign(mean_swe_mm=100.0 * (days["date"].dt.month == 8))
    assert set(swe_change_trends(southern).by_month["month"]) == {7, 8, 9, 10}


@pytest.mark.parametrize("count", [1, 20])
def test_a_short_snow_free_record_has_no_trend_and_still_a_report(count, tmp_path):
    flat = pd.DataFrame({"date": pd.date_range("2020-07-01", periods=count), "similarity": 1.0})
    result = swe_change_trends(flat, report=tmp_path / "report.html")
    assert result.baseline == 1 and "too few winters" in result.report.answer
    np.testing.assert_equal(result.by_month[["s", "p", "slope"]].to_numpy()[0], [0, 1, 0] if count > 1 else np.nan)


def test_bad_tables_and_choices_are_explained(days):
    for table, options, message in (
        (days.drop(columns="similarity"), {}, "needs the columns date and similarity"),
        (pd.concat([days, days.assign(similarity=0.5)]), {}, "several values for 2006-01-0"),
        (days, {"baseline_start": 1981, "baseline_end": 1990}, "from 2006 to 2011"),
        (days[days["date"].dt.month == 1], {"months": "7"}, "outside Jul"),
        (days, {"zone": "Erie"}, "no zone 'Erie'"),
        (days, {"example_month": date(1990, 2, 1)}, "no days in 1990-02"),
    ):
        with pytest.raises(InputError, match=message):
            swe_change_trends(table, **options)
