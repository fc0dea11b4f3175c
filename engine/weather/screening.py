"""The paper's screening of features by their correlation within each class."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..io.instruments.recording import BACKSCATTER_UNIT
from .backscatter import FINE_M, column_name
from .classes import KNOWN
from .features import measured

_GATES = {f"C{number + 1}": column_name(number * FINE_M, (number + 1) * FINE_M) for number in range(8)}
_WEATHER = {
    "wind_speed_m_s": ("Wind", "m/s"),
    "humidity_pct": ("Humidity", "%"),
    "visibility_m": ("Visibility", "m"),
    "temperature_c": ("Temperature", "°C"),
    "wind_direction_deg": ("Direction", "°"),
    "precipitation_mm_h": ("Precipitation", "mm/h"),
    "vapour_pressure_kpa": ("Vapour", "kPa"),
}
SHORT_NAMES = {column: name for name, column in _GATES.items()} | {name: one[0] for name, one in _WEATHER.items()}
UNITS = dict.fromkeys(_GATES.values(), BACKSCATTER_UNIT) | {name: one[1] for name, one in _WEATHER.items()}
PAPER_GATES = (_GATES["C2"], _GATES["C6"])
PAPER_FEATURES = (*PAPER_GATES, *list(_WEATHER)[:5])
REDUNDANT_FROM = 0.8


@dataclass(frozen=True)
class Screening:
    """`correlations` has a matrix of the candidates for each class. `redundant` names the twin of each one dropped."""

    correlations: list[pd.DataFrame]
    redundant: dict[str, tuple[str, float]]

    @property
    def candidates(self) -> list[str]:
        return list(self.correlations[0])


def screen(records: pd.DataFrame, classes: np.ndarray) -> Screening:
    """Candidates are the paper's fifteen, where at least half of the records of every class have them.

    The paper's seven are considered first. One is redundant if its correlation with one already kept, as a mean
    size over the classes, reaches `REDUNDANT_FROM`.
    """
    table = pd.DataFrame(measured(records, list(UNITS)))
    table = table.loc[:, table.notna().groupby(classes).mean().min() >= 0.5]
    correlations = [table[classes == code].corr() for code in KNOWN]
    strength = pd.concat(correlations).abs().fillna(0).groupby(level=0).mean()
    kept: list[str] = []
    redundant = {}
    for name in sorted(table, key=lambda name: name not in PAPER_FEATURES):
        twins = strength.loc[kept, name]
        if twins.max() >= REDUNDANT_FROM:
            redundant[name] = (twins.idxmax(), float(twins.max()))
        else:
            kept.append(name)
    return Screening(correlations, redundant)
