"""A model: a graph and its card. It takes features by name, and can be shared by threads or sent to a cluster."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import ModelError
from . import graph as graphs
from .card import Card, Part
from .estimator import JoblibEstimator
from .predictor import Predictor
from .runtime import Runtime

Features = Any  # a mapping from name to array, or a data frame

_ROWS_AT_ONCE, _STATIC_CELLS_AT_ONCE = 2**15, 2**11


class Model:
    """Use `load_model`, `shipped` or `Model.of` to get one."""

    def __init__(
        self, content: bytes, card: Card, path: Path | None = None, runner: Runtime | JoblibEstimator | None = None
    ) -> None:
        self.content, self.card, self.path = content, card, path
        self._runner = runner or Runtime(graphs.parse(content, self.name), self.name)
        self._parts: dict[str, Model] = {}

    @classmethod
    def of(cls, graph: graphs.Graph | bytes, card: Card) -> Model:
        """Any ONNX graph with a card."""
        own = graphs.parse(graph if isinstance(graph, bytes) else graph.SerializeToString(), "The model")
        graphs.attach(own, card)
        return cls(own.SerializeToString(), Card.from_json(card.to_json(), "the model"))

    def __reduce__(self) -> tuple[Any, ...]:
        return _received, (self.content, self.card.to_json(), self.path, isinstance(self._runner, JoblibEstimator))

    @property
    def name(self) -> str:
        """What to call it in a message."""
        return self.path.name if self.path else "The model"

    def with_card(self, card: Card) -> Model:
        if isinstance(self._runner, JoblibEstimator):
            return Model(self.content, card, self.path, self._runner)
        return Model.of(self.content, card)

    def save(self, path: Path) -> None:
        """`path` comes from a `Staging`."""
        Path(path).write_bytes(self.content)

    def part(self, name: str) -> Model:
        """One part alone. It needs only its own features."""
        if name not in self._parts:
            part = self.card.part(name)
            card = replace(self.card, features=part.features, learner=part.learner, parts=(), route_by="")
            graph = graphs.part_of(self._runtime.graph, self.card.parts.index(part), self.name)
            graphs.attach(graph, card)
            self._parts[name] = Model(graph.SerializeToString(), card, self.path, Runtime(graph, self.name))
        return self._parts[name]

    def run(self, inputs: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """The outputs of any graph, as onnxruntime gives them."""
        return self._runtime.run(inputs)

    @property
    def _runtime(self) -> Runtime:
        if not isinstance(self._runner, Runtime):
            raise ModelError(f"{self.name} is a .joblib estimator, and this needs an ONNX model.")
        return self._runner

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(self._runner, len(self.card.features))

    def predict(self, features: Features) -> np.ndarray:
        """The estimate, or the value of the class, as float32 in the shape that the features broadcast to.

        It is NaN where a feature that is not optional is unknown, or where no part serves. Features that lack the
        first axis, such as terrain beside daily values, are evaluated once for all its steps.
        """
        return self._evaluate(features, 0)[0]

    def classify(self, features: Features) -> tuple[np.ndarray, np.ndarray]:
        """The value of the class, and the probabilities with the card's classes along a first axis."""
        if not self.card.classes:
            raise ModelError(f"{self.name} estimates a quantity, and this needs a model that tells classes apart.")
        layers = self._evaluate(features, len(self.card.classes))
        return layers[0], layers[1:]

    def probabilities(self, features: Features) -> np.ndarray:
        return self.classify(features)[1]

    def outside(self, features: Features) -> np.ndarray:
        """True where any feature is beyond the range that it had in training."""
        return np.logical_or.reduce(list(self.outside_by_feature(features).values()))

    def outside_by_feature(self, features: Features) -> dict[str, np.ndarray]:
        """In a routed model, the range is that of the part that serves. An unknown value is not outside."""
        arrays = self._arrays(features)
        shape = np.broadcast_shapes(*(array.shape for array in arrays.values()))
        found = {name: np.zeros((), bool) for name in arrays}
        for part, served in self._routes(arrays):
            for one in part.features:
                if one.low is not None and one.high is not None:
                    beyond = (arrays[one.name] < np.float32(one.low)) | (arrays[one.name] > np.float32(one.high))
                    found[one.name] = found[one.name] | (beyond & served) if self.card.route_by else beyond
        return {name: np.broadcast_to(beyond, shape) for name, beyond in found.items()}

    def _arrays(self, features: Features) -> dict[str, np.ndarray]:
        if not self.card.features:
            raise ModelError(f"{self.name} does not look at one pixel at a time, so it cannot be used here.")
        if missing := [name for name in self.card.names if name not in features]:
            raise ModelError(
                f"{self.name} needs {', '.join(missing)}, but was given {', '.join(map(str, features)) or 'nothing'}. "
                "Supply what it needs, or choose a model that was trained on these inputs."
            )
        with np.errstate(over="ignore"):
            return {name: np.asarray(features[name], np.float32) for name in self.card.names}

    def _routes(self, arrays: Mapping[str, np.ndarray]) -> list[tuple[Part, np.ndarray]]:
        """Each part with where it serves. A model that is not routed counts as one part."""
        if not self.card.route_by:
            return [(Part("", self.card.features), np.ones((), bool))]
        return [(part, np.isin(arrays[self.card.route_by], part.codes)) for part in self.card.parts]

    def _evaluate(self, features: Features, classes: int) -> np.ndarray:
        """The answer, followed by that many probabilities."""
        if self.card.parts and not self.card.route_by:
            names = ", ".join(part.name for part in self.card.parts)
            raise ModelError(f"{self.name} holds several models side by side. Choose one of its parts: {names}.")
        arrays = self._arrays(features)
        shape = np.broadcast_shapes(*(array.shape for array in arrays.values()))
        columns = _by_step_and_cell(arrays, shape)
        layers = np.full((1 + classes, *np.broadcast_shapes(*(one.shape for one in columns.values()))), np.nan, "f4")
        for part, served in self._routes(columns):
            model = self.part(part.name) if self.card.route_by else self
            model._fill(layers, [columns[name] for name in model.card.names], served)
        return layers.reshape(len(layers), *shape)

    def _fill(self, layers: np.ndarray, columns: Sequence[np.ndarray], served: np.ndarray) -> None:
        steps = layers.shape[1]
        wanted = np.broadcast_to(served, layers.shape[1:]).copy()
        for feature, column in zip(self.card.features, columns, strict=True):
            wanted &= ~np.isinf(column) if feature.optional else np.isfinite(column)
        static = [key for key, column in enumerate(columns) if len(column) < steps]
        cells = np.flatnonzero(wanted.any(axis=0))
        at_once = min(max(1, _ROWS_AT_ONCE // max(steps, 1)), _STATIC_CELLS_AT_ONCE if static else _ROWS_AT_ONCE)
        class_values = np.array([entry.value for entry in self.card.classes], np.float32)
        for start in range(0, len(cells), at_once):
            chosen = cells[start : start + at_once]
            # Cell by cell, so that a cell's static masks are used while they are in the cache.
            cell, step = np.nonzero(wanted[:, chosen].T) if steps > 1 else (np.arange(len(chosen)), 0)
            places = chosen[cell]
            rows = [one[0][chosen] if len(one) == 1 else one[step, places] for one in columns]
            values, probabilities = self.predictor.answer(rows, static, cell)
            places += step * layers.shape[2]
            flat = layers.reshape(len(layers), -1)
            flat[0][places] = class_values[values] if class_values.size else values
            if len(flat) == 1:
                continue
            if probabilities is None:
                raise ModelError(f"{self.name} gives classes but no probabilities. Do without them, or retrain it.")
            for layer, column in zip(flat[1:], probabilities.T, strict=True):
                layer[places] = column


def _by_step_and_cell(arrays: Mapping[str, np.ndarray], shape: tuple[int, ...]) -> dict[str, np.ndarray]:
    """Each as (steps, cells), or (1, cells) if it is static. Without static maps, all is one step."""
    cells = int(np.prod(shape[1:]))
    static = {name for name, array in arrays.items() if array.ndim < len(shape) or array.shape[:1] == (1,)}
    if not any(arrays[name].size > 1 for name in static):
        return {name: np.broadcast_to(array, shape).reshape(1, int(np.prod(shape))) for name, array in arrays.items()}
    steps = {name: 1 if name in static else shape[0] for name in arrays}
    return {
        name: np.broadcast_to(array, (steps[name], *shape[1:])).reshape(steps[name], cells)
        for name, array in arrays.items()
    }


@lru_cache(maxsize=4)
def _received(content: bytes, card: str, path: Path | None, joblib: bool) -> Model:
    """A cluster's worker gets the model with every block, and builds its tables once."""
    name = path.name if path else "The model"
    return Model(content, Card.from_json(card, name), path, JoblibEstimator(content, name) if joblib else None)
