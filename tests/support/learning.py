"""Synthetic samples for tests of learning, and onnxruntime used directly."""

import numpy as np
import onnxruntime

from nivalis.engine.learning.samples import Samples

NAMES = ("depth", "elevation", "day", "wind")


def synthetic(rows=400, classes=(), gaps=False, seed=0):
    """Depth and elevation matter most, and wind not at all. Values come in steps of 0.1, as measurements do."""
    random = np.random.default_rng(seed)
    columns = dict(zip(NAMES, random.uniform(-10, 10, (4, rows)).round(1), strict=True))
    target = 3 * columns["depth"] + 10 * np.sin(columns["elevation"] / 3) + 0.3 * columns["day"]
    target += random.normal(0, 1, rows)
    if classes:
        target = np.take(classes, np.digitize(target, np.linspace(-30, 30, len(classes) + 1)[1:-1]))
    if gaps:
        for name in NAMES[:2]:
            columns[name][random.random(rows) < 0.15] = np.nan
    return Samples.of(columns, target, groups=np.arange(rows) // 20, units={"depth": "cm"})


def by_onnxruntime(model, values):
    return onnxruntime.InferenceSession(model.content).run(None, {"features": np.asarray(values, np.float32)})
