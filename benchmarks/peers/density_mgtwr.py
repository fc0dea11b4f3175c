"""mgtwr's GTWR with the same kernel."""

import pandas as pd
from mgtwr.model import GTWR


def run(values):
    days = pd.read_csv(values["INPUT"], parse_dates=["date"])
    time = (days["date"] - days["date"].min()).dt.days.to_numpy(float)[:, None]
    x, y = days[["depth_in", "elevation_ft", "tavg_f"]].to_numpy(), days[["density_kg_m3"]].to_numpy()
    return GTWR(days[["lon", "lat"]].to_numpy(), time, x, y, 40, 0.01, kernel="bisquare", fixed=False).fit()
