"""The canonical columns of observations, and the headers that stand for them. Nothing heavy is imported here."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Quantity:
    """One canonical column. `key` is the stem of its parameters' names.

    `words` are headers without their unit, case or punctuation, the best first. `implied` gives the unit of those for
    which a convention fixes it; with `assumed`, any header without one is in `unit`. `scaled` holds further unit
    spellings as factors to `unit`. With `trace`, T is a measured zero.
    """

    name: str
    key: str
    label: str
    words: str
    unit: str = ""
    kind: Literal["number", "text", "date", "time"] = "number"
    implied: Mapping[str, str] = field(default_factory=dict, hash=False)
    assumed: bool = False
    scaled: Mapping[str, float] = field(default_factory=dict, hash=False)
    trace: bool = False


STATION = Quantity(
    "station",
    "STATION",
    "station",
    "station stationid stationsid stationcode stationtriplet stationabbr stationnumber stationno stnid stn staid "
    "siteid sitecode climateid site code stationname sitename stationsname estacion stazione 站号 区站号 站点 "
    "name location id",
    kind="text",
)
_DATE_WORDS = (
    "date datum messdatum fecha data dato 日期 obsdate observationdate dateobs measurementdate surveydate sampledate"
)
_TIME_WORDS = "datetime timestamp referencetimestamp dateandtime validtime obstime valid time zeit 时间"
DATE = Quantity("date", "DATE", "date", f"{_DATE_WORDS} {_TIME_WORDS} day", kind="date")
TIME = Quantity("time", "TIME", "time", f"{_TIME_WORDS} {_DATE_WORDS}", kind="time")
LON = Quantity(
    "lon",
    "LON",
    "longitude",
    "lon longitude long lng longitudex geogrlaenge laenge lange longitud 经度 stationcoordinateslon "
    "x easting east xcoord pointx utme utmx",
    "°",
    assumed=True,
)
LAT = Quantity(
    "lat",
    "LAT",
    "latitude",
    "lat latitude latitudey geogrbreite breite latitud 纬度 stationcoordinateslat "
    "y northing north ycoord pointy utmn utmy",
    "°",
    assumed=True,
)
ELEVATION = Quantity(
    "elevation_m",
    "ELEVATION",
    "elevation",
    "elevation elev altitude alt stationelevation stationheight stationshoehe hoehe hohe 海拔",
    "m",
    implied={"stationshoehe": "m"},
)
DEPTH = Quantity(
    "depth_cm",
    "DEPTH",
    "snow depth",
    "depth snowdepth hs snwd sd snd snowheight heightofsnow snowonground snowongrnd schneehoehe schneehohe "
    "hauteurdeneige snodybde 雪深 积雪深度",
    "cm",
    trace=True,
)
SWE = Quantity(
    "swe_mm",
    "SWE",
    "snow water equivalent",
    "swe snowwaterequivalent waterequivalent wteq wesd snw hsw snowwatercontent wasseraequivalent 雪水当量",
    "mm",
    trace=True,
)
# The weight of the snow on an area, as China's stations record it. A gram per cm² is 10 mm of water.
SNOW_PRESSURE = Quantity(
    "snow_pressure_mm",
    "SNOW_PRESSURE",
    "snow pressure",
    "snowpressure snowload 雪压",
    "mm",
    scaled={"g/cm²": 10.0, "kg/m²": 1.0, "kPa": 101.972, "kN/m²": 101.972, "hPa": 10.1972, "Pa": 0.101972},
)
DENSITY = Quantity(
    "density_kg_m3",
    "DENSITY",
    "snow density",
    "density snowdensity bulkdensity rho dichte schneedichte densite 雪密度 积雪密度 densitykg",
    "kg/m³",
    implied={"densitykg": "kg/m³"},  # our own name, as a shapefile cuts it
    scaled={"%": 10.0},
)
TEMPERATURE = Quantity(
    "temperature_c",
    "TEMPERATURE",
    "air temperature",
    "temperature airtemperature temp airtemp tavg tmean tair ta temperatur lufttemperatur 气温",
    "°C",
)
COLDEST = Quantity(
    "tmin_c", "TMIN", "lowest air temperature", "tmin airtemperatureminimum temperatureminimum mintemp tempmin", "°C"
)
WARMEST = Quantity(
    "tmax_c", "TMAX", "highest air temperature", "tmax airtemperaturemaximum temperaturemaximum maxtemp tempmax", "°C"
)
PRECIPITATION = Quantity(
    "precipitation_mm",
    "PRECIPITATION",
    "precipitation",
    "precipitation precipitationincrement precip prcp totalprecip niederschlag 降水量",
    "mm",
    trace=True,
)
ACCUMULATED = Quantity(
    "precipitation_accumulated_mm",
    "ACCUMULATED",
    "accumulated precipitation",
    "precipitationaccumulated precipitationaccumulation accumulatedprecipitation precipaccum",
    "mm",
)
SHALLOWEST_CM = 5.0  # for a density: below it, the rounding of the depth decides the result
SNOW = (DEPTH, SWE, SNOW_PRESSURE, DENSITY)
WEATHER = (TEMPERATURE, COLDEST, WARMEST, PRECIPITATION, ACCUMULATED)
RECORD = (STATION, DATE, LON, LAT)
# What a map is validated for, by the word that names it; and any other column that the user chooses.
VALIDATED = {"depth": DEPTH, "swe": SWE, "density": DENSITY}
OBSERVED = Quantity("observed", "OBSERVED", "observed value", "")
