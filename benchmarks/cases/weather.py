"""Blowing snow and fog: ARM files to 5-minute means, detection, and the paper's training."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
from case import Case, real

from nivalis.engine.io.tables.writing import write_table
from nivalis.engine.sample.weather import weather_records
from nivalis.engine.weather.detection import detect_blowing_snow
from nivalis.engine.weather.preparation import prepare_weather
from nivalis.engine.weather.training import train_blowing_snow


def prepare_files(folder, size):
    """One real day of ARM's ceilometer and mast, repeated under other dates."""
    (folder / "arm").mkdir()
    for original in sorted(real("weather/arm-ceilometer").glob("sgp*")):
        content = original.read_bytes()
        for number in range({"small": 30, "large": 365}[size]):
            day = date(2019, 1, 1) + timedelta(number)
            dated = content.replace(b"since 2019-01-01", f"since {day}".encode())
            (folder / "arm" / original.name.replace("20190101", f"{day:%Y%m%d}")).write_bytes(dated)
    return {"FOLDER": folder / "arm", "OUTPUT": folder / "means.csv"}


def prepare_reports(folder, size):
    hours = {"small": 3, "large": 30}[size] * 8760
    given = pd.read_csv(
        real("weather/cwec-canada-labels/cwec_1953_1992_hourly.csv.gz"), skiprows=range(1, 1 + 6 * 8760), nrows=hours
    )
    table = given[["station", "lon", "lat"]].assign(
        time=pd.to_datetime(given[["year", "month", "day"]])
        + pd.to_timedelta(given["hour_lst"] - given["utc_offset"], "h"),
        wind_speed_m_s=given["wspd_ms"],
        wind_direction_deg=given["wdir_deg"],
        humidity_pct=given["rh_pct"],
        visibility_m=1000 * given["vis_km"],
        temperature_c=given["temp_c"],
    )
    write_table(folder / "reports.csv", table)
    return {"INPUT": folder / "reports.csv", "OUTPUT": folder / "classes.csv", "EVENTS": folder / "events.csv"}


def prepare_labelled(folder, size):
    [table] = weather_records(1, {"small": 12, "large": 60}[size])
    table["observed"] = np.select([table.pop("snow_blows"), table.pop("foggy")], ["blowing_snow", "fog"], "other")
    write_table(folder / "labelled.csv", table)
    return {"INPUT": folder / "labelled.csv", "OUTPUT": folder / "model.onnx", "HOLD_OUT": "random"}


CASES = [
    Case(
        "prepareweather",
        "prepareweather",
        {"small": "30 days of ARM ceilometer and met files", "large": "a year of them, 2.4 GB"},
        prepare_files,
        lambda values: prepare_weather([], values["OUTPUT"], folder=values["FOLDER"]),
        {"xarray": "xarray_weather"},
    ),
    Case(
        "detectblowingsnow",
        "detectblowingsnow",
        {"small": "3 station-years, hourly", "large": "30 station-years"},
        prepare_reports,
        lambda values: detect_blowing_snow(values["INPUT"], values["OUTPUT"], events=values["EVENTS"]),
        {"pandas and onnxruntime": "pandas_blowing_snow"},
    ),
    Case(
        "trainblowingsnow",
        "trainblowingsnow",
        {"small": "12 days of synthetic 5-minute records, 100 repeats", "large": "60 days"},
        prepare_labelled,
        lambda values: train_blowing_snow(values["INPUT"], values["OUTPUT"], hold_out=values["HOLD_OUT"]),
        {"scikit-learn": "sklearn_blowing_snow"},
    ),
]
