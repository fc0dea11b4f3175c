"""Visibility sensors whose range ends short of 10 km. Their highest reading may be mist or clear air."""

from __future__ import annotations

from dataclasses import replace

from ..io.wording import counted
from .features import CLEAR_VISIBILITY_M
from .records import Records

_SHORTEST_RANGE_M = 1_000
_SATURATED_SHARE = 0.5
# Real mist can hold steady for a day.
_SHORTEST_RECORD = "47h"


def without_saturated_visibility(records: Records) -> Records:
    """At a station whose visibility is mostly at its own highest value, though not always, that value is unknown."""
    frame = records.frame
    if "visibility_m" not in frame:
        return records
    visibility, stations = frame["visibility_m"], frame["station"]
    highest = visibility.groupby(stations).transform("max")
    at_the_top = (visibility == highest) & highest.between(_SHORTEST_RANGE_M, CLEAR_VISIBILITY_M, "left")
    if not at_the_top.any():
        return records
    share, times = at_the_top.astype(float).where(visibility.notna()), frame["time"].groupby(stations)
    saturated = (
        at_the_top
        & share.groupby(stations).transform("mean").between(_SATURATED_SHARE, 1, "neither")
        & (times.transform("max") - times.transform("min") >= _SHORTEST_RECORD)
    )
    if not saturated.any():
        return records
    others = stations[saturated].nunique() - 1
    caution = (
        f"At {stations[saturated].iloc[0]} the visibility never exceeds {highest[saturated].iloc[0]:,.0f} m and is "
        "mostly just that, as if the sensor could see no farther"
        f"{'; so too at ' + counted(others, 'other station') if others else ''}. Such a reading may be mist or clear "
        f"air, which leaves {counted(saturated.sum(), 'record')} unknown. To class them, train a model on this sensor."
    )
    return replace(
        records, frame=frame.assign(visibility_m=visibility.mask(saturated)), cautions=[*records.cautions, caution]
    )
