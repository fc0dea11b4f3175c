"""Level 2 files of E-PROFILE, the European ceilometer network."""

from __future__ import annotations

import numpy as np

from ..netcdf import NetCDF, Variable
from .recording import PER_METRE, Gates, Recording, Site

_VARIABLE = "attenuated_backscatter_0"
_DO_NOT_USE = 1


def recognises(file: NetCDF) -> bool:
    return _VARIABLE in file and "station_altitude" in file


def _profiles(variable: Variable, gates: int) -> np.ndarray:
    """The lowest gates as (time, altitude), whichever way round they are stored."""
    if variable.dimensions[0] == "altitude":
        return variable.values(slice(gates)).T
    return variable.values(slice(None), slice(gates))


def read(file: NetCDF, top_m: float) -> Recording:
    """Altitudes are above sea level, and a profile is a mean from `start_time` to `time`."""
    lon, lat, ground_m = (float(file[f"station_{name}"].values()) for name in ("longitude", "latitude", "altitude"))
    gates = Gates.along_beam(file["altitude"].values() - ground_m).below(top_m)
    backscatter = _profiles(file[_VARIABLE], len(gates)) * (1e-6 * PER_METRE)
    rejected = _profiles(file["quality_flag"], len(gates)) == _DO_NOT_USE
    backscatter[rejected] = np.nan
    starts, ends = file["start_time"].times(), file["time"].times()
    site = Site(str(file.attributes.get("site_location", "")), lon, lat)
    dropped = {"backscatter values that E-PROFILE flags as not to be used": int(rejected.sum())}
    return Recording("E-PROFILE", site, starts + (ends - starts) // 2, {}, gates, backscatter, dropped)
