"""Turns a fitted learner into a model, and checks that the model answers as the learner does."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..errors import ModelError
from ..io.legend import Class
from .building import OPSETS, Builder, answers
from .card import Card
from .ensembles import forest_graph
from .fitting import Fitted, quietly
from .graph import INPUT, Graph, attributes, parse
from .model import Model
from .runtime import Runtime

# As a share of the spread of the answers. Summing in float32 stays well inside it, and a wrong branch does not.
_TOLERANCE = 2e-3


def to_model(fitted: Fitted, card: Card) -> Model:
    """The card gets the learner's features and ranges; its classes are cut down to those that were learnt."""
    described = replace(card, features=fitted.features, learner=card.learner or fitted.learner.title)
    return Model.of(to_graph(fitted), with_classes(described, fitted))


def with_classes(card: Card, fitted: Fitted) -> Card:
    named = {entry.value: entry for entry in card.classes}
    return replace(card, classes=tuple(named.get(value, Class(value, str(value), "")) for value in fitted.classes))


def to_graph(fitted: Fitted) -> Graph:
    with quietly():
        graph = _graph(fitted)
    columns = dict(zip(fitted.names, fitted.rows.T, strict=True))
    expected = fitted.probabilities(columns).T if fitted.classes else fitted.predict(columns)
    values, probabilities = Runtime(graph, "The converted model").answer(fitted.rows)
    difference = np.abs((values if probabilities is None else probabilities) - expected).max()
    if not difference <= _TOLERANCE * (1.0 if fitted.classes else np.std(expected)) + 1e-5 * np.abs(expected).max():
        raise ModelError(
            f"{fitted.learner.title} was trained, but its ONNX form differs from it by up to {difference:.3g}, so it "
            "was not saved. Update skl2onnx and onnxmltools, or choose another learner."
        )
    return graph


def _graph(fitted: Fitted) -> Graph:
    """The usual learners are written directly: the converters take a second to import, and as long to run."""
    if hasattr(fitted.estimator, "graph"):
        return fitted.estimator.graph()
    if fitted.learner.name == "random_forest":
        return forest_graph(fitted.estimator, fitted.classes)
    return _tidied(_converted(fitted), fitted)


def _converted(fitted: Fitted) -> Graph:
    shape = [None, len(fitted.features)]
    if fitted.learner.name == "xgboost":
        import onnxmltools
        from onnxmltools.convert.common import data_types

        inputs = [(INPUT, data_types.FloatTensorType(shape))]
        return onnxmltools.convert_xgboost(fitted.estimator, "nivalis", inputs, target_opset=OPSETS[""])
    from skl2onnx import convert_sklearn
    from skl2onnx.common.data_types import FloatTensorType

    options = {"zipmap": False} if fitted.classes else None
    inputs = [(INPUT, FloatTensorType(shape))]
    return convert_sklearn(fitted.estimator, "nivalis", inputs, target_opset=OPSETS, options=options)


def _tidied(graph: Graph, fitted: Fitted) -> Graph:
    """With our names for the outputs, and without what inference does not read."""
    graph, outputs = parse(graph.SerializeToString(), "The converted model"), answers(len(fitted.classes))
    names = {old.name: new.name for old, new in zip(graph.graph.output, outputs, strict=True)}
    build = Builder()
    build.nodes, build.constants = list(graph.graph.node), list(graph.graph.initializer)
    for number, node in enumerate(build.nodes):
        node.name = f"{node.op_type}{number}"
        node.input[:] = [names.get(name, name) for name in node.input]
        node.output[:] = [names.get(name, name) for name in node.output]
        entries = attributes(node)
        if fitted.learner.name == "xgboost" and "classlabels_int64s" in entries:
            entries["classlabels_int64s"].ints[:] = fitted.classes
        if "nodes_hitrates" in entries:
            node.attribute.remove(entries["nodes_hitrates"])
    return build.graph(len(fitted.features), outputs)
