import numpy as np
import pytest
from osgeo import gdal

from nivalis.engine.analysis.terrain import terrain_on
from nivalis.engine.analysis.terrain_predictors import terrain_predictors
from nivalis.engine.errors import InputError
from nivalis.engine.io.blocks import using
from nivalis.engine.io.crs import transform
from nivalis.engine.io.grid import Grid
from nivalis.engine.io.netcdf_grid import EASE_NORTH
from nivalis.engine.io.opening import open_raster
from nivalis.engine.io.stack import Stack
from support.rasters import descriptions, read, write

# True to scale, with grid north at true north.
LOCAL = "+proj=tmerc +lat_0=60 +lon_0=70 +ellps=WGS84"
FINE = Grid(LOCAL, -300, 300, 10, 10, 60, 60)
HILLS = (2000 + np.random.default_rng(0).normal(0, 1, FINE.shape).cumsum(0).cumsum(1)).astype(np.float32)


def coarse(times, grid=FINE):
    return Grid(grid.crs, grid.west, grid.north, 10 * times, 10 * times, 60 // times, 60 // times)


@pytest.mark.parametrize(
    ("crs", "cell"),
    [(LOCAL, 30), ("EPSG:4326", 0.001), ("EPSG:3857", 60), (EASE_NORTH, 50), (f"{LOCAL} +units=ft", 90)],
)
@pytest.mark.parametrize("south_up", [False, True])
def test_a_plane_has_its_true_slope_and_aspect_in_any_crs(tmp_path, crs, cell, south_up):
    x, y = map(float, transform(0, 0, LOCAL, crs))
    grid = Grid(crs, x - 4 * cell, y + 4 * cell, cell, cell, 8, 8)
    east, north = transform(*grid.centres(), crs, LOCAL)
    heights = 1000 + 0.3 * east - 0.4 * north
    heights[3, 3] = -9999
    placing = (grid.west, cell, 0, grid.extent.south, 0, cell) if south_up else grid.geotransform
    terrain = terrain_on(
        open_raster(write(tmp_path / "dem.tif", heights[:: -1 if south_up else 1], placing, crs, unit="m"))
    ).read()
    known = heights > 0
    assert np.isnan(terrain[:, 3, 3]).all()
    np.testing.assert_allclose(terrain[1][known], np.degrees(np.arctan(0.5)), atol=0.01)
    np.testing.assert_allclose(terrain[2][known], 360 - np.degrees(np.arctan2(0.3, 0.4)), atol=0.02)


def test_slope_and_aspect_equal_gdaldem(tmp_path):
    dem = write(tmp_path / "dem.tif", HILLS, FINE.geotransform, LOCAL)
    terrain = terrain_on(open_raster(dem)).read()[:, 1:-1, 1:-1]
    slope, aspect = (
        gdal.DEMProcessing("", str(dem), kind, format="MEM").ReadAsArray()[1:-1, 1:-1] for kind in ("slope", "aspect")
    )
    np.testing.assert_allclose(terrain[1], slope, atol=0.01)
    assert np.abs((terrain[2] - aspect + 180) % 360 - 180)[slope > 2].max() < 0.1
    assert terrain[3, 0, 0] == pytest.approx(HILLS[:3, :3].std(), rel=1e-3)


def test_coarse_cells_sum_up_the_fine_ones():
    dem = Stack.from_array(HILLS, FINE)
    fine = terrain_on(dem).read().astype(float).reshape(5, 6, 10, 6, 10)
    gathered, angle = terrain_on(dem, coarse(10)).read(), np.radians(fine[2])
    np.testing.assert_allclose(gathered[:2], fine[:2].mean(axis=(2, 4)), rtol=1e-5)
    np.testing.assert_allclose(gathered[3:], fine[:2].std(axis=(2, 4)), rtol=1e-4)
    bearing = np.degrees(np.arctan2(np.sin(angle).mean(axis=(1, 3)), np.cos(angle).mean(axis=(1, 3)))) % 360
    np.testing.assert_allclose(gathered[2], bearing, atol=0.01)


def test_flat_ground_has_no_aspect_and_a_thinly_covered_cell_is_unknown():
    heights = np.full(FINE.shape, 4000.0)
    heights[:30, :25] = np.nan
    dem = Stack.from_array(heights, FINE)
    terrain = terrain_on(dem, coarse(30)).read()
    np.testing.assert_allclose(terrain[:, 1, 1], [4000, 0, np.nan, 0, 0], atol=1e-3)
    assert np.isnan(terrain[:, 0, 0]).all()
    assert terrain_on(dem, coarse(30), min_coverage=0.1).read()[0, 0, 0] == 4000


@pytest.mark.parametrize("grid", [None, Grid("EPSG:4326", 69.99, 60.004, 0.002, 0.001, 8, 10), coarse(1, coarse(2))])
def test_the_file_does_not_depend_on_the_blocks(tmp_path, grid):
    dem = write(tmp_path / "dem.tif", HILLS / 0.3048, FINE.geotransform, LOCAL)
    terrain_predictors(dem, tmp_path / "a.tif", grid=grid, unit="ft")
    with using(block_bytes=4000):
        terrain_predictors(dem, tmp_path / "b.tif", grid=grid, unit="ft")
    np.testing.assert_array_equal(read(tmp_path / "a.tif"), read(tmp_path / "b.tif"))
    assert descriptions(tmp_path / "a.tif") == ["elevation", "slope", "aspect", "elevation_sd", "slope_sd"]
    assert np.nanmean(read(tmp_path / "a.tif")[0]) == pytest.approx(HILLS.mean(), abs=5)


@pytest.mark.parametrize(
    ("name", "crs", "rise", "evidence"),
    [("dem", f"{LOCAL} +units=us-ft", 0, "CRS"), ("dem_ft", LOCAL, 0, "name"), ("dem", LOCAL, 7000, "pass 9,000")],
)
def test_a_dem_without_a_unit_that_looks_like_feet_is_refused(tmp_path, name, crs, rise, evidence):
    dem = write(tmp_path / f"{name}.tif", HILLS + rise, FINE.geotransform, crs)
    with pytest.raises(InputError, match=rf"{name}\.tif does not state the unit.*{evidence}.*UNIT"):
        terrain_predictors(dem, tmp_path / "a.tif")
    terrain_predictors(dem, tmp_path / "a.tif", unit="ft")
    np.testing.assert_allclose(read(tmp_path / "a.tif")[0], (HILLS + rise) * 0.3048, rtol=1e-5)


def test_bad_dems_are_refused(tmp_path):
    output, dem = tmp_path / "a.tif", Stack.from_array(HILLS, FINE)
    with pytest.raises(InputError, match="2 bands"):
        terrain_predictors(Stack.from_array(np.array([HILLS, HILLS]), FINE, ["a", "b"]), output)
    with pytest.raises(InputError, match="does not overlap"):
        terrain_predictors(dem, output, grid=Grid("EPSG:4326", 0, 10, 1, 1, 2, 2))
    with pytest.raises(InputError, match="covers no cell"):
        terrain_predictors(dem, output, grid=Grid("EPSG:4326", 69.5, 60.5, 1, 1, 1, 1))
    assert not output.exists()


def test_a_real_south_up_dem_in_degrees_agrees_with_gdaldem_in_utm(data):
    path = data("density/grids-western-us/animas_r_at_durango_dem.tif")
    options = {"dstSRS": "EPSG:32613", "xRes": 60, "yRes": 60, "resampleAlg": "bilinear", "dstNodata": np.nan}
    warped = gdal.Warp("", str(path), format="MEM", **options)
    west, _, _, north, _, _ = warped.GetGeoTransform()
    grid = Grid("EPSG:32613", west, north, 60, 60, warped.RasterYSize, warped.RasterXSize)
    slope, aspect = (gdal.DEMProcessing("", warped, kind, format="MEM").ReadAsArray() for kind in ("slope", "aspect"))
    ours = terrain_on(open_raster(path), grid).read()
    steep = (slope > 10) & np.isfinite(ours[2])
    assert ours[1][steep].mean() == pytest.approx(slope[steep].mean(), rel=0.08)
    # The cells differ in size and UTM's north is 2° off here; a swap of north and south would give about 90°.
    assert np.median(np.abs((ours[2] - aspect + 180) % 360 - 180)[steep]) < 8
