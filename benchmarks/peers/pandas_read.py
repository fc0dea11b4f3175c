"""The floor for any import: the file parsed by pandas, with no dates, units, positions, checks or output."""

import pandas as pd


def run(values):
    return pd.read_csv(values["INPUT"])
