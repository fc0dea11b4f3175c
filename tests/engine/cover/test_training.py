import numpy as np
import pandas as pd
import pytest

from nivalis.engine.cover.classifier import snow_model
from nivalis.engine.cover.labels import Labels, is_snow
from nivalis.engine.cover.mapping import map_snow_cover
from nivalis.engine.cover.training import HELD_OUT, RANDOM, train_snow_cover
from nivalis.engine.errors import InputError
from nivalis.engine.io.zones import read_zones
from support.optical import LITTER, SHAPE, SNOW, box, features, planet_scene, surface
from support.rasters import read

WEST = np.broadcast_to(np.arange(SHAPE[1]) < 32, SHAPE)
HALF_SNOW = np.where(WEST, surface(SNOW), surface(LITTER)) + np.random.default_rng(0).normal(0, 0.005, (4, *SHAPE))
SQUARES = [(box(row, col, 4, 5), {"label": int(col < 32)}) for row in (0, 10, 20) for col in (2, 50)]


def test_labels_that_are_numbers_keep_their_sign_and_point():
    labels = ["-1", "0", "1", "1.0", "0.1", "10", "Snow"]
    assert is_snow(labels, ["1"], "labels").tolist() == [False, False, True, True, False, False, True]
    with pytest.raises(InputError, match="Say which of them are snow"):
        is_snow(["-1", "1"], [], "labels")


def labels_of(tmp_path, shapes, dates=None):
    path = features(tmp_path / "labels.geojson", shapes)
    return Labels(read_zones(path, "label"), dates and read_zones(path, dates))


def train(tmp_path, shapes, scenes=(), dates=None, **options):
    scenes = scenes or [planet_scene(tmp_path, "2024-05-01", HALF_SNOW)]
    labels = labels_of(tmp_path, shapes, dates)
    return train_snow_cover(tmp_path / "model.onnx", scenes=scenes, labels=labels, **{"method": "paper", **options})


@pytest.mark.parametrize("method", ["boosted", "paper"])
def test_polygons_give_a_model_that_maps_the_scene(tmp_path, method):
    result = train(tmp_path, SQUARES, method=method)
    assert (result.pixels, result.f1) == (120, 1)
    assert result.scores["One threshold on blue"].f1 == 1
    map_snow_cover(next(tmp_path.glob("*SR.tif")), tmp_path / "map.tif", model=tmp_path / "model.onnx")
    assert (read(tmp_path / "map.tif") == WEST).mean() > 0.98
    assert snow_model(tmp_path / "model.onnx").card.scores[HELD_OUT]["f1"] == 1


def test_folds_hold_out_whole_polygons(tmp_path):
    # Each polygon has a brightness of its own, and the labels alternate: only memory of the polygon can score.
    steps = np.broadcast_to(0.1 + 0.05 * (np.arange(SHAPE[1]) // 4), (4, *SHAPE))
    shapes = [(box(0, 4 * number, 8, 4), {"label": number % 2}) for number in range(16)]
    scores = train(tmp_path, shapes, [planet_scene(tmp_path, "2024-05-01", steps)]).scores
    assert scores[RANDOM].f1 > 0.95
    assert scores[HELD_OUT].f1 < 0.5


def test_points_and_what_is_left_out(tmp_path):
    cloud = np.zeros(SHAPE, bool)
    cloud[0, 0] = True
    points = [
        ({"type": "Point", "coordinates": [500001 + 3 * col, 4999999 - 3 * row]}, {"label": label})
        for row in range(12)
        for col, label in ((0, "Snow"), (40, "snow-free"))
    ]
    extra = [(box(30, 0, 2, 2), {"label": None}), (box(500, 0, 2, 2), {"label": "snow"})]
    scene = planet_scene(tmp_path, "2024-05-01", HALF_SNOW, cloud)
    result = train(tmp_path, extra + points, [scene], samples=tmp_path / "pixels.csv")
    pixels = pd.read_csv(tmp_path / "pixels.csv")
    np.testing.assert_allclose(pixels.nir[pixels.label == "snow"], HALF_SNOW[3, 1:12, 0], atol=1e-4)
    assert [why[:12] for _, why in result.report.omissions] == ["They have no", "They cover n", "They are hid"]


def test_labels_hold_for_the_day_they_were_drawn_on(tmp_path):
    scenes = [
        planet_scene(tmp_path, "2024-05-01", surface(SNOW)),
        planet_scene(tmp_path, "2024-07-01", surface(LITTER)),
    ]
    shapes = [
        (shape, {**fields, "day": "2024-05-01" if fields["label"] else "2024-07-01"}) for shape, fields in SQUARES
    ]
    with pytest.raises(InputError, match="lies on scenes of 2024-05-01 and 2024-07-01"):
        train(tmp_path, shapes, scenes)
    assert train(tmp_path, shapes, scenes, dates="day").f1 == 1


def test_saved_samples_join_other_tables(tmp_path):
    train(tmp_path, SQUARES, samples=tmp_path / "pixels.csv")
    other = pd.DataFrame([[*SNOW, 2]] * 15 + [[*LITTER, 3]] * 15 + [[-9999] * 4 + [2]])
    other.columns = ["B2", "B3", "B4", "B8", "class"]
    tables = {"tables": [tmp_path / "pixels.csv", other], "columns": other.columns[:4].tolist(), "method": "paper"}
    with pytest.raises(InputError, match="Say which of them are snow"):
        train_snow_cover(tmp_path / "both.onnx", **tables)
    result = train_snow_cover(tmp_path / "both.onnx", snow_labels=["2"], **tables)
    assert (result.pixels, result.scores[HELD_OUT].count, result.scores[RANDOM].hits) == (150, 120, 75)


def test_the_same_seed_gives_the_same_file_and_curves(tmp_path):
    tables = train(tmp_path, SQUARES, curves=True, folds=2).report.tables
    first = (tmp_path / "model.onnx").read_bytes()
    train(tmp_path, SQUARES, folds=2)
    assert (tmp_path / "model.onnx").read_bytes() == first
    assert set(tables[-1].columns["Setting"]) == {"Samples", "Features per split", "Trees", "Depth"}
    assert min(tables[-1].columns["F1"]) > 0.9


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        (SQUARES[::2], "60 pixels of snow and 0 without"),
        ([(box(900, col, 4, 4), {"label": col}) for col in (0, 1)], "lie off 20240501"),
    ],
)
def test_one_class_and_polygons_off_the_scene_are_refused(tmp_path, shapes, message):
    with pytest.raises(InputError, match=message):
        train(tmp_path, shapes)
    assert not (tmp_path / "model.onnx").exists()


def test_one_polygon_of_each_class_cannot_be_held_out(tmp_path):
    result = train(tmp_path, SQUARES[:2])
    assert np.isnan(result.f1)
    assert "at least two of each class" in result.report.cautions[0]


def test_the_papers_pixels_score_as_in_the_paper(data, tmp_path):
    table = data("optical/yang-tuolumne-samples/sample_100K.csv")
    result = train_snow_cover(tmp_path / "model.onnx", tables=[table], method="paper", most_samples=10_000)
    assert result.scores[RANDOM].f1 > 0.99


def test_whole_glaciers_score_lower_than_random_pixels(data, tmp_path):
    table = data("optical/aberle-glacier-points/PlanetScope_training_data.csv")
    result = train_snow_cover(tmp_path / "model.onnx", tables=[table], snow_labels=["1", "2"])
    assert result.pixels == 12_284 - 2_807
    assert 0.9 < result.f1 < result.scores[RANDOM].f1
