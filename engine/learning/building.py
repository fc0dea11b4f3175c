"""Writes graphs by hand, at versions old enough for any onnxruntime that a user may have."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .graph import INPUT, LABEL, PROBABILITIES, VALUE, Graph

OPSETS = {"": 13, "ai.onnx.ml": 1}
IR_VERSION = 7


class Builder:
    """Collects nodes and constants; `add` returns the name of the node's output."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, operator: str, *inputs: str | np.ndarray | float, output: str = "", **settings: Any) -> str:
        """An input is the name of a tensor, or a constant."""
        from onnx import helper, numpy_helper

        names = []
        for value in inputs:
            if not isinstance(value, str):
                self.constants.append(numpy_helper.from_array(np.asarray(value), f"constant{len(self.constants)}"))
            names.append(value if isinstance(value, str) else self.constants[-1].name)
        name = f"{operator.lower()}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output or name], name, **settings))
        return output or name

    def graph(self, features: int, outputs: Sequence[Any], inside: Sequence[Any] = ()) -> Graph:
        from onnx import helper

        inputs = [rows_of(INPUT, features)]
        body = helper.make_graph(self.nodes, "nivalis", inputs, outputs, self.constants, value_info=inside)
        opsets = [helper.make_opsetid(domain, version) for domain, version in OPSETS.items()]
        return helper.make_model(body, opset_imports=opsets, ir_version=IR_VERSION, producer_name="Nivalis")


def rows_of(name: str, columns: int) -> Any:
    """Declares a float32 matrix."""
    from onnx import TensorProto, helper

    return helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, columns])


def answers(classes: int) -> list[Any]:
    """Declares the outputs of a classifier of that many classes, or of a regressor."""
    from onnx import TensorProto, helper

    label = helper.make_tensor_value_info(LABEL, TensorProto.INT64, [None])
    return [label, rows_of(PROBABILITIES, classes)] if classes else [rows_of(VALUE, 1)]
