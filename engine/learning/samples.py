"""The rows that a learner is fitted to."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .card import Feature


@dataclass(frozen=True, eq=False)
class Samples:
    """`values` has a row per sample and a column per name. `groups` are what validation holds out whole."""

    names: tuple[str, ...]
    values: np.ndarray
    target: np.ndarray
    groups: np.ndarray | None = None
    weights: np.ndarray | None = None
    units: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        columns: Any,
        target: ArrayLike,
        *,
        names: Sequence[str] | None = None,
        groups: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        units: Mapping[str, str] | None = None,
    ) -> Samples:
        """From a frame or a mapping of columns. A classifier's target holds whole numbers."""
        names = tuple(columns if names is None else names)
        groups, weights = (None if column is None else np.asarray(column) for column in (groups, weights))
        return cls(names, matrix(columns, names), np.asarray(target), groups, weights, units or {})

    def __len__(self) -> int:
        return len(self.target)

    @property
    def columns(self) -> dict[str, np.ndarray]:
        return dict(zip(self.names, self.values.T, strict=True))

    @property
    def features(self) -> tuple[Feature, ...]:
        """Each column's unit and range, and whether it has gaps."""

        def described(name: str, column: np.ndarray) -> Feature:
            known = column[~np.isnan(column)]
            low, high = (float(known.min()), float(known.max())) if known.size else (None, None)
            return Feature(name, self.units.get(name, ""), low, high, known.size < column.size)

        return tuple(described(name, column) for name, column in self.columns.items())

    def take(self, rows: np.ndarray) -> Samples:
        """The rows with these indexes, or those where a mask is true."""
        groups, weights = (None if column is None else column[rows] for column in (self.groups, self.weights))
        return replace(self, values=self.values[rows], target=self.target[rows], groups=groups, weights=weights)

    def only(self, names: Sequence[str]) -> Samples:
        return replace(self, names=tuple(names), values=matrix(self.columns, names))


def matrix(columns: Any, names: Sequence[str]) -> np.ndarray:
    """float32, as model files take it: trees fitted to float64 would split between values that float32 merges."""
    values = np.column_stack([np.asarray(columns[name], np.float32) for name in names])
    values[np.isinf(values)] = np.nan
    return values
