"""Density and SWE for depth records at points."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ..errors import InputError
from ..io.blocks import resources, run_blocks
from ..io.opening import StackInput
from ..io.staging import FilePath, Staging
from ..io.tables.observations import Observations, read_observations
from ..io.tables.quantities import DATE, DENSITY, DEPTH, LAT, LON, SWE
from ..io.tables.source import AUTOMATIC, Reading, TableInput
from ..io.tables.writing import write_table
from ..io.tables.wrong_units import refuse_wrong_units
from ..progress import SILENT, Progress
from ..report.builder import Report
from .depth_maps import DepthTally, code_counts
from .estimation_report import estimation_report
from .model_report import add_model_use
from .predictors import Predictors
from .pretrained import Columns, DensityModel, Estimates
from .series import DEEPEST_CM, possible_depths, winter_and_day
from .station_winters import Calendar, station_calendars
from .words import NO_SNOW, OUTSIDE, SERIES, SINGLE, STATION_PREDICTORS

_NO_DEPTH, _IMPOSSIBLE, _NO_DATE, _SPIKE, _NO_PREDICTOR, _ONSET, _GAPS = range(1, 8)
_NOTES = (
    "",
    "no depth",
    f"depth is negative or over {DEEPEST_CM / 100:g} m",
    "no date or latitude",
    "depth jumps away from the days around it",
    "a predictor is unknown",
    "the onset of this winter's snow was not observed",
    "this winter's record has gaps",
)


@dataclass(frozen=True)
class SweEstimates:
    report: Report
    frame: pd.DataFrame
    estimated: int


def estimate_swe(
    records: TableInput,
    output: FilePath | None = None,
    *,
    reading: Reading = AUTOMATIC,
    hemisphere: str | None = None,
    model: FilePath | None = None,
    trust_joblib: bool = False,
    predictors: Sequence[StackInput] = (),
    report: FilePath | None = None,
    progress: Progress = SILENT,
) -> SweEstimates:
    """The same rows with density, SWE and their 80% intervals. `hemisphere` serves records without a latitude."""
    chosen, rasters = DensityModel.open(model, trust_joblib), Predictors.open(predictors, progress=progress.quiet)
    wants = [LON, LAT, SWE, DENSITY, *(one for one in STATION_PREDICTORS if one.name in chosen.predictors)]
    observations = read_observations(records, (DATE, DEPTH), wants, reading, progress.part(0, 0.2))
    refuse_wrong_units(observations)
    with Staging([output, report], [*observations.files, *rasters.files, *filter(None, [model])]) as staging:
        frame, lat = observations.frame, _latitudes(observations, hemisphere)
        given = _given(observations, chosen, rasters)
        found, notes = estimate_records(frame, lat, chosen, given, progress.part(0.2, 0.8))
        if np.isnan(found.code).all():
            raise InputError(f"No row of {observations.label} can be used ({_NOTES[notes[0]]}). Check its columns.")
        result = _with_estimates(frame, found, notes)
        if output:
            write_table(staging[output], result, progress.part(0.8, 0.95))
        counts = code_counts(found.code)
        page = estimation_report(result, lat, counts)
        page.inputs = {"Records": observations.label, "Model": chosen.model.name, "Predictors": rasters.names}
        page.parameters = {f"Column for {name}": header for name, header in observations.columns.items()}
        page.cautions += observations.notes
        DepthTally(deepest_cm=frame[DEPTH.name].max()).describe(page)
        for note, count in enumerate(np.bincount(notes)[:_ONSET]):
            if note and count:
                page.left_out(f"{count:,} rows", f"They are kept, without an estimate: {_NOTES[note]}.")
        add_model_use(page, chosen, counts, "Rows")
        page.save(staging, report, progress.part(0.95, 1))
    return SweEstimates(page, result, int(counts[SINGLE:].sum()))


def estimate_records(
    frame: pd.DataFrame,
    lat: np.ndarray,
    model: DensityModel,
    given: Columns,
    progress: Progress = SILENT,
    interval: bool = True,
) -> tuple[Estimates, np.ndarray]:
    """The estimates, and for each row the number of its note."""
    recorded, dates = frame["depth_cm"].to_numpy(float), frame["date"].to_numpy("datetime64[D]")
    depth, undated = possible_depths(recorded), np.isnat(dates) | np.isnan(lat)
    notes = np.select([np.isnan(recorded), np.isnan(depth), undated], [_NO_DEPTH, _IMPOSSIBLE, _NO_DATE], 0)
    day = np.where(undated, 0, winter_and_day(dates, lat)[1])
    found = model.single(np.where(undated, np.nan, depth), day, given, interval)
    work = partial(_series, model, depth, given, interval)
    calendars = station_calendars(frame, lat, resources().lanes)
    for calendar, (own_notes, records, estimates) in run_blocks(work, calendars, progress):
        notes[calendar.records] = own_notes
        if estimates:
            found.put(records, estimates)
    found.put(notes == _SPIKE, Estimates.unknown((), interval))
    notes[np.isnan(found.code) & ((notes == 0) | (notes >= _ONSET))] = _NO_PREDICTOR
    notes[found.code == NO_SNOW] = 0
    return found, notes


def _series(
    model: DensityModel, depth_cm: np.ndarray, given: Columns, interval: bool, calendar: Calendar
) -> tuple[np.ndarray, np.ndarray, Estimates | None]:
    winter = calendar.winter()
    reasons = np.select([winter.onset_missed(), winter.interrupted()], [_ONSET, _GAPS], 0)[calendar.place]
    notes = np.where(winter.spike[calendar.row, calendar.place], _SPIKE, reasons * model.has_series)
    chosen = (notes == 0) & (depth_cm[calendar.records] > 0) & model.has_series
    records = calendar.records[chosen]
    if not records.size:
        return notes, records, None
    wanted, entry = calendar.marked(chosen)
    first = records[np.unique(entry, return_index=True)[1]]
    found = model.series(winter, wanted, {name: values[first] for name, values in given.items()}, interval)
    return notes, records, Estimates(found.density[:, entry], found.code[entry])


def _latitudes(observations: Observations, hemisphere: str | None) -> np.ndarray:
    side = {"north": 1.0, "south": -1.0}.get(hemisphere or "", np.nan)
    if "lat" in observations.frame:
        return observations.frame["lat"].fillna(side).to_numpy(float)
    if not hemisphere:
        raise InputError(
            f"{observations.label} has no latitude, so the season is unknown. Choose the hemisphere (HEMISPHERE), the "
            "column (LAT_FIELD) or a table of positions (SITES)."
        )
    return np.full(len(observations.frame), side)


def _given(observations: Observations, model: DensityModel, rasters: Predictors) -> dict[str, np.ndarray]:
    """A model's further predictors, from the table's columns or else from rasters."""
    frame = observations.frame
    numeric = frame.select_dtypes("number")
    given = {name: frame[name].to_numpy(np.float32) for name in model.predictors if name in numeric}
    lacking = {name: unit for name, unit in model.predictors.items() if name not in given}
    if lacking and not (rasters.stacks and "lon" in frame):
        raise InputError(
            f"{model.model.name} needs {', '.join(lacking)}, which {observations.label} lacks. Add columns of these "
            "names, or rasters (PREDICTORS) and the stations' positions."
        )
    return given | (rasters.for_model(lacking).at(frame) if lacking else {})


def _with_estimates(frame: pd.DataFrame, found: Estimates, notes: np.ndarray) -> pd.DataFrame:
    density = found.density.astype(float).round(1)
    swe = np.where(found.code == NO_SNOW, 0.0, (density * frame["depth_cm"].to_numpy(float) / 100).round(2))
    code = np.nan_to_num(found.code, nan=NO_SNOW).astype(int)
    names = {SINGLE: "single_date", SERIES: "series"}
    names |= {code + OUTSIDE: name for code, name in names.items()}
    added = {
        "density_kg_m3": density[0],
        "swe_mm": swe[0],
        "density_low_kg_m3": density[1],
        "density_high_kg_m3": density[2],
        "swe_low_mm": swe[1],
        "swe_high_mm": swe[2],
        "model": _words(["", *names.values()], code),
        "outside_training": _words(["", "no", "no", "yes", "yes"], code),
        "note": _words(_NOTES, notes),
    }
    # The user's own columns of these names are kept beside ours.
    renamed = {}
    for name in frame:
        new = name
        while new.lower() in added or (new != name and new in frame):
            new = f"observed_{new}" if new in (SWE.name, DENSITY.name) else f"input_{new}"
        renamed[name] = new
    return frame.rename(columns=renamed).assign(**added)


def _words(words: Sequence[str], codes: np.ndarray) -> pd.Series:
    return pd.Series(np.array(words, object)[codes], dtype=object)
