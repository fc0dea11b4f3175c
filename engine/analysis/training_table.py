"""Stations and any static and dated rasters become a table to train a model on."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import InputError
from ..io.description import describe
from ..io.opening import StackInput, open_raster
from ..io.stack import Stack
from ..io.staging import FilePath, Staging
from ..io.tables.observations import read_observations
from ..io.tables.quantities import DATE, LAT, LON, SNOW
from ..io.tables.source import AUTOMATIC, Reading, TableInput
from ..io.tables.writing import write_table
from ..io.wording import counted
from ..progress import SILENT, Progress
from ..report.builder import Report
from .predictors import holding_days, kind_of, open_predictors, without_date
from .sampling import cell_means, refuse_apart, sample_stacks, why_unknown
from .station_records import checked_records


@dataclass(frozen=True)
class TrainingTable:
    """`complete` counts the rows in which every predictor is known."""

    report: Report
    frame: pd.DataFrame
    predictors: tuple[str, ...]
    rows: int
    complete: int


def sample_predictors(
    stations: TableInput,
    rasters: Sequence[StackInput],
    output: FilePath | None = None,
    *,
    reading: Reading = AUTOMATIC,
    bilinear: bool = False,
    classes: Collection[str] = (),
    angles: Collection[str] = (),
    static: Collection[str] = (),
    grid: StackInput | None = None,
    checks: bool = True,
    report: FilePath | None = None,
    progress: Progress = SILENT,
) -> TrainingTable:
    """The stations' rows with a column for each variable or named band; with `grid`, their means per cell and day.

    `classes`, `angles` and `static` name the predictors that are such. A static one holds on every date.
    """
    stacks = _opened(rasters, classes, angles, static, progress.part(0, 0.1))
    cells = None if grid is None else open_raster(grid)
    dated = any(stack.is_dated for stack in stacks.values())
    needs = (LON, LAT, DATE) if dated else (LON, LAT)
    observations = read_observations(stations, needs, (DATE, *SNOW), reading, progress.part(0.1, 0.3))
    files = [file for stack in filter(None, [*stacks.values(), cells]) for file in stack.files]
    with Staging([output, report], [*observations.files, *files]) as staging:
        records = checked_records(observations, checks)
        frame, taken = records.frame, {name.casefold() for name in records.frame}
        headers = {name: f"{name}_raster" if name.casefold() in taken else name for name in stacks}
        ages = {name: holding_days(name, stack) for name, stack in stacks.items()}
        kinds = {"classes": classes, "angles": angles}
        values: dict[str, np.ndarray] = {}
        for (name, stack), step in progress.part(0.3, 0.8).parts(stacks.items()):
            values |= sample_stacks(
                {name: stack}, frame, bilinear=bilinear, max_age_days=ages[name], progress=step, **kinds
            )
        sampled = pd.concat([frame, pd.DataFrame({headers[name]: values[name] for name in stacks})], axis=1)
        if cells is not None:
            refuse_apart(cells, frame[LON.name].to_numpy(), frame[LAT.name].to_numpy(), None)
            listed = ([headers[name] for name in chosen] for chosen in (classes, angles))
            sampled = cell_means(sampled, cells.grid, *listed)
        complete = int(sampled[list(headers.values())].notna().all(axis=1).sum())
        places = counted(sampled["station"].nunique(), "cell" if cells else "station")
        result = Report(
            "Predictors at stations",
            f"{counted(len(sampled), 'row')} from {places} with {counted(len(stacks), 'predictor')}; "
            f"{complete:,} of the rows have them all.",
            inputs={"Stations": observations.label, **{headers[name]: one.label for name, one in stacks.items()}},
            parameters={
                "Sampling": "bilinear" if bilinear else "the cell that holds the station",
                "Averaged on the grid of": cells.label if cells else None,
                "Quality checks": checks,
            },
        )
        if complete < len(sampled) / 2:
            sparsest = min(stacks, key=lambda name: np.count_nonzero(~np.isnan(values[name])))
            result.caution(f"Most rows lack a predictor, and {headers[sparsest]} is the one most often unknown.")
        for name in (name for name in stacks if headers[name] != name):
            result.caution(f"The stations have a column {name} already, so the raster's is called {headers[name]}.")
        records.explain(result)
        result.table("Predictors", _summary(stacks, sampled, headers, classes, angles))
        for name, stack in stacks.items():
            for count, why in why_unknown(stack, frame, values[name], ages[name]):
                if count:
                    result.left_out(f"{headers[name]} in {counted(count, 'record')}", why)
        if output:
            write_table(staging[output], sampled, progress.part(0.8, 1))
        result.save(staging, report)
    return TrainingTable(result, sampled, tuple(headers.values()), len(sampled), complete)


def _opened(
    rasters: Sequence[StackInput],
    classes: Collection[str],
    angles: Collection[str],
    static: Collection[str],
    progress: Progress,
) -> dict[str, Stack]:
    if not rasters:
        raise InputError("Choose at least one raster (RASTERS) or a folder of them (FOLDER).")
    stacks = open_predictors(rasters, classes, progress)
    for name in [*classes, *angles, *static]:
        if name not in stacks:
            raise InputError(f"No raster is called {name!r}. The predictors are {', '.join(stacks)}.")
        if name in static and len(stacks[name]) > 1:
            raise InputError(f"{stacks[name].label} has {len(stacks[name])} dates, so {name} cannot be static.")
    return {name: without_date(stack) if name in static else stack for name, stack in stacks.items()}


def _summary(
    stacks: dict[str, Stack],
    sampled: pd.DataFrame,
    headers: dict[str, str],
    classes: Collection[str],
    angles: Collection[str],
) -> pd.DataFrame:
    rows = [
        {
            "Column": headers[name],
            "Holds": describe(stack),
            "Kind": kind_of(name, classes, angles),
            "Known": sampled[headers[name]].count(),
            "Lowest": sampled[headers[name]].min(),
            "Highest": sampled[headers[name]].max(),
        }
        for name, stack in stacks.items()
    ]
    return pd.DataFrame(rows)
