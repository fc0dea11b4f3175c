"""A small model fitted to the synthetic winter, for trying out a model on rasters."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ..learning.building import ML, Builder, answers
from ..learning.card import Card
from ..learning.graph import INPUT, VALUE
from ..learning.model import Model
from ..learning.samples import Samples
from .mountains import RANGE, elevation_m
from .winter import winter

CONTENTS = {"synthetic_swe_model.onnx": "a model of SWE from depth and elevation, fitted to the range below 2,000 m"}


def write(folder: Path) -> None:
    x, y = (axis.ravel()[::37] for axis in np.broadcast_arrays(*RANGE.centres()))
    days = list(winter(x, y))[::7]
    columns = {"depth": np.ravel([day.depth_cm for day in days]), "elevation": np.tile(elevation_m(x, y), len(days))}
    samples = Samples.of(columns, np.ravel([day.swe_mm for day in days]), units={"depth": "cm", "elevation": "m"})
    samples = samples.take(columns["elevation"] < 2_000)
    # SWE is depth times a density that is linear in the features.
    terms = samples.values[:, :1] * np.column_stack([samples.values, np.ones(len(samples))])
    *slopes, intercept = np.linalg.lstsq(terms, samples.target, rcond=None)[0].round(7).tolist()
    build = Builder()
    density = build.add("LinearRegressor", INPUT, domain=ML, coefficients=slopes, intercepts=[intercept])
    depth = build.add("LinearRegressor", INPUT, domain=ML, coefficients=[1.0, 0.0], intercepts=[0.0])
    build.add("Mul", depth, density, output=VALUE)
    card = Card(
        "swe",
        title="Synthetic SWE model",
        features=samples.features,
        target="SWE",
        unit="mm",
        learner="least squares",
        credit="the synthetic winter below 2,000 m",
        limits=("It knows no real snow, and serves only as an example.",),
    )
    Model.of(build.graph(2, answers(0)), card).save(folder / "synthetic_swe_model.onnx")
