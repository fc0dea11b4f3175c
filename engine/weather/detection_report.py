"""The report of a detection: the answer, the record, the months, the wind, and how far to trust it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..io.instruments.recording import BACKSCATTER_UNIT
from ..io.wording import counted, period_text
from ..learning.model import Model
from ..learning.reporting import add_card, add_confusion
from ..learning.scores import Confusion
from ..report.builder import Report, shown
from . import plots
from .backscatter import FINE_M, Profiles, too_coarse
from .classes import BLOWING_SNOW, FOG, KNOWN, LABELS, PHENOMENA, UNKNOWN, WORDS
from .features import measured
from .loeb import MCMURDO_CLEAR_SKY
from .records import Records, observed_classes
from .summaries import monthly_hours

_MOST_RECORDS_DRAWN = 3
_LONGEST_EVENTS = 10
_CLOSE_UP = np.timedelta64(3, "D")
_HOURS = {"blowing_snow_h": "Blowing snow (h)", "fog_h": "Fog or mist (h)", "true_fog_h": "True fog (h)"}
_COVERAGE = {"known_h": "Known (h)", "unknown_h": "Unknown (h)"}


@dataclass(frozen=True)
class Findings:
    """Everything has a row for each of `records.frame`. `needed` are the columns that the method cannot do without."""

    records: Records
    spells: pd.DataFrame
    model: Model | None
    needed: list[str]
    outside: np.ndarray | None
    profiles: Profiles | None
    by_loeb: np.ndarray | None
    clear_sky: pd.DataFrame | None


def detection_report(found: Findings, events: pd.DataFrame, stations: pd.DataFrame) -> Report:
    observations, classes = found.records.observations, found.spells["code"].to_numpy()
    report = Report(
        "Blowing snow and fog",
        _answer(found, events, stations),
        {
            "Records": observations.label,
            **{name: header for name, header in observations.columns.items() if name != header},
        },
        {"Method": found.model.card.title or found.model.name if found.model else "Loeb and Kennedy's thresholds"},
    )
    found.records.tell(report)
    _add_limits(report, found)
    if (classes != UNKNOWN).any():
        _add_records(report, found, events, stations)
        _add_sums(report, found.spells, events, stations)
    _add_loeb(report, found)
    if "observed" in found.records.frame:
        confusion = Confusion.of(observed_classes(found.records.frame["observed"]), classes, KNOWN, LABELS[:UNKNOWN])
        if confusion.count:
            report.heading("Against the observations")
            add_confusion(report, "Observed and detected weather", confusion)
    if found.model:
        add_card(report, found.model)
    return report


def _answer(found: Findings, events: pd.DataFrame, stations: pd.DataFrame) -> str:
    starts = found.spells["start"].to_numpy()
    place = stations["station"][0] if len(stations) == 1 else counted(len(stations), "station")
    where = f"at {place}, {period_text(starts.min(), starts.max())}"
    known = stations["known_h"].sum()
    if not known:
        absent = [
            name for name, values in measured(found.records.frame, found.needed).items() if np.isnan(values).all()
        ]
        why = f"there is no {' or '.join(absent)}" if absent else "each one lacks a measurement"
        return f"The weather is unknown in every record {where}: {why}."
    parts = []
    for code, name in zip(PHENOMENA, ("blowing snow", "fog or mist"), strict=True):
        hours, count = stations[f"{WORDS[code]}_h"].sum(), int((events["weather"] == WORDS[code]).sum())
        share = f"{100 * hours / known:.1f}%, {counted(count, 'event')}"
        parts.append(f"{_hours(hours)} h of {name} ({share})" if count else f"no {name}")
    return f"{_hours(known)} h of classified records {where}, hold {' and '.join(parts)}."


def _hours(hours: float) -> str:
    return f"{hours:,.{0 if hours >= 100 else 1}f}".removesuffix(".0")


def _add_limits(report: Report, found: Findings) -> None:
    frame, unknown = found.records.frame, found.spells["code"].to_numpy() == UNKNOWN
    gaps = {name: int(np.isnan(values).sum()) for name, values in measured(frame, found.needed).items()}
    if unknown.any():
        why = ", ".join(f"{name} in {count:,}" for name, count in gaps.items() if count) or "backscatter"
        report.left_out(f"{counted(unknown.sum(), 'record')}, classed as unknown", f"A measurement is missing: {why}.")
        if unknown.mean() > 0.1:
            report.caution(f"{unknown.mean():.0%} of the records are unknown, for lack of {why}.")
    if absent := [name for name in found.needed if name not in frame]:
        report.caution(f"No column was recognised as {' or '.join(absent)}. If there is one, choose it under Advanced.")
    if repeated := int(np.sum(found.spells["hours"] == 0)):
        report.left_out(counted(repeated, "record"), "Classified, but not counted: they repeat a station and time.")
    if found.outside is not None and found.outside.any():
        report.caution(
            f"In {counted(found.outside.sum(), 'record')} the weather lies beyond what the model was trained on; "
            "see the column outside_training."
        )
    if found.profiles and found.profiles.thickness_m > FINE_M:
        report.caution(too_coarse(found.profiles.thickness_m))
    within_the_hour = found.spells["hours"].between(0, 1, "neither").mean() > 0.5
    if found.model and "log_visibility" in found.model.card.names and within_the_hour:
        report.caution(
            "A sensor's visibility is not an observer's. The model takes the same features at any step, but its "
            "scores hold for the kind of record that its card names."
        )
    fog = found.spells[found.spells["code"] == FOG]
    if len(fog) and fog["visibility_m"].notna().all() and fog["hours"].sum():
        mist = fog["hours"][~fog["true_fog"]].sum() / fog["hours"].sum()
        report.text(f"{mist:.0%} of the time classed as fog is mist, with a visibility of 1 km or more.")


def _add_records(report: Report, found: Findings, events: pd.DataFrame, stations: pd.DataFrame) -> None:
    """The stations with most blowing snow, and the longest event close up where the whole record would hide it."""
    frame, starts = found.records.frame, found.spells["start"].to_numpy()
    strips = {"Model" if found.model else "Loeb": found.spells["code"].to_numpy()}
    if found.model and found.by_loeb is not None:
        strips["Loeb"] = found.by_loeb
    if "observed" in frame:
        strips["Observed"] = observed_classes(frame["observed"])

    def add(caption: str, chosen: np.ndarray) -> None:
        rows = np.flatnonzero(chosen)
        part = found.spells.iloc[rows].rename(columns={"start": "time"})
        profiles = found.profiles and Profiles(found.profiles.thickness_m, found.profiles.values[rows])
        shown_strips = {name: classes[rows] for name, classes in strips.items()}
        height = 2.9 + 0.22 * len(strips) + 1.9 * bool(profiles)
        report.plot(caption, lambda page: plots.draw_record(page, part, profiles, shown_strips), (8.0, height))

    ranked = stations.sort_values("blowing_snow_h", ascending=False, kind="stable")["station"]
    for name in ranked[: _MOST_RECORDS_DRAWN if found.profiles else 1]:
        add(f"The record at {name}", (found.spells["station"] == name).to_numpy())
    snowy = events[events["weather"] == WORDS[BLOWING_SNOW]]
    if len(snowy) and np.ptp(starts) > 7 * _CLOSE_UP:
        longest = snowy.loc[snowy["duration_h"].idxmax()]
        near = (starts >= longest["start"] - _CLOSE_UP / 3) & (starts <= longest["end"] + _CLOSE_UP / 3)
        add(
            f"The longest blowing snow, at {longest['station']}", near & (found.spells["station"] == longest["station"])
        )


def _add_sums(report: Report, spells: pd.DataFrame, events: pd.DataFrame, stations: pd.DataFrame) -> None:
    months = monthly_hours(spells)
    summed = ", summed over the stations" if len(stations) > 1 else ""
    report.plot(f"Monthly hours{summed}", lambda page: plots.draw_months(page.subplots(), months), (8.0, 2.6))
    if (spells["wind_direction_deg"].notna() & (spells["wind_speed_m_s"] > 0)).any():
        report.plot(f"Wind by class{summed}, without calms", lambda page: plots.draw_roses(page, spells), (8.0, 3.2))
    headings = {"station": "Station", **_HOURS, "blowing_snow_pct": "Blowing snow (%)", "fog_pct": "Fog or mist (%)"}
    report.table("Stations", _headed(stations, headings | _COVERAGE), "True fog has a visibility under 1 km.")
    if len(events):
        headings = {"station": "Station", "weather": "Weather", "start": "Start (UTC)", "duration_h": "Duration (h)"}
        headings |= {"peak_wind_m_s": "Peak wind (m/s)", "lowest_visibility_m": "Lowest visibility (m)"}
        longest = events.sort_values("duration_h", ascending=False, kind="stable").groupby("weather")
        longest = longest.head(_LONGEST_EVENTS // 2).sort_values("weather", kind="stable")
        longest["weather"] = longest["weather"].map(dict(zip(WORDS, LABELS, strict=True)))
        report.table("The longest events", _headed(longest, headings | {"greatest_depth_m": "Greatest depth (m)"}))
    if len(months) <= 36:
        report.table("Hours by month", _headed(months, {"month": "Month", **_HOURS, **_COVERAGE}))


def _headed(table: pd.DataFrame, headings: dict[str, str]) -> dict[str, pd.Series]:
    return {heading: table[name] for name, heading in headings.items() if name in table}


def _add_loeb(report: Report, found: Findings) -> None:
    if found.clear_sky is None or found.by_loeb is None:
        return
    report.heading("From the ceilometer")
    levels = found.clear_sky
    if (levels["from"] == "McMurdo").any():
        report.caution(
            "The record has too little clear air to estimate the clear-sky backscatter, so McMurdo's "
            f"{MCMURDO_CLEAR_SKY:g} was used. It differs between instruments: give yours (CLEAR_SKY)."
        )
    columns = {"Station": levels.index, f"Level, {BACKSCATTER_UNIT}": levels["level"], "From": levels["from"]}
    report.table("Clear-sky backscatter at 10 to 20 m", columns)
    if found.model:
        counts = Confusion.of(found.spells["code"], found.by_loeb, KNOWN).counts
        columns = {
            "By the model": LABELS[:UNKNOWN],
            **{f"Loeb: {LABELS[code].lower()}": counts[:, code] for code in KNOWN},
        }
        report.table("Records by both methods", columns)
    if len(depths := found.spells["depth_m"].dropna()):
        report.text(
            f"The blowing snow layer has a top in {counted(len(depths), 'record')}: at {shown(depths.median())} m in "
            f"the median and {shown(depths.max())} m at most. These depths are not validated against observations."
        )
