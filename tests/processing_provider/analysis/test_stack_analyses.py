import numpy as np
import pandas as pd
import pytest

from support.rasters import read


def test_period_statistics_by_basin(run, sample, tmp_path):
    inputs = {"INPUT": sample / "synthetic_depth.tif", "ZONES": sample / "synthetic_basins.geojson"}
    outputs = {"OUTPUT": tmp_path / "a.tif", "TABLE": tmp_path / "t.csv", "REPORT": tmp_path / "a.html"}
    results = run("periodstatistics", PERIOD="snow_period", MIN_OBSERVED=0.6, STATISTIC="maximum", **inputs, **outputs)
    table = pd.read_csv(tmp_path / "t.csv")
    assert (results["PERIODS"], len(table), table.zone[0]) == (3, 12, "Larch Creek")
    assert table.period[:3].tolist() == ["2024 accumulation", "2024 stable", "2024 melt"]
    assert table.observed_area_share.tolist() == pytest.approx([1] * 12, abs=1e-3)
    np.testing.assert_array_equal(read(tmp_path / "a.tif")[0], read(inputs["INPUT"])[:61].max(axis=0))
    assert "Raven Brook" in (tmp_path / "a.html").read_text()


def test_the_warming_sample_loses_snow(run, sample, tmp_path):
    inputs = {"INPUT": sample / "synthetic_swe_winters.tif", "ZONES": sample / "synthetic_basins.geojson"}
    results = run("trend", MONTHS="12-4", OUTPUT=tmp_path / "a.tif", REPORT=tmp_path / "a.html", **inputs)
    assert (results["YEARS"], results["RISING_SHARE"]) == (15, 0)
    assert results["FALLING_SHARE"] == pytest.approx((read(tmp_path / "a.tif")[3] == 1).mean(), abs=0.01)
    assert results["FALLING_SHARE"] > 0.3
    assert "Pika Fork" in (tmp_path / "a.html").read_text()


def test_terrain_on_the_grid_of_a_stack(run, sample, tmp_path):
    inputs = {"INPUT": sample / "synthetic_dem.tif", "GRID": sample / "synthetic_depth.tif"}
    run("terrainpredictors", OUTPUT=tmp_path / "a.tif", REPORT=tmp_path / "a.html", **inputs)
    expected = read(inputs["INPUT"]).reshape(96, 4, 96, 4).mean(axis=(1, 3))
    np.testing.assert_allclose(read(tmp_path / "a.tif")[0], expected, rtol=1e-5)
    assert "about 16 cells" in (tmp_path / "a.html").read_text()
