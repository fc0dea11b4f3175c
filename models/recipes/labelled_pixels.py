"""The public labelled pixels that the snow cover models learn from, and how those models are scored on them."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from nivalis.engine.io.optical.family import COLOURS
from nivalis.engine.io.optical.scene import open_scene
from nivalis.engine.learning.samples import Samples
from nivalis.engine.learning.scores import Detection

OPTICAL = Path(os.environ["NIVALIS_TEST_DATA"]) / "optical"
MODELS = Path(__file__).resolve().parents[1]

TUOLUMNE_CREDIT = (
    "Pixels labelled by Yang et al. (2023, doi:10.3389/frwa.2023.1128758) on one PlanetScope scene of the Tuolumne "
    "basin, from geo-smart/scm_geosmart_use_case (MIT)."
)
GLACIER_CREDIT = (
    "Points labelled by Rainey Aberle's project on Gulkana, Wolverine, South Cascade and Sperry glaciers, "
    "from RaineyAbe/snow-cover-mapping (MIT)."
)
LIMITS = (
    "It cannot tell cloud from snow; that is left to the cloud mask.",
    "It does not see snow under canopy, and finds little under leafless trees.",
)

# File, columns, and the offset that the table lacks.
_GLACIER_TABLES = {
    "PlanetScope": ("PlanetScope", ["Blue", "Green", "Red", "NIR"], 0.0),
    "Sentinel-2": ("Sentinel-2_SR", ["B2", "B3", "B4", "B8"], 0.0),
    "Landsat": ("Landsat", ["SR_B2", "SR_B3", "SR_B4", "SR_B5"], -0.2),
}
_SNOW_CLASSES = (1, 2)  # sunlit and shadowed; the others are ice, rock and water


def tuolumne() -> pd.DataFrame:
    pixels = pd.read_csv(OPTICAL / "yang-tuolumne-samples" / "sample_100K.csv")
    return pixels[list(COLOURS)].assign(snow=pixels["label"], site="Tuolumne", sensor="PlanetScope")


def glaciers() -> pd.DataFrame:
    tables = []
    for sensor, (name, columns, offset) in _GLACIER_TABLES.items():
        points = pd.read_csv(OPTICAL / "aberle-glacier-points" / f"{name}_training_data.csv").dropna(subset=columns)
        bands = (points[columns] + offset).set_axis(list(COLOURS), axis=1)
        snow = points["class"].isin(_SNOW_CLASSES).astype(int)
        tables.append(bands.assign(snow=snow, site=points["site_name"], sensor=sensor))
    return pd.concat(tables, ignore_index=True)


def samples_of(pixels: pd.DataFrame) -> Samples:
    return Samples.of(pixels, pixels["snow"].to_numpy(), names=COLOURS, units=dict.fromkeys(COLOURS, "reflectance"))


def by_sensor(label: str, points: pd.DataFrame, found: np.ndarray) -> dict[str, dict[str, float]]:
    truth = points["snow"].to_numpy() == 1
    rows = {sensor: points["sensor"].to_numpy() == sensor for sensor in _GLACIER_TABLES}
    return {f"{sensor}, {label}": Detection.of(truth[at], found[at] == 1).summary() for sensor, at in rows.items()}


def summer_city_percent(predict: Callable[[dict[str, np.ndarray]], np.ndarray]) -> float:
    """The share of a summer scene of Cape Town that is called snow. No model is trained on it."""
    scene = open_scene(next((OPTICAL / "planet-order-sample").glob("*_SR.tif")))
    return 100 * float(np.nanmean(predict(dict(zip(COLOURS, scene.reflectance.read().reshape(4, -1), strict=True)))))
