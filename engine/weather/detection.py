"""Blowing snow and fog in station records: each record's class, the events, and each station's frequencies."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import InputError
from ..io.staging import FilePath, Staging
from ..io.tables.source import AUTOMATIC, Reading, TableInput, table_files
from ..io.tables.writing import write_table
from ..learning.loading import load_model, shipped
from ..learning.model import Model
from ..progress import SILENT, Progress
from ..report.builder import Report
from . import loeb
from .backscatter import FINE_M, Profiles, layers_among, too_coarse
from .classes import BLOWING_SNOW, FOG, KNOWN, METHODS, TASK, UNKNOWN, WORDS
from .classification import SHIPPED, classify, needed_columns
from .detection_report import Findings, detection_report
from .features import SENSORS
from .records import Records, read_records
from .saturation import without_saturated_visibility
from .summaries import event_table, spells, station_table
from .timeline import Timeline


@dataclass(frozen=True)
class Detected:
    report: Report
    records: pd.DataFrame
    events: pd.DataFrame
    stations: pd.DataFrame

    @property
    def blowing_snow_hours(self) -> float:
        return float(self.stations["blowing_snow_h"].sum(min_count=1))

    @property
    def fog_hours(self) -> float:
        return float(self.stations["fog_h"].sum(min_count=1))

    @property
    def event_count(self) -> int:
        return len(self.events)


def detect_blowing_snow(
    source: TableInput,
    output: FilePath,
    *,
    events: FilePath | None = None,
    stations: FilePath | None = None,
    report: FilePath | None = None,
    method: str = "model",
    model: FilePath | None = None,
    trust_joblib: bool = False,
    clear_sky: float | None = None,
    pause_minutes: float = 30,
    reading: Reading = AUTOMATIC,
    progress: Progress = SILENT,
) -> Detected:
    """`method` is `model` (the pretrained one, unless `model` names a file) or `loeb`.

    `clear_sky` is the backscatter of clear air at 10 to 20 m in 10⁻⁴/(km sr); without it, it is estimated for each
    station. An interruption of up to `pause_minutes` does not end an event.
    """
    if method not in METHODS or (method == "loeb" and model):
        raise InputError("Choose the method model, with or without a model file of your own, or loeb without one.")
    with Staging([output, events, stations, report], table_files(source, reading.sites, model)) as staging:
        chosen = None
        if method == "model":
            chosen = load_model(model, task=TASK, trust_joblib=trust_joblib) if model else shipped(SHIPPED)
        needed = needed_columns(chosen) if chosen else list(loeb.SENSORS)
        records = read_records(source, reading, progress.part(0, 0.3), numbers=needed)
        # A model of the user's own may have learned from the very sensor.
        records = records if model else without_saturated_visibility(records)
        findings, columns = _examine(records, chosen, needed, clear_sky, 60 * pause_minutes, progress.part(0.3, 0.6))
        tables = [_beside(records, columns), event_table(findings.spells), station_table(findings.spells)]
        for path, table, part in zip((output, events, stations), tables, (0.6, 0.85, 0.85), strict=True):
            if path:
                unplaced = [] if "lon" in records.frame else ["lon", "lat"]
                write_table(staging[path], table.drop(columns=unplaced, errors="ignore"), progress.part(part, 0.85))
        result = Detected(detection_report(findings, *tables[1:]), *tables)
        result.report.parameters["Longest pause within an event (minutes)"] = pause_minutes
        result.report.save(staging, report, progress.part(0.85, 1))
    return result


def _examine(
    records: Records,
    model: Model | None,
    needed: list[str],
    clear_sky: float | None,
    pause_s: float,
    progress: Progress,
) -> tuple[Findings, dict[str, object]]:
    frame, timeline, profiles = records.frame, Timeline(records.frame), Profiles.of(records.frame)
    _check_inputs(records, profiles, model, needed)
    by_loeb = levels = outside = None
    if profiles and loeb.supports_loeb(profiles):
        levels = loeb.clear_sky_levels(frame, profiles, clear_sky)
        level = levels["level"].loc[timeline.names].to_numpy()[timeline.stations]
        by_loeb = loeb.loeb_classes(frame, profiles, level)
    if model:
        classified = classify(frame, timeline, model, progress)
        classes, probabilities, outside = classified.classes, classified.probabilities, classified.outside
    elif by_loeb is not None:
        # Thresholds know no doubt.
        classes = by_loeb
        probabilities = np.where(classes == UNKNOWN, np.nan, classes == np.array(KNOWN)[:, None])
    found = spells(frame, timeline, classes, pause_s)
    columns: dict[str, object] = {
        "weather": _words(classes, WORDS),
        **{f"p_{WORDS[code]}": probabilities[code].astype(float).round(4) for code in KNOWN},
        "true_fog": _flags(found["true_fog"], (classes == FOG) & found["visibility_m"].notna()),
        "event": pd.array(found["event"].where(found["event"] > 0), "Int64"),
    }
    if outside is not None:
        columns["outside_training"] = _flags(outside, classes != UNKNOWN)
    if profiles and by_loeb is not None:
        depths, tops = loeb.layer_depth(profiles, level)
        found["depth_m"] = np.where(classes == BLOWING_SNOW, depths, np.nan)
        columns["loeb"] = _words(by_loeb, WORDS)
        columns["layer_depth_m"] = found["depth_m"].to_numpy()
        columns["layer_top"] = _words(np.where(classes == BLOWING_SNOW, tops, 0), loeb.TOPS)
    return Findings(records, found, model, needed, outside, profiles, by_loeb, levels), columns


def _check_inputs(records: Records, profiles: Profiles | None, model: Model | None, needed: list[str]) -> None:
    """A sensor that is absent makes records unknown. A method that does not suit the table at all is refused."""
    label = records.observations.label
    lacking = [name for name in needed if name not in records.frame and name not in (*SENSORS, "wind_direction_deg")]
    if (layers_among(lacking) or not model) and profiles and profiles.thickness_m > FINE_M:
        raise InputError(f"{label}: {too_coarse(profiles.thickness_m)} The pretrained model needs no ceilometer.")
    if model and lacking:
        raise InputError(f"{model.name} needs {', '.join(lacking)}, which {label} lacks. Choose a model that suits it.")
    if not model and not loeb.supports_loeb(profiles):
        raise InputError(
            f"Loeb's method needs backscatter from 10 to 80 m, and no record of {label} has it. Add a ceilometer's "
            "files with “Prepare weather records”, or use the pretrained model (METHOD=model)."
        )


def _words(codes: np.ndarray, words: tuple[str, ...]) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, words)


def _flags(raised: np.ndarray, known: np.ndarray) -> pd.Categorical:
    return _words(np.where(known, raised, -1), ("no", "yes"))


def _beside(records: Records, columns: dict[str, object]) -> pd.DataFrame:
    """The user's rows with the findings. A column of theirs with the name of one of ours is kept under another."""
    given = records.observations.frame
    added = pd.DataFrame(columns, records.frame.index).reindex(given.index)
    added["weather"] = added["weather"].fillna(WORDS[UNKNOWN])
    given = given.rename(columns=lambda name: f"{name} (as given)" if name.casefold() in added else name)
    layers = list(layers_among(given.columns))
    return pd.concat([given.drop(columns=layers), added, given[layers]], axis=1)
