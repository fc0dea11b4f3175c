import pickle
from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from osgeo import gdal

from nivalis.engine.errors import InputError
from nivalis.engine.io import units
from nivalis.engine.io.areas import area_km2, cell_areas_m2
from nivalis.engine.io.crs import transform
from nivalis.engine.io.gdal_source import gdal_bands
from nivalis.engine.io.grid import Extent, Grid, Window
from nivalis.engine.io.layer import RasterLayer
from nivalis.engine.io.opening import open_raster
from nivalis.engine.io.seasons import day_of_season, water_year
from nivalis.engine.io.stack import Stack
from support import rasters

EASE = "+proj=laea +lat_0=90 +lon_0=0 +R=6371228"


@pytest.fixture(params=[False, True], ids=["quiet-gdal", "raising-gdal"], autouse=True)
def either_gdal_mode(request):
    """Another plugin may have chosen either mode for the whole process."""
    from osgeo import osr

    before = gdal.GetUseExceptions()
    for module in (gdal, osr):
        module.UseExceptions() if request.param else module.DontUseExceptions()
    yield
    for module in (osr, gdal):
        module.UseExceptions() if before else module.DontUseExceptions()


def stack_of(path):
    return Stack.of(gdal_bands(path))


def test_values_are_physical_with_nan_for_unknown(tmp_path):
    packed = np.array([[0, 2500], [2600, 2731]], np.uint16)
    stack = stack_of(rasters.write(tmp_path / "a.tif", packed, nodata=0, scale=0.1, unit="kelvin"))
    np.testing.assert_allclose(stack.read()[0], [[np.nan, 250], [260, 273.1]], rtol=1e-6)
    np.testing.assert_allclose(stack.in_unit("°C").read()[0, 1], [-13.15, -0.05], atol=1e-4)
    assert np.isnan(stack.read(Window(-1, -1, 4, 4))[0]).sum() == 13
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(stack)).read(), stack.read())


def test_a_layers_nodata_is_compared_with_scaled_values(tmp_path):
    path = rasters.write(tmp_path / "a.tif", np.array([[0, 2501, 2502]], np.uint16), nodata=0, scale=0.1)
    stack = open_raster(RasterLayer(str(path), nodata=((0, 250.1, 250.1),), ignored_nodata=(0,)))
    np.testing.assert_allclose(stack.read()[0, 0], [0, np.nan, 250.2], rtol=1e-6)


def test_a_header_is_found_whatever_its_case(tmp_path):
    gdal.Translate(str(tmp_path / "dem.bil"), str(rasters.write(tmp_path / "a.tif", [[np.int16(7)]])), format="EHdr")
    (tmp_path / "dem.hdr").rename(tmp_path / "Dem.HDR")
    assert open_raster(tmp_path / "dem.bil").read().item() == 7


def test_south_up_is_read_north_up(tmp_path):
    stack = stack_of(rasters.write(tmp_path / "a.tif", np.arange(6.0).reshape(3, 2), (0, 10, 0, 100, 0, 10)))
    assert (stack.grid.north, stack.grid.cell_height) == (130, 10)
    assert stack.read(Window(0, 0, 2, 2))[0].tolist() == [[4, 5], [2, 3]]


def test_a_virtual_raster_survives_being_rewritten_during_a_run(tmp_path):
    gdal.BuildVRT(str(tmp_path / "a.vrt"), [str(rasters.write(tmp_path / "é.tif", np.ones((2, 2))))]).FlushCache()
    stack = stack_of(tmp_path / "a.vrt")
    (tmp_path / "a.vrt").write_text("")
    assert stack.read().sum() == 4


def test_ease_grid_1_is_not_swapped_for_ease_grid_2():
    x, y = transform(88.08, 47.73, "EPSG:4326", "EPSG:3408")
    radius = 2 * 6371228 * np.sin(np.radians(45 - 47.73 / 2))
    assert (x, y) == pytest.approx((radius * np.sin(np.radians(88.08)), -radius * np.cos(np.radians(88.08))), abs=1)


def test_a_point_off_the_earth_does_not_spoil_its_neighbours():
    lon, lat = transform([0, 2e7, 0], [-1e6, 2e7, 0], EASE, "EPSG:4326")
    assert np.isnan(lon[1]) and lat[2] == pytest.approx(90) and lat[0] == pytest.approx(80.998, abs=1e-3)


@pytest.mark.parametrize("damage", ["truncated", "text", "no-crs", "rotated", "short-raw"])
def test_a_bad_file_is_named(tmp_path, damage):
    path, values = tmp_path / "bad.tif", np.random.default_rng(0).random((200, 200))
    geotransform = (0, 1, 0.2, 0, 0.2, -1) if damage == "rotated" else rasters.UTM
    rasters.write(path, values, geotransform, crs="" if damage == "no-crs" else "EPSG:32632")
    if damage == "short-raw":
        gdal.Translate(str(path := tmp_path / "bad.bil"), str(tmp_path / "bad.tif"), format="ENVI")
    if damage in ("truncated", "text", "short-raw"):
        path.write_bytes(b"hello" if damage == "text" else path.read_bytes()[:200_000])
    with pytest.raises(InputError, match=path.name):
        stack_of(path).read()


@pytest.mark.parametrize(("how", "cell"), [("bilinear", 4), ("nearest", 7), ("average", 40)])
@pytest.mark.parametrize("crs", ["EPSG:32632", "EPSG:3035"])
def test_resampling_matches_gdal_and_ignores_how_it_is_cut(tmp_path, how, cell, crs):
    values = np.random.default_rng(1).random((2, 60, 60)).astype(np.float32)
    values[:, 20:24, 30:33] = np.nan
    path = rasters.write(tmp_path / "a.tif", values, nodata=np.nan)
    x, y = transform(500_103.3, 4_999_903.3, "EPSG:32632", crs)
    grid = Grid(crs, float(x), float(y), cell, cell, 400 // cell, 400 // cell)
    edges = grid.extent
    expected = gdal.Warp(
        "",
        str(path),
        format="MEM",
        dstSRS=crs,
        outputBounds=(edges.west, edges.south, edges.east, edges.north),
        width=grid.width,
        height=grid.height,
        resampleAlg=how.replace("nearest", "near"),
        errorThreshold=0,
        warpOptions=["XSCALE=1", "YSCALE=1", "UNIFIED_SRC_NODATA=YES"],
    ).ReadAsArray()
    stack = stack_of(path).on(grid, how)
    np.testing.assert_allclose(stack.read(), expected, atol=2e-5)
    strips = [stack.read(Window(row, 0, 1, grid.width)) for row in range(grid.height)]
    np.testing.assert_array_equal(np.concatenate(strips, axis=1), stack.read())


def test_classes_coarsen_by_mode_and_angles_through_their_sine():
    fine, coarse = Grid("EPSG:32632", 0, 20, 10, 10, 2, 2), Grid("EPSG:32632", 0, 20, 20, 20, 1, 1)
    assert Stack.from_array(np.array([1.0, 9, 9, 4]), fine).on(coarse, "mode").read().item() == 9
    assert Stack.from_array(np.array([350.0, 30, 350, 30]), fine).on(coarse, "angle").read().item() == pytest.approx(10)


def test_longitudes_from_0_to_360_meet_those_from_minus_180():
    globe = Stack.from_array(np.tile(np.arange(36.0), (18, 1)), Grid("EPSG:4326", 0, 90, 10, 10, 18, 36))
    assert globe.at_points([-105, 15], [40, 40])[0].tolist() == [25, 1]
    assert globe.on(Grid("EPSG:4326", -20, 50, 10, 10, 1, 4), "nearest").read().ravel().tolist() == [34, 35, 0, 1]
    assert globe.on(Grid("EPSG:4326", -20, 50, 20, 20, 1, 2)).read().ravel().tolist() == [34.5, 0.5]
    assert globe.clipped(Extent(-110, 30, -90, 50)).read()[0, 0].tolist() == [25, 26]


def test_cells_that_a_coarsened_raster_does_not_reach_are_unknown():
    north = Stack.from_array(np.ones((260, 1440)), Grid("EPSG:4326", -180, 90, 0.25, 0.25, 260, 1440))
    grid = Grid(EASE, -9e6, 9e6, 1e5, 1e5, 180, 180)
    values, (_, lat) = north.on(grid).read()[0], grid.lonlat()
    assert (values[lat > 26] == 1).all() and np.isnan(values[~(lat > 24)]).all()


def test_no_overlap_is_an_error():
    stack = Stack.from_array(np.zeros((4, 4)), Grid("EPSG:32632", 5e5, 5e6, 10, 10, 4, 4))
    with pytest.raises(InputError, match="does not overlap"):
        stack.on(Grid("EPSG:4326", 100, 10, 1, 1, 5, 5))
    with pytest.raises(InputError, match="outside"):
        stack.clipped(Extent(0, 0, 10, 10, ""))
    assert stack.clipped(Extent(-180, -90, 180, 90)).grid == stack.grid


def test_areas_are_true_in_any_crs():
    assert cell_areas_m2(Grid("EPSG:4326", -180, 90, 0.5, 0.5, 360, 720)).sum() / 1e6 == pytest.approx(
        510_065_622, 1e-5
    )
    # On its central meridian UTM shrinks lengths by 0.9996.
    assert area_km2(np.ones((10, 10), bool), Grid("EPSG:32632", 5e5, 5e6, 100, 100, 10, 10)) == pytest.approx(
        1.0008, 1e-5
    )
    # Web Mercator's 10°E to 11°E, 60°N to 61°N, whose ellipsoidal area is 6,123.14 km².
    (west, east), (south, north) = transform([10, 11], [60, 61], "EPSG:4326", "EPSG:3857")
    mercator = Grid("EPSG:3857", west, north, (east - west) / 300, (north - south) / 300, 300, 300)
    assert cell_areas_m2(mercator).sum() / 1e6 == pytest.approx(6123.14, 1e-4)
    np.testing.assert_array_equal(cell_areas_m2(mercator, Window(77, 5, 9, 90)), cell_areas_m2(mercator)[77:86, 5:95])


def test_units_convert_within_their_kind_only():
    assert units.conversion("kg m**-2", "cm", "a") == pytest.approx((0.1, 0))
    factor, offset = units.conversion("deg F", "°C", "a")
    assert 212 * factor + offset == pytest.approx(100)
    with pytest.raises(InputError, match=r"a\.tif does not state its unit"):
        units.conversion("", "cm", "a.tif")
    with pytest.raises(InputError, match="cannot be converted"):
        units.conversion("K", "cm", "a.tif")


def test_the_water_year_follows_the_hemisphere():
    days = np.array(["2023-09-30", "2023-10-01", "2024-03-31", "2024-04-01"], "datetime64[D]")
    assert water_year(days, 45).tolist() == [2023, 2024, 2024, 2024]
    assert water_year(days, -45).tolist() == [2023, 2023, 2023, 2024]
    assert day_of_season(days, 45).tolist() == [364, 0, 182, 183]


def test_every_date_is_within_a_year_of_its_seasons_start():
    @given(st.dates(date(1900, 1, 1), date(2100, 1, 1)), st.floats(-90, 90))
    def check(day, lat):
        elapsed = day_of_season(np.datetime64(day), lat)
        assert 0 <= elapsed <= 365
        assert water_year(np.datetime64(day) - elapsed, lat) == water_year(np.datetime64(day), lat)

    check()
