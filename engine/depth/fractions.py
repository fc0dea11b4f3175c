"""Shares of a cell: vegetation cover as MOD44B gives it, and snow cover from a mask."""

from __future__ import annotations

from functools import partial

import numpy as np

from ..errors import InputError
from ..io.grid import Grid
from ..io.opening import StackInput, open_stack, single_band
from ..io.recoding import recoded
from ..io.stack import Stack
from .sampled import sampled_values

# MOD44B's water and fill, and the no-data value that exports of it often leave undeclared.
_VEGETATION_FLAGS = (200, 253, 255)
_HIDDEN_CODES = (2, 255)
_ROUNDING = 1.0001


def vegetation_percent(source: StackInput, grid: Grid, unit: str | None = None) -> Stack:
    """The mean cover of each cell, %. Flags are taken out before averaging."""
    stack = single_band(source, "a vegetation fraction")
    unit = unit or (stack.unit if stack.unit in ("%", "fraction") else _evident_unit(stack))
    return recoded(stack, partial(_percent, unit, stack.label)).on(grid)


def _evident_unit(stack: Stack) -> str:
    values = sampled_values(stack)
    values = values[~np.isin(values, _VEGETATION_FLAGS)]
    if values.max(initial=0) > _ROUNDING or not values.any():
        return "%"
    if np.any(values % 1):
        return "fraction"
    raise InputError(
        f"{stack.label} holds only 0 and 1, which may be percent or fractions. "
        "Choose the unit of the vegetation rasters (VEGETATION_UNIT)."
    )


def _percent(unit: str, label: str, values: np.ndarray) -> np.ndarray:
    full = 100 if unit == "%" else 1
    values[np.isin(values, _VEGETATION_FLAGS)] = np.nan
    wrong = values[(values < 0) | (values > full * _ROUNDING)]
    if wrong.size:
        raise InputError(
            f"{label} holds {wrong[0]:g}, but a vegetation cover ({unit}) runs from 0 to {full}, apart from MOD44B's "
            "flags 200 and 253. Check the file, its no-data value and the unit (VEGETATION_UNIT)."
        )
    return values * np.float32(100 / full)


def snow_fraction(source: StackInput, grid: Grid) -> Stack:
    """The snow-covered share of the visible part of each cell, from masks with 0 no snow, 1 snow and 2 cloud."""
    stack = open_stack(source)
    if len(stack) > 1 and not stack.is_dated:
        raise InputError(f"{stack.label} has {len(stack)} bands without dates. Use one snow cover mask, or dated ones.")
    return recoded(stack, partial(_snow, stack.label)).on(grid)


def _snow(label: str, values: np.ndarray) -> np.ndarray:
    values[np.isin(values, _HIDDEN_CODES)] = np.nan
    wrong = values[(values < 0) | (values > _ROUNDING)]
    if wrong.size:
        raise InputError(
            f"{label} holds {wrong[0]:g}, but a snow cover mask has 0 for no snow, 1 for snow (or a fraction between) "
            "and 2 for cloud. Reclassify it."
        )
    return values
