"""The California Data Exchange Center's CSV and JSON services: a row per sensor and time."""

from __future__ import annotations

import re

import numpy as np

from ..reshaping import pivoted, renamed
from ..table import Table, Texts

_SENSORS = {
    "3": "swe",
    "82": "swe",
    "18": "depth",
    "2": "precipitation accumulated",
    "45": "precipitation",
    "30": "temperature",
    "31": "tmax",
    "32": "tmin",
}
_RAW_SWE, _REVISED_SWE = "3", "82"
_NO_READING = re.compile("BRT|ART")  # below or above the sensor's rating table


def records(table: Table) -> Table | None:
    names = [("station_id",), ("date_time", "date"), ("sensor_number", "sensor_num"), ("value",), ("units",)]
    headers = [table.named(*spellings) for spellings in names]
    if not all(headers):
        return None
    station, time, sensor, value, unit = map(str, headers)
    table = table.rows(table.texts(sensor).where(_SENSORS.get) & ~table.texts(value).where(_NO_READING.match))
    sensors, values = table.text(sensor), table.numbers(value)
    # Where the agency has revised a day's SWE, that replaces the raw reading.
    days = table.text(station) + " " + table.text(time)
    revised = (sensors == _REVISED_SWE) & ~np.isnan(values)
    corrected = set(days[revised])
    replaced = (sensors == _RAW_SWE) & np.array([day in corrected for day in days], bool)
    unused = replaced | ((sensors == _REVISED_SWE) & ~revised)
    variables = [f"{_SENSORS[number]} ({name})" for number, name in zip(sensors, table.text(unit), strict=True)]
    table = pivoted(table, [station, time], Texts.of(np.where(unused, "", np.array(variables, object))), values)
    return renamed(table, {station: "station", time: "date"})
