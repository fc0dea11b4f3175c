"""Choices and legends of the density algorithms. Light enough to import when QGIS starts."""

from __future__ import annotations

from ..io.legend import QUANTITY, Class, Classes, Ramp
from ..io.tables import quantities as columns

BOOSTED = "boosted"
METHODS = {
    BOOSTED: "Boosted trees + GTWNN",
    "gtwnn": "GTWNN",
    "gwnn": "GWNN",
    "grnn": "GRNN",
    "gtwr": "GTWR",
    "gwr": "GWR",
    "linear": "Linear regression",
}
KERNELS = ("adaptive", "fixed")
PRESETS = ("tuned", "paper")
DEPTH_UNITS = ("cm", "m", "mm", "in", "ft")
DENSITY_UNITS = ("kg/m³", "g/cm³")

REACH_KM, REACH_DAYS = 150.0, 16
SHALLOWEST_CM = columns.SHALLOWEST_CM
SCORED_ABOVE_CM = 10.0
DENSITY_ERROR_KG_M3 = 55.0  # about the RMSE of a good density map at held-out stations

STATION_PREDICTORS = (columns.ELEVATION, columns.TEMPERATURE, columns.PRECIPITATION)
DEPTH_COLUMNS = (columns.STATION, columns.DATE, columns.LON, columns.LAT, columns.DEPTH)
DENSITY_COLUMNS = (*DEPTH_COLUMNS, columns.SWE, columns.SNOW_PRESSURE, columns.DENSITY)

DENSITY = Ramp(QUANTITY.colours, low=100.0, high=500.0)

NO_SNOW, SINGLE, SERIES, OUTSIDE = 0, 1, 2, 2  # OUTSIDE is added to the code of the model that ran
MODEL_USED = Classes(
    (
        Class(NO_SNOW, "No snow", "#e9e2d0"),
        Class(SINGLE, "Single-date model", "#9cc7e4"),
        Class(SERIES, "Series model", "#2b6cb0"),
        Class(SINGLE + OUTSIDE, "Single-date, outside training", "#f2b880"),
        Class(SERIES + OUTSIDE, "Series, outside training", "#c2571a"),
    )
)

INTERPOLATED, EXTRAPOLATED, TOO_FAR = 1, 2, 3
SUPPORT = Classes(
    (
        Class(NO_SNOW, "No snow", "#e9e2d0"),
        Class(INTERPOLATED, "Mapped", "#2b6cb0"),
        Class(EXTRAPOLATED, "Outside the stations' range", "#f2b880"),
        Class(TOO_FAR, "Too far from any station", "#8b5a6b"),
    )
)
