import numpy as np
import pytest
from scipy.io import netcdf_file

from nivalis.engine.errors import InputError
from nivalis.engine.io.opening import open_series, open_stack, open_stacks
from support.cf_files import write_cube, write_netcdf

ECMWF = {"history": "by grib_to_netcdf-2.23.0"}
RAIN_M = np.random.default_rng(0).gamma(0.4, 1e-3, (3, 24, 2, 2))


def era5(path, values, hours, name="tp", cell=0.25, unit="m"):
    return write_cube(path, values, hours, name, cell, own={"units": unit}, **ECMWF)


@pytest.mark.parametrize("cell", [0.1, 0.25])
@pytest.mark.parametrize(("running", "name", "sign"), [(True, "tp", 1), (False, "sf", 1), (True, "e", -1)])
def test_hourly_and_running_amounts_give_the_same_days_on_either_grid(tmp_path, cell, running, name, sign):
    values = sign * (RAIN_M.cumsum(axis=1) if running else RAIN_M).reshape(72, 2, 2)
    # Split at midnight, as monthly downloads are: a day's last hour is in the next file.
    era5(tmp_path / "a.nc", values[:23], np.arange(1, 24), name, cell)
    era5(tmp_path / "b.nc", values[23:71], np.arange(24, 72), name, cell)
    series = open_series(tmp_path)
    assert (series.stack.dates.astype(str).tolist(), series.stack.unit) == (["2020-01-01", "2020-01-02"], "mm")
    np.testing.assert_allclose(series.stack.read(), sign * 1000 * RAIN_M.sum(axis=1)[:2], rtol=1e-5)
    assert series.left_out[0][0] == "3 Jan 2020"


def test_some_hours_give_no_total(tmp_path):
    for cell, cause in ((0.25, "all 24 hours"), (0.1, "00 UTC of the next day")):
        with pytest.raises(InputError, match=rf"a\.nc has no complete day.*{cause}"):
            open_stack(era5(tmp_path / "a.nc", np.ones((3, 2, 2)), [6, 12, 18], cell=cell))


def test_days_summed_by_another_program_keep_their_dates(tmp_path):
    history = "cdo daysum in.nc out.nc; grib_to_netcdf"
    stack = open_stack(write_cube(tmp_path / "a.nc", np.ones((2, 2, 2)), [11.5, 35.5], "tp", history=history))
    assert stack.dates.astype(str).tolist() == ["2020-01-01", "2020-01-02"]


def test_monthly_means_keep_their_dates(tmp_path):
    stack = open_stack(era5(tmp_path / "a.nc", np.ones((2, 2, 2)), [0, 744], cell=0.1))
    assert stack.dates.astype(str).tolist() == ["2020-01-01", "2020-02-01"]


@pytest.mark.parametrize(("how", "expected"), [("auto", [9, 33]), ("minimum", [0, 24]), ("keep", range(0, 54, 6))])
def test_temperature_is_reduced_over_whole_days(tmp_path, how, expected):
    hours = np.arange(0, 54, 6)
    path = era5(tmp_path / "a.nc", (273.15 + hours)[:, None, None] * np.ones((2, 2)), hours, "t2m", unit="K")
    assert open_stack(path, daily=how).read()[:, 0, 0] == pytest.approx(list(expected), abs=1e-4)


def test_snow_depth_is_water_equivalent_and_a_chosen_unit_does_not_convert_it_twice(tmp_path):
    path = era5(tmp_path / "a.nc", np.full((1, 2, 2), 0.2), [12], "sd", unit="m of water equivalent")
    stack = open_stack(path, "swe", unit="m")
    assert (stack.unit, stack.read()[0, 0, 0], str(stack.times[0])) == ("mm", 200, "2020-01-01T00:00:00")


def test_final_and_preliminary_hours_are_joined(tmp_path):
    values = np.full((2, 2, 2, 2), np.nan)
    values[0, 0], values[1, 1] = 1, 5
    variables = {
        "time": (("time",), [0, 24], {"units": "hours since 2020-01-01"}),
        "expver": (("expver",), [1, 5], {}),
        "latitude": (("latitude",), [47.0, 46.75], {}),
        "longitude": (("longitude",), [9.0, 9.25], {}),
        "sp": (("time", "expver", "latitude", "longitude"), values, {}),
    }
    assert open_stack(write_netcdf(tmp_path / "a.nc", variables, **ECMWF), "sp").read()[:, 0, 0].tolist() == [1, 5]


def test_real_packed_hours_equal_scipys(data):
    path = data("density/era5-formats/old_packed_era5_hourly_davos_202001.nc")
    with netcdf_file(str(path), mmap=False, maskandscale=True) as file:
        t2m, tp = (np.asarray(file.variables[name][:]) for name in ("t2m", "tp"))
    stacks = open_stacks(path)
    np.testing.assert_allclose(stacks["t2m"].read(), t2m.reshape(31, 24, 4, 5).mean(axis=1) - 273.15, atol=1e-4)
    np.testing.assert_allclose(stacks["tp"].read(), 1000 * tp[1:721].reshape(30, 24, 4, 5).sum(axis=1), atol=1e-4)


def test_real_longitudes_from_0_to_360_are_found_in_the_west(data):
    path = data("density/era5-formats/old_packed_era5_lon0_360.nc")
    with netcdf_file(str(path), mmap=False, maskandscale=True) as file:
        expected = file.variables["t2m"][:][0, 2, 13] - 273.15
    assert open_stack(path).at_points(-100, 40)[0, 0] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "variable", "first", "count"),
    [
        ("new_era5land_hourly_data_0.nc", "tp", "2025-10-14", 1),
        ("new_era5land_hourly_data_0.nc", "t2m", "2025-10-15", 1),
        ("new_era5land_daily_mean_202001.nc", None, "2020-01-01", 31),
        ("new_cds_zip_named_nc.nc", "tp", "1984-01-01", 490),
    ],
)
def test_real_new_files_are_dated(data, name, variable, first, count):
    stack = open_stack(data(f"density/era5-formats/{name}"), variable)
    assert (str(stack.dates[0]), len(stack)) == (first, count)
    assert 1 < np.nanmean(stack.read()) < 30
