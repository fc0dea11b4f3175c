"""Baseline, deviations and the tests of each month, with pandas, pymannkendall and scipy."""

import pandas as pd
import pymannkendall
from scipy.stats import linregress


def run(values):
    days = pd.read_csv(values["INPUT"], parse_dates=["date"])
    days = days[days["date"].dt.month <= 4]
    days["deviation"] = days["similarity"] - days.groupby("zone")["similarity"].transform("median")
    days["year"], days["month"] = days["date"].dt.year, days["date"].dt.month
    rows = []
    for key, some in days.groupby(["zone", "year", "month"]):
        test, line = pymannkendall.original_test(some["deviation"]), linregress(some["date"].dt.day, some["deviation"])
        rows.append((*key, len(some), test.s, test.Tau, test.p, test.slope, line.slope, line.rvalue**2))
    columns = ["zone", "year", "month", "n", "s", "tau", "p", "sen_slope", "slope", "r2"]
    pd.DataFrame(rows, columns=columns).to_csv(values["OUTPUT"], index=False)
