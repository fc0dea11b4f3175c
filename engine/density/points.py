"""Points in space and time with their predictors, and the scaling that puts predictors on one footing."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ..io.crs import DEGREE_M, geocentric_m
from .neighbours import Places
from .series import winter_and_day

if TYPE_CHECKING:
    from ..analysis.predictors import Kind

KM_PER_DEGREE = DEGREE_M / 1000


@dataclass(frozen=True)
class Points:
    """`predictors` is (points, predictors) in their own units, and `kinds` says what each column is."""

    places: Places
    day_of_season: np.ndarray
    predictors: np.ndarray
    kinds: tuple[Kind, ...]

    @classmethod
    def on_earth(
        cls, lon: ArrayLike, lat: ArrayLike, dates: ArrayLike, predictors: np.ndarray, kinds: tuple[Kind, ...]
    ) -> Points:
        """Positions are Earth-centred kilometres, so distances are true in any CRS and across the date line."""
        position = geocentric_m(lon, lat) / 1000
        day = np.broadcast_to(np.asarray(dates, "datetime64[D]").astype(float), len(position))
        return cls(Places(position, day), winter_and_day(dates, lat)[1], predictors, kinds)

    def __len__(self) -> int:
        return len(self.predictors)

    def take(self, rows: np.ndarray | slice) -> Points:
        return Points(self.places.take(rows), self.day_of_season[rows], self.predictors[rows], self.kinds)


@dataclass(frozen=True)
class Scaling:
    """Min-max scaling, learnt from training points alone.

    Two different classes, and two opposite angles, lie as far apart as the ends of a number's range.
    """

    kinds: tuple[Kind, ...]
    low: np.ndarray
    high: np.ndarray
    classes: dict[int, np.ndarray]

    @classmethod
    def of(cls, points: Points) -> Scaling:
        values, kinds = points.predictors, points.kinds
        classes = {column: np.unique(values[:, column]) for column, kind in enumerate(kinds) if kind == "class"}
        return cls(kinds, np.fmin.reduce(values), np.fmax.reduce(values), classes)

    def _columns(self, kind: Kind) -> list[int]:
        return [column for column, own in enumerate(self.kinds) if own == kind]

    def apply(self, predictors: np.ndarray) -> np.ndarray:
        """A predictor that is constant in training carries no weight. Flat ground has a NaN aspect: no direction."""
        numbers = self._columns("value")
        span = (self.high - self.low)[numbers]
        parts = [(predictors[:, numbers] - self.low[numbers]) / np.where(span > 0, span, np.inf)]
        radians = np.radians(predictors[:, self._columns("angle")])
        parts += [np.nan_to_num(np.sin(radians)) / 2, np.nan_to_num(np.cos(radians)) / 2]
        parts += [(predictors[:, [column]] == codes) * np.float32(0.5**0.5) for column, codes in self.classes.items()]
        return np.ascontiguousarray(np.concatenate(parts, axis=1, dtype=np.float32))

    def outside(self, predictors: np.ndarray) -> np.ndarray:
        """True where a number is beyond its training range, or a class was not seen."""
        beyond = ((predictors < self.low) | (predictors > self.high))[:, self._columns("value")].any(axis=1)
        for column, codes in self.classes.items():
            beyond |= ~np.isin(predictors[:, column], codes)
        return np.asarray(beyond)


def complete(predictors: np.ndarray, kinds: tuple[Kind, ...]) -> np.ndarray:
    """True for the rows that have every predictor. An angle may be missing, as aspect is on flat ground."""
    return np.asarray(np.isfinite(predictors[:, [kind != "angle" for kind in kinds]]).all(axis=1))
