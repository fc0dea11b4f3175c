"""Runs a graph with onnxruntime, and works out how a pixelwise graph takes its rows and gives its answers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..errors import ModelError
from .graph import DOUBLE, ELEMENT_TYPES, FLOAT, INT32, INT64, STRING, Graph, attributes, schema

# A kernel method or a network holds a row of intermediate numbers for each row that it is given.
_DENSE_OPERATORS, _DENSE_ROWS = {"MatMul", "Gemm", "Scan"}, 256
_MOST_FIXED_ROWS = 2**20


class Answers(NamedTuple):
    """A regressor's values; or a classifier's class indexes, with probabilities of shape (rows, classes)."""

    values: np.ndarray
    probabilities: np.ndarray | None = None


def class_indexes(labels: np.ndarray, classes: Sequence[Any], file: str) -> np.ndarray:
    matches = [np.ravel(labels) == label for label in classes]
    if sum(map(np.count_nonzero, matches)) != np.size(labels):
        raise ModelError(f"{file} gives a label that is not among its classes. Export it again, with its labels.")
    return np.add.reduce([match * np.uint8(index) for index, match in enumerate(matches)], dtype=np.uint8)


class Runtime:
    """One thread per call: blocks are what runs in parallel. The session starts when it is first needed."""

    def __init__(self, graph: Graph, file: str) -> None:
        self.graph, self._file = graph, file
        self._stated_classes = _stated_classes(graph)
        _unzip(graph)
        constants = {tensor.name for tensor in graph.graph.initializer}
        self._inputs = [value for value in graph.graph.input if value.name not in constants]

    @cached_property
    def session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        options.enable_cpu_mem_arena = False
        # Otherwise it sniffs the bytes for a format of its own, which has not been checked.
        options.add_session_config_entry("session.load_model_format", "ONNX")
        with self._explained():
            content = self.graph.SerializeToString()
            return onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"], enable_fallback=0)

    def run(self, inputs: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        session = self.session
        with self._explained():
            results = session.run(None, dict(inputs))
        return {value.name: result for value, result in zip(self.graph.graph.output, results, strict=True)}

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except MemoryError:
            raise
        except Exception as error:  # onnxruntime's errors have no base class of their own
            reason = " ".join(str(error).split())[-240:]
            raise ModelError(
                f"{self._file} cannot be run: it is damaged, or needs a newer onnxruntime ({reason})."
            ) from None

    @cached_property
    def width(self) -> int | None:
        """How many features a row has, if the graph says."""
        shapes = [_shape(value) for value in self._inputs]
        numeric = all(value.type.tensor_type.elem_type in ELEMENT_TYPES for value in self._inputs)
        if numeric and shapes and all(shape[1:] in ([], [1]) for shape in shapes):
            return len(shapes)
        if numeric and len(shapes) == 1 and len(shapes[0]) == 2:
            return shapes[0][1]
        raise ModelError(
            f"{self._file} does not look at one pixel at a time. It must take a matrix of numbers with a row per "
            "pixel, or one named input per feature."
        )

    @property
    def names(self) -> list[str]:
        """Those of its inputs, if it has one per feature."""
        return [value.name for value in self._inputs] if self.width == len(self._inputs) > 1 else []

    @cached_property
    def classes(self) -> list[Any]:
        """A classifier's labels, in the order of its probabilities."""
        if not self._label and self.graph.graph.node[-1].op_type != "Softmax":
            return []
        columns = _shape(self._numbers)[-1:] if self._numbers else []
        return self._stated_classes or list(range(columns[0] or 0) if columns else [])

    @cached_property
    def _label(self) -> Any:
        return self._output(INT64, INT32, STRING)

    @cached_property
    def _numbers(self) -> Any:
        return self._output(FLOAT, DOUBLE)

    def _output(self, *kinds: int) -> Any:
        return next((value for value in self.graph.graph.output if value.type.tensor_type.elem_type in kinds), None)

    @cached_property
    def _batch_rows(self) -> int | None:
        dense = any(node.op_type in _DENSE_OPERATORS for node in self.graph.graph.node)
        fixed = [rows for value in self._inputs for rows in _shape(value)[:1] if rows]
        if fixed and fixed[0] > _MOST_FIXED_ROWS:
            raise ModelError(f"{self._file} takes exactly {fixed[0]:,} rows. Export it for any number of rows.")
        return fixed[0] if fixed else _DENSE_ROWS if dense else None

    def answer(self, matrix: np.ndarray) -> Answers:
        step = self._batch_rows or len(matrix)
        batches = [self._batch(matrix[start : start + step]) for start in range(0, len(matrix), step)]
        with self._explained():
            outputs = {name: np.concatenate([batch[name] for batch in batches])[: len(matrix)] for name in batches[0]}
        numbers = outputs[self._numbers.name] if self._numbers else np.empty(0)
        one_per_class = numbers.size == len(matrix) * (len(self.classes) or 1)
        if not one_per_class and not (self.classes and self._label):
            raise ModelError(
                f"{self._file} gives neither one value per pixel nor a probability per class. "
                "Export a regressor with one target, or a classifier with its label and probabilities."
            )
        if not self.classes:
            return Answers(numbers.ravel())
        if not self._label:
            return Answers(numbers.argmax(axis=1), numbers)
        # In their place, a support vector machine gives distances.
        probable = one_per_class and numbers.ndim == 2 and -1e-4 < numbers.min() <= numbers.max() < 1.0001
        return Answers(
            class_indexes(outputs[self._label.name], self.classes, self._file), numbers if probable else None
        )

    def _batch(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        if self._batch_rows:
            # Batches of one size serve graphs that were exported for that size, and are always summed in one order.
            rows = np.resize(rows, (self._batch_rows, rows.shape[1]))
        pieces = np.hsplit(rows, len(self._inputs))
        return self.run(
            {
                value.name: np.ascontiguousarray(
                    piece[:, 0] if len(_shape(value)) == 1 else piece, ELEMENT_TYPES[value.type.tensor_type.elem_type]
                )
                for value, piece in zip(self._inputs, pieces, strict=True)
            }
        )


def _shape(value: Any) -> list[int | None]:
    return [axis.dim_value if axis.dim_value > 0 else None for axis in value.type.tensor_type.shape.dim]


def _stated_classes(graph: Graph) -> list[Any]:
    """From the last node that lists labels, or that picks one from a constant."""
    constants = {tensor.name: tensor for tensor in graph.graph.initializer}
    for node in reversed(graph.graph.node):
        for name, labels in attributes(node).items():
            if name.startswith("classlabels"):
                return [*_texts(labels.strings), *labels.ints]
        if node.op_type == "ArrayFeatureExtractor" and node.input and node.input[0] in constants:
            tensor = constants[node.input[0]]
            return [*_texts(tensor.string_data), *tensor.int32_data, *tensor.int64_data]
    return []


def _texts(strings: Sequence[bytes]) -> list[str]:
    return [string.decode(errors="replace") for string in strings]


def _unzip(graph: Graph) -> None:
    """The converters' default output is a dictionary per row; take the matrix that it is made from."""
    for node in [node for node in graph.graph.node if node.op_type == "ZipMap"]:
        node.op_type, node.domain = "Identity", ""
        node.ClearField("attribute")
        for value in graph.graph.output:
            if value.name in node.output:
                value.type.CopyFrom(schema().TypeProto(tensor_type={"elem_type": FLOAT}))
        if all(entry.domain for entry in graph.opset_import):
            graph.opset_import.add(domain="", version=9)
