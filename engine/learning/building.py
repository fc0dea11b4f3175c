"""Writes graphs by hand, at versions old enough for any onnxruntime that a user may have.

It uses the bare message classes: importing onnx's own helpers takes longer than most small jobs.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .graph import ELEMENT_TYPES, FLOAT, INPUT, INT64, LABEL, PROBABILITIES, VALUE, Graph, schema

ML = "ai.onnx.ml"
OPSETS = {"": 13, ML: 1}
IR_VERSION = 7

_ATTRIBUTES = {int: ("INT", "i"), float: ("FLOAT", "f"), bytes: ("STRING", "s")}


class Builder:
    """Collects nodes and constants; `add` returns the name of the node's output."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(
        self, operator: str, *inputs: str | np.ndarray | float, output: str = "", domain: str = "", **settings: Any
    ) -> str:
        """An input is the name of a tensor, or a constant. A setting is a number, bytes, a list of them or a tensor."""
        names = []
        for value in inputs:
            if not isinstance(value, str):
                self.constants.append(tensor(np.asarray(value), f"constant{len(self.constants)}"))
            names.append(value if isinstance(value, str) else self.constants[-1].name)
        name = f"{operator.lower()}{len(self.nodes)}"
        node = schema().NodeProto(op_type=operator, domain=domain, name=name, input=names, output=[output or name])
        for key, value in settings.items():
            node.attribute.add(name=key, **_attribute(value))
        self.nodes.append(node)
        return output or name

    def graph(self, features: int, outputs: Sequence[Any], inside: Sequence[Any] = ()) -> Graph:
        ends = {"input": [rows_of(INPUT, features)], "output": outputs, "value_info": inside}
        return schema().ModelProto(
            ir_version=IR_VERSION,
            producer_name="Nivalis",
            opset_import=[{"domain": domain, "version": version} for domain, version in OPSETS.items()],
            graph={"name": "nivalis", "node": self.nodes, "initializer": self.constants, **ends},
        )


def _attribute(value: Any) -> dict[str, Any]:
    if isinstance(value, list):
        kind = _ATTRIBUTES[type(value[0])][0] + "S"
        return {"type": kind, kind.lower(): value}
    kind, field = _ATTRIBUTES.get(type(value), ("TENSOR", "t"))
    return {"type": kind, field: value}


def tensor(values: np.ndarray, name: str = "") -> Any:
    kind = next(code for code, dtype in ELEMENT_TYPES.items() if values.dtype == dtype)
    return schema().TensorProto(name=name, dims=values.shape, data_type=kind, raw_data=values.tobytes())


def _declared(name: str, kind: int, *columns: int) -> Any:
    shape = {"dim": [{}, *({"dim_value": count} for count in columns)]}
    return schema().ValueInfoProto(name=name, type={"tensor_type": {"elem_type": kind, "shape": shape}})


def rows_of(name: str, columns: int) -> Any:
    """Declares a float32 matrix."""
    return _declared(name, FLOAT, columns)


def answers(classes: int) -> list[Any]:
    """Declares the outputs of a classifier of that many classes, or of a regressor."""
    return [_declared(LABEL, INT64), rows_of(PROBABILITIES, classes)] if classes else [rows_of(VALUE, 1)]
