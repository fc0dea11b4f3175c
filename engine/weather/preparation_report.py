"""What went into a prepared table, what it lacks, and what was dropped on the way."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..io.instruments.recording import BACKSCATTER_UNIT
from ..io.wording import counted, listed, period_text
from ..report.builder import Report
from . import plots
from .backscatter import FINE_M, Profiles, too_coarse
from .classes import KNOWN, LABELS, UNKNOWN, WORDS
from .features import SENSORS
from .observer_log import Log
from .quantities import MEASUREMENTS
from .sources import Gathering

_MOST_CAUTIONS = 5


def preparation_report(table: pd.DataFrame, gathering: Gathering, log: Log | None) -> Report:
    sources, profiles, stations = gathering.sources, Profiles.of(table), table["station"].unique()
    present = [one for one in MEASUREMENTS if one.name in table and table[one.name].notna().any()]
    held = [one.label for one in present] + ([f"backscatter in {profiles.thickness_m} m layers"] if profiles else [])
    files = list(dict.fromkeys(source.label for source in sources))
    answer = (
        f"{counted(len(table), f'{gathering.step_s // 60}-minute mean')} at "
        f"{stations[0] if len(stations) == 1 else counted(len(stations), 'station')}, "
        f"{period_text(*table['time'].agg(['min', 'max']).to_numpy())}, with {', '.join(held) or 'no known value'}."
    )
    report = Report(
        "Prepared weather",
        answer,
        {"Files": listed(files), "Observer's log": log and log.label},
        {"Step (minutes)": gathering.step_s // 60, "Highest backscatter (m)": gathering.top_m if profiles else None},
        gathering.cautions[:_MOST_CAUTIONS],
        omissions=list(gathering.omissions),
    )
    _caution(
        report,
        table,
        gathering,
        profiles,
        [one.label for one in MEASUREMENTS if one.name in SENSORS and one not in present],
    )
    for why, counts in gathering.dropped.items():
        report.left_out(why[0].upper() + why[1:], f"{sum(counts.values()):,} in {listed(counts)}.")
    if len(stations) == 1:
        rows = 1 + bool(profiles) + 2 * bool(present)
        report.plot("The record", lambda page: plots.draw_record(page, table, profiles, {}), (8.0, 0.4 + 1.3 * rows))
    read = pd.DataFrame([(one.family, one.label, one.samples) for one in sources], columns=["Kind", "Files", "Samples"])
    report.table("What was read", read.groupby("Kind", as_index=False).agg({"Files": "nunique", "Samples": "sum"}))
    values = table.select_dtypes("number").drop(columns=["lon", "lat"], errors="ignore")
    values = values.iloc[:, : values.columns.str.match("(?!backscatter)").sum() + 2]
    columns = {"Column": list(values), "Known (%)": 100 * values.notna().mean(), "Lowest": values.min()}
    note = f"The two lowest layers of backscatter are shown, in {BACKSCATTER_UNIT}." if profiles else ""
    report.table("The columns", {**columns, "Median": values.median(), "Highest": values.max()}, note)
    if "observed" in table:
        labelled = [int((table["observed"] == word).sum()) for word in (*WORDS[:UNKNOWN], "")]
        report.table(
            "Observed weather", {"Class": [*(LABELS[code] for code in KNOWN), "No label"], "Records": labelled}
        )
    if log and (partial := int(np.sum(log.classes == UNKNOWN))):
        why = "A phenomenon lasted for only part of the period, or a duration is blank. Their records have no label."
        report.left_out(f"{partial:,} of the log's {counted(len(log.classes), 'period')}", why)
    return report


def _caution(
    report: Report, table: pd.DataFrame, gathering: Gathering, profiles: Profiles | None, absent: list[str]
) -> None:
    if len(gathering.cautions) > _MOST_CAUTIONS:
        report.caution(
            f"There are {len(gathering.cautions) - _MOST_CAUTIONS} more such remarks; see what was left out."
        )
    if profiles and profiles.thickness_m > FINE_M:
        report.caution(too_coarse(profiles.thickness_m))
    if absent:
        report.caution(f"There is no {' or '.join(absent)}, so the pretrained model will call every record unknown.")
    elif profiles:
        seen, felt = np.isfinite(profiles.values).any(axis=1), table["visibility_m"].notna().to_numpy()
        if (both := int(np.sum(seen & felt))) < 0.5 * seen.sum():
            report.caution(
                f"Only {both:,} of the {seen.sum():,} steps with backscatter have a visibility too. Nothing is "
                "interpolated: for hourly meteorology, choose steps of 60 minutes (STEP)."
            )
    if "lon" not in table:
        report.caution("No input gives a position, so the table has none. Give the site's LON and LAT to map it.")
    if any(source.family in ("raw Vaisala", "cl2nc") for source in gathering.sources):
        report.caution(
            f"Vaisala messages state neither site nor time zone. Their clock was taken as UTC"
            f"{f'{gathering.logger_offset_h:+g}' if gathering.logger_offset_h else ''} (LOGGER_UTC_OFFSET)."
        )
    lost = [f"{why} ({sum(counts.values()):,})" for why, counts in gathering.dropped.items() if "values" not in why]
    if lost:
        report.caution(f"Dropped: {'; '.join(lost)}.")
