"""The `ceil`, `ceil10m` and `met` streams of the US Atmospheric Radiation Measurement user facility."""

from __future__ import annotations

import numpy as np

from ...errors import InputError
from ..netcdf import NetCDF
from ..units import conversion
from .recording import ALARM, Gates, Recording, Site

# Our column, its unit, and ARM's variables in order of preference.
_WEATHER = (
    ("wind_speed_m_s", "m/s", ("wspd_vec_mean", "wspd_arith_mean")),
    ("wind_direction_deg", "°", ("wdir_vec_mean",)),
    ("humidity_pct", "%", ("rh_mean",)),
    ("visibility_m", "m", ("pwd_mean_vis_1min", "pwd_mean_vis_10min")),
    ("temperature_c", "°C", ("temp_mean",)),
    ("vapour_pressure_kpa", "kPa", ("vapor_pressure_mean",)),
    ("precipitation_mm_h", "mm/hr", ("pwd_precip_rate_mean_1min", "pws_precip_rate_mean_1min")),
)
_BACKSCATTER_UNITS = ("1/(sr*km*10000)", "1/(srad*km*10000)")
_ALARM_STATUS = 2
_FIRST = slice(0, 16)


def recognises(file: NetCDF) -> bool:
    return "base_time" in file and any(name in file for name in ("backscatter", "temp_mean", "wspd_vec_mean"))


def read(file: NetCDF, top_m: float) -> Recording:
    site = Site(str(file.attributes.get("site_id", "")), _coordinate(file, "lon"), _coordinate(file, "lat"))
    return _ceilometer(file, site, top_m) if "backscatter" in file else _meteorology(file, site)


def _coordinate(file: NetCDF, name: str) -> float:
    """Files that went through xarray repeat it along time."""
    return float(file[name].values().flat[0]) if name in file else np.nan


def _ceilometer(file: NetCDF, site: Site, top_m: float) -> Recording:
    variable = file["backscatter"]
    if variable.unit.replace(" ", "") not in _BACKSCATTER_UNITS:
        raise InputError(
            f"The backscatter in {file.path} is in {variable.unit!r}, not in ARM's {_BACKSCATTER_UNITS[0]}. "
            "Use the files of the ceil or ceil10m stream as ARM delivers them."
        )
    tilts = file["tilt_angle"].values(_FIRST, valid_range=False) if "tilt_angle" in file else 0.0
    gates = Gates.along_beam(file["range"].values(), tilts).below(top_m)
    window = (slice(None), slice(len(gates)))
    backscatter = variable.values(*window)
    bad = _bad(file, "backscatter", *window)
    backscatter[bad] = np.nan
    alarm = file["status_flag"].packed() == _ALARM_STATUS if "status_flag" in file else np.zeros(len(backscatter), bool)
    backscatter[alarm] = np.nan
    dropped = {ALARM: int(alarm.sum()), "backscatter values that ARM's quality check marks as bad": int(bad.sum())}
    return Recording("ARM ceilometer", site, file["time"].times(), {}, gates, backscatter, dropped)


def _meteorology(file: NetCDF, site: Site) -> Recording:
    weather, dropped = {}, {}
    for column, unit, names in _WEATHER:
        for name in [name for name in names if name in file][:1]:
            factor, offset = conversion(file[name].unit, unit, f"{name} in {file.path}")
            values = file[name].values() * factor + offset
            values[_bad(file, name)] = np.nan
            weather[column] = values
            dropped[f"values of {name} that are missing or marked as bad by ARM"] = int(np.isnan(values).sum())
    return Recording("ARM meteorology", site, file["time"].times(), weather, dropped=dropped)


def _bad(file: NetCDF, name: str, *window: slice) -> np.ndarray:
    """Where a qc bit assessed as Bad is set. Bits that are only Indeterminate, such as a quick change, pass.

    Newer files describe the bits on each variable, older ones once for the file. An undescribed bit counts as bad.
    """
    if f"qc_{name}" not in file:
        return np.array(False)
    checks = file[f"qc_{name}"]
    flags = checks.packed(*window).astype(np.int64)
    raised = int(np.bitwise_or.reduce(flags, axis=None))
    for bit in (bit for bit in range(32) if raised >> bit & 1):
        key = f"bit_{bit + 1}_assessment"
        if str(checks.attribute(key) or file.attributes.get(f"qc_{key}")).lower() in ("indeterminate", "suspect"):
            flags &= ~(1 << bit)
    return flags != 0
