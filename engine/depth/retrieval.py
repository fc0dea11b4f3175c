"""Depth, and the reason for it, for one block of cells and days."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..io.grid import Window
from ..io.stack import Stack
from .brightness import Brightness
from .channels import channel_of
from .formulas import chang_cm, foster_cm
from .ground import COVER, FOREST
from .screen import DENSE_FOREST_PERCENT, SNOWY_SHARE, doubt, grody, looks_like_water, mark, snow_free, unobserved
from .words import Cover, Reason

if TYPE_CHECKING:
    from ..learning.model import Model

Layers = Mapping[str, np.ndarray]


class Retrieved(NamedTuple):
    """Each of shape (days, height, width). `outside` is where a model left its training range."""

    depth_cm: np.ndarray
    reasons: np.ndarray
    outside: np.ndarray | None

    def from_day(self, first: int) -> Retrieved:
        outside = None if self.outside is None else self.outside[first:]
        return Retrieved(self.depth_cm[first:], self.reasons[first:], outside)


class Days(NamedTuple):
    """`snow_masks` has a mask's snow fraction, or None, for each day."""

    brightness: Brightness
    snow_masks: list[Stack | None]


@dataclass(frozen=True)
class Retrieval:
    """`method` is `chang`, `foster` or `model`."""

    method: str
    screened: bool
    model: Model | None = None

    @property
    def channels(self) -> dict[str, str]:
        """The channel behind each of the model's features that is one."""
        names = self.model.card.names if self.model else []
        return {name: channel for name in names if (channel := channel_of(name))}

    @property
    def predictors(self) -> list[str]:
        """The layers of `Ground` that it cannot do without."""
        if self.model:
            return [name for name in self.model.card.names if name not in self.channels]
        return [FOREST] if self.method == "foster" else []

    def __call__(self, window: Window, ground: Layers, days: Days) -> Retrieved:
        tb = days.brightness.read(window)
        cover = ground.get(COVER, np.full(window.shape, np.nan, np.float32))
        water, uncharted = (cover == Cover.WATER) | (cover == Cover.GLACIER), np.isnan(cover)
        unserved = (cover == Cover.WETLAND) & (self.model is not None)
        for name in self.predictors:
            unserved |= np.isnan(ground[name])
        reasons = np.empty(tb["37H"].shape, np.uint8)
        for number, day in enumerate(days.brightness.days):
            today = {channel: tb[channel][number] for channel in day.channels}
            reasons[number] = grody(today) if self.screened else unobserved(today) * np.uint8(Reason.NO_OBSERVATION)
            mark(reasons[number], unserved & (reasons[number] == np.uint8(Reason.RETRIEVED)), Reason.NO_PREDICTOR)
            mark(reasons[number], water | (uncharted & looks_like_water(today)), Reason.WATER_OR_ICE)
        depth_cm, outside = self._depth_cm(tb, ground, reasons)
        forest = cover == Cover.FOREST
        if FOREST in ground:
            forest = np.where(np.isnan(ground[FOREST]), forest, ground[FOREST] >= DENSE_FOREST_PERCENT)
        for depth, why, mask in zip(depth_cm, reasons, days.snow_masks, strict=True):
            np.copyto(depth, np.float32(0), where=snow_free(why))
            doubt(why, depth, forest | (mask.read(window)[0] >= SNOWY_SHARE) if mask else forest)
        return Retrieved(depth_cm, reasons, outside)

    def _depth_cm(self, tb: Layers, ground: Layers, reasons: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """NaN wherever there is a reason against a depth."""
        rejected = reasons != np.uint8(Reason.RETRIEVED)
        # A cell with an unknown channel costs a model nothing.
        np.copyto(tb[next(iter(self.channels.values()), "19H")], np.float32(np.nan), where=rejected)
        if self.method == "chang":
            return chang_cm(tb["19H"], tb["37H"]), None
        if self.model is None:
            return foster_cm(tb["19H"], tb["37H"], ground[FOREST] / 100), None
        features = {**ground, **{name: tb[channel] for name, channel in self.channels.items()}}
        depth_cm = np.maximum(np.broadcast_to(self.model.predict(features), reasons.shape), 0)
        np.copyto(depth_cm, np.float32(np.nan), where=rejected)
        mark(reasons, np.isnan(depth_cm) & ~rejected, Reason.NO_PREDICTOR)
        return depth_cm, self.model.outside(features) & ~rejected
