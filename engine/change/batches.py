"""Draws training batches with as many "no change" as "change" pairs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .archive import Archive, Pairs

# Added snowfall or melt counts as a change once it averages this much over the map.
_CLEAR_CHANGE_MM = 8.0
_SPECKLE_MM = 1.0


@dataclass(frozen=True)
class Batch:
    """Maps, and rows of positions among them. A map can serve several pairs and still pass the network once."""

    swe_mm: np.ndarray
    unchanged: np.ndarray
    changed: np.ndarray
    # A real map, the same with some snowfall or melt, and with more of it.
    growing: np.ndarray


def paper_batches(archive: Archive, pairs: Pairs, rng: np.random.Generator) -> Iterator[Batch]:
    """Pairs under the paper's labels, as they are."""
    labelled = pairs.by_paper()
    while True:
        maps = np.concatenate([_on_shared_cells(archive.swe_mm[pair]) for pair in _balanced(labelled, 6, rng)])
        positions = np.arange(len(maps)).reshape(2, -1, 2)
        yield Batch(maps, positions[0], positions[1], np.empty((0, 3), int))


def mixed_batches(archive: Archive, pairs: Pairs, rng: np.random.Generator) -> Iterator[Batch]:
    """Pairs labelled by their gap alone, some under the paper's labels, and real maps with snowfall or melt added.

    Gap labels alone would reward a network for tracking whatever retrieval error lasts a day but not a week. Speckle
    hides the finest of that error, and the added weather ties the similarity to the amount of snow.
    """
    labelled = pairs.by_paper()
    quartets = quartets_of(archive, pairs)
    while True:
        groups: list[np.ndarray] = []
        unchanged, changed, growing = [], [], []
        for number, quartet in enumerate(rng.choice(quartets, 4)):
            at = sum(map(len, groups))
            maps = _varied(archive.swe_mm[quartet], rng)
            unchanged += [(at, at + 1), (at + 2, at + 3)]
            changed += [(at, at + 2), (at + 1, at + 3)]
            if number < 2:
                weathered = _with_weather(maps[0], rng)
                maps = np.concatenate([maps, weathered])
                growing.append((at, at + 4, at + 5))
                if np.nansum(np.abs(weathered[1] - maps[0])) > _CLEAR_CHANGE_MM * np.isfinite(maps[0]).sum():
                    changed[-1] = (at, at + 5)
            groups.append(maps)
        if labelled.has_both_classes:
            for pair, label in zip(_balanced(labelled, 1, rng), (unchanged, changed), strict=True):
                at = sum(map(len, groups))
                label.append((at, at + 1))
                groups.append(_varied(archive.swe_mm[pair], rng))
        yield Batch(np.concatenate(groups), np.array(unchanged), np.array(changed), np.array(growing))


def _balanced(pairs: Pairs, each: int, rng: np.random.Generator) -> np.ndarray:
    """So many "no change" pairs and then as many "change" pairs, as rows of two positions."""
    chosen = np.concatenate([rng.choice(np.flatnonzero(pairs.unchanged == label), each) for label in (True, False)])
    return np.column_stack([pairs.first[chosen], pairs.second[chosen]])


def quartets_of(archive: Archive, pairs: Pairs) -> np.ndarray:
    """Rows of two consecutive days and the same two days five or seven days on: four pairs from four maps."""
    apart = pairs[pairs.gap >= 5]
    rows = np.column_stack([apart.first, archive.later(apart.first, 1), apart.second, archive.later(apart.second, 1)])
    return rows[(rows >= 0).all(1)]


def _on_shared_cells(maps: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(maps).any(0), np.float32("nan"), maps)


def _varied(maps: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The maps turned, mirrored and scaled alike, as another region might show them, each with its own speckle."""
    maps = np.rot90(_on_shared_cells(maps), int(rng.integers(4)), (1, 2))[:, :: rng.choice([1, -1])]
    speckle = rng.standard_normal(maps.shape, np.float32) * rng.uniform(0, _SPECKLE_MM)
    return np.maximum(maps * rng.uniform(0.75, 1.35) + speckle * (maps > 0), 0)


def _with_weather(swe_mm: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The map after a storm or a thaw, and after a stronger one of the same shape."""
    rows, columns = np.indices(swe_mm.shape) / len(swe_mm)
    radius = rng.choice([0.15, 0.3, 0.6, 10.0])
    shape = np.exp(-((rows - rng.random()) ** 2 + (columns - rng.random()) ** 2) / (2 * radius**2))
    amounts_mm = np.exp(rng.uniform(np.log(2), np.log(80))) * np.array([1, rng.uniform(1.3, 2.5)])
    change = amounts_mm[:, None, None] * shape * rng.choice([1, -1])
    return np.maximum(swe_mm + change, 0).astype(np.float32)
