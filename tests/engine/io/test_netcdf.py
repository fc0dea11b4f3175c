import pickle
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nivalis.engine.errors import InputError
from nivalis.engine.io.grid import Extent, Window
from nivalis.engine.io.netcdf import open_netcdf
from nivalis.engine.io.netcdf_time import decode_times
from nivalis.engine.io.opening import open_raster, open_stack, open_stacks
from support.cf_files import write_cube, write_netcdf

LAT, LON = {"units": "degrees_north"}, {"units": "degrees_east"}


@pytest.mark.parametrize(
    ("number", "unit", "calendar", "expected"),
    [
        (1051896, "hours since 1900-01-01 00:00:00.0", "gregorian", "2020-01-01"),
        (90, "seconds since 2019-01-01 00:00:00 0:00", "standard", "2019-01-01T00:01:30"),
        (0, "seconds since 1992-10-8 15:15:42.5 -6:00", "standard", "1992-10-08T21:15:42.5"),
        (1.5, "days since 1970-01-01T00:00:00Z", "", "1970-01-02T12"),
        # The first time step of the NCEP reanalysis.
        (17067072, "hours since 1-1-1 00:00:0.0", "standard", "1948-01-01"),
        (365 * 4 + 59, "days since 2000-01-01", "noleap", "2004-03-01"),
        (14, "months since 2000-01-15", "standard", "2001-03-15"),
        (np.nan, "days since 2000-01-01", "standard", "NaT"),
    ],
)
def test_cf_times(number, unit, calendar, expected):
    assert str(decode_times(np.array([number]), unit, calendar, "t")[0]) == str(np.datetime64(expected, "ms"))


@pytest.mark.parametrize(
    ("unit", "calendar", "cause"), [("days", "", "not a time"), ("days since 2000-1-1", "360_day", "360_day")]
)
def test_times_that_are_not_real_are_refused(unit, calendar, cause):
    with pytest.raises(InputError, match=f"time in a.nc.*{cause}"):
        decode_times(np.zeros(1), unit, calendar, "time in a.nc")


def test_scale_fill_valid_range_and_flags_are_applied(tmp_path):
    own = {"scale_factor": 0.5, "add_offset": 10.0, "_FillValue": np.int16(-1), "missing_value": np.int16(7)}
    own |= {"valid_range": np.int16([0, 300]), "flag_values": np.int16([0, 250]), "units": "cm"}
    path = write_cube(tmp_path / "雪 é.nc", np.int16([[[0, 4, -1], [7, 301, 250]]]), [0], own=own)
    stack = open_stack(path)
    np.testing.assert_array_equal(stack.read()[0], [[10, 12, np.nan], [np.nan] * 3])
    assert (stack.unit, stack.grid.geotransform) == ("cm", (8.875, 0.25, 0, 47.125, 0, -0.25))
    with open_netcdf(path) as file:
        np.testing.assert_array_equal(file["v"].values(slice(None), slice(1, 2))[0, 0], [np.nan, np.nan, 135])
        assert (file["v"].attribute("absent", 3), file["v"].attributes["units"]) == (3, "cm")
        with pytest.raises(InputError, match="no variable w"):
            file["w"]


@pytest.mark.parametrize(("unlimited", "version"), [("", 1), ("time", 1), ("time", 2)])
def test_a_file_that_lacks_its_last_value_is_refused(tmp_path, unlimited, version):
    path = write_cube(tmp_path / "cut.nc", np.ones((3, 2, 2)), [0, 24, 48], unlimited=unlimited, version=version)
    assert open_stack(path).read().sum() == 12
    whole = path.read_bytes()
    for kept in (len(whole) - 1, 60, 3):
        path.write_bytes(whole[:kept])
        with pytest.raises(InputError, match=r"cut\.nc (is truncated|cannot be read)"):
            open_stack(path)


@given(
    st.booleans(),
    st.booleans(),
    st.permutations([0, 1, 2]),
    st.sampled_from([-180, 0]),
    st.integers(0, 7),
    st.integers(1, 8),
)
def test_any_stored_order_reads_north_up_from_180_west(tmp_path_factory, south_up, mirrored, order, west, col, width):
    lat = np.array([30.0, 10, -10])[:: -1 if south_up else 1]
    lon = (west + 22.5 + 45 * np.arange(8))[:: -1 if mirrored and west else 1]

    def truth(lat, lon):
        return np.arange(3)[:, None, None] * 1e5 + lat[:, None] * 1e3 + lon % 360

    dims = tuple(("time", "lat", "lon")[axis] for axis in order)
    variables = {
        "lat": (("lat",), lat, LAT),
        "lon": (("lon",), lon, LON),
        "v": (dims, truth(lat, lon).transpose(order), {}),
    }
    variables["time"] = (("time",), [0, 1, 2], {"units": "days since 2020-01-01"})
    stack = open_stack(write_netcdf(tmp_path_factory.mktemp("order") / "a.nc", variables))
    window = Window(1, col, 2, min(width, 8 - col))
    expected = truth(np.array([30.0, 10, -10]), -157.5 + 45 * np.arange(8))
    assert stack.grid.west == -180
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(stack)).read(window, [2, 0, 1]), expected[(([2, 0, 1]), *window.slices)]
    )


def test_a_region_across_greenwich_is_cut_from_a_0_to_360_grid(tmp_path):
    lon = np.arange(360.0)
    variables = {"lat": (("lat",), [46.0, 45], LAT), "lon": (("lon",), lon, LON), "v": (("lat", "lon"), [lon, lon], {})}
    stack = open_raster(write_netcdf(tmp_path / "a.nc", variables)).clipped(Extent(-2.2, 44.9, 1.2, 45.1))
    assert stack.read().ravel().tolist() == [358, 359, 0, 1]


def test_levels_bounds_standard_names_and_a_cf_projection(tmp_path):
    projection = {"grid_mapping_name": "polar_stereographic", "straight_vertical_longitude_from_pole": -45.0}
    projection |= {
        "latitude_of_projection_origin": 90.0,
        "standard_parallel": 70.0,
        "false_easting": 0.0,
        "false_northing": 0.0,
    }
    depth = {"standard_name": "surface_snow_thickness", "units": "m", "grid_mapping": "crs"}
    variables = {
        "time": (("time",), [1.0], {"units": "days since 2020-01-01", "bounds": "edges"}),
        "edges": (("time", "two"), [[0.0, 1.0]], {}),
        "band": (("band",), [500, 1500], {}),
        "y": (("y",), [-1000.0, -1025], {"units": "km"}),
        "x": (("x",), [-25.0, 0, 25], {"units": "km"}),
        "crs": ((), np.int32(0), projection),
        "h": (("time", "band", "y", "x"), np.ones((1, 2, 2, 3)) * [[[0.5]], [[2]]], depth),
    }
    stacks = open_stacks(write_netcdf(tmp_path / "a.nc", variables))
    assert {name: (one.unit, one.read().mean()) for name, one in stacks.items()} == {
        "h_500": ("cm", 50),
        "h_1500": ("cm", 200),
    }
    assert stacks["h_500"].bands[0].time == datetime(2020, 1, 1)
    assert stacks["h_500"].grid.centre_lonlat == pytest.approx((-45, 80.7), abs=0.1)


@pytest.mark.parametrize(
    ("x", "cause"),
    [((("x",), [0.0, 1, 5], LON), "not evenly spaced"), ((("x",), [0.0, 1, 2], {"units": "m"}), "its CRS")],
)
def test_a_grid_that_cannot_be_placed_is_refused(tmp_path, x, cause):
    variables = {"x": x, "y": (("y",), [0.0, 1], {}), "v": (("y", "x"), np.ones((2, 3)), {})}
    with pytest.raises(InputError, match=rf"a\.nc.*{cause}"):
        open_stack(write_netcdf(tmp_path / "a.nc", variables))


def test_a_time_that_is_no_date_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"a\.nc has values that are not dates"):
        open_stack(write_cube(tmp_path / "a.nc", np.ones((2, 2, 2)), [0, 1e9]))


@pytest.mark.parametrize(
    ("described", "daily"),
    [
        ({"standard_name": "precipitation_amount"}, 24),
        ({"standard_name": "snowfall_amount", "cell_methods": "area: mean"}, 24),
        ({"standard_name": "surface_snow_amount"}, 1),
    ],
)
def test_hourly_amounts_that_fall_add_up_to_a_day_and_those_that_lie_do_not(tmp_path, described, daily):
    path = write_cube(tmp_path / "a.nc", np.ones((48, 2, 2)), np.arange(48), own={"units": "kg m-2", **described})
    assert open_stack(path).read()[:, 0, 0].tolist() == [daily, daily]
