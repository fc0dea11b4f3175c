"""The columns of a weather table, and the headers that stand for them. Light enough for the provider to import."""

from __future__ import annotations

from ..io.tables.quantities import LAT, LON, STATION, TEMPERATURE, TIME, Quantity

# Short forms such as `winddirec` are our own names as a shapefile cuts them.
WIND_SPEED = Quantity(
    "wind_speed_m_s",
    "WIND",
    "wind speed",
    "windspeed windspd wspd ws wind sknt ff windgeschwindigkeit vitesseduvent vitduvent windspeed10m",
    "m/s",
    implied={"sknt": "kn"},
    scaled={"ms": 1.0},
)
WIND_DIRECTION = Quantity(
    "wind_direction_deg",
    "DIRECTION",
    "wind direction",
    "winddirection winddir wdir wd drct windrichtung dirduvent winddirec",
    "°",
    assumed=True,
    scaled={"10s deg": 10.0},
)
HUMIDITY = Quantity(
    "humidity_pct",
    "HUMIDITY",
    "relative humidity",
    "humidity relativehumidity relhum relhumidity rh relh humrel humidityp",
    "%",
    assumed=True,
)
VISIBILITY = Quantity(
    "visibility_m",
    "VISIBILITY",
    "visibility",
    "visibility vis vsby visibilite sichtweite mor",
    "m",
    implied={"vsby": "mi"},
)
OBSERVED = Quantity(
    "observed", "OBSERVED", "observed weather", "observed label observedweather presentweather weather", kind="text"
)

MEASUREMENTS = (WIND_SPEED, WIND_DIRECTION, HUMIDITY, VISIBILITY, TEMPERATURE)
COLUMNS = (STATION, TIME, LON, LAT, *MEASUREMENTS)
LABELLED_COLUMNS = (*COLUMNS, OBSERVED)
# The paper screens these two out. They are read only under these names.
EXTRAS = ("precipitation_mm_h", "vapour_pressure_kpa")
