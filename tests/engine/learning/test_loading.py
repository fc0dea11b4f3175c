import json
import os
import pickle
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np
import onnx
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lightgbm import LGBMClassifier
from onnx import helper, numpy_helper
from onnxmltools import convert_lightgbm
from onnxmltools.convert.common.data_types import FloatTensorType
from skl2onnx import to_onnx
from sklearn.compose import make_column_transformer
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from nivalis.engine.errors import ModelError
from nivalis.engine.learning.building import Builder, answers
from nivalis.engine.learning.card import Card, Feature
from nivalis.engine.learning.loading import MOST_BYTES, load_model
from nivalis.engine.learning.model import Model
from support.learning import NAMES, synthetic

# Saved by the first release. It is never to be written again.
FORMAT_1 = Path(__file__).with_name("format_1.onnx")
ROWS = {"cover": [1, 1, 2, 3], "depth": [10, 90, 40, 40], "day": [5, 5, 5, 5]}


def saved(folder, graph):
    (folder / "模型 é.onnx").write_bytes(graph.SerializeToString())
    return folder / "模型 é.onnx"


def with_entries(folder, **changes):
    graph = onnx.load(FORMAT_1)
    graph.metadata_props[0].value = json.dumps({**json.loads(graph.metadata_props[0].value), **changes})
    return saved(folder, graph)


def doubling():
    build = Builder()
    build.add("MatMul", "features", np.float32([[2], [0]]), output="value")
    return build.graph(2, answers(0))


def test_a_file_of_format_1_still_opens():
    model = load_model(FORMAT_1, task="snow_density")
    assert model.predict(ROWS) == pytest.approx([200, 400, 298.94, np.nan], abs=0.01, nan_ok=True)
    assert model.card.features[0] == Feature("depth", "cm", 0, 99)
    assert [(part.name, part.codes) for part in model.card.parts] == [("open", (1,)), ("forest", (2, 4))]
    assert model.card.scores["synthetic"]["rmse"] == 1.5 and np.isnan(model.card.scores["synthetic"]["r2"])


def test_a_model_is_cached_until_its_file_changes_and_can_be_pickled(tmp_path):
    model = load_model(with_entries(tmp_path, title="first", added_later=1))
    assert load_model(model.path) is model
    assert load_model(with_entries(tmp_path, title="other", added_later=1)).card.title == "other"
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(ROWS), model.predict(ROWS), equal_nan=True)


def test_features_go_by_name_and_unknown_stays_unknown():
    model = Model.of(doubling(), Card("swe", features=(Feature("a", "", 0, 5), Feature("b"))))
    frame = pd.DataFrame({"other": "text", "b": [7, np.nan, 7, 7], "a": [1, 1, 6, np.inf]})
    assert model.predict(frame) == pytest.approx([2, np.nan, 12, np.nan], nan_ok=True)
    assert model.outside({"a": [5, np.nan, -1], "b": 0}).tolist() == [False, False, True]
    assert model.predict({"a": np.empty((0, 3)), "b": np.ones(3)}).shape == (0, 3)
    with pytest.raises(ModelError, match="needs b, but was given a"):
        model.predict({"a": 1})
    with pytest.raises(ModelError, match="tells classes apart"):
        model.probabilities(frame)


def test_any_graph_can_carry_a_card(tmp_path):
    image = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, 1, None, None]) for name in "xy"]
    graph = helper.make_graph([helper.make_node("Neg", ["x"], ["y"])], "net", image[:1], image[1:])
    graph = helper.make_model(graph, ir_version=7, opset_imports=[helper.make_opsetid("", 13)])
    Model.of(graph, Card("swe_change", settings={"threshold": np.float32(0.5)})).save(tmp_path / "net.onnx")
    model = load_model(tmp_path / "net.onnx")
    assert model.card.settings == {"threshold": 0.5}
    assert model.run({"x": np.ones((1, 1, 2, 3), "f")})["y"].sum() == -6
    with pytest.raises(ModelError, match="one pixel at a time"):
        load_model(saved(tmp_path, graph), feature_names=["x"])


def test_another_task_a_newer_format_and_a_wrong_card_are_refused(tmp_path):
    with pytest.raises(ModelError, match="of snow density, not of SWE change"):
        load_model(FORMAT_1, task="swe_change")
    with pytest.raises(ModelError, match=r"format 2.*Update Nivalis"):
        load_model(with_entries(tmp_path, format=2))
    for change in (
        {"features": 3},
        {"features": [{"name": "depth"}]},
        {"route_by": "x"},
        {"scores": {"a": {"b": "c"}}},
    ):
        with pytest.raises(ModelError, match="damaged"):
            load_model(with_entries(tmp_path, **change))


@pytest.mark.parametrize("content", [b"", b"<html>Not found</html>", FORMAT_1.read_bytes()[:900]], ids=len)
def test_a_damaged_file_is_refused(tmp_path, content):
    (tmp_path / "m.onnx").write_bytes(content)
    with pytest.raises(ModelError, match=r"m\.onnx is damaged"):
        load_model(tmp_path / "m.onnx")


@settings(max_examples=300)
@given(st.integers(0, FORMAT_1.stat().st_size - 1), st.integers(0, 255))
def test_a_changed_byte_gives_an_answer_or_a_message(tmp_path_factory, place, byte):
    content, path = bytearray(FORMAT_1.read_bytes()), tmp_path_factory.getbasetemp() / "changed.onnx"
    content[place] = byte
    path.write_bytes(content)
    try:
        assert load_model(path).predict(ROWS).shape == (4,)
    except ModelError as error:
        assert "changed.onnx" in str(error)


def test_an_oversized_or_absent_file_is_refused(tmp_path):
    with pytest.raises(ModelError, match="does not exist"):
        load_model(tmp_path / "big.onnx")
    (tmp_path / "big.onnx").touch()
    os.truncate(tmp_path / "big.onnx", MOST_BYTES + 2**20)
    with pytest.raises(ModelError, match="has 501 MB"):
        load_model(tmp_path / "big.onnx")


@pytest.mark.parametrize("where", ["initializer", "constant", "branch"])
def test_a_model_cannot_read_another_file(tmp_path, where):
    (tmp_path / "weights.bin").write_bytes(np.float32([1, 1]).tobytes())
    graph, tensor = doubling(), numpy_helper.from_array(np.float32([1, 1]), "w")
    onnx.external_data_helper.set_external_data(tensor, "weights.bin")
    tensor.ClearField("raw_data")
    if where == "initializer":
        graph.graph.initializer.append(tensor)
    elif where == "constant":
        graph.graph.node.append(helper.make_node("Constant", [], ["w"], value=tensor))
    else:
        branch = helper.make_graph([], "branch", [], [], [tensor])
        graph.graph.node.append(helper.make_node("If", ["c"], ["w"], then_branch=branch, else_branch=branch))
    with pytest.raises(ModelError, match="may not read other files"):
        load_model(saved(tmp_path, graph), feature_names="ab")


def test_only_standard_operators_run(tmp_path):
    graph = doubling()
    graph.graph.node.append(helper.make_node("EPContext", [], ["w"], domain="com.microsoft"))
    with pytest.raises(ModelError, match="not a standard ONNX operator"):
        load_model(saved(tmp_path, graph), feature_names="ab")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("classes", [("ice", "rock", "snow"), (-1, 1), (3, 8)])
@pytest.mark.parametrize(
    "estimator",
    [
        RandomForestClassifier(5, max_depth=4),
        GradientBoostingClassifier(n_estimators=5),
        AdaBoostClassifier(n_estimators=4),
        LogisticRegression(),
        KNeighborsClassifier(),
        LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1),
        SVC(),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_classifiers_from_other_software_as_their_converters_save_them(tmp_path, estimator, classes):
    samples, unseen = synthetic(200, classes), synthetic(50, seed=1)
    estimator.fit(samples.values, samples.target)
    if isinstance(estimator, LGBMClassifier):
        graph = convert_lightgbm(estimator, initial_types=[("X", FloatTensorType([None, 4]))])
    else:
        graph = to_onnx(estimator, samples.values[:1])
    model = load_model(saved(tmp_path, graph), task="snow_cover", feature_names=NAMES)
    labels = {entry.value: entry.label for entry in model.card.classes}
    assert list(labels) == ([3, 8] if classes == (3, 8) else list(range(len(classes))))
    columns = {name: column + np.float32(0.013) for name, column in unseen.columns.items()}
    rows = np.column_stack(list(columns.values()))
    assert [labels[value] for value in model.predict(columns)] == list(map(str, estimator.predict(rows)))
    if hasattr(estimator, "predict_proba"):
        assert pytest.approx(estimator.predict_proba(rows), abs=1e-5) == model.probabilities(columns).T
    else:
        with pytest.raises(ModelError, match="no probabilities"):
            model.probabilities(columns)


def test_a_foreign_graph_is_never_fed_by_position(tmp_path):
    path = saved(tmp_path, doubling())
    with pytest.raises(ModelError, match="does not name its 2 features"):
        load_model(path)
    for names in ("abc", "aa"):
        with pytest.raises(ModelError, match="takes 2 different features"):
            load_model(path, feature_names=names)
    assert load_model(path, feature_names="ba").predict({"a": 1, "b": 5}) == 10


def test_a_graph_with_named_inputs_or_a_fixed_batch(tmp_path):
    samples = synthetic(30)
    frame = pd.DataFrame(samples.columns).astype(float)
    steps = make_pipeline(make_column_transformer((StandardScaler(), list(NAMES))), LinearRegression())
    model = load_model(saved(tmp_path, to_onnx(steps.fit(frame, samples.target), frame[:1])))
    assert model.predict(frame.iloc[:, ::-1]) == pytest.approx(steps.predict(frame), abs=1e-4)
    graph = doubling()
    graph.graph.input[0].type.tensor_type.shape.dim[0].dim_value = 2
    assert load_model(saved(tmp_path, graph), feature_names="ab").predict({"a": [1, 2, 3], "b": 0}).tolist() == [
        2,
        4,
        6,
    ]


def test_two_targets_are_refused(tmp_path):
    samples = synthetic(30)
    graph = to_onnx(LinearRegression().fit(samples.values, samples.values[:, :2]), samples.values[:1])
    with pytest.raises(ModelError, match="neither one value per pixel"):
        load_model(saved(tmp_path, graph), feature_names=NAMES).predict(samples.columns)


def test_a_joblib_estimator_needs_trust_and_names(tmp_path, capfd):
    samples, path = synthetic(classes=(0, 1)), tmp_path / "forest.joblib"
    frame = pd.DataFrame(samples.columns)
    forest = RandomForestClassifier(5).fit(frame, samples.target)
    expected = forest.predict_proba(frame).T
    joblib.dump(forest.set_params(verbose=5, n_jobs=2), path)
    with pytest.raises(ModelError, match="TRUST_JOBLIB"):
        load_model(path)
    model = pickle.loads(pickle.dumps(load_model(path, trust_joblib=True)))
    assert model.probabilities(frame.iloc[:, ::-1]) == pytest.approx(expected)
    assert model.with_card(replace(model.card, title="Mine")).predict(frame).tolist() == expected.argmax(0).tolist()
    assert capfd.readouterr() == ("", "")
    joblib.dump(LinearRegression().fit(samples.values, samples.target), path)
    with pytest.raises(ModelError, match="does not name its 4 features"):
        load_model(path, trust_joblib=True)
    joblib.dump({"model": 1}, path)
    with pytest.raises(ModelError, match="holds a dict"):
        load_model(path, trust_joblib=True)
    path.write_bytes(path.read_bytes()[:9])
    with pytest.raises(ModelError, match="cannot be loaded"):
        load_model(path, trust_joblib=True)


def test_a_joblib_file_under_another_name_is_not_unpickled(tmp_path):
    class Marker:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    joblib.dump(Marker(), tmp_path / "m.onnx")
    with pytest.raises(ModelError, match="not an ONNX model"):
        load_model(tmp_path / "m.onnx", trust_joblib=True)
    assert not (tmp_path / "ran").exists()


def test_inference_imports_no_heavy_package():
    script = f"""
import sys
from nivalis.engine.learning.loading import load_model
load_model({str(FORMAT_1)!r}).predict({ROWS})
print(*{{"onnx", "sklearn", "pandas", "scipy", "lightgbm"}} & set(sys.modules))
import onnx
onnx.checker.check_model(onnx.load({str(FORMAT_1)!r}))
"""
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment).strip() == b""


def test_a_class_colour_that_is_not_hexadecimal_reads_as_none():
    classes = [{"value": value, "label": "", "colour": colour} for value, colour in enumerate(["red", "#00ffAA", None])]
    card = Card.from_json(json.dumps({"format": 1, "task": "", "classes": classes}), "model.onnx")
    assert [entry.colour for entry in card.classes] == ["", "#00ffAA", ""]
