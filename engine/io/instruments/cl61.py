"""The NetCDF files that a Vaisala CL61 writes."""

from __future__ import annotations

import numpy as np

from ..netcdf import NetCDF
from .recording import PER_METRE, Gates, Recording, Site


def recognises(file: NetCDF) -> bool:
    return "beta_att" in file and "p_pol" in file


def read(file: NetCDF, top_m: float) -> Recording:
    def setting(name: str, default: float) -> float:
        """Early firmware leaves some of these out, and later firmware repeats some for each profile."""
        values = file[name].values().ravel() if name in file else np.empty(0)
        return float(np.nanmedian(values)) if np.isfinite(values).any() else default

    gates = Gates.along_beam(file["range"].values(), setting("tilt_angle", 0), setting("height_offset", 0)).below(top_m)
    backscatter = file["beta_att"].values(slice(None), slice(len(gates))) * PER_METRE
    place = setting("longitude", np.nan), setting("latitude", np.nan)
    # An instrument that was never told where it stands writes zeros.
    site = Site() if place == (0, 0) else Site("", *place)
    return Recording("Vaisala CL61", site, file["time"].times(), {}, gates, backscatter)
