"""applymodel with boosted trees, and their prediction alone beside LightGBM's and onnxruntime's."""

import numpy as np
from case import Case

from nivalis.engine.analysis.model_maps import apply_model
from nivalis.engine.io.grid import Grid
from nivalis.engine.io.writer import StackWriter
from nivalis.engine.learning.card import Card
from nivalis.engine.learning.conversion import to_model
from nivalis.engine.learning.fitting import fit
from nivalis.engine.learning.learners import Learner
from nivalis.engine.learning.loading import load_model
from nivalis.engine.learning.samples import Samples
from nivalis.engine.sample.mountains import CENTRE, CRS, noise

NAMES = [f"predictor_{number}" for number in range(12)]
SIDES = {"small": 316, "large": 1000}


def predictors(grid):
    """Synthetic smooth fields, with the roughness of a measurement."""
    x, y = grid.centres()
    fields = np.array([noise(x, y, 400 * (seed + 1), seed) for seed in range(len(NAMES))])
    return np.float32(fields + np.random.default_rng(0).normal(0, 0.1, fields.shape)).round(3)


def prepare(folder, size, leaves=31):
    training = predictors(Grid(CRS, *CENTRE, 900, 900, 100, 100)).reshape(len(NAMES), -1)
    target = np.abs(training).sum(axis=0) + training[0] * training[1] + np.sin(training.sum(axis=0))
    learner = Learner("lightgbm", {"n_estimators": 150, "num_leaves": leaves})
    fitted = fit(learner, Samples.of(dict(zip(NAMES, training, strict=True)), target))
    to_model(fitted, Card("synthetic")).save(folder / "model.onnx")
    (folder / "model.txt").write_text(fitted.estimator.booster.model_to_string())
    grid = Grid(CRS, *CENTRE, 30, 30, SIDES[size], SIDES[size])
    values = predictors(grid)
    with StackWriter(folder / "predictors.tif", grid, NAMES) as writer:
        writer.write(values)
    np.save(folder / "rows.npy", values.reshape(len(NAMES), -1).T)
    return {"INPUT": folder / "predictors.tif", "MODEL": folder / "model.onnx", "OUTPUT": folder / "map.tif"}


def prepare_rows(folder, size, leaves):
    return {"MODEL": prepare(folder, size, leaves)["MODEL"], "TEXT": folder / "model.txt", "ROWS": folder / "rows.npy"}


def predict(values):
    return load_model(values["MODEL"]).predict(dict(zip(NAMES, np.load(values["ROWS"]).T, strict=True)))


CASES = [
    Case(
        "applymodel",
        "applymodel",
        {"small": "100,000 cells, 12 bands, 150 trees", "large": "1,000,000 cells"},
        prepare,
        lambda values: apply_model(values["INPUT"], values["MODEL"], values["OUTPUT"]),
        {"rasterio and onnxruntime": "rasterio_model"},
    ),
    *(
        Case(
            f"boosted trees of {leaves} leaves, one thread",
            None,
            {"small": "100,000 rows, 12 features, 150 trees", "large": "1,000,000 rows"},
            lambda folder, size, leaves=leaves: prepare_rows(folder, size, leaves),
            predict,
            {"LightGBM": "lightgbm_rows", "onnxruntime": "onnxruntime_rows"},
        )
        for leaves in (31, 63)
    ),
]
