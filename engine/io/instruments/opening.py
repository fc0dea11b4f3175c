"""Tells instrument files apart by what they hold, whatever they are called."""

from __future__ import annotations

from pathlib import Path

from ...errors import InputError
from ..netcdf import is_netcdf, open_netcdf
from . import arm, cl2nc, cl61, eprofile, vaisala
from .recording import Recording

_NETCDF_FAMILIES = (arm, eprofile, cl61, cl2nc)


def is_instrument_file(path: Path) -> bool:
    return is_netcdf(path) or (path.is_file() and vaisala.recognises(path))


def read_instrument_file(path: Path, top_m: float) -> list[Recording]:
    """Gates above `top_m` are not read."""
    if not is_netcdf(path):
        return vaisala.read(path, top_m)
    with open_netcdf(path) as file:
        for family in _NETCDF_FAMILIES:
            if family.recognises(file):
                return [family.read(file, top_m)]
        uncalibrated = "beta_raw" in file
    if uncalibrated:
        raise InputError(
            f"{path} holds the uncalibrated signal of a Lufft CHM15k, which has no unit and cannot be compared with "
            "a threshold. Use the calibrated E-PROFILE L2 file of that instrument."
        )
    raise InputError(f"{path} is not an ARM ceil, ceil10m or met file, nor one from E-PROFILE, a CL61 or cl2nc.")
