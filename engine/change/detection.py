"""Daily SWE change: one row for each pair of days, for the whole map or zone by zone."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date

import numpy as np

from ..analysis.zones import zones_on
from ..errors import InputError
from ..io.blocks import run_blocks
from ..io.description import sensor_changes, stack_tags
from ..io.grid import Extent
from ..io.opening import StackInput
from ..io.stack import Stack
from ..io.staging import FilePath, Staging
from ..io.tables.writing import write_table
from ..io.writer import StackWriter, Writers
from ..io.zones import ZoneInput, read_zones
from ..learning.loading import load_model, shipped
from ..progress import SILENT, Progress
from ..report.builder import Report
from .comparison import SUMS, Comparison
from .detection_report import detection_report
from .source import check_amounts, open_swe, pairs_of
from .verdicts import Rules, events
from .vocabulary import HANDOVER, NEGLIGIBLE_MM, NO, TASK, UNCERTAIN, YES

# Beyond this, the order of the additions shows, and with it the size of the blocks.
_DECIMALS = 6


@dataclass(frozen=True)
class SweChange:
    """`table` holds the columns of the output. The counts are of its rows."""

    report: Report
    table: dict[str, np.ndarray]
    pairs: int
    changed: int
    unchanged: int
    uncertain: int


def detect_swe_change(
    source: StackInput,
    output: FilePath | None = None,
    *,
    lag: int = 1,
    zones: ZoneInput | None = None,
    variable: str | None = None,
    unit: str | None = None,
    extent: Extent | None = None,
    start: date | None = None,
    end: date | None = None,
    negligible_mm: float = NEGLIGIBLE_MM,
    model: FilePath | None = None,
    change_map: FilePath | None = None,
    outside_map: FilePath | None = None,
    report: FilePath | None = None,
    progress: Progress = SILENT,
) -> SweChange:
    """Compares each day with the one `lag` days before it.

    `change_map` is a stack of 1 − similarity, dated by the later day. `outside_map` is the share of pairs in which a
    cell held more SWE than the model was trained on.
    """
    network = load_model(model, task=TASK) if model else shipped(TASK)
    rules = Rules.of(network)
    opened = open_swe(
        source,
        variable,
        unit=unit,
        extent=extent,
        start=start,
        end=end,
        cell_m=rules.cell_size_m,
        progress=progress.part(0, 0.05),
    )
    stack, shapes = opened.stack, read_zones(zones) if zones else None
    first, second = pairs_of(stack, lag)
    cover = zones_on(shapes, stack.grid) if shapes else None
    whole_grid = bool(change_map or outside_map)
    work = Comparison(stack, first, second, network, rules, cover, whole_grid, bool(change_map))
    inputs = [*stack.files, *(shapes.files if shapes else ()), *([model] if model else [])]
    with Staging([output, change_map, outside_map, report], inputs) as staging:
        sums, by_cell, peak_mm = _compare(work, staging, change_map, progress.part(0.05, 0.9))
        total = {name: float(values.sum()) for name, values in sums.items()}
        if not total["cells"]:
            raise InputError(
                f"{stack.label} has no cell {'within the zones ' if cover else ''}that is valid on both days of any "
                "pair: all are masked as water, mountains or no data. Choose another area."
            )
        check_amounts(opened, peak_mm, total["swe"] / total["area"], total["snowy"] / total["cells"], unit is not None)
        table = _table(work, sums, negligible_mm)
        with np.errstate(invalid="ignore"):
            cell_means = dict(zip(SUMS[1:4], by_cell[1:] / by_cell[0], strict=True))
        if output:
            write_table(staging[output], table)
        if outside_map:
            with StackWriter(staging[outside_map], stack.grid, ["outside_training_range"], "fraction") as writer:
                writer.write(cell_means["outside"])
        summary = detection_report(table, opened, work, 1 - cell_means["similarity"], lag, negligible_mm)
        summary.save(staging, report, progress.part(0.9, 1))
    counts = (int(np.count_nonzero(table["changed"] == word)) for word in (YES, NO, UNCERTAIN))
    return SweChange(summary, table, len(table["date"]), *counts)


def _compare(
    work: Comparison, staging: Staging, change_map: FilePath | None, progress: Progress
) -> tuple[dict[str, np.ndarray], np.ndarray, float]:
    """Each of `SUMS` by pair and zone, the first four by cell, and the deepest SWE."""
    stack = work.stack
    sums = np.zeros((len(work.first), len(SUMS), len(work.cover.names) if work.cover else 1))
    by_cell, peak_mm = np.zeros((4, *stack.grid.shape)), 0.0
    dates, tags = list(stack.dates[work.second]), stack_tags(stack)
    with Writers(staging, stack.grid) as files:
        write = files.open(change_map, dates, variable="change", tags=tags)
        for block, found in run_blocks(work, work.blocks(), progress):
            sums[block.bands] += found.sums
            by_cell[(slice(None), *block.window.slices)] += found.by_cell
            peak_mm = max(peak_mm, found.peak_mm)
            if found.change is not None:
                write(found.change, block)
    return dict(zip(SUMS, sums.transpose(1, 2, 0), strict=True)), by_cell, peak_mm


def _table(work: Comparison, sums: dict[str, np.ndarray], negligible_mm: float) -> dict[str, np.ndarray]:
    """`sums` are (zone, pair). A pair that has no valid cell in a zone gives no row there."""
    with np.errstate(invalid="ignore"):
        similarity, ssim, outside = (
            (sums[name] / sums["cells"]).round(_DECIMALS) for name in ("similarity", "ssim", "outside")
        )
        mean_mm = (sums["swe"] / sums["area"]).round(3)
        # Adding zero turns −0.0 into 0.0.
        change_mm = ((sums["swe"] - sums["previous_swe"]) / sums["area"]).round(3) + 0.0
    earlier_mm = np.full(change_mm.shape, np.nan)
    _, later, earlier = np.intersect1d(work.first, work.second, return_indices=True)
    earlier_mm[:, later] = change_mm[:, earlier]
    zone, pair = np.nonzero(sums["area"] > 0)
    dates = work.stack.dates
    return {
        **({"zone": np.array(work.cover.names, object)[zone]} if work.cover else {}),
        "date": dates[work.second[pair]],
        "previous_date": dates[work.first[pair]],
        "similarity": similarity[zone, pair],
        "ssim": ssim[zone, pair],
        "changed": work.rules.verdicts(similarity, ssim)[zone, pair],
        "event": events(change_mm, earlier_mm, negligible_mm)[zone, pair],
        "mean_swe_mm": mean_mm[zone, pair],
        "swe_change_mm": change_mm[zone, pair],
        "area_km2": (sums["area"][zone, pair] / 1e6).round(1),
        "outside_fraction": outside[zone, pair],
        "sensor": _sensors(work.stack, dates[work.first[pair]], dates[work.second[pair]]),
    }


def _sensors(stack: Stack, previous_dates: np.ndarray, dates: np.ndarray) -> np.ndarray:
    """The sensor of each pair where the product says; both if it changes between the two days."""
    changes = sensor_changes(stack)
    initial = changes[0].before if changes else getattr(stack.bands[0], "sensor", "") or None
    names = np.array([initial, *(change.after for change in changes)], object)
    starts = np.array([change.date for change in changes], "datetime64[D]")
    before, after = (names[np.searchsorted(starts, days, "right")] for days in (previous_dates, dates))
    return np.array(
        [old if old == new else f"{old}{HANDOVER}{new}" for old, new in zip(before, after, strict=True)], object
    )
