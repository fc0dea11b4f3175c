"""Any map or stack against stations."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import InputError
from ..io.description import describe
from ..io.held import held_quantity
from ..io.opening import StackInput, open_raster, open_stack
from ..io.stack import Stack
from ..io.staging import FilePath, Staging
from ..io.steps import step_of
from ..io.tables.headers import words_in
from ..io.tables.observations import Observations, read_observations
from ..io.tables.quantities import DATE, LAT, LON, OBSERVED, SNOW, VALIDATED, Quantity
from ..io.tables.source import AUTOMATIC, Reading, TableInput
from ..io.tables.writing import write_table
from ..io.wording import counted
from ..io.zones import ZoneInput, read_zones
from ..learning.scores import regression_scores
from ..progress import SILENT, Progress
from ..report.builder import Report
from .sampling import sample_stacks, why_unknown
from .station_records import checked_records, require_one_of
from .validation_groups import groups_of
from .validation_report import Comparison, validation_report

_STATISTICS = {"mean", "maximum", "cv", "anomaly"}


@dataclass(frozen=True)
class Validation:
    """The scores of the first map. `bias` is estimated minus observed, and `pairs` has one row per comparison."""

    report: Report
    pairs: pd.DataFrame
    count: int
    r2: float
    rmse: float
    mae: float
    bias: float


def validate_map(
    source: StackInput,
    stations: TableInput,
    output: FilePath | None = None,
    *,
    quantity: str | None = None,
    variable: str | None = None,
    unit: str | None = None,
    day: date | None = None,
    other: StackInput | None = None,
    other_variable: str | None = None,
    other_unit: str | None = None,
    zones: ZoneInput | None = None,
    classes: StackInput | None = None,
    reading: Reading = AUTOMATIC,
    bilinear: bool = False,
    snow_only: bool = False,
    checks: bool = True,
    report: FilePath | None = None,
    progress: Progress = SILENT,
) -> Validation:
    """`quantity` is `depth`, `swe` or `density`; any other is compared by naming its column as `observed` in `reading`.

    With `other`, both maps are scored on the records that both cover. `snow_only` leaves out stations without snow.
    """
    prefer = [quantity] if quantity else list(VALIDATED)
    first = open_stack(source, variable, prefer=prefer, unit=unit, day=day, progress=progress.part(0, 0.05))
    named = OBSERVED.name in reading.columns
    needs = (LON, LAT, *([DATE] if first.is_dated else []), *([OBSERVED] if named else []))
    observations = read_observations(
        stations, needs, (DATE, *([] if named else SNOW)), reading, progress.part(0.05, 0.3)
    )
    records = checked_records(observations, checks)
    measured = OBSERVED if named else _measured(first, quantity, replace(observations, frame=records.frame))
    shown_unit = measured.unit or first.unit
    maps = {"estimated": _comparable(first, measured, shown_unit, "UNIT")}
    if other is not None:
        second = open_stack(other, other_variable, prefer=[measured.key.lower()], unit=other_unit, day=day)
        maps["other"] = _comparable(second, measured, shown_unit, "OTHER_UNIT")
    outlines, codes = None if zones is None else read_zones(zones), None if classes is None else open_raster(classes)
    files = [file for one in filter(None, [observations, *maps.values(), outlines, codes]) for file in one.files]
    with Staging([output, report], files) as staging:
        keys = [name for name in ("station", DATE.name, LON.name, LAT.name) if name in records.frame]
        pairs = records.frame[keys].assign(observed=records.frame[measured.name])[records.usable]
        left_out: list[tuple[str, str]] = []
        pairs = _kept(pairs, pairs["observed"].notna(), f"There is no usable {measured.label}.", left_out)
        if snow_only:
            pairs = _kept(pairs, pairs["observed"] > 0, "The station has no snow.", left_out)
        if pairs.empty:
            raise InputError(f"{observations.label} has no {measured.label} to compare with. Choose other stations.")
        pairs, cautions = _paired(pairs, maps, bilinear, left_out, progress.part(0.3, 0.7))
        pairs, groups = groups_of(pairs, outlines, codes)
        labels = {column: stack.label for column, stack in maps.items()}
        result = validation_report(
            Comparison(pairs, labels, measured.label, shown_unit, groups, first.grid.cell_size_m)
        )
        result.inputs |= {"Holds": describe(first), "Stations": observations.label}
        result.inputs |= {"Zones": outlines and list(map(Path, outlines.files)), "Classes": codes and codes.label}
        result.parameters |= {"Bilinear": bilinear, "Only stations with snow": snow_only, "Quality checks": checks}
        result.cautions += cautions
        records.explain(result)
        result.omissions += left_out
        if output:
            write_table(staging[output], pairs, progress.part(0.7, 0.85))
        result.save(staging, report, progress.part(0.85, 1))
    scores = regression_scores(pairs["observed"], pairs["estimated"])
    return Validation(result, pairs, scores.count, scores.r2, scores.rmse, scores.mae, scores.bias)


def _measured(stack: Stack, chosen: str | None, observations: Observations) -> Quantity:
    held = held_quantity(stack)
    quantity = VALIDATED.get(chosen or held)
    if quantity is None and held:
        raise InputError(f"{stack.label} holds {held.replace('_', ' ')}. Choose a column to compare (OBSERVED_FIELD).")
    if quantity is None:
        require_one_of(observations, list(VALIDATED.values()))
        present = [one for one in VALIDATED.values() if one.name in observations.frame]
        in_name = [one for word, one in VALIDATED.items() if word in words_in(stack.label)]
        if len(in_name or present) > 1:
            raise InputError(
                f"{stack.label} does not say whether it holds depth, SWE or density, and {observations.label} has "
                "more than one. Choose the quantity (QUANTITY)."
            )
        quantity = (in_name or present)[0]
    require_one_of(observations, [quantity])
    return quantity


def _is_by_period(stack: Stack) -> bool:
    return stack.is_dated and len(stack) > 1 and np.datetime_data(step_of(stack.dates).dtype)[0] in "MY"


def _comparable(stack: Stack, measured: Quantity, unit: str, parameter: str) -> Stack:
    stated = VALIDATED.get(held_quantity(stack))
    if measured is not OBSERVED and stated not in (None, measured):
        raise InputError(f"{stack.label} holds {stated.label}, not {measured.label}. Choose maps of one quantity.")
    if not stack.is_dated and len(stack) > 1:
        raise InputError(f"{stack.label} has {len(stack)} bands without dates. Use one band, or a dated stack.")
    if _is_by_period(stack) and _STATISTICS.intersection(words_in(stack.names[0])):
        raise InputError(
            f"{stack.label} holds {stack.names[0]} over months or years, and a station record is of one day. "
            "Validate the daily stack; its scores are given by month and year."
        )
    if unit and not stack.unit and measured is not OBSERVED:
        raise InputError(f"{stack.label} does not state its unit. Choose it ({parameter}).")
    return stack.in_unit(unit) if unit and stack.unit else stack


def _kept(pairs: pd.DataFrame, rows: pd.Series, why: str, left_out: list[tuple[str, str]]) -> pd.DataFrame:
    if dropped := int((~rows).sum()):
        left_out.append((counted(dropped, "record"), why))
    return pairs[rows]


def _paired(
    pairs: pd.DataFrame, maps: Mapping[str, Stack], bilinear: bool, left_out: list[tuple[str, str]], progress: Progress
) -> tuple[pd.DataFrame, list[str]]:
    """The records at which every map is known, with each map's value and its residual; and cautions on the rest."""
    cautions = []
    for (column, stack), step in progress.parts(maps.items()):
        if (
            not stack.is_dated
            and DATE.name in pairs
            and pairs.drop_duplicates(["station", DATE.name])["station"].duplicated().any()
        ):
            raise InputError(f"{stack.label} has no date, and the stations have several. Give the map's date (DATE).")
        if _is_by_period(stack):
            cautions.append(
                f"{stack.label} has one map a month or year, and each was compared with the records of its own day. "
                "If the maps are means over their periods, the scores do not hold."
            )
        values = sample_stacks({column: stack}, pairs, bilinear=bilinear, progress=step)[column]
        gaps = why_unknown(stack, pairs, values)
        left_out += [(counted(count, "record"), why) for count, why in gaps if count]
        if np.isnan(values).all():
            raise InputError(f"{stack.label} has no value at any station on its dates. It may be masked there.")
        masked = gaps[-1][0] / (gaps[-1][0] + np.count_nonzero(~np.isnan(values)))
        if masked > 0.1:
            cautions.append(
                f"{stack.label} has no value for {masked:.0%} of the records on its grid and dates. The scores say "
                "nothing about those."
            )
        residual = (values - pairs["observed"]).astype(np.float32)
        pairs = pairs.assign(**{column: values, "residual" if column != "other" else f"{column}_residual": residual})
        pairs = pairs[~np.isnan(values)]
    return pairs.reset_index(drop=True), cautions
