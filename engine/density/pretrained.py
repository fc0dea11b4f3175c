"""Runs a density model: one file with a single-date part and a series part, each with the two ends of its interval."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..errors import ModelError
from ..io.staging import FilePath
from ..learning.loading import load_model, shipped
from ..learning.model import Model
from .features import SERIES_FEATURES, SINGLE_FEATURES, series_features
from .series import Winter
from .sturm import sturm_density_kg_m3
from .words import NO_SNOW, OUTSIDE, SERIES, SINGLE

TASK = "snow_density"
PART_NAMES = {SINGLE: "single", SERIES: "series"}
BELOW, ABOVE = "_below", "_above"  # endings of the parts that give the interval as offsets from the estimate
PLAUSIBLE_KG_M3 = (50.0, 600.0)

_THIN_CM = {SINGLE: 10.0, SERIES: 5.0}  # the formula takes over between this depth and half of it
_NEW_SNOW_KG_M3 = 100.0
_OLD_SNOW_CM = 100.0  # in the month before the water year, deeper snow is left from the last winter

Columns = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Estimates:
    """`density` stacks the estimate and, if asked for, the two ends of its 80% interval; NaN where there is no snow.

    `code` is one of `MODEL_USED`, or NaN for unknown.
    """

    density: np.ndarray
    code: np.ndarray

    @classmethod
    def unknown(cls, shape: tuple[int, ...], interval: bool) -> Estimates:
        return cls(np.full((3 if interval else 1, *shape), np.nan, np.float32), np.full(shape, np.nan, np.float32))

    def put(self, where: np.ndarray | tuple[np.ndarray | slice, ...], found: Estimates) -> None:
        for plane, values in zip([*self.density, self.code], [*found.density, found.code], strict=True):
            plane[where] = values


@dataclass(frozen=True)
class DensityModel:
    """Any regressor on named features will do, too; it then gives no interval."""

    model: Model
    is_shipped: bool = False

    @classmethod
    def open(cls, path: FilePath | None = None, trust_joblib: bool = False) -> DensityModel:
        model = load_model(path, task=TASK, trust_joblib=trust_joblib) if path else shipped(TASK)
        if model.card.classes:
            raise ModelError(f"{model.name} predicts classes, not snow density. Choose another model.")
        return cls(model, is_shipped=not path)

    @property
    def _parts(self) -> list[str]:
        return [part.name for part in self.model.card.parts]

    @property
    def has_series(self) -> bool:
        return "series" in self._parts

    @property
    def has_interval(self) -> bool:
        return f"single{BELOW}" in self._parts

    @property
    def predictors(self) -> dict[str, str]:
        """The features that must be supplied beside depth and date, with their units."""
        derived = SERIES_FEATURES if self.has_series else SINGLE_FEATURES
        return {feature.name: feature.unit for feature in self.model.card.features if feature.name not in derived}

    def single(self, depth_cm: np.ndarray, day: np.ndarray, predictors: Columns, interval: bool) -> Estimates:
        """For depths on their own. `day`, of the season, and the predictors broadcast to their shape."""
        # In whole centimetres, but a trace of snow is not bare ground.
        whole_cm = np.floor(depth_cm + np.float32(0.501))
        np.maximum(whole_cm, depth_cm > 0, out=whole_cm)
        deepest, days = int(np.fmax.reduce(whole_cm, axis=None, initial=0)), np.arange(day.min(), day.max() + 1)
        if predictors or days.size * (deepest + 2) > whole_cm.size:
            return self._single(whole_cm, day, predictors, interval)
        # Centimetres and days have few combinations: a lidar survey needs some hundred predictions in all.
        depths = np.append(np.arange(deepest + 1), np.nan)
        table = self._single(np.tile(depths, days.size), np.repeat(days, depths.size), {}, interval)
        entry = np.fmin(whole_cm, deepest + 1, out=whole_cm).astype(np.intp)
        if days.size > 1:
            entry += (day - days[0]) * depths.size
        return Estimates(table.density.take(entry, axis=1, mode="clip"), table.code.take(entry, mode="clip"))

    def _single(self, depth_cm: np.ndarray, day: np.ndarray, predictors: Columns, interval: bool) -> Estimates:
        found, snow = Estimates.unknown(depth_cm.shape, interval), depth_cm > 0
        found.code[depth_cm == 0] = NO_SNOW
        if self.is_shipped:
            day = np.where((day < 0) & (depth_cm > _OLD_SNOW_CM), day + 365, day)
        if snow.any():
            features = {"depth_cm": depth_cm, "day_of_season": day, **predictors}
            found.put(snow, self._run(SINGLE, {name: _at(one, snow) for name, one in features.items()}, interval))
        return found

    def series(self, winter: Winter, wanted: np.ndarray, predictors: Columns, interval: bool) -> Estimates:
        """For the True entries of `wanted`, in the order of `np.nonzero`, which the predictors follow too."""
        return self._run(SERIES, {**series_features(winter, wanted), **predictors}, interval)

    def _run(self, code: int, features: Columns, interval: bool) -> Estimates:
        name = PART_NAMES[code]
        part = self.model.part(name) if name in self._parts else self.model
        estimate = part.predict(features)
        density = [_with_thin_snow(estimate, code, features) if self.is_shipped else estimate]
        if interval and self.has_interval:
            below, above = (self.model.part(name + end).predict(features) for end in (BELOW, ABOVE))
            density += list(interval_ends(density[0], below, above))
        elif interval:
            density += [np.full_like(density[0], np.nan)] * 2
        codes = np.where(np.isnan(density[0]), np.nan, code + OUTSIDE * part.outside(features))
        return Estimates(np.clip(density, *PLAUSIBLE_KG_M3), codes.astype(np.float32))


def _with_thin_snow(estimate: np.ndarray, code: int, features: Columns) -> np.ndarray:
    """Snow pillows read too high under thin snow, and the trees learnt that. So there they give way to a formula."""
    share = np.clip(2 - 2 * features["depth_cm"] / _THIN_CM[code], 0, 1)
    if code == SERIES:
        formula = 1000 * features["settled_density"]
    else:
        formula = np.maximum(sturm_density_kg_m3(features["depth_cm"], features["day_of_season"]), _NEW_SNOW_KG_M3)
    return (estimate + share * (formula - estimate)).astype(np.float32)


def interval_ends(estimate: np.ndarray, below: np.ndarray, above: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Separately fitted quantiles can cross; these never do."""
    return estimate + np.minimum(below, 0), estimate + np.maximum(above, 0)


def _at(values: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return np.broadcast_to(values, mask.shape)[mask]
