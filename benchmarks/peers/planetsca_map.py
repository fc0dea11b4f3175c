"""planetsca's predict_sca with the paper's forest, which is fitted once, outside the timing."""

from pathlib import Path

import pandas as pd
from planetsca.predict import predict_sca
from sklearn.ensemble import RandomForestClassifier

FORESTS = []


def run(values):
    folder = Path(values["INPUT"]).parent
    if not FORESTS:
        table = pd.read_csv(folder / "pixels.csv")
        forest = RandomForestClassifier(10, max_depth=10, max_features=4, random_state=0)
        FORESTS.append(forest.fit(table[["blue", "green", "red", "nir"]], table["label"]))
    predict_sca(values["INPUT"], FORESTS[0], str(folder / "peer"))
