"""Runs pairs of days through a network whose two branches share their weights, each day only once."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from ..learning.model import Model
from .inputs import OUTPUT_RANGE, network_input
from .ssim import ssim_map

Output = TypeVar("Output")

INPUT_NAME, OUTPUT_NAME = "day", "maps"


def through_network(
    swe_mm: np.ndarray, first: np.ndarray, second: np.ndarray, network: Callable[[np.ndarray], Output]
) -> Iterator[tuple[np.ndarray, Output | None, Output | None]]:
    """For each pair of positions in `swe_mm`: the cells valid on both days, and the network's output for each day.

    A day's output is kept until its last pair. Only where a cell is masked on the other day alone does a day go
    through again, with that cell masked too: otherwise the gap would look like a change to the cells around it.
    """
    last_use = {day: number for number, pair in enumerate(zip(first, second, strict=True)) for day in pair}
    kept: dict[int, Output] = {}

    def output(day: int, known: np.ndarray, valid: np.ndarray) -> Output:
        if not np.array_equal(known, valid):
            return network(network_input(np.where(valid, swe_mm[day], np.float32("nan"))[None]))
        if day not in kept:
            kept[day] = network(network_input(swe_mm[day][None]))
        return kept[day]

    for number, (before, after) in enumerate(zip(first, second, strict=True)):
        known_before, known_after = ~np.isnan(swe_mm[before]), ~np.isnan(swe_mm[after])
        valid = known_before & known_after
        if valid.any():
            yield valid, output(before, known_before, valid), output(after, known_after, valid)
        else:
            yield valid, None, None
        for day in (before, after):
            if last_use[day] == number:
                kept.pop(day, None)


def similarity_maps(model: Model, swe_mm: np.ndarray, first: np.ndarray, second: np.ndarray) -> Iterator[np.ndarray]:
    """For each pair, the SSIM between the decoders' outputs around every cell; NaN where either day is masked."""

    def network(day: np.ndarray) -> np.ndarray:
        return model.run({INPUT_NAME: day})[OUTPUT_NAME][0]

    rows, columns = swe_mm.shape[1:]
    for valid, before, after in through_network(swe_mm, first, second, network):
        if before is None or after is None:
            yield np.full(valid.shape, np.nan, np.float32)
        else:
            cells = ssim_map(before, after, OUTPUT_RANGE).mean(0)[:rows, :columns]
            yield np.where(valid, cells, np.float32("nan"))
