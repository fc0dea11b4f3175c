from datetime import date

import numpy as np
import pytest

from nivalis.engine.analysis.period_statistics import period_statistics
from nivalis.engine.analysis.trend import trend
from nivalis.engine.errors import InputError
from nivalis.engine.io.blocks import using
from nivalis.engine.io.grid import Grid
from nivalis.engine.io.stack import Stack
from support.rasters import descriptions, read, write

YEARS = np.arange(20.0)


def yearly(values, years=YEARS, crs="EPSG:6931"):
    grid = Grid(crs, 0, 80, 20, 20, *values.shape[1:])
    return Stack.from_array(values, grid, [date(2001 + int(year), 3, 1) for year in years], "mm")


def test_each_class_and_its_share(tmp_path):
    bowl = 10 * (YEARS - 9.5) ** 2
    few = np.where(YEARS < 4, YEARS, np.nan)
    cells = [-2 * YEARS, bowl - YEARS, 0 * YEARS, 0.05 * YEARS, bowl + YEARS, 3 * YEARS, few]
    stack = yearly(np.transpose(cells)[:, None])
    result = trend(stack, tmp_path / "a.tif", stable_slope=0.1, classes=tmp_path / "b.tif")
    slope, tau, _, kind = read(tmp_path / "a.tif")[:, 0]
    assert descriptions(tmp_path / "a.tif") == ["slope", "tau", "p", "class"]
    np.testing.assert_allclose(slope, [-2, -1, 0, 0.05, 1, 3, np.nan], rtol=1e-5)
    np.testing.assert_array_equal(kind, [1, 2, 3, 3, 4, 5, np.nan])
    assert (tau[0], read(tmp_path / "b.tif").ravel().tolist()) == (-1, [1, 2, 3, 3, 4, 5, 255])
    assert (result.falling_share, result.stable_share, result.rising_share) == pytest.approx((1 / 6, 2 / 6, 1 / 6))


def test_shares_are_of_true_area_and_a_missing_year_keeps_its_place(tmp_path):
    years = np.array([0, 1, 2, 3, 10, 11, 12, 30])
    result = trend(yearly(years[:, None, None] * np.array([[1.0], [-1]]), years, "EPSG:4326"), tmp_path / "a.tif")
    assert read(tmp_path / "a.tif")[0].ravel().tolist() == [1, -1]
    north, south = np.cos(np.radians([70, 50]))
    assert result.rising_share == pytest.approx(north / (north + south), abs=0.002)


def test_noise_is_significant_only_without_control_and_blocks_do_not_matter(tmp_path):
    stack = yearly(np.random.default_rng(0).normal(size=(20, 40, 50)))
    loose = trend(stack, tmp_path / "a.tif", fdr=False)
    assert 0.03 < loose.falling_share + loose.rising_share < 0.06
    strict = trend(stack, tmp_path / "a.tif")
    assert strict.falling_share + strict.rising_share == 0
    with using(block_bytes=100_000, workers=3):
        trend(stack, tmp_path / "b.tif")
    np.testing.assert_array_equal(read(tmp_path / "a.tif"), read(tmp_path / "b.tif"))


def test_snow_free_cells_do_not_weaken_the_others(tmp_path):
    values = np.zeros((6, 30, 30))
    values[:, 0, 0] = np.arange(6)
    trend(yearly(values, range(6)), tmp_path / "a.tif")
    assert read(tmp_path / "a.tif")[2:, 0, 0] == pytest.approx([0.008535, 5], abs=1e-5)


def test_a_daily_stack_is_reduced_over_winters_that_span_new_year(tmp_path):
    days = np.arange("2000-07-01", "2007-07-01", dtype="datetime64[D]")
    months = days.astype("datetime64[M]").astype(int)
    values = np.where(np.isin(months % 12, [11, 0]), 2.0 * ((months + 1) // 12), -months)
    stack = Stack.from_array(values, Grid("EPSG:4326", 0, 50, 1, 1, 1, 1), list(days), "cm")
    result = trend(stack, tmp_path / "a.tif", months="12-1")
    assert read(tmp_path / "a.tif")[:2].ravel().tolist() == [2, 1]
    assert result.report.answer.startswith("From 2001 to 2007, the mean value (Dec, Jan) falls on 0%")


def test_bands_named_by_year_or_by_the_first_year(tmp_path):
    values = 3 * np.arange(6.0).reshape(6, 1, 1)
    trend(write(tmp_path / "named.tif", values, names=range(2000, 2012, 2)), tmp_path / "a.tif")
    assert read(tmp_path / "a.tif")[0] == 1.5
    with pytest.raises(InputError, match=r"bare\.tif has no dates"):
        trend(write(tmp_path / "bare.tif", values), tmp_path / "a.tif")
    trend(tmp_path / "bare.tif", tmp_path / "a.tif", first_year=2000)
    assert read(tmp_path / "a.tif")[0] == 3


@pytest.mark.parametrize(
    ("values", "cause"), [(np.ones((3, 1, 1)), "gives 3 years"), (np.full((9, 1, 1), np.nan), "No cell")]
)
def test_too_little_data_leaves_no_file(tmp_path, values, cause):
    with pytest.raises(InputError, match=cause):
        trend(yearly(values, range(len(values))), tmp_path / "a.tif")
    assert not any(tmp_path.iterdir())


def test_real_march_slope_directly_and_from_monthly_means(data, tmp_path):
    cube = data("swe/globsnow3-cubes/globsnow3_greatlakes_72x72_19991011_20130524.nc")
    period_statistics(cube, tmp_path / "months.tif")
    period_statistics(cube, tmp_path / "march.tif", months="3")
    for source, months in ((cube, "3"), (tmp_path / "months.tif", "Mar"), (tmp_path / "march.tif", None)):
        result = trend(source, tmp_path / "a.tif", months=months)
        assert read(tmp_path / "a.tif")[0, 43, 49] == pytest.approx(-4.734, abs=5e-4)
        assert result.report.answer.startswith("From 2000 to 2013")
        assert "DMSP F13 to DMSP F17" in result.report.cautions[0]


def test_a_season_that_starts_in_september_is_named_for_its_spring(tmp_path):
    starts = [np.datetime64(f"{year}-09-01") for year in range(2000, 2006)]
    stack = Stack.from_array(np.arange(6.0), Grid("EPSG:4326", 10, 61, 1, 1, 1, 1), starts, "mm")
    assert trend(stack, tmp_path / "trend.tif").report.answer.startswith("From 2001 to 2006")
