"""ONNX files: parsing one safely, its card, and the parts inside it."""

from __future__ import annotations

import importlib.util
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import ModelError
from .card import METADATA_KEY, Card

Graph = Any  # onnx.ModelProto

INPUT, VALUE, LABEL, PROBABILITIES = "features", "value", "label", "probabilities"
FLOAT, INT32, INT64, STRING, DOUBLE = 1, 6, 7, 8, 11
ELEMENT_TYPES = {FLOAT: np.float32, DOUBLE: np.float64, INT32: np.int32, INT64: np.int64}
# Other domains have operators that open files, such as com.microsoft's EPContext.
_STANDARD_DOMAINS = {"", "ai.onnx", "ai.onnx.ml"}


def installed(package: str) -> Path:
    """The folder of a package, without importing it."""
    spec = importlib.util.find_spec(package)
    if spec is None:
        raise ModuleNotFoundError(f"No module named {package!r}", name=package)
    return Path(str(spec.origin)).parent


@cache
def schema() -> Any:
    """The onnx package's message classes. Importing the whole package would add half a second to every map."""
    spec: Any = importlib.util.spec_from_file_location("onnx_ml_pb2", installed("onnx") / "onnx_ml_pb2.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def parse(content: bytes, file: str) -> Graph:
    """The graph, provided that running it needs nothing but these bytes."""
    from google.protobuf.message import DecodeError

    damaged = ModelError(f"{file} is damaged or is not an ONNX model. Copy or download it again, or choose another.")
    try:
        graph = schema().ModelProto.FromString(content)
    except DecodeError:
        raise damaged from None
    if not (graph.graph.node and graph.graph.output and graph.opset_import):
        raise damaged
    own_functions = {(function.domain, function.name) for function in graph.functions}
    for message in _messages(graph):
        kind = message.DESCRIPTOR.name
        if not _readable(message):
            raise damaged
        if kind == "TensorProto" and (message.external_data or message.data_location == message.EXTERNAL):
            raise ModelError(
                f"{file} keeps some of its weights in another file, and a model may not read other files. "
                "Export it as one file, without external data."
            )
        foreign = kind == "NodeProto" and message.domain not in _STANDARD_DOMAINS
        if foreign and ((message.domain, message.op_type) not in own_functions or message.domain.startswith("com.")):
            raise ModelError(
                f"{file} uses {message.domain}.{message.op_type}, which is not a standard ONNX operator. "
                "Export it with standard operators only."
            )
    return graph


def _messages(message: Any) -> Iterator[Any]:
    """Everything nested in it: tensors also hide in attributes, branches, functions and sparse tensors."""
    yield message
    for field, value in message.ListFields():
        if field.message_type is not None:
            for child in [value] if hasattr(value, "ListFields") else value:
                yield from _messages(child)


def _readable(message: Any) -> bool:
    """protobuf hands over a name that is not valid text as bytes."""
    return not any(
        isinstance(value, bytes) and field.type == field.TYPE_STRING for field, value in message.ListFields()
    )


def card_of(graph: Graph, file: str) -> Card | None:
    texts = [entry.value for entry in graph.metadata_props if entry.key == METADATA_KEY]
    return Card.from_json(texts[0], file) if texts else None


def attach(graph: Graph, card: Card) -> None:
    entries = [entry for entry in graph.metadata_props if entry.key == METADATA_KEY]
    (entries[0] if entries else graph.metadata_props.add(key=METADATA_KEY)).value = card.to_json()


def attributes(node: Any) -> dict[str, Any]:
    return {attribute.name: attribute for attribute in node.attribute}


def part_prefix(index: int) -> str:
    """What the names of a part's nodes and tensors start with."""
    return f"part{index}_"


def part_of(graph: Graph, index: int, file: str) -> Graph:
    """The nodes of one part as a graph of their own, which takes only that part's features."""
    prefix, whole = part_prefix(index), graph.graph
    part = schema().ModelProto(ir_version=graph.ir_version, opset_import=graph.opset_import)
    part.graph.name = whole.name
    part.graph.node.extend(node for node in whole.node if node.name.startswith(prefix))
    part.graph.initializer.extend(tensor for tensor in whole.initializer if tensor.name.startswith(prefix))
    declared = {value.name: value for value in whole.value_info}
    part.graph.input.extend(declared[prefix + name] for name in [INPUT] if prefix + name in declared)
    if not part.graph.input:
        raise ModelError(f"The card of {file} names a part that its graph lacks: it is damaged. Use an intact copy.")
    part.graph.output.extend(
        declared[prefix + name] for name in (VALUE, LABEL, PROBABILITIES) if prefix + name in declared
    )
    return part
