"""Trains a classifier of blowing snow and fog on a site's own observations, and scores it on what it never saw."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import InputError
from ..io.staging import FilePath, Staging
from ..io.tables.observations import missing
from ..io.tables.source import AUTOMATIC, Reading, TableInput, table_files
from ..io.wording import counted, period_text
from ..learning.card import Card
from ..learning.conversion import to_model
from ..learning.folds import grouped_folds, splits
from ..learning.samples import Samples
from ..learning.scores import Confusion
from ..progress import SILENT, Progress
from ..report.builder import Report
from . import loeb
from .backscatter import Profiles
from .classes import BLOWING_SNOW, FOG, KNOWN, LABELS, MODEL_CLASSES, TASK, UNKNOWN, WORDS
from .features import CONTEXT, SENSORS, Context, measured
from .pairs import compare_pairs
from .procedure import QUARTERS, Procedure, event_folds, event_groups, paper_test_part
from .quantities import LABELLED_COLUMNS, OBSERVED
from .records import Records, observed_classes, read_records
from .screening import PAPER_FEATURES, PAPER_GATES, UNITS, Screening, screen
from .timeline import Timeline
from .training_report import Study, training_report

FEWEST_EXAMPLES = 8
MOST_RECORDS = 3_000_000
_SPLITS = {"stations": "Stations held out", "events": "Events held out", "random": "Random quarter, as in the paper"}


@dataclass(frozen=True)
class Trained:
    """`confusion` is that of the held-out records."""

    report: Report
    confusion: Confusion

    @property
    def f1_blowing_snow(self) -> float:
        return float(self.confusion.f1[BLOWING_SNOW])

    @property
    def f1_fog(self) -> float:
        return float(self.confusion.f1[FOG])


def train_blowing_snow(
    source: TableInput,
    output: FilePath,
    *,
    report: FilePath | None = None,
    learner: str = "adaboost",
    features: str = "paper",
    hold_out: str = "auto",
    balance: str = "auto",
    learners: int = 50,
    repeats: int = 100,
    clear_sky: float | None = None,
    seed: int = 0,
    reading: Reading = AUTOMATIC,
    progress: Progress = SILENT,
) -> Trained:
    """The words for `learner`, `features`, `hold_out` and `balance` are in `classes`.

    With `hold_out="random"` the model that is saved is the paper's, from three quarters of the records. Otherwise it
    is trained on all of them, after the same procedure has been scored on each held-out quarter.
    """
    if features == "context" and learner != "lightgbm":
        raise InputError("The context features have gaps wherever the record has, which only LEARNER=lightgbm takes.")
    procedure = Procedure(
        learner, balance == "paper" or (balance, learner) == ("auto", "adaboost"), learners, repeats, seed
    )
    with Staging([output, report], table_files(source, reading.sites)) as staging:
        records = read_records(source, reading, progress.part(0, 0.05), LABELLED_COLUMNS)
        frame, samples, screening = _labelled(records, features)
        hold_out, folds = _folds(frame, samples.target, hold_out, seed)
        tested = paper_test_part(samples.target, frame["time"].to_numpy(), seed)
        parts = [(~tested, tested), *(splits(folds) if folds is not None else [])]
        share = 0.8 / (len(parts) + (folds is not None))
        found = {split: np.full(len(samples), UNKNOWN) for split in dict.fromkeys((hold_out, "random"))}
        for number, (training, scored) in enumerate(parts):
            _require_examples(samples.target[training], f"With a quarter held out, {records.observations.label}", 2)
            outcome = procedure.run(
                samples.take(training), progress.part(0.05 + number * share, 0.05 + (number + 1) * share)
            )
            found[hold_out if number else "random"][scored] = outcome.fitted.predict(samples.take(scored))
        if folds is not None:
            outcome = procedure.run(samples, progress.part(0.85 - share, 0.85))
        by_split = {_SPLITS[split]: classes for split, classes in found.items()}
        confusions = {
            split: Confusion.of(samples.target, one, KNOWN, LABELS[:UNKNOWN]) for split, one in by_split.items()
        }
        to_model(outcome.fitted, _card(records, frame, procedure, confusions)).save(staging[output])
        pairs = compare_pairs(outcome.samples, learners, seed, progress.part(0.85, 0.92)) if report else []
        study = Study(records, frame, samples, screening, procedure, outcome, by_split, pairs, *_loeb(frame, clear_sky))
        result = Trained(training_report(study), confusions[_SPLITS[hold_out]])
        result.report.save(staging, report, progress.part(0.92, 1))
    return result


def _labelled(records: Records, features: str) -> tuple[pd.DataFrame, Samples, Screening]:
    """The records that have a label and every sensor that the model will need, in order of station and time."""
    frame, label = records.frame, records.observations.label
    if OBSERVED.name not in frame:
        raise missing(records.observations.table, OBSERVED)
    timeline, observed = Timeline(frame), observed_classes(frame[OBSERVED.name])
    rows = timeline.order[((observed != UNKNOWN) & (timeline.durations_s > 0))[timeline.order]]
    if len(rows) > MOST_RECORDS:
        raise InputError(f"{label} has {len(rows):,} labelled records, and {MOST_RECORDS:,} is the most. Use fewer.")
    _require_examples(observed[rows], label, FEWEST_EXAMPLES)
    screening = screen(frame.iloc[rows], observed[rows])
    names = {
        "paper": [name for name in PAPER_FEATURES if name in screening.candidates],
        "screened": [name for name in screening.candidates if name not in screening.redundant],
        "context": [*SENSORS, *(name for name in PAPER_GATES if name in screening.candidates)],
    }[features]
    if absent := [name for name in names or PAPER_FEATURES if name not in screening.candidates]:
        raise InputError(f"{label} lacks {', '.join(absent)} in most records of a class. Add what was measured.")
    columns = measured(frame, names)
    kept = rows[np.isfinite([column[rows] for column in columns.values()]).all(axis=0)]
    _require_examples(observed[kept], f"Without the records that lack a measurement, {label}", FEWEST_EXAMPLES)
    for count, why in (
        (len(frame) - len(rows), "have no label or repeat a time"),
        (len(rows) - len(kept), "lack a measurement"),
    ):
        if count:
            records.omissions.append((counted(count, "record"), f"They {why}."))
    columns = {name: column[kept] for name, column in columns.items()}
    if features == "context":
        context = Context(frame, timeline)
        blocks = [context.features(block) for block in np.array_split(kept, len(kept) // 50_000 + 1)]
        columns |= {name: np.concatenate([block[name] for block in blocks]) for name in CONTEXT}
        del columns["visibility_m"]
    samples = Samples.of(columns, observed[kept], units=UNITS | CONTEXT)
    return frame.iloc[kept], samples, screening


def _require_examples(classes: np.ndarray, subject: str, fewest: int) -> None:
    counts = np.bincount(classes, minlength=len(KNOWN))
    if counts.min() < fewest:
        scarce = int(counts.argmin())
        held = ", ".join(f"{count:,} {word}" for count, word in zip(counts, WORDS, strict=False))
        raise InputError(
            f"{subject} has {'too few' if counts[scarce] else 'no'} examples of {LABELS[scarce].lower()} ({held}). "
            "Add a period or a station that has it, or use the pretrained model."
        )


def _folds(frame: pd.DataFrame, classes: np.ndarray, hold_out: str, seed: int) -> tuple[str, np.ndarray | None]:
    """Unless told otherwise, stations are held out if each class is found at three or more of them."""
    timeline = Timeline(frame)
    if hold_out == "auto":
        spread = min(len(np.unique(timeline.stations[classes == code])) for code in KNOWN)
        hold_out = "stations" if spread >= 3 else "events"
    if hold_out == "stations":
        return hold_out, grouped_folds(timeline.stations, QUARTERS, seed)
    return hold_out, event_folds(event_groups(timeline, classes), classes, seed) if hold_out == "events" else None


def _loeb(frame: pd.DataFrame, clear_sky: float | None) -> tuple[str, np.ndarray]:
    profiles = Profiles.of(frame)
    if profiles and loeb.supports_loeb(profiles):
        levels = loeb.clear_sky_levels(frame, profiles, clear_sky)["level"].loc[frame["station"]].to_numpy()
        return "Loeb", loeb.loeb_classes(frame, profiles, levels)
    return "Loeb's weather thresholds", loeb.weather_thresholds(frame)


def _card(records: Records, frame: pd.DataFrame, procedure: Procedure, confusions: dict[str, Confusion]) -> Card:
    period = period_text(*frame["time"].agg(["min", "max"]).to_numpy())
    stations = counted(frame["station"].nunique(), "station")
    leaning = "It was trained on balanced classes, so its probabilities overstate blowing snow and fog."
    return Card(
        TASK,
        title="Blowing snow and fog: your own model",
        classes=MODEL_CLASSES,
        credit=f"{len(frame):,} records of {records.observations.label}, at {stations}, {period}",
        split="Balancing and the choice among repeats never saw the records that were scored.",
        scores={split: confusion.summary() for split, confusion in confusions.items()},
        limits=(leaning,) if procedure.balance else (),
        settings=vars(procedure),
    )
