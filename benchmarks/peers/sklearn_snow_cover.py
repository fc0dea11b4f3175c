"""The paper's forest scored on five random folds, fitted to all pixels and saved as ONNX: six fits, as in Nivalis.

Nivalis also scores two baselines, and checks the ONNX file against the forest.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from skl2onnx import to_onnx
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import classification_report
from sklearn.model_selection import StratifiedKFold, cross_val_predict


def run(values):
    pixels = pd.read_csv(values["PIXELS"])
    bands, labels = pixels[["blue", "green", "red", "nir"]].to_numpy(np.float32), pixels["label"]
    forest = RandomForestClassifier(10, max_depth=10, max_features=4, random_state=0)
    classification_report(labels, cross_val_predict(forest, bands, labels, cv=StratifiedKFold(5, shuffle=True)))
    model = to_onnx(forest.fit(bands, labels), bands[:1], options={"zipmap": False})
    Path(values["OUTPUT"]).write_bytes(model.SerializeToString())
