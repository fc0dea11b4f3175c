"""Small weather tables and instrument files for tests. All of it is synthetic."""

import binascii

import numpy as np
import pandas as pd
from scipy.io import netcdf_file

COLUMNS = ["wind_speed_m_s", "wind_direction_deg", "humidity_pct", "visibility_m", "temperature_c"]
CLEAR = (3.0, 200, 55, 24_000, -12.0)
BLIZZARD = (17.0, 320, 78, 200, -22.0)
FOG = (1.5, 120, 100, 300, 4.0)
MIST = (1.5, 120, 99, 3_200, 4.0)


def records(*rows, minutes=60, station="A", start="2020-01-10"):
    table = pd.DataFrame(rows, columns=COLUMNS, dtype=float)
    times = pd.date_range(start, periods=len(rows), freq=f"{minutes}min")
    return pd.concat([pd.DataFrame({"station": station, "time": times, "lon": -94.0, "lat": 58.7}), table], axis=1)


def with_profiles(table, profiles, thickness=10):
    layers = np.array(profiles, float).T
    return table.assign(**{f"backscatter_{n * thickness}_{(n + 1) * thickness}m": one for n, one in enumerate(layers)})


def saved(table, path):
    table.to_csv(path, index=False, date_format="%Y-%m-%dT%H:%M:%SZ")
    return path


def netcdf(path, variables, **attributes):
    """`variables` maps each name to its dimensions, values and attributes."""
    with netcdf_file(path, "w") as file:
        for name, text in attributes.items():
            setattr(file, name, text)
        for name, (axes, values, notes) in variables.items():
            for axis, size in zip(axes, np.shape(values), strict=True):
                if axis not in file.dimensions:
                    file.createDimension(axis, size)
            variable = file.createVariable(name, "i" if name.startswith("qc_") else "d", axes)
            variable.data[...] = values
            for key, text in notes.items():
                setattr(variable, key, text)
    return path


def arm(path, seconds, lon=166.7, day="2016-03-14", attributes=None, **variables):
    fixed = {
        "base_time": ((), 0, {}),
        "time": (("time",), seconds, {"units": f"seconds since {day} 00:00:00 0:00"}),
        "lon": ((), lon, {}),
        "lat": ((), -77.85, {}),
    }
    return netcdf(path, fixed | variables, site_id="awr", **(attributes or {}))


def series(values, unit="1", **notes):
    return ("time",), values, {"units": unit, **notes}


def ceilometer(path, seconds, profiles, gate_m=10, **options):
    ranges = (np.arange(np.shape(profiles)[1]) + 0.5) * gate_m
    backscatter = (("time", "range"), profiles, {"units": "1/(sr*km*10000)"})
    return arm(path, seconds, range=(("range",), ranges, {"units": "m"}), backscatter=backscatter, **options)


def vaisala_message(time, counts, status="000000000080"):
    """A CL31's message 1 with 10 m gates, laid out as in its manual."""
    lines = [
        "CL020111\x02",
        f"00 ///// ///// ///// {status}",
        f"00100 10 {len(counts):04} 101 +26 100 01 0005 L0016HN15 004",
        "".join(f"{count & 0xFFFFF:05x}" for count in counts),
        "\x03",
    ]
    body = "\r\n".join(lines).encode()
    return f"-{time}\r\n\x01".encode() + body + f"{binascii.crc_hqx(body, 0xFFFF) ^ 0xFFFF:04x}\x04\r\n".encode()
