"""Synthetic NetCDF-3 files, written by scipy and so independently of GDAL."""

import numpy as np
from scipy.io import netcdf_file


def write_netcdf(path, variables, unlimited="", version=1, **attributes):
    """`variables` maps a name to its dimensions, values and attributes."""
    with netcdf_file(str(path), "w", version=version) as file:
        sizes = {
            name: size
            for dims, values, _ in variables.values()
            for name, size in zip(dims, np.shape(values), strict=True)
        }
        for name in sorted(sizes, key=lambda name: name != unlimited):
            file.createDimension(name, None if name == unlimited else sizes[name])
        for name, (dims, values, described) in variables.items():
            values = np.asarray(values, np.int32) if np.asarray(values).dtype == np.int64 else np.asarray(values)
            variable = file.createVariable(name, values.dtype, dims)
            variable[slice(None) if dims else ...] = values
            for key, value in described.items():
                setattr(variable, key, np.float64(value) if type(value) is float else value)
        for key, value in attributes.items():
            setattr(file, key, value)
    return path


def write_cube(path, values, times, name="v", cell=0.25, since="hours since 2020-01-01", own=None, **attributes):
    """One variable of shape (time, latitude, longitude), north up from 47° N, 9° E. `own` are its attributes."""
    _, height, width = np.shape(values)
    variables = {
        "time": (("time",), np.asarray(times, float), {"units": since}),
        "latitude": (("latitude",), 47 - cell * np.arange(height), {"units": "degrees_north"}),
        "longitude": (("longitude",), 9 + cell * np.arange(width), {"units": "degrees_east"}),
        name: (("time", "latitude", "longitude"), values, own or {}),
    }
    return write_netcdf(path, variables, **attributes)
