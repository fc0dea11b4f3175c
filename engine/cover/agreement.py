"""Counts where a snow map and its reference agree, block by block: overall, by canopy, by depth and by meadow."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import InputError
from ..io.areas import area_km2
from ..io.blocks import Block
from ..io.stack import Stack
from ..learning.scores import Detection
from .classes import HIDDEN, NO_DATA, NO_SNOW, SNOW
from .distance import edge_classes
from .settings import EDGE_CLASSES

if TYPE_CHECKING:
    from ..analysis.zones import ZoneCover

THRESHOLDS_CM = np.arange(1, 16)
PLAUSIBLE_CM = (-500, 5_000)  # lidar noise goes below zero; beyond these are fill values
_ROUNDING_CM = 1e-4  # 0.13 m in float32 is 12.999999 cm
_STRATA = len(EDGE_CLASSES.classes) + 1  # the last is for cells without canopy data


@dataclass(frozen=True)
class Tally:
    """Last axes run over the values of `AGREEMENT`. Tallies of blocks add up."""

    cells: np.ndarray  # (open or canopy, edge class, 4)
    by_threshold: np.ndarray  # (thresholds, 4), away from the canopy
    meadow_m2: np.ndarray  # (meadows, 4)
    km2: np.ndarray  # (4,)
    left_out: np.ndarray  # cells hidden in the map, and cells mapped but without a reference

    def __add__(self, other: Tally) -> Tally:
        return Tally(*(getattr(self, part.name) + getattr(other, part.name) for part in fields(self)))


class _SnowDetection(Detection):
    @property
    def f1(self) -> Any:
        """The paper builds it on recall, so it is undefined wherever the reference has no snow."""
        return np.where(np.isnan(self.recall), np.nan, super().f1)[()]


def detection(counts: np.ndarray) -> Detection:
    """From counts or areas whose last axis runs over the values of `AGREEMENT`."""
    neither, commission, omission, both = np.moveaxis(counts, -1, 0)
    return _SnowDetection(both, commission, omission, neither)


def _read(stack: Stack, block: Block) -> np.ndarray:
    return stack.read(block.window)[0]


def reader(stack: Stack) -> Callable[[Block], np.ndarray]:
    return partial(_read, stack)


@dataclass(frozen=True)
class Comparison:
    """All stacks are on one grid. `reference` is depth in cm if there is a `snow_from_cm`, and else a snow map."""

    snow_map: Stack
    reference: Stack
    snow_from_cm: float | None
    edge_distance: Callable[[Block], np.ndarray] | None
    meadows: ZoneCover | None

    def __call__(self, block: Block) -> tuple[np.ndarray, Tally]:
        """The block's map of `AGREEMENT`, and its tally."""
        found, seen, hidden = _classes(self.snow_map, block)
        if self.snow_from_cm is None:
            truth, known, _ = _classes(self.reference, block)
        else:
            depth = _read(self.reference, block) + np.float32(_ROUNDING_CM)
            truth, known = depth >= self.snow_from_cm, (depth > PLAUSIBLE_CM[0]) & (depth < PLAUSIBLE_CM[1])
        compared = seen & known
        codes = np.where(compared, truth * np.uint8(2) + found, np.uint8(NO_DATA))

        covered, edge = np.zeros(codes.shape, bool), np.full(codes.shape, _STRATA - 1, np.uint8)
        if self.edge_distance:
            distance = self.edge_distance(block)
            covered, edge = distance < 0, np.minimum(edge_classes(distance), edge)
        strata = (covered * np.uint8(_STRATA) + edge) * np.uint8(4) + codes
        cells = np.bincount(strata[compared], minlength=2 * _STRATA * 4).reshape(2, _STRATA, 4)

        by_threshold = np.zeros((len(THRESHOLDS_CM), 4), np.int64)
        if self.snow_from_cm is not None:
            in_open = compared & ~covered & (edge < _STRATA - 1) if self.edge_distance else compared
            by_threshold = _by_threshold(depth[in_open], found[in_open])
        meadow_m2 = self.meadows.weights(block.window).class_areas(codes, 4) if self.meadows else np.zeros((0, 4))
        km2 = np.array([area_km2(codes == code, self.snow_map.grid, block.window) for code in range(4)])
        left_out = np.array([np.count_nonzero(hidden), np.count_nonzero(seen & ~known)])
        return codes, Tally(cells, by_threshold, meadow_m2, km2, left_out)


def _classes(stack: Stack, block: Block) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where a snow map has snow, where it has either snow or none, and where it is hidden."""
    values = _read(stack, block)
    snow, hidden = values == SNOW, values == HIDDEN
    seen = snow | (values == NO_SNOW)
    if (foreign := ~(seen | hidden | np.isnan(values) | (values == NO_DATA))).any():
        raise InputError(
            f"{stack.label} holds the value {values[foreign][0]:g}, so it is not a snow map of 0 (no snow), 1 (snow), "
            "2 (hidden) and 255 (no data). Reclassify it, or if it is a depth, give it as the lidar snow depth."
        )
    return snow, seen, hidden


def _by_threshold(depth_cm: np.ndarray, found: np.ndarray) -> np.ndarray:
    whole_cm = np.clip(depth_cm, 0, THRESHOLDS_CM[-1]).astype(np.uint8)
    counts = np.bincount(whole_cm * np.uint8(2) + found, minlength=2 * (len(THRESHOLDS_CM) + 1)).reshape(-1, 2)
    shallower = counts.cumsum(axis=0)[:-1]
    return np.hstack([shallower, counts.sum(axis=0) - shallower])
