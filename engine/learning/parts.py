"""One model file from several fitted learners: side by side, or each for the rows of its own classes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .building import Builder, rows_of, tensor
from .card import Card, Feature, Part
from .conversion import to_graph, with_classes
from .fitting import Fitted
from .graph import FLOAT, INPUT, PROBABILITIES, VALUE, part_prefix
from .model import Model


def side_by_side(fits: Mapping[str, Fitted], card: Card) -> Model:
    """Quantiles or variants. The graph has an output per part, with the part's name; classifiers share classes."""
    card = _described(card, {name: (fitted, ()) for name, fitted in fits.items()})
    build, inside, outputs = Builder(), [], []
    for index, (name, fitted) in enumerate(fits.items()):
        inside += _embed(build, index, fitted, INPUT, card.names)
        build.add("Identity", part_prefix(index) + (PROBABILITIES if fitted.classes else VALUE), output=name)
        outputs.append(rows_of(name, len(fitted.classes) or 1))
    return Model.of(build.graph(len(card.features), outputs, inside), card)


def routed(fits: Mapping[str, tuple[Fitted, Sequence[int]]], by: str, card: Card) -> Model:
    """Regressors, each with the codes of the feature `by` that it serves. Other codes give NaN."""
    codes = [code for _, own in fits.values() for code in own]
    if len(set(codes)) < len(codes) or any(fitted.classes for fitted, _ in fits.values()):
        raise ValueError("Routed parts are regressors, and each code belongs to one of them.")
    card = _described(card, fits)
    card = replace(card, route_by=by, features=card.features + (() if by in card.names else (Feature(by),)))
    build, inside = Builder(), []
    add = build.add
    route = add("Gather", INPUT, np.array([card.names.index(by)]), axis=1)
    result = add("ConstantOfShape", add("Shape", route), value=tensor(np.full(1, np.nan, np.float32)))
    # Each part gets only its own rows: running all parts and selecting afterwards is several times slower.
    for index, (fitted, own) in enumerate(fits.values()):
        matches = add("Cast", add("Equal", route, np.array(own, np.float32)), to=FLOAT)
        rows = add("Transpose", add("NonZero", add("ReduceSum", matches, np.array([1]), keepdims=0)))
        # Not every operator takes zero rows, so the first row always comes along and its answer is dropped.
        taken = add("Concat", np.array([0]), add("Reshape", rows, np.array([-1])), axis=0)
        inside += _embed(build, index, fitted, add("Gather", INPUT, taken, axis=0), card.names)
        values = add("Slice", part_prefix(index) + VALUE, np.array([1]), np.array([2**62]))
        result = add("ScatterElements", result, rows, values, axis=0)
    add("Identity", result, output=VALUE)
    return Model.of(build.graph(len(card.features), [rows_of(VALUE, 1)], inside), card)


def _embed(build: Builder, index: int, fitted: Fitted, rows: str, names: list[str]) -> list[Any]:
    """Adds a part that reads its columns of `rows`, and returns the declarations of its input and outputs."""
    prefix = part_prefix(index)
    build.add("Gather", rows, np.array([names.index(name) for name in fitted.names]), axis=1, output=prefix + INPUT)
    part = to_graph(fitted).graph
    for named in (*part.node, *part.initializer, *part.input, *part.output):
        named.name = prefix + named.name
    for node in part.node:
        node.input[:], node.output[:] = ([name and prefix + name for name in end] for end in (node.input, node.output))
    build.nodes += part.node
    build.constants += part.initializer
    return [*part.input, *part.output]


def _described(card: Card, fits: Mapping[str, tuple[Fitted, Sequence[int]]]) -> Card:
    """The file takes the features of all its parts, over all their ranges."""
    parts = tuple(
        Part(name, fitted.features, tuple(map(int, codes)), fitted.learner.title, fitted.learner.settings)
        for name, (fitted, codes) in fits.items()
    )
    features: dict[str, Feature] = {}
    for new in (feature for part in parts for feature in part.features):
        old = features.get(new.name, new)
        ends = [end for end in (old.low, old.high, new.low, new.high) if end is not None]
        low, high = min(ends, default=None), max(ends, default=None)
        features[new.name] = replace(old, low=low, high=high, optional=old.optional and new.optional)
    learner = card.learner or ", ".join(dict.fromkeys(part.learner for part in parts))
    first, _ = next(iter(fits.values()))
    return replace(with_classes(card, first), features=tuple(features.values()), parts=parts, learner=learner)
