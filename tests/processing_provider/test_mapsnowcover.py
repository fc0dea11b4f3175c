import re
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsCoordinateReferenceSystem, QgsRasterLayer, QgsRasterRange

from nivalis.engine.sample.mountains import VALLEY, canopy_height_m
from nivalis.engine.sample.scene import SCENE, SPRING_DAY, snow_depth_cm
from support import rasters
from support.command_line import arguments, attempt, qgis_process
from support.qgis_app import Failed

CHAIN = Path(__file__).parents[2] / "examples" / "snow_map.model3"


def chain_map(folder, **values):
    qgis_process(CHAIN, **values, **{"map:Snow cover": folder / "chain.tif", "areas:Areas": folder / "areas.csv"})
    return rasters.read(folder / "chain.tif")


def test_a_task_a_chain_and_the_command_line_agree_and_match_the_synthetic_truth(run, sample, tmp_path):
    task = run("mapsnowcover", INPUT=sample / SCENE, OUTPUT=tmp_path / "task.tif")
    command = qgis_process("mapsnowcover", INPUT=sample / SCENE, OUTPUT=tmp_path / "command.tif")
    classes = rasters.read(tmp_path / "task.tif")
    assert np.array_equal(classes, rasters.read(command["OUTPUT"]))
    assert np.array_equal(classes, chain_map(tmp_path, INPUT=sample / SCENE))
    assert command["SNOW_AREA_KM2"] == task["SNOW_AREA_KM2"] == pytest.approx((classes == 1).sum() * 9e-6, 2e-3)
    depth, open_ground = snow_depth_cm(SPRING_DAY), canopy_height_m(*np.broadcast_arrays(*VALLEY.centres())) == 0
    assert (classes[(depth > 10) & open_ground & (classes != 2)] == 1).mean() > 0.99
    assert not (classes[depth == 0] == 1).any()
    layer = QgsRasterLayer(command["OUTPUT"])
    assert [entry.label for entry in layer.renderer().classes()] == ["No snow", "Snow", "Hidden by cloud"]


@pytest.mark.parametrize(
    ("folder", "file", "extra"),
    [
        ("athabasca-hls", "athabasca_2020229_B02_L30.tif", {}),
        ("planet-order-sample", "20221221_084022_18_2414_3B_AnalyticMS_SR.tif", {"CLOUD_FREE": True}),
        ("dolomites-s2", "sentinel.dolomites.b2.tif", {"CLOUD_FREE": True, "OFFSET": -0.1}),
    ],
)
def test_real_scenes_give_the_same_map_in_a_chain(run, data, tmp_path, folder, file, extra):
    scene = data(f"optical/{folder}") / file
    run("mapsnowcover", INPUT=scene, OUTPUT=tmp_path / "task.tif", **extra)
    assert np.array_equal(rasters.read(tmp_path / "task.tif"), chain_map(tmp_path, INPUT=scene, **extra))


def test_what_the_user_set_on_the_layer_counts(run, tmp_path):
    pixels = np.array([[[0.9, 0.03, 0.5]]] * 3 + [[[0.75, 0.2, 0.5]]], np.float32)
    layer = QgsRasterLayer(
        str(rasters.write(tmp_path / "a.tif", pixels, crs="", names=["blue", "green", "red", "nir"]))
    )
    with pytest.raises(Failed, match="does not state its CRS"):
        run("mapsnowcover", INPUT=layer, CLOUD_FREE=True, OUTPUT=tmp_path / "out.tif")
    layer.setCrs(QgsCoordinateReferenceSystem("EPSG:32632"))
    layer.dataProvider().setUserNoDataValue(1, [QgsRasterRange(0.5, 0.5)])
    run("mapsnowcover", INPUT=layer, CLOUD_FREE=True, OUTPUT=tmp_path / "out.tif")
    assert rasters.read(tmp_path / "out.tif").tolist() == [[1, 0, 255]]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"CLOUD_FREE": "no", "MASK_TYPE": "none"}, "cannot tell cloud from snow"),
        ({"CLOUD_FREE": "perhaps"}, "must be true or false"),
        ({"CLOUDFREE": "true"}, "Did you mean CLOUD_FREE"),
        ({"METHOD": "best"}, "one of general, paper"),
        ({"SCALE": "0,0001"}, "a number such as 0.5"),
        ({"EXTENT": "0,1,0,1 [EPSG:4326]"}, "outside"),
        ({"INPUT": "missing.tif"}, "a file that exists"),
    ],
)
def test_parameters_are_read_strictly(run, sample, tmp_path, values, message):
    with pytest.raises(Failed, match=message):
        run("mapsnowcover", **{"INPUT": sample / SCENE, "OUTPUT": tmp_path / "out.tif", **values})
    assert not list(tmp_path.iterdir())


def test_a_killed_run_leaves_the_earlier_map(sample, tmp_path):
    gdal.Translate(str(tmp_path / "endless.vrt"), str(sample / SCENE), format="VRT", width=120_000, height=120_000)
    (output := tmp_path / "out.tif").write_text("earlier")
    values = {"INPUT": tmp_path / "endless.vrt", "CLOUD_FREE": True, "SCALE": 1e-4, "OUTPUT": output}
    with subprocess.Popen(arguments("mapsnowcover", values), stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and not any(path.stat().st_size for path in tmp_path.glob(".nivalis-*/out.tif")):
            time.sleep(0.05)
        process.kill()
    assert process.returncode == -9 and output.read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.glob("[!.]*")) == ["endless.vrt", "out.tif"]


@pytest.mark.parametrize("fault", ["few bands", "truncated", "damaged model", "own input"])
def test_bad_input_gives_one_message_a_failing_exit_and_no_loss(sample, tmp_path, fault):
    scene, output = tmp_path / SCENE, tmp_path / "out.tif"
    scene.write_bytes((sample / SCENE).read_bytes()[: 500_000 if fault == "truncated" else None])
    output.write_text("earlier")
    (tmp_path / "model.onnx").write_bytes(b"\x08\x07 not a model")
    values, message = {
        "few bands": ({"INPUT": sample / "synthetic_dem.tif"}, "has 1 band; snow cover needs"),
        "truncated": ({}, f"{SCENE} cannot be read"),
        "damaged model": ({"MODEL": tmp_path / "model.onnx"}, "model.onnx"),
        "own input": ({"OUTPUT": scene}, "also an input"),
    }[fault]
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    process = attempt("mapsnowcover", **{"INPUT": scene, "CLOUD_FREE": True, "OUTPUT": output, **values})
    assert process.returncode != 0 and re.search(re.escape(message), process.stderr)
    assert "Traceback" not in process.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
