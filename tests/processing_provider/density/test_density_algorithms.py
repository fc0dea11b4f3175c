import numpy as np
import pandas as pd
import pytest

from nivalis.engine.density.interpolation import interpolate_snow_density
from nivalis.engine.density.tuning import Choices
from nivalis.processing_provider.algorithm import ROOT
from support import rasters
from support.command_line import qgis_process


def test_estimateswe_by_its_public_names(tmp_path):
    (tmp_path / "pits.csv").write_text(
        "station,date,lon,lat,depth_cm\n007,2024-03-01,9.8,46.8,150\n07,2024-08-31,170,-43,150\n"
    )
    qgis_process("estimateswe", INPUT=tmp_path / "pits.csv", OUTPUT=tmp_path / "swe.csv")
    found = pd.read_csv(tmp_path / "swe.csv", dtype={"station": str})
    assert list(found["station"]) == ["007", "07"] and found["density_kg_m3"].nunique() == 1
    assert 280 < found["density_kg_m3"][0] < 380 and found["swe_mm"][0] == pytest.approx(
        1.5 * found["density_kg_m3"][0]
    )


def test_mapsnowdensity_and_mapswe_on_a_lidar_raster(run, tmp_path):
    lidar = {
        "INPUT": str(rasters.write(tmp_path / "lidar.tif", np.array([[0, 2.0]]))),
        "DATE": "2024-04-01",
        "UNIT": "m",
    }
    density = run("mapsnowdensity", **lidar, OUTPUT=str(tmp_path / "density.tif"))
    swe = run("mapswe", **lidar, DENSITY=density["OUTPUT"], OUTPUT=str(tmp_path / "swe.tif"))
    assert 330 < density["MEAN_DENSITY"] < 440
    assert list(rasters.read(swe["OUTPUT"])[0]) == pytest.approx([0, 2 * density["MEAN_DENSITY"]])


def test_the_preset_yields_to_a_setting_that_is_given(run, sample, tmp_path):
    stations, dem, day = sample / "synthetic_stations.csv", sample / "synthetic_depth.tif", "2024-03-01"
    values = {"METHOD": "gtwnn", "PRESET": "paper", "SPREAD": 0.2, "START": day, "END": day, "FOLDS": 0}
    run("interpolatesnowdensity", INPUT=str(stations), PREDICTORS=[str(dem)], OUTPUT=str(tmp_path / "a.tif"), **values)
    period = dict.fromkeys(("start", "end"), pd.Timestamp(day).date())
    choices = Choices(neighbours=8, phi=0.01, spread=0.2)
    interpolate_snow_density(stations, [dem], tmp_path / "b.tif", method="gtwnn", choices=choices, folds=0, **period)
    np.testing.assert_array_equal(rasters.read(tmp_path / "a.tif"), rasters.read(tmp_path / "b.tif"))


def test_the_chain_from_stations_to_basin_water(sample, tmp_path):
    stations = pd.read_csv(sample / "synthetic_stations.csv").query("date in ('2024-03-10', '2024-03-20')")
    stations.to_csv(tmp_path / "stations.csv", index=False)
    files = {"DEPTH": "depth.tif", "DEM": "dem.tif", "BASINS": "basins.geojson"}
    outputs = {"swe:SWE": tmp_path / "swe.tif", "swe:Water volumes": tmp_path / "water.csv"}
    inputs = {name: sample / f"synthetic_{file}" for name, file in files.items()}
    chain = ROOT / "examples" / "basin_water_from_stations.model3"
    qgis_process(chain, STATIONS=tmp_path / "stations.csv", DAY="2024-03-20", **inputs, **outputs)
    truth = rasters.read(inputs["DEPTH"])[171] * rasters.read(sample / "synthetic_density.tif")[171] / 100
    assert rasters.read(tmp_path / "swe.tif").mean() == pytest.approx(np.nanmean(truth), rel=0.03)
    water = pd.read_csv(tmp_path / "water.csv").query("elevation_band == 'all'")
    assert len(water) == 4 and (water["observed_fraction"] > 0.99).all()
