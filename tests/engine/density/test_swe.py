import numpy as np
import pandas as pd
import pytest

from nivalis.engine.analysis.zones import zones_on
from nivalis.engine.density.mapping import map_snow_density
from nivalis.engine.density.swe import map_swe
from nivalis.engine.errors import InputError
from nivalis.engine.io.blocks import using
from nivalis.engine.io.grid import Grid
from nivalis.engine.io.zones import read_zones
from nivalis.engine.sample.terrain import write_polygons
from support import rasters

EQUAL_AREA = {"transform": (4_000_000, 100, 0, 2_600_000, 0, -100), "crs": "EPSG:3035"}
DAYS = ["2024-03-01", "2024-03-02"]


@pytest.fixture
def depth(tmp_path):
    """Hectare cells."""
    values = np.array([[100, 100, 200, 200], [0, np.nan, 50, -5]], np.float32)
    return rasters.write(tmp_path / "depth.tif", [values, values], names=DAYS, unit="cm", **EQUAL_AREA)


def density(tmp_path, value=300.0, **options):
    values = np.full((2, 4), value, np.float32)
    values[1, 0] = np.nan
    return rasters.write(tmp_path / "density.tif", values, **EQUAL_AREA, **options)


@pytest.mark.parametrize("block_bytes", [200, 2**20])
def test_volumes_worked_out_on_paper(depth, tmp_path, block_bytes):
    grid = Grid("EPSG:3035", 4_000_000, 2_600_000, 100, 100, 2, 4)
    outlines = {"west": (0, 0.5), "half off": (0.5, 1.5), "away": (2, 3)}
    zones = [(name, [(left, 0), (right, 0), (right, 1), (left, 1)]) for name, (left, right) in outlines.items()]
    write_polygons(tmp_path / "zones.geojson", grid, zones)
    dem = rasters.write(tmp_path / "dem.tif", np.array([[1100.0] * 4, [900] * 4]), **EQUAL_AREA)
    with using(block_bytes=block_bytes):
        result = map_swe(
            depth,
            tmp_path / "swe.tif",
            density=density(tmp_path, unit="kg/m3", names=DAYS[:1]),
            density_error_kg_m3=30,
            zones=tmp_path / "zones.geojson",
            dem=dem,
            table=tmp_path / "water.csv",
        )
    swe = rasters.read(tmp_path / "swe.tif")
    np.testing.assert_array_equal(swe[0], [[300, 300, 600, 600], [0, np.nan, 150, np.nan]])
    # The second day has no density: bare ground is still zero, and snow is unknown.
    assert swe[1, 1, 0] == 0 and np.isnan(swe[1]).sum() == 7
    assert (result.volume_m3, result.observed_fraction) == pytest.approx((19_500, 0.75), rel=1e-4)
    table = pd.read_csv(tmp_path / "water.csv").query("date == '2024-03-01'").set_index(["zone", "elevation_band"])
    measures = ["volume_m3", "observed_fraction", "mean_swe_mm", "volume_high_m3"]
    assert list(table.loc[("west", "all"), measures]) == pytest.approx([6000, 0.75, 200, 6769], rel=1e-3)
    assert list(table.loc[("half off", "all"), measures[:2]]) == pytest.approx([13_500, 3 / 8], rel=1e-3)
    assert list(table.loc[("half off", "750 to 1000 m"), measures[:2]]) == pytest.approx([1500, 0.5], rel=1e-3)
    assert list(table.loc[("away", "all"), measures[:2]]) == pytest.approx([np.nan, 0], nan_ok=True)
    assert "do not cancel" in result.report.parts[0].text


def test_a_dem_in_feet_or_with_fill_values_makes_no_false_bands(depth, tmp_path):
    heights, table = np.array([[7000.0] * 4, [-999] * 4]), tmp_path / "water.csv"
    with pytest.raises(InputError, match="feet"):
        map_swe(depth, tmp_path / "swe.tif", dem=rasters.write(tmp_path / "dem_feet.tif", heights, **EQUAL_AREA))
    map_swe(depth, tmp_path / "swe.tif", dem=rasters.write(tmp_path / "dem.tif", heights, **EQUAL_AREA), table=table)
    assert set(pd.read_csv(table)["elevation_band"]) == {"all", "7000 to 7250 m", "unknown"}


def test_terrain_predictors_serve_as_the_dem(depth, tmp_path):
    bands, table = [np.full((2, 4), 20.0), np.full((2, 4), 600.0)], tmp_path / "water.csv"
    terrain = rasters.write(tmp_path / "terrain.tif", bands, names=["slope", "elevation"], **EQUAL_AREA)
    map_swe(depth, tmp_path / "swe.tif", density=density(tmp_path, unit="kg/m3"), dem=terrain, table=table)
    assert set(pd.read_csv(table)["elevation_band"]) == {"all", "500 to 750 m"}


def test_the_limit_on_rows_counts_the_bands_that_the_dem_has(depth, tmp_path, monkeypatch):
    monkeypatch.setattr("nivalis.engine.density.volumes._MOST_ROWS", 6)
    flat = rasters.write(tmp_path / "flat.tif", np.full((2, 4), 500.0), **EQUAL_AREA)
    steep = rasters.write(tmp_path / "steep.tif", np.arange(8.0).reshape(2, 4) * 1000, **EQUAL_AREA)
    map_swe(depth, tmp_path / "swe.tif", dem=flat, band_m=10, table=tmp_path / "water.csv")
    assert len(pd.read_csv(tmp_path / "water.csv")) == 4
    with pytest.raises(InputError, match="over 6 rows"):
        map_swe(depth, tmp_path / "no.tif", dem=steep, band_m=1000)


@pytest.mark.parametrize("block_bytes", [1500, 2**22])
@pytest.mark.parametrize("cell_m", [100, 40_000])
def test_volumes_are_the_sums_of_the_cells_for_overlapping_zones(tmp_path, cell_m, block_bytes):
    """The large cells of this conformal projection differ in area."""
    random, grid = np.random.default_rng(0), Grid("EPSG:32632", 100_000, 5_500_000, cell_m, cell_m, 17, 23)
    place = {"transform": grid.geotransform, "crs": grid.crs}
    depth_cm = random.choice([0, 40, 130, np.nan], (2, *grid.shape)).astype("f4")
    heights = random.choice([900, 950, 1100], grid.shape).astype("f4")
    zones = [("a", [(0.1, 0.1), (0.8, 0.2), (0.4, 0.9)]), ("b", [(0.3, 0), (1, 0), (1, 1), (0.5, 0.6)])]
    write_polygons(tmp_path / "zones.geojson", grid, zones)
    with using(block_bytes=block_bytes):
        map_swe(
            rasters.write(tmp_path / "depth.tif", depth_cm, names=DAYS, unit="cm", **place),
            tmp_path / "swe.tif",
            density=rasters.write(tmp_path / "density.tif", np.full(grid.shape, 300.0), unit="kg/m3", **place),
            zones=tmp_path / "zones.geojson",
            dem=rasters.write(tmp_path / "dem.tif", heights, **place),
            table=tmp_path / "water.csv",
        )
    table = pd.read_csv(tmp_path / "water.csv").sort_values(["date", "zone"])
    weights = zones_on(read_zones(tmp_path / "zones.geojson"), grid).weights()
    for band, cells in {"all": heights > 0, "750 to 1000 m": heights < 1000, "1000 to 1250 m": heights > 1000}.items():
        volume_m3, observed_m2 = weights.sums(np.where(cells, depth_cm * 0.003, np.nan))
        rows = table[table.elevation_band == band]
        np.testing.assert_allclose(rows.volume_m3, volume_m3.ravel(), rtol=1e-5)
        np.testing.assert_allclose(rows.observed_fraction * rows.area_km2, observed_m2.ravel() / 1e6, rtol=2e-3)


def test_without_a_density_map_the_model_supplies_it_and_its_interval(depth, tmp_path):
    map_snow_density(depth, tmp_path / "density.tif", high=tmp_path / "high.tif")
    map_swe(depth, tmp_path / "swe.tif", table=tmp_path / "water.csv")
    metres = rasters.read(depth)[:, 0] / 100
    assert rasters.read(tmp_path / "swe.tif")[:, 0] == pytest.approx(
        metres * rasters.read(tmp_path / "density.tif")[:, 0]
    )
    high = np.nansum(rasters.read(depth) * rasters.read(tmp_path / "high.tif"), axis=(1, 2)) / 10
    assert pd.read_csv(tmp_path / "water.csv")["volume_high_m3"].to_numpy() == pytest.approx(high, rel=1e-3)


def test_the_error_of_depth_widens_the_interval(depth, tmp_path):
    options = {"density_unit": "g/cm³", "density_error_kg_m3": 90, "depth_error_pct": 40, "table": tmp_path / "t.csv"}
    map_swe(depth, tmp_path / "swe.tif", density=density(tmp_path, 0.3), **options)
    assert pd.read_csv(tmp_path / "t.csv")["volume_high_m3"][0] == pytest.approx(19_500 * (1 + 1.2816 * 0.5), rel=1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"value": 0.3, "unit": "kg/m3"}, "seem to be g/cm³"),
        ({"unit": "g/cm3"}, "seem to be kg/m³"),
        ({}, "does not state its unit"),
        ({"unit": "kg/m3", "names": ["2020-01-01"]}, "no date in common"),
    ],
)
def test_a_bad_density_map_is_refused(depth, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        map_swe(depth, tmp_path / "swe.tif", density=density(tmp_path, **options))
    assert not (tmp_path / "swe.tif").exists()


@pytest.mark.parametrize("rows", [1, 400], ids=["cell by cell", "by table"])
def test_deep_snow_in_september_is_last_winters_and_a_trace_is_not_bare_ground(tmp_path, rows):
    values = np.tile(np.float32([0, np.nan, 0.1, 30, 300]), (rows, 1))
    survey = rasters.write(tmp_path / "survey.tif", values, names=["2023-09-05"], unit="cm", **EQUAL_AREA)
    map_snow_density(survey, tmp_path / "density.tif")
    bare, unknown, trace, new, old = rasters.read(tmp_path / "density.tif").ravel()[-5:]
    assert np.isnan([bare, unknown]).all() and 50 < trace < 250 and 50 < new < 250 and old > 450


def test_swe_is_not_taken_for_depth(depth, tmp_path):
    map_swe(depth, tmp_path / "first.tif")
    with pytest.raises(InputError, match="not snow depth"):
        map_swe(tmp_path / "first.tif", tmp_path / "second.tif")


def test_the_upper_colorado_under_100_mm(data, tmp_path):
    place = {"transform": (-114, 0.05, 0, 45, 0, -0.05), "crs": "EPSG:4326"}
    depth = rasters.write(tmp_path / "depth.tif", np.full((220, 200), 40.0), unit="cm", **place)
    uniform = rasters.write(tmp_path / "density.tif", np.full((220, 200), 250.0), unit="kg/m3", **place)
    zones = data("density/grids-western-us/HUC2.geojson")
    map_swe(depth, tmp_path / "swe.tif", density=uniform, zones=zones, table=tmp_path / "water.csv")
    row = pd.read_csv(tmp_path / "water.csv").query("zone.str.contains('Upper Colorado')")
    assert row["volume_m3"].item() == pytest.approx(29.36e9, rel=1e-3)
