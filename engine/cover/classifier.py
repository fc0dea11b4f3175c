"""Classifies one window of a scene: snow, no snow, hidden by cloud, or no data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import InputError, ModelError
from ..io.grid import Window
from ..io.optical.family import COLOURS, SWIR
from ..io.optical.scene import Scene
from ..io.stack import Stack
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

    @property
    def features(self) -> Stack:
        """The bands that the model takes."""
        bands = (*self.scene.reflectance.bands, *(self.scene.swir.bands if self.scene.swir else ()))
        return Stack(self.scene.grid, tuple(band for band in bands if band.name in self.model.card.names), "nearest")

    def classes(self, window: Window) -> np.ndarray:
        return self.classify(window)[0]

    def classify(self, window: Window, rows: slice = slice(0)) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """The map's codes, and the reflectance of some of the window's rows, by name."""
        classes, reflectance = self.surfaces(window, rows)
        if self.scene.mask or not self.cloud_free:
            hidden, unknown = self.obscured(window)
            np.putmask(classes, hidden & (classes != NO_DATA), HIDDEN)
            np.putmask(classes, unknown, NO_DATA)
        return classes, reflectance

    def surfaces(self, window: Window, rows: slice) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """The same, by the model alone and whatever the cloud."""
        features = self.features
        bands = dict(zip(features.names, features.bands, strict=True))
        if (packed := features.read_packed(window)) is not None:
            numbers = dict(zip(bands, packed, strict=True))
            classes = classify_packed(self.model, numbers, bands)
            reflectance = {name: band.physical(numbers[name][rows]) for name, band in bands.items()}
        else:
            values = dict(zip(bands, features.read(window), strict=True))
            classes = np.nan_to_num(self.model.predict(values), nan=NO_DATA).astype(np.uint8)
            reflectance = {name: plane[rows] for name, plane in values.items()}
        return classes, reflectance

    def obscured(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """Where cloud hides the ground, and where that is not known."""
        if self.scene.mask:
            return self.scene.mask.read(window)
        if self.cloud_free or self.scene.swir is None:
            return np.zeros(window.shape, bool), np.zeros(window.shape, bool)
        (blue, red), swir = self.scene.reflectance.read(window, [0, 2]), self.scene.swir.read(window)[0]
        # Snow and ice are dark at 1.6 µm and cloud is not; rock is bright there too, but redder than cloud.
        return (swir > 0.2) & (blue > 0.25) & (blue - red / 2 > 0.08), np.isnan(swir)
