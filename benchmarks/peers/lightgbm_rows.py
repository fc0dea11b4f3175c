"""LightGBM's own prediction, on one thread."""

import lightgbm
import numpy as np


def run(values):
    return lightgbm.Booster(model_file=values["TEXT"]).predict(np.load(values["ROWS"]), num_threads=1)
