"""Runs a model on one block of its features, and counts what a report needs."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..io.blocks import Block
from ..io.stack import Stack
from ..io.writer import NO_CLASS
from ..learning.lookup import classify_packed
from ..learning.model import Model

# A value this many widths of the training range beyond it is in another unit or scale, not in another climate.
_FAR = 5


class Piece(NamedTuple):
    answer: np.ndarray
    probability: np.ndarray | None
    outside: np.ndarray
    counts: Counter[object]


@dataclass(frozen=True)
class Mapper:
    model: Model
    stacks: dict[str, Stack]
    with_probability: bool

    def __call__(self, block: Block) -> Piece:
        model, card = self.model, self.model.card
        values, packed = self._read(block)
        probability = None
        if self.with_probability:
            answer, probability = model.classify(values)
        elif packed and card.classes:
            answer = classify_packed(model, packed, {name: stack.bands[0] for name, stack in self.stacks.items()})
        else:
            answer = model.predict(values)
        mapped = answer != NO_CLASS if answer.dtype == np.uint8 else ~np.isnan(answer)
        if probability is not None and any(stack.is_dated for stack in self.stacks.values()):
            probability = probability.max(axis=0)
        counts: Counter[object] = Counter({"mapped": _count(mapped)})
        for entry in card.classes:
            counts["class", entry.value] = _count(answer == entry.value)
        outside = np.zeros(mapped.shape, bool)
        for feature, beyond in zip(card.features, model.outside_by_feature(values).values(), strict=True):
            own = values[feature.name]
            outside |= beyond
            counts["outside", feature.name] = _count(beyond & mapped)
            counts["known", feature.name] = _count(own == own) * (mapped.size // own.size)
            if counts["outside", feature.name] and feature.low is not None and feature.high is not None:
                reach = (_FAR + 0.5) * (feature.high - feature.low) or np.inf
                far = np.abs(own - np.float32((feature.low + feature.high) / 2)) > reach
                counts["far", feature.name] = _count(far & mapped)
        counts["outside"] = _count(outside & mapped)
        # Without a training range, whether a cell is within it is unknown.
        flags = outside.view(np.uint8) | (~(mapped & model.card.has_ranges)).view(np.uint8) * np.uint8(NO_CLASS)
        if card.classes and answer.dtype != np.uint8:
            answer = np.nan_to_num(answer, nan=NO_CLASS).astype(np.uint8)
        return Piece(answer, probability, flags, counts)

    def _read(self, block: Block) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
        """Physical values, and the packed ones too where a lookup table could use them."""
        static = {name: stack for name, stack in self.stacks.items() if not stack.is_dated or len(stack) == 1}
        values = {
            name: stack.read(block.window, block.bands) for name, stack in self.stacks.items() if name not in static
        }
        if not static:
            return values, {}
        # Read together, the bands of a pixel-interleaved file are decoded once.
        together = Stack(next(iter(static.values())).grid, tuple(stack.bands[0] for stack in static.values()))
        if (planes := together.read_packed(block.window)) is None:
            return {**values, **{name: stack.read(block.window)[0] for name, stack in static.items()}}, {}
        packed = dict(zip(static, planes, strict=True))
        physical = {name: static[name].bands[0].physical(plane) for name, plane in packed.items()}
        small = all(plane.itemsize <= 2 for plane in planes)
        return {**values, **physical}, packed if small and not values else {}


def _count(mask: np.ndarray) -> int:
    return int(np.count_nonzero(mask))
