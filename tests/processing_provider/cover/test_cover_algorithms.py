from pathlib import Path

import pandas as pd
import pytest
from qgis.core import QgsProcessingContext, QgsProcessingModelAlgorithm

from nivalis.engine.sample.scene import SCENE
from support.command_line import qgis_process
from support.optical import LITTER, SNOW, box, features, planet_scene, surface, woodland
from support.qgis_app import Failed, algorithm
from support.rasters import write

CHAIN = Path(__file__).parents[3] / "examples" / "snow_cover_against_lidar.model3"


def test_a_season_from_the_command_line(sample, tmp_path):
    inputs = {"FOLDER": sample / "synthetic_season", "ZONES": sample / "synthetic_slopes.geojson"}
    table = pd.read_csv(qgis_process("snowcoverseason", **inputs, OUTPUT=tmp_path / "out.csv")["OUTPUT"])
    north = table[table.zone == "North"].set_index("date").snow_fraction
    assert (north["2023-10-01"], north["2024-07-17"]) == (0, 0)
    assert north["2024-01-09"] > 0.95
    assert table.snow_fraction[table.visible_fraction == 0].isna().all()


def test_the_chain_trains_maps_and_validates(run, sample, tmp_path):
    chain = QgsProcessingModelAlgorithm()
    assert chain.fromFile(str(CHAIN))
    names = [definition.name() for definition in chain.destinationParameterDefinitions()]
    paths = {"cover": "snow.tif", "agreement": "agreement.tif", "scores": "scores.csv"}
    run(
        chain,
        INPUT=sample / SCENE,
        LABELS=sample / "synthetic_training.geojson",
        DEPTH=sample / "synthetic_lidar_depth.tif",
        CANOPY=sample / "synthetic_canopy_height.tif",
        **{name: tmp_path / file for name in names for word, file in paths.items() if word in name.lower()},
    )
    f1 = pd.read_csv(tmp_path / "scores.csv", index_col="part").f1
    assert f1["Open"] > 0.85
    assert f1["Under canopy"] < 0.2


def test_a_reference_scene_finds_snow_in_a_forest(run, tmp_path):
    bare = planet_scene(tmp_path, "2023-10-01", woodland(LITTER))
    snowy = planet_scene(tmp_path, "2024-02-01", woodland(SNOW))
    assert run("mapsnowcover", INPUT=snowy, OUTPUT=tmp_path / "alone.tif")["SNOW_FRACTION"] < 0.2
    assert run("mapsnowcover", INPUT=snowy, REFERENCE=bare, OUTPUT=tmp_path / "out.tif")["SNOW_FRACTION"] > 0.98
    assert run("snowcoverseason", INPUT=[snowy], REFERENCE=bare, OUTPUT=tmp_path / "out.csv")["USABLE_DAYS"] == 1


def test_labels_by_class_and_date_field(run, tmp_path):
    days = {"2024-05-01": SNOW, "2024-07-01": LITTER}
    scenes = [planet_scene(tmp_path, day, surface(spectrum)) for day, spectrum in days.items()]
    shapes = [(box(row, 0, 4, 8), {"Class": int(days[day] is SNOW), "day": day}) for day in days for row in (0, 9)]
    labels = features(tmp_path / "labels.geojson", shapes)
    inputs = {"INPUT": scenes, "LABELS": labels, "METHOD": "paper", "OUTPUT": tmp_path / "model.onnx"}
    assert run("trainsnowcover", **inputs, DATE_FIELD="day")["F1"] == 1
    with pytest.raises(Failed, match="DATE_FIELD"):
        run("trainsnowcover", **inputs)


def test_an_undefined_score_is_null_and_lidar_needs_a_unit(run, tmp_path):
    bare = write(tmp_path / "bare.tif", surface([0] * 4)[0].astype("uint8"))
    with pytest.raises(Failed, match="does not state its unit"):
        run("validatesnowcover", INPUT=bare, DEPTH=bare, OUTPUT=tmp_path / "out.tif")
    assert run("validatesnowcover", INPUT=bare, DEPTH=bare, UNIT="cm", OUTPUT=tmp_path / "out.tif")["F1"] is None


@pytest.mark.parametrize(
    ("name", "found"),
    [
        ("snowcoverseason", "30 scenes, 1 Oct 2023 to 17 Jul 2024, with cloud masks."),
        ("trainsnowcover", "20 features of snow and 20 without."),
        ("canopyedgedistance", "480 × 480 cells of 3 m."),
        ("validatesnowcover", "A snow map with cells of 3 m, and depth with cells of 3 m in m."),
    ],
)
def test_previews(qgis, sample, name, found):
    chosen = algorithm(name)
    assert chosen.preview(chosen.read_inputs(chosen.example_values(sample), QgsProcessingContext())).found == found
