"""Snow quantities that a station did not measure, from those that it did."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .quantities import DENSITY, DEPTH, SHALLOWEST_CM, SNOW_PRESSURE, SWE


def complete(values: dict[str, np.ndarray]) -> None:
    """Fill in density from SWE and depth, and SWE from density and depth, where they were not measured."""
    depth, swe, density = (values.get(one.name) for one in (DEPTH, SWE, DENSITY))
    if depth is not None and swe is not None:
        derived = 100 * swe / np.where((depth >= SHALLOWEST_CM) & (swe > 0), depth, np.nan)
        values[DENSITY.name] = derived.round(1) if density is None else _filled(density, derived.round(1))
    if depth is not None and density is not None:
        derived = (depth * density / 100).round(2)
        values[SWE.name] = derived if swe is None else _filled(swe, derived)


def with_values(frame: pd.DataFrame, values: dict[str, np.ndarray]) -> pd.DataFrame:
    """A new frame that shares the other columns; a derived one stands beside the measured snow."""
    names = list(frame.columns)
    for name in values:
        if name not in names:
            names.insert(1 + max(names.index(one.name) for one in (DEPTH, SWE, DENSITY) if one.name in names), name)
    return pd.DataFrame({name: values[name] if name in values else frame[name] for name in names}, copy=False)


def with_swe_from_pressure(frame: pd.DataFrame) -> pd.DataFrame:
    """Snow pressure is SWE in another unit, so it stands in where that is lacking."""
    if SNOW_PRESSURE.name not in frame:
        return frame
    if SWE.name not in frame:
        return frame.rename(columns={SNOW_PRESSURE.name: SWE.name})
    return frame.assign(swe_mm=frame[SWE.name].fillna(frame[SNOW_PRESSURE.name])).drop(columns=SNOW_PRESSURE.name)


def _filled(measured: np.ndarray, derived: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(measured), derived, measured)
