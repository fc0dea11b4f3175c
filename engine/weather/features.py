"""What a model sees of a record: the weather at that moment, and at whole hours before and after it.

Taking single records at fixed offsets, never a mean of all that lie between, gives each feature the same meaning
at 5-minute and at hourly steps.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .timeline import Timeline

SENSORS = ("wind_speed_m_s", "humidity_pct", "visibility_m", "temperature_c")
# Airport reports end at 9999 m, which means 10 km or more; six miles, 9656 m, is still a measurement.
CLEAR_VISIBILITY_M = 9_900.0
# Stations differ in how far they can see, so all clear air is given one value.
_VISIBILITY_RANGE_M = (50.0, 16_000.0)

_SERIES = {"temperature_c": "°C", "ice_humidity_pct": "%", "wind_speed_m_s": "m/s", "log_visibility": "log₁₀ m"}
_SPANS_H = {"1h": (1,), "3h": (2, 3), "12h": (4, 6, 9, 12)}
_SIDES = {"before": -1, "after": 1}
_DAY_H = range(3, 25, 3)
_DAYS_H = range(3, 73, 3)
_AROUND_H = (*(-hours for hours in _DAYS_H), 0, *_DAYS_H)

AT_THE_MOMENT = {**_SERIES, "humidity_pct": "%"}
CONTEXT = {
    **AT_THE_MOMENT,
    "wind_from_east": "",
    "wind_from_pole": "",
    **{f"{name}_{span}_{side}": unit for name, unit in _SERIES.items() for span in _SPANS_H for side in _SIDES},
    **{f"{name}_3d_around": unit for name, unit in _SERIES.items()},
    "temperature_c_24h_after": "°C",
    "warmest_c_24h_before": "°C",
    "warmest_c_3d_before": "°C",
    "temperature_range_c_24h_before": "°C",
    "ice_humidity_rank_3d_around": "",
    "ice_humidity_below_peak_3d_around": "%",
}


def ice_humidity_pct(humidity_pct: np.ndarray, temperature_c: np.ndarray) -> np.ndarray:
    """Relative humidity over ice from that over water, by the Magnus formulas. Above freezing they are the same."""
    cold = np.minimum(temperature_c, 0)
    return humidity_pct * np.exp(17.62 * cold / (243.12 + cold) - 22.46 * cold / (272.62 + cold))


def measured(records: pd.DataFrame, names: Sequence[str]) -> dict[str, np.ndarray]:
    """Those columns, NaN where the table lacks one. A calm has no direction, and gets the customary 0."""
    columns = dict(zip(names, records.reindex(columns=names).to_numpy(float).T, strict=True))
    if "wind_direction_deg" in columns and "wind_speed_m_s" in records:
        columns["wind_direction_deg"] = np.where(records["wind_speed_m_s"] == 0, 0, columns["wind_direction_deg"] % 360)
    return columns


class Context:
    """Works out the features of `CONTEXT` for any rows of a table."""

    def __init__(self, records: pd.DataFrame, timeline: Timeline) -> None:
        wind, humidity, visibility, temperature = measured(records, SENSORS).values()
        self._timeline, self._humidity = timeline, np.minimum(humidity, 100)
        visibility = np.where(visibility >= CLEAR_VISIBILITY_M, np.inf, visibility).clip(*_VISIBILITY_RANGE_M)
        series = [temperature, ice_humidity_pct(self._humidity, temperature), wind, np.log10(visibility)]
        # The row at the end answers for a neighbour that does not exist, whose index is −1.
        self._series = np.vstack([np.column_stack(series), np.full(len(series), np.nan)]).astype(np.float32)
        angle = np.radians(np.asarray(records.get("wind_direction_deg", np.nan), float))
        poleward = np.where(np.asarray(records.get("lat", np.nan), float) < 0, -1, 1)
        self._east = np.where(wind == 0, 0, np.sin(angle))
        self._pole = np.where(wind == 0, 0, np.cos(angle) * poleward)

    def features(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        """NaN where the station has no record at the hours that a feature looks at."""
        near = {sign * hours for span in _SPANS_H.values() for hours in span for sign in _SIDES.values()}
        at = {hours: self._series[self._timeline.neighbours(rows, hours)] for hours in near | set(_AROUND_H)}
        at[0] = now = self._series[rows]

        def over(offsets: Sequence[int], sign: int = 1) -> np.ndarray:
            return np.stack([at[sign * hours] for hours in offsets])

        # Temperature and humidity count by how they change, which spares the model each sensor's own bias.
        level = now * np.array([1, 1, 0, 0], np.float32)
        found = dict(zip(_SERIES, now.T, strict=True))
        found.update(
            humidity_pct=self._humidity[rows], wind_from_east=self._east[rows], wind_from_pole=self._pole[rows]
        )
        means = {f"{span}_{side}": over(_SPANS_H[span], sign) for span in _SPANS_H for side, sign in _SIDES.items()}
        others = over([hours for hours in _AROUND_H if hours])
        for span, values in {**means, "3d_around": others}.items():
            found.update(zip((f"{name}_{span}" for name in _SERIES), (_mean(values) - level).T, strict=True))
        day, days = (over((0, *hours), -1)[..., 0] for hours in (_DAY_H, _DAYS_H))
        humidities = others[..., 1]
        found.update(
            temperature_c_24h_after=_mean(over(_DAY_H[3:])[..., 0]) - now[:, 0],
            warmest_c_24h_before=np.fmax.reduce(day),
            warmest_c_3d_before=np.fmax.reduce(days),
            temperature_range_c_24h_before=np.fmax.reduce(day) - np.fmin.reduce(day),
            ice_humidity_rank_3d_around=_mean(np.heaviside(now[:, 1] - humidities, 0.5)),
            ice_humidity_below_peak_3d_around=np.fmax.reduce(humidities) - now[:, 1],
        )
        return found


def _mean(values: np.ndarray) -> np.ndarray:
    """Of those that are known along the first axis; NaN, and no warning, if none is."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis=0) / np.isfinite(values).sum(axis=0, dtype=np.float32)
