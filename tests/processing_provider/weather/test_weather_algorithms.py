from pathlib import Path

import pandas as pd
import pytest
from qgis.core import (
    QgsDateTimeRange,
    QgsProcessingContext,
    QgsProcessingModelAlgorithm,
    QgsVectorLayer,
    QgsVectorLayerTemporalContext,
)

from nivalis.processing_provider.animation import animate_table
from support.command_line import qgis_process
from support.qgis_app import Failed, algorithm
from support.weather import BLIZZARD, CLEAR, records, saved

CHAIN = Path(__file__).resolve().parents[3] / "examples" / "blowing_snow_from_instruments.model3"


def test_prepared_files_equal_the_sample_table(run, sample, tmp_path):
    values = algorithm("prepareweather").example_values(sample)
    assert run("prepareweather", **values, OUTPUT=tmp_path / "a.csv", REPORT=tmp_path / "a.html")["RECORDS"] == 3456
    expected = pd.read_csv(sample / "synthetic_weather_5min.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "a.csv")[expected.columns], expected, atol=0.006)
    assert "of the log&#39;s 96 periods" in (tmp_path / "a.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "found"),
    [
        ("prepareweather", "ARM ceilometer with 10 m gates"),
        ("detectblowingsnow", "relative humidity"),
        ("trainblowingsnow", "observed"),
    ],
)
def test_previews(qgis, sample, name, found):
    chosen = algorithm(name)
    assert found in chosen.preview(chosen.read_inputs(chosen.example_values(sample), QgsProcessingContext())).found


def test_a_table_of_several_stations_is_prepared(run, tmp_path):
    both = saved(pd.concat([records(CLEAR, BLIZZARD, station=name) for name in "AB"]), tmp_path / "in.csv")
    run("prepareweather", TABLE=both, OUTPUT=tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv").station.tolist() == list("AABB")


def test_the_layers_follow_the_temporal_controller(run, tmp_path):
    source = saved(records(CLEAR, BLIZZARD, BLIZZARD, CLEAR), tmp_path / "in.csv")
    outputs = {name: tmp_path / f"{name}.gpkg" for name in ("OUTPUT", "EVENTS", "STATIONS")}
    assert run("detectblowingsnow", INPUT=source, **outputs)["BLOWING_SNOW_HOURS"] == 2
    declared = {one.name: one for one in algorithm("detectblowingsnow").parameters}
    layers = {name: QgsVectorLayer(str(path)) for name, path in outputs.items()}
    hours = [feature["time"] for feature in layers["OUTPUT"].getFeatures()]
    for name, expected in (("OUTPUT", [1, 1]), ("EVENTS", [0, 1]), ("STATIONS", [1, 1])):
        layer, context = layers[name], QgsVectorLayerTemporalContext()
        animate_table(layer, declared[name].time)
        context.setLayer(layer)
        frames = [QgsDateTimeRange(hours[at], hours[at].addSecs(1800), True, False) for at in (0, 2)]
        filters = [layer.temporalProperties().createFilterString(context, frame) for frame in frames]
        assert [len(list(layer.getFeatures(one))) for one in filters] == expected


def test_the_training_report_has_the_papers_figures(run, sample, tmp_path):
    values = {"HOLD_OUT": "random", "REPEATS": 2, "OUTPUT": tmp_path / "m.onnx", "REPORT": tmp_path / "r.html"}
    assert run("trainblowingsnow", INPUT=sample / "synthetic_weather_5min.csv", **values)["F1_FOG"] > 0.8
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    for part in (
        "Accuracy by wind speed",
        "by relative humidity",
        "Correlation within",
        "Exponential loss",
        "Gini",
        "Loeb",
    ):
        assert part in page


def test_half_a_position_is_refused(run, sample, tmp_path):
    with pytest.raises(Failed, match="both LON and LAT"):
        run("prepareweather", INPUT=[sample / "synthetic_ceilometer.nc"], LON=3, OUTPUT=tmp_path / "a.csv")


def test_the_example_chain(run, sample, tmp_path):
    chain = QgsProcessingModelAlgorithm()
    assert chain.fromFile(str(CHAIN))
    inputs = {name.upper(): sample / f"synthetic_{name}.nc" for name in ("ceilometer", "meteorology")}
    files = {"Model": "m.onnx", "Weather": "w.csv", "Events": "e.csv", "Report": "r.html"}
    outputs = {one.name(): tmp_path / files[one.description()] for one in chain.destinationParameterDefinitions()}
    run(chain, **inputs, LOG=sample / "synthetic_observer_log.csv", REPEATS=2, **outputs)
    assert set(pd.read_csv(tmp_path / "e.csv")["weather"]) == {"blowing_snow", "fog"}
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert all(part in page for part in ("Top of blowing snow", "Monthly hours", "Wind by class", "not validated"))


def test_the_command_line_with_the_public_names(tmp_path):
    source = saved(records(BLIZZARD, BLIZZARD, CLEAR).assign(note=["a", "b", "c"]), tmp_path / "in.csv")
    found = pd.read_csv(qgis_process("detectblowingsnow", INPUT=source, OUTPUT=tmp_path / "out.csv")["OUTPUT"])
    assert found[["note", "weather"]].to_numpy().tolist() == [
        ["a", "blowing_snow"],
        ["b", "blowing_snow"],
        ["c", "other"],
    ]
