"""Vaisala CL31 and CL51 messages that the program cl2nc has turned into NetCDF."""

from __future__ import annotations

import numpy as np

from ...errors import InputError
from ..netcdf import NetCDF
from .recording import ALARM, PER_METRE, Gates, Recording, Site


def recognises(file: NetCDF) -> bool:
    return all(name in file for name in ("backscatter", "level", "vertical_resolution"))


def read(file: NetCDF, top_m: float) -> Recording:
    """The file has gate numbers and their size in place of heights, and backscatter per kilometre."""
    sizes_m = file["vertical_resolution"].values()
    sizes_m = np.unique(sizes_m[sizes_m > 0])
    if len(sizes_m) != 1:
        raise InputError(
            f"{file.path} has gates of {len(sizes_m)} sizes, so their heights are uncertain. Use the raw messages."
        )
    gates = Gates.along_beam((file["level"].values() + 0.5) * sizes_m[0], file["tilt_angle"].values()).below(top_m)
    backscatter = file["backscatter"].values(slice(None), slice(len(gates))) * (PER_METRE / 1000)
    alarm = file["status_alarm"].values() > 0 if "status_alarm" in file else np.zeros(len(backscatter), bool)
    backscatter[alarm] = np.nan
    dropped = {ALARM: int(alarm.sum())}
    return Recording("cl2nc", Site(), file["time"].times(), {}, gates, backscatter, dropped, logger_clock=True)
