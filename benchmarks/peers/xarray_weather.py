"""5-minute means of daily ARM files with xarray's open_mfdataset and resample, on the needed variables and gates."""

from pathlib import Path

import numpy as np
import xarray as xr

NAMES = [
    "wspd_vec_mean",
    "wdir_vec_mean",
    "rh_mean",
    "pwd_mean_vis_1min",
    "temp_mean",
    "vapor_pressure_mean",
    "pwd_precip_rate_mean_1min",
]
JOINING = {"combine": "nested", "concat_dim": "time", "data_vars": "minimal", "coords": "minimal", "compat": "override"}


def opened(folder, pattern, chosen):
    # Loaded, and then resampled by pandas: xarray's own resample takes several times as long as all the rest.
    with xr.open_mfdataset(sorted(folder.glob(pattern)), preprocess=chosen, **JOINING) as dataset:
        return dataset.load()


def run(values):
    folder = Path(values["FOLDER"])
    ceilometer = opened(folder, "*ceil*", lambda day: day[["backscatter", "status_flag"]].sel(range=slice(0, 300)))
    profiles = ceilometer["backscatter"].where(ceilometer["status_flag"] != 2).sortby("time")
    mast = opened(folder, "*met*", lambda day: day[[*NAMES, *(f"qc_{name}" for name in NAMES)]])
    good = xr.Dataset({name: mast[name].where(mast[f"qc_{name}"] & 7 == 0) for name in NAMES})
    angle = np.radians(good["wdir_vec_mean"])
    good = good.assign(east=good["wspd_vec_mean"] * np.sin(angle), north=good["wspd_vec_mean"] * np.cos(angle))
    table = good.to_dataframe().resample("5min").mean()
    table["wdir_vec_mean"] = np.degrees(np.arctan2(table.pop("east"), table.pop("north"))) % 360
    table.join(profiles.to_pandas().resample("5min").mean()).round(3).to_csv(values["OUTPUT"])
