import math

import numpy as np
import onnxruntime
import pandas as pd
import pytest

from nivalis.engine.cover.mapping import map_snow_cover
from nivalis.engine.errors import InputError, ModelError
from nivalis.engine.io.blocks import using
from nivalis.engine.io.grid import Extent
from nivalis.engine.io.optical.scene import SceneOptions
from nivalis.engine.learning.loading import shipped
from support import rasters

COLOURS = ["blue", "green", "red", "nir"]
SNOW, FOREST, FILL = [8600, 8700, 8600, 7200], [300, 500, 400, 2200], [0, 0, 0, 0]
CAPE_TOWN = "20221221_084022_18_2414_3B_AnalyticMS_SR.tif"


def scene(path, rows, names=COLOURS):
    return rasters.write(path, np.array(rows, np.uint16).transpose(2, 0, 1), names=names)


def test_classes_areas_and_shares_worked_out_on_paper(tmp_path):
    path = scene(tmp_path / "a.tif", [[SNOW, SNOW, SNOW], [FOREST, SNOW, FILL]])
    mask = rasters.write(tmp_path / "m.tif", np.array([[0, 0, 0], [0, 1, 1]], np.uint8))
    outputs = {"probability": tmp_path / "p.tif", "outside": tmp_path / "o.tif"}
    result = map_snow_cover(path, tmp_path / "out.tif", options=SceneOptions(mask=mask), **outputs)
    assert rasters.read(tmp_path / "out.tif").tolist() == [[1, 1, 1], [0, 2, 255]]
    assert result.snow_area_km2 == pytest.approx(3 * 100 / 0.9996**2 / 1e6, 1e-5)
    assert (result.snow_fraction, result.visible_fraction) == pytest.approx((3 / 4, 4 / 5))
    probability = rasters.read(tmp_path / "p.tif")
    assert probability[0].min() > 0.9 and probability[1, 0] < 0.1 and np.isnan(probability[1, 1:]).all()
    assert rasters.read(tmp_path / "o.tif").tolist() == [[0, 0, 0], [0, 255, 255]]


def test_four_bands_without_a_mask_stop_unless_declared_cloud_free(tmp_path):
    path = scene(tmp_path / "a.tif", [[SNOW, FOREST]])
    with pytest.raises(InputError, match="CLOUD_FREE"):
        map_snow_cover(path, tmp_path / "out.tif")
    assert map_snow_cover(path, tmp_path / "out.tif", cloud_free=True).snow_fraction == 0.5


def test_shortwave_infrared_stands_in_for_a_mask(tmp_path):
    cloud, rock = [8000, 8000, 8000, 8000, 5000], [2600, 3400, 4000, 4400, 5000]
    path = scene(tmp_path / "a.tif", [[[*SNOW, 300], [*FOREST, 1000], cloud, rock]], [*COLOURS, "swir1"])
    map_snow_cover(path, tmp_path / "out.tif")
    assert rasters.read(tmp_path / "out.tif").tolist() == [[1, 0, 2, 0]]


def test_an_empty_scene_is_an_error_and_the_earlier_map_survives(tmp_path):
    (tmp_path / "out.tif").write_text("earlier")
    for options in (None, SceneOptions(scale=1e-4)):
        with pytest.raises(InputError, match="no valid pixels"):
            map_snow_cover(scene(tmp_path / "a.tif", [[FILL]]), tmp_path / "out.tif", cloud_free=True, options=options)
    assert (tmp_path / "out.tif").read_text() == "earlier" and len(list(tmp_path.iterdir())) == 2


def test_clear_water_is_not_shadowed_snow():
    water = np.array([[0.05, 0.04, 0.02, 0.01], [0.1, 0.08, 0.05, 0.02], [0.02, 0.015, 0.005, 0.002]])
    assert not shipped("snow_cover").predict(dict(zip(COLOURS, water.T, strict=True))).any()


def test_a_model_for_another_task_is_refused(tmp_path):
    from dataclasses import replace

    model = shipped("snow_cover_paper")
    model.with_card(replace(model.card, task="snow_depth")).save(tmp_path / "depth.onnx")
    with pytest.raises(ModelError, match=r"depth\.onnx"):
        map_snow_cover(scene(tmp_path / "a.tif", [[SNOW, FOREST]]), tmp_path / "o.tif", model=tmp_path / "depth.onnx")


@pytest.mark.parametrize(("method", "name"), [("general", "snow_cover"), ("paper", "snow_cover_paper")])
def test_labels_are_onnxruntimes_whatever_the_blocks(tmp_path, method, name):
    random = np.random.default_rng(3)
    values = (random.uniform(200, 11000, (1, 300, 310)) * random.uniform(0.7, 1.2, (4, 300, 310))).astype(np.uint16)
    path = rasters.write(
        tmp_path / "a.tif", values, names=COLOURS, options=["TILED=YES", "BLOCKXSIZE=64", "BLOCKYSIZE=64"]
    )
    rows = values.reshape(4, -1).T * np.float32(1e-4)
    expected = onnxruntime.InferenceSession(shipped(name).path).run(["label"], {"features": rows})[0].reshape(300, 310)
    for workers, budget in [(1, 10**8), (3, 200_000)]:
        with using(workers=workers, block_bytes=budget):
            map_snow_cover(path, tmp_path / "out.tif", cloud_free=True, method=method)
        np.testing.assert_array_equal(rasters.read(tmp_path / "out.tif"), expected)


def test_summer_in_cape_town(data, tmp_path):
    path = data("optical/planet-order-sample") / CAPE_TOWN
    assert map_snow_cover(path, tmp_path / "a.tif", cloud_free=True).snow_fraction < 0.01
    paper = map_snow_cover(path, tmp_path / "b.tif", cloud_free=True, method="paper")
    assert paper.snow_fraction == pytest.approx(0.048, abs=0.015)


def test_a_clouded_area_is_unknown_not_snow_free(data, tmp_path):
    path = next(data("optical/planetscope-neon/HARV").rglob("20250224_155619_86_2514*SR*.tif"))
    result = map_snow_cover(path, tmp_path / "a.tif", extent=Extent(732090, 4713810, 732330, 4714050, "EPSG:32618"))
    assert math.isnan(result.snow_fraction) and math.isnan(result.snow_area_km2) and result.visible_fraction == 0
    assert rasters.read(tmp_path / "a.tif").shape == (80, 80) and (rasters.read(tmp_path / "a.tif") == 2).all()


def test_dolomite_rock_in_june_is_not_snow(data, tmp_path):
    path = data("optical/dolomites-s2") / "sentinel.dolomites.b2.tif"
    result = map_snow_cover(path, tmp_path / "a.tif", cloud_free=True, options=SceneOptions(offset=-0.1))
    assert result.snow_fraction < 0.005


@pytest.mark.parametrize(("name", "nir", "swir"), [("2020229_{}_L30", "B05", "B06"), ("2020253_{}_S30", "B8A", "B11")])
def test_athabasca_agrees_with_the_snow_index(data, tmp_path, name, nir, swir):
    paths = {band: data("optical/athabasca-hls") / f"athabasca_{name.format(band)}.tif" for band in ("B03", nir, swir)}
    green, near, short = (rasters.read(path) / 1e4 for path in paths.values())
    map_snow_cover(paths["B03"], tmp_path / "a.tif")
    snow, index = rasters.read(tmp_path / "a.tif") == 1, (green - short) / (np.abs(green) + np.abs(short) + 1e-6)
    assert snow[(index > 0.7) & (near > 0.55)].mean() > 0.99
    assert snow[(index < 0) & (short > 0.1)].mean() < 0.01


def test_the_papers_forest_separates_its_own_pixels(data):
    pixels = pd.read_csv(data("optical/yang-tuolumne-samples/sample_100K.csv"))
    assert (shipped("snow_cover_paper").predict(pixels) == pixels["label"]).mean() > 0.999
