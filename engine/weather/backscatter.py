"""Backscatter by height: in layers of 10 m where the gates allow it, else in layers as thick as the gates."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..io.instruments.recording import Gates

FINE_M = 10
_COLUMN = re.compile(r"backscatter_(\d+)_(\d+)m")
_LEAST_COVERED = 0.6


def column_name(bottom_m: float, top_m: float) -> str:
    """Both limits are in the name, so that a 30 m gate centred at 15 m never passes for the paper's 15 m value."""
    return f"backscatter_{bottom_m:.0f}_{top_m:.0f}m"


def layers_among(columns: Iterable[str]) -> dict[str, tuple[int, int]]:
    """The bottom and top of each backscatter column."""
    matches = (_COLUMN.fullmatch(column) for column in columns)
    return {match[0]: (int(match[1]), int(match[2])) for match in matches if match}


def in_layers(backscatter: np.ndarray, gates: Gates, top_m: float) -> dict[str, np.ndarray]:
    """Each layer is the mean of the gates in it, weighted by their overlap. One that they barely cover is NaN."""
    thickness = max(FINE_M, 5 * int(np.ceil(gates.size_m / 5 - 0.05)))
    bottoms = np.arange(0, top_m - thickness / 2, thickness)
    low, high = gates.heights_m[:, None] - gates.size_m / 2, gates.heights_m[:, None] + gates.size_m / 2
    overlap = (np.minimum(high, bottoms + thickness) - np.maximum(low, bottoms)).clip(min=0)
    covered = np.isfinite(backscatter) @ overlap
    means = np.nan_to_num(backscatter) @ overlap / np.where(covered >= _LEAST_COVERED * thickness, covered, np.nan)
    return {column_name(bottom, bottom + thickness): layer for bottom, layer in zip(bottoms, means.T, strict=True)}


@dataclass(frozen=True)
class Profiles:
    """`values` has one row per record and one column per layer from the ground up, NaN where there is none."""

    thickness_m: int
    values: np.ndarray

    @classmethod
    def of(cls, records: pd.DataFrame) -> Profiles | None:
        """The thinnest layers that the table has."""
        layers = layers_among(records.columns)
        if not layers:
            return None
        thickness = max(1, min(top - bottom for bottom, top in layers.values()))
        highest = max(top for bottom, top in layers.values() if top - bottom <= thickness)
        names = [column_name(bottom, bottom + thickness) for bottom in range(0, highest, thickness)]
        return cls(thickness, records.reindex(columns=names).to_numpy(np.float32))

    @property
    def heights_m(self) -> np.ndarray:
        return (np.arange(self.values.shape[1]) + 0.5) * self.thickness_m

    def between(self, bottom_m: int, top_m: int) -> np.ndarray:
        """The mean over those heights; NaN unless every layer there is known."""
        first, last = bottom_m // self.thickness_m, top_m // self.thickness_m
        if last > self.values.shape[1]:
            return np.full(len(self.values), np.nan)
        return self.values[:, first:last].mean(axis=1)


def too_coarse(thickness_m: int) -> str:
    return (
        f"The ceilometer's {thickness_m} m gates cannot give the paper's backscatter at 15 m (10 to 20 m), which "
        "Loeb's method, the layer depth and the paper's features need. Use 10 m gates, such as ARM's ceil10m stream."
    )
