from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from qgis.core import QgsProcessingModelAlgorithm

from support import rasters
from support.command_line import qgis_process
from support.microwave import write_cetb_day
from support.qgis_app import Failed

EXAMPLES = Path(__file__).parents[3] / "examples"


def run_chain(run, name, outputs, **values):
    """QGIS versions name a chain's outputs differently, so they are given by their descriptions."""
    chain = QgsProcessingModelAlgorithm()
    assert chain.fromFile(str(EXAMPLES / name)) and chain.validate()[0]
    names = {one.description(): one.name() for one in chain.destinationParameterDefinitions()}
    run(chain, **values, **{names[description]: path for description, path in outputs.items()})


def test_cetb_files_on_the_command_line(tmp_path):
    results = qgis_process("mapsnowdepth", FOLDER=write_cetb_day(tmp_path / "天山"), OUTPUT=tmp_path / "depth.tif")
    np.testing.assert_allclose(rasters.read(results["OUTPUT"]), np.full((8, 8), 31.8), rtol=1e-5)
    assert results["DAYS"] == 1


def test_buildtimestack_reads_a_channel(run, tmp_path):
    for day in ("2014-02-01", "2014-02-02"):
        write_cetb_day(tmp_path / "files", day=day)
        write_cetb_day(tmp_path / "files", {"37H": 250}, day=day, half="E")
    run("buildtimestack", FOLDER=tmp_path / "files", VARIABLE="37H", OUTPUT=tmp_path / "37H.tif")
    np.testing.assert_allclose(rasters.read(tmp_path / "37H.tif"), np.full((2, 8, 8), 215), rtol=1e-6)


def test_a_given_model_is_the_default_method(run, sample, tmp_path):
    inputs = {"FOLDER": sample / "synthetic_brightness", "START": "2024-01-30", "END": "2024-02-02"}
    trained = run("trainsnowdepth", INPUT=sample / "synthetic_stations.csv", **inputs, OUTPUT=tmp_path / "model.onnx")
    assert trained["RMSE_CM"] < trained["CHANG_RMSE_CM"]
    inputs |= {"MODEL": trained["OUTPUT"], "OUTPUT": tmp_path / "depth.tif"}
    assert run("mapsnowdepth", **inputs)["SUMMARY"].startswith("By the model")
    assert run("mapsnowdepth", **inputs, METHOD="chang")["SUMMARY"].startswith("By Chang")
    with pytest.raises(Failed, match="lacks the channels 19V and 37V"):
        run(
            "mapsnowdepth",
            **inputs | {"FOLDER": write_cetb_day(tmp_path / "pair", {"19H": 240, "37H": 220}, day="2024-02-01")},
        )


def test_the_chain_from_files_to_the_trend(run, sample, tmp_path):
    names = ("Depth", "Winter means", "Overall mean", "Trend", "Trend classes")
    outputs = {name: tmp_path / f"{name}.tif" for name in names}
    run_chain(run, "depth_trend.model3", outputs, FOLDER=sample / "synthetic_brightness")
    winters, slopes = rasters.read(outputs["Winter means"]), rasters.read(outputs["Trend"])[0]
    assert winters.shape == (5, 30, 30) and np.isfinite(slopes).mean() > 0.9
    means = winters[:, 15, 15]
    pairs = [(means[late] - means[early]) / (late - early) for late in range(5) for early in range(late)]
    assert slopes[15, 15] == pytest.approx(np.median(pairs), abs=1e-3)


def test_the_chain_from_files_to_swe(run, sample, tmp_path):
    outputs = {name: tmp_path / f"{name}.tif" for name in ("Depth", "Density", "SWE")}
    inputs = {"FOLDER": sample / "synthetic_brightness", "EXTENT": "490000,510000,5240000,5260000 [EPSG:32611]"}
    zones = sample / "synthetic_basins.geojson"
    run_chain(run, "depth_to_swe.model3", outputs | {"Volumes": tmp_path / "volumes.csv"}, **inputs, ZONES=zones)
    depth, density, swe = map(rasters.read, outputs.values())
    assert (depth > 0).mean() > 0.5 and pd.read_csv(tmp_path / "volumes.csv").zone.nunique() == 4
    np.testing.assert_allclose(swe[depth > 0], (depth * density / 100)[depth > 0], rtol=1e-4)
    assert np.isnan(swe[np.isnan(depth)]).all()
