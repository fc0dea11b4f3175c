"""Opens a DEM as the metres of land: feet are never taken for metres, nor a fill value for a height."""

from __future__ import annotations

from functools import partial

import numpy as np

from ..errors import InputError
from ..io import crs as systems
from ..io.opening import StackInput, single_band
from ..io.recoding import recoded
from ..io.stack import Stack
from ..io.tables.headers import words_in

# Lower and higher than any land: what lies beyond is an undeclared nodata value such as −9999.
_LAND_M = (-500.0, 9_000.0)
_LOWEST_CODE = 9_990.0  # of those above land, such as 9999; a DEM in feet passes through the values below it


def open_dem(source: StackInput) -> Stack:
    """One that states no unit is in metres, as nearly all are, unless its CRS, its name or its values suggest feet."""
    dem = single_band(source, "a DEM")
    if dem.unit:
        return recoded(dem.in_unit("m"), _land, "m")
    if 0.3 < systems.metres_per_unit(dem.grid.crs) < 0.31:
        raise _perhaps_feet(dem.label, "its CRS is in feet")
    if {"ft", "feet"} & set(words_in(dem.label)):
        raise _perhaps_feet(dem.label, "its name speaks of feet")
    return recoded(dem, partial(_land, unitless=dem.label), "m")


def _land(heights: np.ndarray, unitless: str = "") -> np.ndarray:
    """`unitless` is the name of the DEM if it states no unit."""
    beyond = (heights < _LAND_M[0]) | (heights > _LAND_M[1])
    odd = heights[beyond]
    if unitless and np.any((odd > _LAND_M[1]) & (odd < _LOWEST_CODE)):
        raise _perhaps_feet(unitless, f"they pass {_LAND_M[1]:,.0f}, as only feet do")
    heights[beyond] = np.nan
    return heights


def _perhaps_feet(label: str, evidence: str) -> InputError:
    return InputError(
        f"{label} does not state the unit of its elevations, and {evidence}. Set the band's unit, or in "
        "Terrain predictors choose it (UNIT)."
    )
