"""planetsca's training, with one round of five random folds.

It cross-validates once for each of three scores, so it fits 16 forests to the 6 of Nivalis. Its folds run in other
processes, whose processor time and memory are not counted: compare it by the clock.
"""

import contextlib
import io
from pathlib import Path

import matplotlib
import pandas as pd
from planetsca.train import train_model

matplotlib.use("Agg")


def run(values):
    folder = Path(values["OUTPUT"]).parent
    with contextlib.redirect_stdout(io.StringIO()):
        pixels = pd.read_csv(values["PIXELS"])
        train_model(pixels, str(folder / "peer.joblib"), str(folder / "peer.csv"), n_splits=5, n_repeats=1)
