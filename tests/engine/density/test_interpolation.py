from datetime import date

import numpy as np
import pandas as pd
import pytest

from nivalis.engine.density.comparison import compare_density_models
from nivalis.engine.density.interpolation import interpolate_snow_density
from nivalis.engine.density.tuning import Choices
from nivalis.engine.errors import InputError
from nivalis.engine.io.crs import transform
from nivalis.engine.io.grid import Extent
from nivalis.engine.sample.mountains import RANGE
from nivalis.engine.sample.stations import station_records
from support import rasters

DAY = date(2024, 3, 15)
QUICK = {"start": DAY, "end": DAY, "folds": 0, "max_samples": 600}
PAPER = {"method": "gtwnn", "choices": Choices().as_in_paper()}
COARSE = {"transform": (RANGE.west, 8000, 0, RANGE.north, 0, -8000), "crs": RANGE.crs}


@pytest.fixture(scope="module")
def stations():
    records = station_records()
    return records[records["date"].between("2024-03-01", "2024-03-31")].reset_index(drop=True)


@pytest.fixture
def noise(tmp_path):
    def write(name, values=None, **options):
        values = np.random.default_rng(len(name)).random((12, 12)) if values is None else values
        return rasters.write(tmp_path / f"{name}.tif", values, **COARSE, **options)

    return write


@pytest.mark.parametrize("method", ["boosted", "gtwnn", "gwnn", "grnn", "gtwr", "gwr", "linear"])
def test_each_method_recovers_the_synthetic_snowpack(stations, sample, tmp_path, method):
    predictors, extent = (
        [sample / "synthetic_depth.tif", sample / "synthetic_dem.tif"],
        RANGE.part(RANGE.whole.grown(-32)).extent,
    )
    same_day = stations[stations["date"] == str(DAY)] if method in ("grnn", "linear") else stations
    interpolate_snow_density(same_day, predictors, tmp_path / "d.tif", method=method, extent=extent, **QUICK)
    truth = rasters.read(sample / "synthetic_density.tif")[166, 32:64, 32:64]
    assert np.sqrt(np.mean((rasters.read(tmp_path / "d.tif") - truth) ** 2)) < 0.06 * truth.mean()


def test_far_days_and_places_are_unknown_and_the_report_says_why(stations, tmp_path):
    wide = rasters.write(
        tmp_path / "height.tif", np.arange(60.0)[None], (RANGE.west, 10_000, 0, RANGE.north, 0, -96_000), RANGE.crs
    )
    options = {"start": date(2024, 3, 31), "end": date(2024, 4, 20), "folds": 0, "support": tmp_path / "s.tif"}
    result = interpolate_snow_density(stations, [wide], tmp_path / "d.tif", **PAPER, **options)
    density, support = rasters.read(tmp_path / "d.tif")[:, 0], rasters.read(tmp_path / "s.tif")[:, 0]
    assert np.isfinite(density[0, :22]).all() and np.isnan(density[0, 26:]).all() and np.isnan(density[-3:]).all()
    assert list(support[0, [5, 20, 40]]) == [1, 2, 3] and 0.5 < result.too_far_fraction < 1
    assert any("far from every observation" in one and "pretrained" in one for one in result.report.cautions)


def test_snow_cover_masks_the_map_and_cloud_is_not_bare_ground(stations, noise, tmp_path):
    cover = np.ones((12, 12), np.uint8)
    cover[0, :3] = 0, 2, 255
    options = {"snow_cover": noise("cover", cover, nodata=255), "support": tmp_path / "s.tif"}
    interpolate_snow_density(stations, [noise("wind")], tmp_path / "d.tif", **PAPER, **QUICK, **options)
    np.testing.assert_array_equal(np.isfinite(rasters.read(tmp_path / "d.tif")), cover == 1)
    assert list(rasters.read(tmp_path / "s.tif")[0, :3]) == [0, 255, 255]


def test_the_days_depth_masks_the_map_and_not_the_winters_greatest(stations, noise, tmp_path):
    depth = np.random.default_rng(0).uniform(50, 100, (12, 12))
    greatest = noise("max_snow_depth", depth.T + 100, unit="cm")
    depth[0] = 0
    predictors = [greatest, noise("depth", depth, names=[str(DAY)], unit="cm")]
    interpolate_snow_density(stations, predictors, tmp_path / "d.tif", **PAPER, **QUICK)
    np.testing.assert_array_equal(np.isfinite(rasters.read(tmp_path / "d.tif")), depth > 0)


def test_twenty_predictors_with_a_class_and_an_angle(stations, noise, tmp_path):
    random = np.random.default_rng(1)
    numbers = noise("weather", random.random((18, 12, 12)), names=[f"p{number}" for number in range(18)])
    cover, aspect = random.integers(0, 4, (12, 12)), random.uniform(0, 360, (12, 12))

    def mapped(cover, aspect):
        predictors = [numbers, noise("land_cover", cover.astype(np.uint8)), noise("aspect", aspect)]
        interpolate_snow_density(stations, predictors, tmp_path / "d.tif", per_cell=True, **PAPER, **QUICK)
        return rasters.read(tmp_path / "d.tif")

    first = mapped(cover, aspect)
    assert first == pytest.approx(mapped(np.array([16, 2, 9, 1])[cover], (aspect + 100) % 360), abs=0.01)
    assert np.abs(first - mapped(cover // 2, aspect)).max() > 0.1


def test_the_map_does_not_depend_on_the_crs(stations, tmp_path):
    found = []
    for crs, size in (("EPSG:4326", 0.01), ("EPSG:3857", 1000), ("EPSG:6931", 1000)):
        x, y = map(float, transform(-117.0, 47.4, "EPSG:4326", crs))
        grid = rasters.write(
            tmp_path / "grid.tif", np.zeros((1, 1)), (x - size / 2, size, 0, y + size / 2, 0, -size), crs
        )
        interpolate_snow_density(stations, [], tmp_path / "d.tif", grid=grid, **PAPER, **QUICK)
        found.append(rasters.read(tmp_path / "d.tif").item())
    assert found == pytest.approx([found[0]] * 3, abs=1e-3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table[table["station"] < "S04"], "at 3 stations"),
        (lambda table: table.assign(density_kg_m3=table["density_kg_m3"] / 1000), "g/cm³"),
        (lambda table: table.assign(depth_cm=table["depth_cm"] / 100), "metres"),
        (lambda table: table.assign(depth_cm=0, swe_mm=0, density_kg_m3=np.nan), "no snow at all"),
        (lambda table: table.drop(columns=["swe_mm", "density_kg_m3"]), "no snow density"),
    ],
)
def test_bad_stations_are_refused(stations, noise, tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        interpolate_snow_density(change(stations), [noise("wind")], tmp_path / "d.tif", **QUICK)
    assert not (tmp_path / "d.tif").exists()


def test_bad_rasters_are_refused_and_a_constant_one_is_named(stations, noise, tmp_path):
    def attempt(*predictors, **options):
        return interpolate_snow_density(stations, predictors, tmp_path / "d.tif", **PAPER, **QUICK | options)

    flat = noise("flat", np.zeros((12, 12)))
    for predictors, options, message in (
        ([noise("SWE_march")], {}, "snow water equivalent"),
        ([flat], {}, "flat is the same at every station"),
        ([noise("wind")], {"snow_cover": flat}, "no snow at all"),
        ([noise("wind")], {"classes": ["wnid"]}, "no predictor 'wnid'"),
        ([noise("wind")], {"extent": Extent(0, 0, 1, 1)}, "outside"),
        ([], {}, "nothing to map on"),
    ):
        with pytest.raises(InputError, match=message):
            attempt(*predictors, **options)
    assert not (tmp_path / "d.tif").exists()
    assert "flat is the same" in attempt(noise("wind"), flat).report.cautions[0]


@pytest.mark.parametrize("name", ["swe_mm", "pillow"])
def test_swe_is_refused_as_a_column_under_any_name(stations, name):
    with pytest.raises(InputError, match="snow water equivalent"):
        compare_density_models(stations.assign(pillow=stations["swe_mm"] / 25.4), fields=["depth_cm", name])


def test_the_comparison_has_every_model_split_and_table(sample, tmp_path):
    table = pd.concat([station_records(2023), station_records()], ignore_index=True)
    table["side"] = np.where(table["lon"] < -117, "west", "east")
    result = compare_density_models(
        table,
        region_field="side",
        reanalysis=sample / "synthetic_density.tif",
        folds=2,
        paper_split=False,
        max_samples=500,
        estimates=tmp_path / "estimates.csv",
    )
    scores = result.scores.set_index(["split", "method"])["rmse_kg_m3"]
    held_out, estimates = scores["Stations held out"], pd.read_csv(tmp_path / "estimates.csv")
    assert len(held_out) == 12 and held_out["GTWNN"] < held_out["Linear regression"] < held_out["The mean"]
    assert scores["Winters held out", "GTWNN"] > 2 * held_out["GTWNN"]
    assert held_out["GTWR"] == pytest.approx(
        np.sqrt(((estimates["GTWR"] - estimates["density_kg_m3"]) ** 2).mean()), abs=1e-3
    )
    assert result.rmse == held_out[["Boosted trees + GTWNN", "GTWNN", "GTWR"]].min() and result.neighbours >= 8
    captions = {one.caption for one in result.report.tables}
    assert {f"Accuracy by {one}" for one in ("month", "period", "region", "region and period")} <= captions
    assert "Predictor correlations by month" in captions


def test_no_method_sees_the_station_that_scores_it(stations):
    """Each station has a density of its own, which nothing else tells."""
    own = np.random.default_rng(0).uniform(150, 450, 60)[pd.factorize(stations["station"])[0]]
    table = stations[["station", "date", "lon", "lat", "elevation_m"]].assign(density_kg_m3=own)
    scores = compare_density_models(table, folds=2, max_samples=300).scores.set_index(["split", "method"])["r2"]
    assert scores["Stations held out"].max() < 0.15 and scores["Random folds"].max() > 0.8
