"""A small model fitted to the synthetic winter, for trying out a model on rasters."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ..learning.building import IR_VERSION, OPSETS
from ..learning.card import Card
from ..learning.graph import INPUT, VALUE, schema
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
    *slopes, intercept = np.linalg.lstsq(terms, samples.target, rcond=None)[0].round(7)
    nodes = [
        _linear("density", slopes, intercept),
        _linear("depth", [1, 0], 0),
        {"op_type": "Mul", "input": ["depth", "density"], "output": [VALUE]},
    ]
    graph = schema().ModelProto(
        ir_version=IR_VERSION,
        opset_import=[{"domain": domain, "version": version} for domain, version in OPSETS.items()],
        graph={"name": "swe", "node": nodes, "input": [_rows(INPUT, 2)], "output": [_rows(VALUE, 1)]},
    )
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
    Model.of(graph, card).save(folder / "synthetic_swe_model.onnx")


# Written with the bare message classes: importing onnx's own helpers would take longer than all the rest.
def _linear(output: str, slopes: list[float], intercept: float) -> dict[str, object]:
    weights = {"coefficients": slopes, "intercepts": [intercept]}
    attributes = [{"name": name, "type": "FLOATS", "floats": values} for name, values in weights.items()]
    names = {"input": [INPUT], "output": [output]}
    return {"op_type": "LinearRegressor", "domain": "ai.onnx.ml", "attribute": attributes, **names}


def _rows(name: str, columns: int) -> dict[str, object]:
    shape = {"dim": [{}, {"dim_value": columns}]}
    return {"name": name, "type": {"tensor_type": {"elem_type": schema().TensorProto.FLOAT, "shape": shape}}}
