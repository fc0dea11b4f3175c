"""Station files as delivered become one dated point layer in our units."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..errors import InputError
from ..io.staging import FilePath, Staging
from ..io.tables.observations import Observations, read_observations
from ..io.tables.quantities import ACCUMULATED, DATE, DENSITY, DEPTH, ELEVATION, LAT, LON, SNOW, SWE, WEATHER
from ..io.tables.runs import factorized
from ..io.tables.source import AUTOMATIC, Reading, TableInput, table_files
from ..io.tables.writing import write_table
from ..io.wording import counted, period_text
from ..progress import SILENT, Progress
from ..report.builder import Report
from ..report.series import draw_series
from ..report.stations import draw_stations
from .station_records import Records, checked_records, require_one_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHOWN = (DEPTH, SWE, DENSITY)
_WORDS = {DEPTH.name: "depth", SWE.name: "SWE", DENSITY.name: "density"}
_LISTED_IN_REPORT = 1_000


@dataclass(frozen=True)
class ImportedStations:
    """`rejected` counts values; `frame` holds what is written."""

    report: Report
    frame: pd.DataFrame
    stations: int
    records: int
    rejected: int


def import_stations(
    source: TableInput,
    output: FilePath | None = None,
    *,
    reading: Reading = AUTOMATIC,
    position: tuple[float, float] | None = None,
    checks: bool = True,
    rejected: FilePath | None = None,
    report: FilePath | None = None,
    progress: Progress = SILENT,
) -> ImportedStations:
    """`position` is the longitude and latitude of a file's only station. A record with no value is not written."""
    with Staging([output, rejected, report], table_files(source, reading.sites)) as staging:
        wanted = (LON, LAT, ELEVATION, *SNOW, *WEATHER)
        observations = read_observations(source, (DATE,), wanted, reading, progress.part(0, 0.4))
        require_one_of(observations, SNOW)
        for quantity in SNOW:
            # Snow is what the user came for: a column of it that cannot be read is not merely noted.
            if any(note.startswith(f"The {quantity.label} was") for note in observations.notes):
                require_one_of(observations, [quantity])
        observations = _placed(observations, position)
        _add_daily_precipitation(observations)
        records = checked_records(observations, checks)
        measured = [one.name for one in (*SNOW, *WEATHER) if one.name in records.frame]
        known = np.any([records.frame[name].notna().to_numpy() for name in measured], axis=0)
        kept = known & records.usable
        if not kept.any():
            raise InputError(f"{observations.label} has no usable value: all are missing or rejected. Check the units.")
        frame = records.frame if kept.all() else records.frame[kept].reset_index(drop=True)
        listed = records.rejected.assign(row=observations.lines[records.rejected["row"]])
        listed = listed.rename(columns={"row": observations.table.row_word})
        stations = len(factorized(frame["station"].to_numpy())[1])
        result = _report(records, frame, stations, listed, checks)
        if empty := int(np.count_nonzero(records.usable & ~known)):
            result.left_out(counted(empty, "record"), "No value is left in them: each is missing or was rejected.")
        if output:
            write_table(staging[output], frame, progress.part(0.5, 0.9))
        if rejected:
            write_table(staging[rejected], listed, progress.part(0.9, 0.95))
        result.save(staging, report, progress.part(0.95, 1))
    return ImportedStations(result, frame, stations, len(frame), len(listed))


def _placed(observations: Observations, position: tuple[float, float] | None) -> Observations:
    frame = observations.frame
    if position is None:
        return observations
    if LON.name in frame or frame["station"].nunique() > 1:
        cause = "has positions of its own" if LON.name in frame else "holds several stations: list them in SITES"
        raise InputError(f"One position (LON, LAT) was given, but {observations.label} {cause}.")
    frame = frame.copy(deep=False)
    frame.insert(2, LON.name, float(position[0]))
    frame.insert(3, LAT.name, float(position[1]))
    return replace(observations, frame=frame)


def _add_daily_precipitation(observations: Observations) -> None:
    """A running total's rise since the day before. After a gap, or where it falls or is reset, the day is unknown."""
    frame = observations.frame
    if ACCUMULATED.name not in frame or "precipitation_mm" in frame:
        return
    series = observations.series
    order, daily = series.order, np.full(len(frame), np.nan)
    rise = np.diff(frame[ACCUMULATED.name].to_numpy()[order]).round(6)
    follows = (np.diff(series.day[order]) == 1) & (np.diff(series.site[order]) == 0) & (rise >= 0)
    daily[order[1:]] = np.where(follows, rise, np.nan)
    frame.insert(frame.columns.get_loc(ACCUMULATED.name), "precipitation_mm", daily)


def _report(records: Records, frame: pd.DataFrame, stations: int, listed: pd.DataFrame, checks: bool) -> Report:
    observations, dates = records.observations, frame["date"].to_numpy()
    shown = [one for one in _SHOWN if one.name in frame]
    period = period_text(dates.min(), dates.max())
    held = " and ".join(", ".join(_WORDS[one.name] for one in shown).rsplit(", ", 1))
    verdict = f"{counted(len(listed), 'value')} rejected" if len(listed) else "nothing was rejected"
    report = Report(
        "Imported stations",
        f"{counted(len(frame), 'record')} from {counted(stations, 'station')}, {period}, with {held}; "
        f"{verdict if checks or len(listed) else 'nothing was checked'}.",
        inputs={"Records": observations.label, "Positions": list(map(Path, observations.files[1:])) or "in the table"},
        parameters={"Quality checks": checks},
    )
    if LON.name not in frame:
        del report.inputs["Positions"]
        report.caution(
            f"{observations.label} has no coordinates, so the output is a table without points. Give a table of "
            "positions (SITES), or the station's longitude and latitude (LON, LAT)."
        )
    records.explain(report)
    report.plot("The stations, and their mean record", partial(_draw, frame))
    found = [one for one in (DATE, LON, LAT, ELEVATION, *SNOW, *WEATHER) if one.name in observations.columns]
    sources = {
        "Quantity": [one.label for one in found],
        "Column": [observations.columns[one.name] for one in found],
        "Unit there": [observations.units.get(one.name, "") for one in found],
        "Unit now": [one.unit for one in found],
    }
    report.table("Columns", sources)
    summary = {
        "Column": [one.name for one in shown],
        "Known values": [frame[one.name].count() for one in shown],
        "Mean": [frame[one.name].mean() for one in shown],
        "Highest": [frame[one.name].max() for one in shown],
    }
    report.table("Snow", summary, "Density is derived from SWE and depth where there is 5 cm of snow or more.")
    if records.twins:
        twins = dict(zip(("Station", "Repeats", "Distance (m)"), zip(*records.twins, strict=True), strict=True))
        report.table("Sites listed twice", twins, "The first is kept only on days that the second lacks.")
    if len(listed):
        note = "The Rejected values output lists them all." if len(listed) > _LISTED_IN_REPORT else ""
        report.table("Rejected values", listed.head(_LISTED_IN_REPORT).rename(columns=str.capitalize), note)
    return report


def _draw(frame: pd.DataFrame, figure: Figure) -> None:
    quantity = max(
        (one for one in _SHOWN[:2] if one.name in frame), key=lambda one: frame[one.name].count(), default=DENSITY
    )
    label = f"{quantity.label[0].upper()}{quantity.label[1:]} ({quantity.unit})"
    if LON.name in frame:
        places, record = figure.subplots(1, 2, width_ratios=(2, 3))
        peaks = frame.groupby([LON.name, LAT.name])[quantity.name].max().reset_index()
        lon, lat, highest = peaks.to_numpy().T
        draw_stations(places, lon, lat, highest, f"Highest ({quantity.unit})")
    else:
        record = figure.subplots()
    means = frame.groupby("date")[quantity.name].mean()
    draw_series(record, means.index.to_numpy(), {"": means.to_numpy()}, label)
