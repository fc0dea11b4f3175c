"""Classifies one window of a scene: snow, no snow, hidden by cloud, or no data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError, ModelError
from ..io.band import Band
from ..io.grid import Window
from ..io.optical.family import COLOURS, SWIR
from ..io.optical.scene import Scene
from ..io.staging import FilePath
from ..learning.loading import load_model, shipped
from ..learning.lookup import classify_packed
from ..learning.model import Model
from .classes import HIDDEN, NO_DATA, NO_SNOW, SHIPPED, SNOW, TASK


def snow_model(
    path: FilePath | None = None, method: str = "general", trust_joblib: bool = False, features: Sequence[str] = ()
) -> Model:
    """The user's model, else the shipped one that `method` names."""
    if path is None:
        return shipped(SHIPPED[method])
    model = load_model(path, task=TASK, trust_joblib=trust_joblib, feature_names=features)
    if sorted(entry.value for entry in model.card.classes) != [NO_SNOW, SNOW]:
        raise ModelError(f"{model.name} is not a classifier of 0 (no snow) and 1 (snow). Run it with applymodel.")
    if foreign := [name for name in model.card.names if name not in (*COLOURS, SWIR)]:
        raise ModelError(
            f"{model.name} needs {', '.join(foreign)}, but a scene has only {', '.join(COLOURS)} and perhaps {SWIR}. "
            "Run it with applymodel."
        )
    return model


@dataclass(frozen=True)
class Reading:
    """One window of a scene: the codes of a snow map, and the bands by name, as compact as they are stored."""

    window: Window
    classes: np.ndarray
    packed: dict[str, tuple[Band, np.ndarray]]

    @property
    def nbytes(self) -> int:
        return self.classes.nbytes + sum(numbers.nbytes for _, numbers in self.packed.values())

    def reflectance(self, names: Sequence[str], place: tuple[slice, slice]) -> dict[str, np.ndarray]:
        return {name: band.physical(numbers[place]) for name, (band, numbers) in self.packed.items() if name in names}


@dataclass(frozen=True)
class SceneClassifier:
    """Refuses a scene in which cloud could not be told from snow, unless the user says that it is `cloud_free`."""

    scene: Scene
    model: Model
    cloud_free: bool = False

    def __post_init__(self) -> None:
        if not (self.scene.mask or self.scene.swir or self.cloud_free):
            raise InputError(
                f"{self.scene.reflectance.label} has no cloud mask beside it and no shortwave infrared band, and four "
                "bands cannot tell cloud from snow. Choose its mask (MASK), or tick “The scene is cloud-free” "
                "(CLOUD_FREE) if it is."
            )
        if SWIR in self.model.card.names and not self.scene.swir:
            raise ModelError(f"{self.model.name} needs shortwave infrared, which {self.scene.name} does not have.")

    @property
    def cloud_screen(self) -> str:
        if self.scene.mask:
            return self.scene.mask.description
        return "none: declared cloud-free" if self.cloud_free else "shortwave infrared test"

    def read(self, window: Window, *, classify: bool = True, skip_hidden: bool = False) -> Reading:
        """Unless it is to `classify`, all visible ground is no snow. `skip_hidden` reads no band if none is visible."""
        hidden, unknown = self._obscured(window)
        if skip_hidden and (hidden | unknown).all():
            return Reading(window, np.where(unknown, np.uint8(NO_DATA), np.uint8(HIDDEN)), {})
        packed, used = self._packed(window), self.model.card.names if classify else ()
        if classify:
            planes = {name: packed[name][1] for name in used}
            classes = classify_packed(self.model, planes, {name: packed[name][0] for name in used})
        else:
            classes = np.full(window.shape, NO_SNOW, np.uint8)
        for band, numbers in (packed[name] for name in packed if name not in used):
            unknown = unknown | band.unknown(numbers)
        if hidden.any():
            np.putmask(classes, hidden & (classes != NO_DATA), HIDDEN)
        np.putmask(classes, unknown, NO_DATA)
        return Reading(window, classes, packed)

    def _packed(self, window: Window) -> dict[str, tuple[Band, np.ndarray]]:
        stack = self.scene.reflectance
        if self.scene.swir and SWIR in self.model.card.names:
            stack = replace(stack, bands=stack.bands + self.scene.swir.bands)
        if (planes := stack.read_packed(window)) is not None:
            return {band.name: (band, numbers) for band, numbers in zip(stack.bands, planes, strict=True)}
        resampled = zip(stack.bands, stack.read(window), strict=True)
        return {band.name: (Band(band.source), values) for band, values in resampled}

    def _obscured(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """Where cloud hides the ground, and where that is not known."""
        if self.scene.mask:
            return self.scene.mask.read(window)
        if self.cloud_free or self.scene.swir is None:
            return np.zeros(window.shape, bool), np.zeros(window.shape, bool)
        (blue, red), swir = self.scene.reflectance.read(window, [0, 2]), self.scene.swir.read(window)[0]
        # Snow and ice are dark at 1.6 µm and cloud is not; rock is bright there too, but redder than cloud.
        return (swir > 0.2) & (blue > 0.25) & (blue - red / 2 > 0.08), np.isnan(swir)
