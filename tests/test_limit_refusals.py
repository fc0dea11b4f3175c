"""Each limit of docs/limits.md that its own module's tests leave out, lowered until a small input passes it."""

import numpy as np
import pytest
from onnx import TensorProto, helper

from nivalis.engine.errors import InputError, ModelError
from nivalis.engine.learning import fitting
from nivalis.engine.learning.learners import Learner, kinds
from nivalis.engine.learning.loading import load_model
from support.learning import synthetic
from support.qgis_app import Failed, algorithm


@pytest.fixture
def refuses(run, sample, tmp_path):
    """Runs an algorithm's example, which must fail with the message and write nothing."""

    def check(name, message, **values):
        one = algorithm(name)
        outputs = {each.name: tmp_path / each.file_name(name) for each in one.declared() if each.name == "OUTPUT"}
        with pytest.raises(Failed, match=message):
            run(name, **one.example_values(sample), **outputs, **values)
        assert not list(tmp_path.iterdir())

    return check


@pytest.mark.parametrize(
    ("limit", "name", "message"),
    [
        ("cover.catalogue.MAX_CELLS", "snowcoverseason", r"span more than 2 cells of \d+ m. Map one site at a time"),
        ("cover.labels.MAX_PIXELS", "trainsnowcover", "over 2 pixels. Draw fewer or smaller"),
        ("cover.distance.MAX_REACH_CELLS", "canopyedgedistance", "over the limit of 2. Choose a shorter greatest"),
        ("density.volumes._MOST_ROWS", "mapswe", "over 2 rows. Use fewer zones or dates"),
        ("depth.matchups.MOST_SAMPLES", "trainsnowdepth", "over 2 records on these days. Shorten the period"),
        ("weather.sources.MOST_VALUES", "prepareweather", "more than 2 values. Prepare fewer years"),
        ("weather.training.MOST_RECORDS", "trainblowingsnow", "labelled records, and 2 is the most. Use fewer"),
        ("io.writer.MAX_BANDS", "terrainpredictors", r"would have \d bands, over 2. Shorten the period"),
    ],
)
def test_an_example_over_a_limit_is_refused(refuses, monkeypatch, limit, name, message):
    monkeypatch.setattr(f"nivalis.engine.{limit}", 2)
    refuses(name, message)


def test_too_many_classes_to_validate_by_are_refused(refuses, monkeypatch, sample):
    monkeypatch.setattr("nivalis.engine.analysis.validation_groups._MOST_CLASSES", 1)
    refuses(
        "validatemap", "classes. Choose a raster of class codes, or merge", CLASSES=sample / "synthetic_land_cover.tif"
    )


def saved(path, node, rows, forms):
    """Loaded models are cached, so each limit needs a file of its own."""
    features = helper.make_tensor_value_info("features", TensorProto.FLOAT, [rows, 1])
    outputs = [helper.make_tensor_value_info(name, *form) for name, form in zip(node.output, forms, strict=True)]
    opsets = [helper.make_opsetid("", 15), helper.make_opsetid("ai.onnx.ml", 1)]
    graph = helper.make_graph([node], "model", [features], outputs)
    path.write_bytes(helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString())
    return path


def test_a_model_with_too_many_classes_is_refused(tmp_path, monkeypatch):
    line = {"classlabels_ints": [0, 1, 2], "coefficients": [-1.0, 0.0, 1.0], "intercepts": [0.0, 0.5, 0.0]}
    node = helper.make_node("LinearClassifier", ["features"], ["label", "scores"], domain="ai.onnx.ml", **line)
    forms = [(TensorProto.INT64, [None]), (TensorProto.FLOAT, [None, 3])]

    def load(name):
        return load_model(saved(tmp_path / name, node, None, forms), feature_names=["depth"])

    monkeypatch.setattr("nivalis.engine.learning.loading.MOST_CLASSES", 3)
    assert len(load("fits.onnx").card.classes) == 3
    monkeypatch.setattr("nivalis.engine.learning.loading.MOST_CLASSES", 2)
    with pytest.raises(ModelError, match=r"three\.onnx has 3 classes, and a map can hold 2\. Merge some"):
        load("three.onnx")


def test_a_graph_with_too_large_a_fixed_batch_is_refused(tmp_path, monkeypatch):
    node = helper.make_node("Neg", ["features"], ["value"])

    def predict(name):
        path = saved(tmp_path / name, node, 8, [(TensorProto.FLOAT, [8, 1])])
        return load_model(path, feature_names=["depth"]).predict({"depth": np.array([1.0, 2.0])})

    monkeypatch.setattr("nivalis.engine.learning.runtime._MOST_FIXED_ROWS", 8)
    assert predict("fits.onnx").tolist() == [-1, -2]
    monkeypatch.setattr("nivalis.engine.learning.runtime._MOST_FIXED_ROWS", 7)
    with pytest.raises(ModelError, match=r"batch\.onnx takes exactly 8 rows\. Export it for any number"):
        predict("batch.onnx")


def test_a_support_vector_machine_cannot_be_raised_past_its_limit(monkeypatch):
    monkeypatch.setitem(kinds(), "svm", kinds()["svm"]._replace(most_samples=30))
    assert "a random 30 of the 40" in fitting.fit(Learner("svm", {"max_samples": 30}), synthetic(40)).notes[0]
    with pytest.raises(InputError, match=r"Support vector machine takes at most 30 samples\. Use fewer"):
        fitting.fit(Learner("svm", {"max_samples": 31}), synthetic(40))
