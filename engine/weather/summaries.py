"""Classified records summed up by event, by station and by month. Each record counts for the time it lasts."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .classes import BLOWING_SNOW, FOG, PHENOMENA, UNKNOWN, WORDS
from .features import measured
from .timeline import HOUR_S, Timeline

TRUE_FOG_M = 1000


def spells(records: pd.DataFrame, timeline: Timeline, classes: np.ndarray, pause_s: float) -> pd.DataFrame:
    """Each record's place, span, class and event. Events are numbered from 1 by station and start; 0 is none."""
    runs = np.full(len(classes), -1)
    for code in PHENOMENA:
        chosen = classes == code
        runs[chosen] = (timeline.runs(chosen, pause_s) * len(PHENOMENA) + code)[chosen]
    rows = timeline.order[runs[timeline.order] >= 0]
    events = np.zeros(len(classes), int)
    events[rows] = pd.factorize(runs[rows])[0] + 1
    found = pd.DataFrame(measured(records, ["lon", "lat", "wind_speed_m_s", "wind_direction_deg", "visibility_m"]))
    return found.assign(
        station=pd.Categorical.from_codes(timeline.stations, timeline.names),
        start=timeline.seconds.astype("datetime64[s]"),
        end=(timeline.seconds + timeline.durations_s).astype("datetime64[s]"),
        hours=timeline.durations_s / HOUR_S,
        code=classes,
        true_fog=(classes == FOG) & (found["visibility_m"] < TRUE_FOG_M),
        event=events,
    )


def event_table(spells: pd.DataFrame) -> pd.DataFrame:
    events = (
        spells[spells["event"] > 0]
        .groupby("event")
        .agg(
            station=("station", "first"),
            weather=("code", "first"),
            start=("start", "min"),
            end=("end", "max"),
            peak_wind_m_s=("wind_speed_m_s", "max"),
            lowest_visibility_m=("visibility_m", "min"),
            **({"greatest_depth_m": ("depth_m", "max")} if "depth_m" in spells else {}),
            lon=("lon", "first"),
            lat=("lat", "first"),
        )
        .reset_index()
    )
    events.insert(5, "duration_h", ((events["end"] - events["start"]).dt.total_seconds() / HOUR_S).round(3))
    return events.assign(station=events["station"].astype(str), weather=np.array(WORDS)[events["weather"]])


def _hours(spells: pd.DataFrame) -> pd.DataFrame:
    kinds = {
        "known_h": spells["code"] != UNKNOWN,
        "unknown_h": spells["code"] == UNKNOWN,
        "blowing_snow_h": spells["code"] == BLOWING_SNOW,
        "fog_h": spells["code"] == FOG,
        "true_fog_h": spells["true_fog"],
    }
    return pd.DataFrame(kinds).mul(spells["hours"], axis=0)


def _without_false_zeros(hours: pd.DataFrame) -> pd.DataFrame:
    """Where nothing is known, there were not zero hours of fog."""
    hours.loc[hours["known_h"] == 0, ["blowing_snow_h", "fog_h", "true_fog_h"]] = np.nan
    return hours


def station_table(spells: pd.DataFrame) -> pd.DataFrame:
    """Frequencies are shares of the time whose class is known."""
    by_station = spells.groupby("station", observed=False)
    stations = by_station.agg(lon=("lon", "first"), lat=("lat", "first"), start=("start", "min"), end=("end", "max"))
    hours = _without_false_zeros(_hours(spells).groupby(spells["station"], observed=False).sum())
    for name in ("blowing_snow", "fog", "true_fog"):
        hours[f"{name}_pct"] = 100 * hours[f"{name}_h"] / hours["known_h"]
    for code in PHENOMENA:
        events = spells[spells["code"] == code].groupby("station", observed=False)["event"].nunique()
        hours[f"{WORDS[code]}_events"] = events.astype("Int64").where(hours["known_h"] > 0)
    return stations.join(hours.round(3)).reset_index().astype({"station": str})


def monthly_hours(spells: pd.DataFrame) -> pd.DataFrame:
    """Summed over the stations, for each month that has records."""
    months = spells["start"].to_numpy("datetime64[M]").astype(np.int64)
    hours = _without_false_zeros(_hours(spells).groupby(months).sum())
    hours.insert(0, "month", hours.index.to_numpy().astype("datetime64[M]").astype(str))
    return hours.reset_index(drop=True)
