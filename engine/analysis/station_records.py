"""Station records ready for use: read, checked, completed, and without those that cannot be placed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..errors import InputError
from ..io.tables.checks import FLAGGED, RANGES, Screened, flagged_in, listed, screen
from ..io.tables.derived import complete, with_swe_from_pressure, with_values
from ..io.tables.observations import Observations, missing
from ..io.tables.quantities import Quantity
from ..io.tables.wrong_units import refuse_wrong_units
from ..io.wording import counted
from ..report.builder import Report

_REASONS = {
    "no date": "The record's date is empty.",
    "no position": "The record has no coordinates, or its station is not in the table of positions.",
    FLAGGED: "The value failed one of NOAA's quality checks.",
    "out of range": "Negative, or beyond anything ever measured.",
    "repeated record": "The same station and time again; the first was kept.",
    "conflicting records": "The same station and time with values more than 10% apart.",
    "spike": "Over 60 cm of depth or 100 mm of SWE away from the records on both sides, which agree.",
    "impossible density": "Lighter than 20 kg/m³ or denser than ice.",
    "same site as another station": "A station nearby has the same record, and a longer one.",
}


@dataclass(frozen=True)
class Records:
    """`frame` has every row of `observations`, and `usable` marks those with a date and a position, if any has one."""

    observations: Observations
    frame: pd.DataFrame
    usable: np.ndarray
    rejected: pd.DataFrame
    twins: tuple[tuple[str, str, float], ...]

    def explain(self, report: Report) -> None:
        """Add what the reader noted, and what was rejected and why."""
        for note in self.observations.notes:
            report.caution(note)
        for reason, count in self.rejected["reason"].value_counts(sort=False).items():
            noun = "record" if str(reason).startswith("no ") else "value"
            report.left_out(f"{counted(count, noun)}: {reason}", _REASONS[str(reason)])


def checked_records(observations: Observations, checks: bool = True) -> Records:
    """Without `checks`, values are only completed: density and SWE are derived where they can be."""
    frame = with_swe_from_pressure(observations.frame)
    if checks:
        refuse_wrong_units(replace(observations, frame=frame))
        screened = screen(frame, observations.series, flagged_in(observations))
    else:
        values = {name: frame[name].to_numpy() for name in RANGES if name in frame and frame[name].dtype.kind == "f"}
        complete(values)
        screened = Screened(with_values(frame, values), listed(frame, flagged_in(observations)))
    lacking = {
        reason: frame[columns].isna().to_numpy().any(axis=1)
        for reason, columns in (("no date", ["date"]), ("no position", ["lon", "lat"]))
        if columns[0] in frame
    }
    usable = ~np.any([np.zeros(len(frame), bool), *lacking.values()], axis=0)
    if not usable.any():
        raise InputError(f"No record of {observations.label} has both a date and a position. Check those columns.")
    rejected = screened.rejected
    if not usable.all():
        keys = frame[[name for name in ("station", "date") if name in frame]]
        whole = [keys[rows].assign(row=np.flatnonzero(rows), column="", reason=why) for why, rows in lacking.items()]
        parts = [part for part in (rejected[usable[rejected["row"]]], *whole) if len(part)]
        rejected = pd.concat(parts).reindex(columns=rejected.columns).sort_values("row", kind="stable")
    return Records(observations, screened.frame, usable, rejected.reset_index(drop=True), screened.twins)


def require_one_of(observations: Observations, quantities: Sequence[Quantity]) -> None:
    """A column that was found but could not be read is the likelier cause, so its note comes first."""
    if not any(one.name in observations.frame for one in quantities):
        causes = [note for note in observations.notes for one in quantities if note.startswith(f"The {one.label} was")]
        raise InputError(causes[0]) if causes else missing(observations.table, *quantities)
