"""Scores a snow map against lidar snow depth or another map, as Yang et al. (2023) do."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import InputError
from ..io import crs as systems
from ..io.blocks import Block, cut_space, run_blocks
from ..io.grid import Grid
from ..io.layer import RasterLayer
from ..io.opening import StackInput, open_raster, open_stack
from ..io.stack import Stack
from ..io.staging import FilePath, Staging
from ..io.wording import counted
from ..io.writer import StackWriter
from ..io.zones import ZoneInput, read_zones
from ..learning.reporting import add_detection_scores
from ..learning.scores import Detection
from ..progress import SILENT, Progress
from ..report.builder import Report, shown
from ..report.maps import add_map
from .agreement import THRESHOLDS_CM, Comparison, Tally, detection, reader
from .distance import Canopy, EdgeDistance, open_canopy
from .meadows import add_meadows, meadow_table
from .settings import AGREEMENT, CANOPY_ABOVE_M, EDGE_CLASSES, EDGE_LIMITS_M, SNOW_FROM_CM

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BYTES_PER_CELL = 48


@dataclass(frozen=True)
class Validation:
    """`scores` holds cell counts by part of the landscape. A score that is undefined is NaN."""

    report: Report
    scores: dict[str, Detection]
    precision: float
    recall: float
    f1: float
    pbias: float
    meadow_f1: float


def validate_snow_cover(
    snow_map: StackInput,
    output: FilePath,
    *,
    depth: StackInput | None = None,
    unit: str | None = None,
    snow_from_cm: float = SNOW_FROM_CM,
    reference: StackInput | None = None,
    day: date | None = None,
    canopy: StackInput | None = None,
    edge_distance: StackInput | None = None,
    meadows: ZoneInput | None = None,
    scores: FilePath | None = None,
    meadow_scores: FilePath | None = None,
    report: FilePath | None = None,
    progress: Progress = SILENT,
) -> Validation:
    """Against lidar `depth` or a `reference` map; `output` maps omission and commission. `day` picks from stacks."""
    if (depth is None) == (reference is None):
        raise InputError("Choose either a lidar snow depth (DEPTH) or another snow map (REFERENCE) to compare with.")
    if canopy is not None and edge_distance is not None:
        raise InputError("Choose only one of a canopy height model (CANOPY) and an edge distance (DISTANCE).")
    if meadow_scores and meadows is None:
        raise InputError("Scores per meadow need their outlines. Choose a layer of meadows (ZONES).")
    mapped, truth = open_one_map(snow_map, day), open_one_map(reference if depth is None else depth, day)
    summary = Report("Snow map validation", "", inputs={"Snow map": mapped.label, "Reference": truth.label})
    if depth is not None:
        if _lacks_utm_zone(truth.grid) and isinstance(depth, str | os.PathLike):
            truth = open_one_map(replace(RasterLayer.of(depth), crs=mapped.grid.crs), day)
            summary.caution(f"The CRS of {truth.label} is UTM without a zone. It was taken to be the snow map's.")
        truth = open_stack(truth, unit=unit).in_unit("cm")
    grid = _common_grid(mapped, truth)
    averaged = depth is not None and truth.grid.cell_size_m < grid.cell_size_m / 1.5
    mapped, truth = mapped.on(grid, "mode"), truth.on(grid, "average" if averaged else "mode")

    summary.parameters["Compared on cells of (m)"] = grid.cell_size_m
    files, blocks = [*mapped.files, *truth.files], cut_space(mapped, _BYTES_PER_CELL)
    distance: Callable[[Block], np.ndarray] | None = None
    if canopy is not None:
        trees = open_canopy(canopy, CANOPY_ABOVE_M, None, progress)
        distance = edges = EdgeDistance(Canopy(_on(trees.heights, grid), trees.above), EDGE_LIMITS_M[-1] + 1)
        files, blocks = [*files, *trees.heights.files], edges.blocks(_BYTES_PER_CELL)
        summary.inputs["Canopy height"] = trees.heights.label
        summary.cautions += [trees.assumption] if trees.assumption else []
    elif edge_distance is not None:
        given = open_one_map(edge_distance, None).in_unit("m")
        distance, files = reader(given.on(grid, "nearest")), [*files, *given.files]
        summary.inputs["Edge distance"] = given.label
    cover = None
    if meadows is not None:
        from ..analysis.zones import zones_on

        zones = read_zones(meadows)
        cover, files = zones_on(zones, grid), [*files, *zones.files]
        summary.inputs["Meadows"] = f"{len(cover.names):,} outlines"

    work = Comparison(mapped, truth, None if depth is None else snow_from_cm, distance, cover)
    with Staging([output, scores, meadow_scores, report], files) as staging:
        tally = None
        with StackWriter(staging[output], grid, ["agreement"], classes=AGREEMENT) as writer:
            for block, (codes, part) in run_blocks(work, blocks, progress.part(0, 0.9)):
                writer.write(codes, block)
                tally = part if tally is None else tally + part
        if tally is None or not tally.cells.any():
            raise InputError(
                f"No cell is both seen in {mapped.label} and known in {truth.label}. Check that they cover the same "
                "ground and that the map is not all cloud."
            )
        parts = _parts(tally, by_canopy=distance is not None)
        add_map(summary, "Omission and commission", staging[output], AGREEMENT)
        _describe(summary, work, tally, parts)
        table = meadow_table(cover, tally.meadow_m2) if cover else {}
        meadow_f1 = add_meadows(summary, table) if cover else np.nan
        for path, columns in ((scores, _score_table(parts)), (meadow_scores, table)):
            if path:
                from ..io.tables.writing import write_table  # needs pandas, which is slow to import

                write_table(staging[path], columns)
        summary.save(staging, report, progress.part(0.9, 1))
    whole = parts["Overall"]
    return Validation(summary, parts, *map(float, (whole.precision, whole.recall, whole.f1, whole.pbias, meadow_f1)))


def open_one_map(source: Any, day: date | None) -> Stack:
    """The only band, or that of the day."""
    stack = open_raster(source)
    if len(stack) == 1:
        return stack
    if not stack.is_dated:
        raise InputError(f"{stack.label} has {len(stack)} bands. Choose a map with one band, or a dated stack.")
    if day is None or np.datetime64(day) not in stack.dates:
        wanted = f", but none on {day}" if day else ""
        first, last = stack.dates.min(), stack.dates.max()
        raise InputError(f"{stack.label} has {len(stack)} days from {first} to {last}{wanted}. Choose one as the date.")
    return stack.select([int(np.argmax(stack.dates == np.datetime64(day)))])


def _lacks_utm_zone(grid: Grid) -> bool:
    """Some ASO files were written with the meridian of a zone 0, which puts them in the Pacific."""
    return bool(systems.reference(grid.crs).GetProjParm("central_meridian") == -183)


def _common_grid(mapped: Stack, truth: Stack) -> Grid:
    """The map's cells, unless the reference's are clearly coarser: it says nothing about what lies within one."""
    chosen, other = (truth, mapped) if truth.grid.cell_size_m > 1.5 * mapped.grid.cell_size_m else (mapped, truth)
    window = chosen.grid.covering(other.grid.extent)
    if window is None:
        raise InputError(f"{truth.label} does not overlap {mapped.label}. Check their extents and their CRSs.")
    return chosen.grid.part(window)


def _on(heights: Stack, grid: Grid) -> Stack:
    return heights.on(grid, "average" if heights.grid.cell_size_m < grid.cell_size_m / 1.5 else "nearest")


def _parts(tally: Tally, by_canopy: bool) -> dict[str, Detection]:
    counts = {"Overall": tally.cells.sum(axis=(0, 1))}
    if by_canopy:
        counts["Open"], counts["Under canopy"] = tally.cells[:, :-1].sum(axis=1)
        counts |= {entry.label: tally.cells[:, int(entry.value)].sum(axis=0) for entry in EDGE_CLASSES.classes[1:-1]}
    return {name: detection(cells) for name, cells in counts.items()}


def _score_table(parts: dict[str, Detection]) -> dict[str, list[Any]]:
    measures = ("precision", "recall", "f1", "pbias", "hits", "false_alarms", "misses", "correct_negatives")
    return {"part": list(parts), **{name: [getattr(part, name) for part in parts.values()] for name in measures}}


def _describe(report: Report, work: Comparison, tally: Tally, parts: dict[str, Detection]) -> None:
    whole, (_, commission, omission, both) = parts["Overall"], tally.km2
    against = work.reference.label
    if work.snow_from_cm is not None:
        against = f"lidar snow of {work.snow_from_cm:g} cm or more"
        report.parameters["Snow from (cm)"] = work.snow_from_cm
    report.answer = (
        f"Against {against}, the map scores F1 {_score(whole.f1)} (precision {_score(whole.precision)}, recall "
        f"{_score(whole.recall)}) and finds {shown(both + commission)} km² of snow where there is "
        f"{shown(both + omission)} km², of {shown(tally.km2.sum())} km² compared."
    )
    if not whole.hits + whole.misses:
        report.caution("The reference has no snow, so recall, F1 and PBIAS are undefined.")
    elif whole.correct_negatives + whole.false_alarms < 0.01 * whole.count:
        report.caution("Under 1% of the reference is snow-free, so precision says next to nothing about false snow.")
    note = "PBIAS is the map's snow area over the reference's, less 100%. A dash is a score that is undefined."
    add_detection_scores(report, "Scores", parts, first="Part", note=note)
    if work.edge_distance:
        by_edge = detection(tally.cells[:, 1:-2].sum(axis=0))
        report.plot("Scores by distance to the canopy edge", lambda figure: _draw_edges(figure, by_edge), (8.0, 3.0))
        if unknown := tally.cells[:, -1].sum():
            report.left_out(f"{unknown:,} cells, from the scores by canopy", "The canopy is unknown there.")
    if work.snow_from_cm is not None:
        rows = {f"{cm} cm": detection(cells) for cm, cells in zip(THRESHOLDS_CM, tally.by_threshold, strict=True)}
        where = " in the open" if work.edge_distance else ""
        add_detection_scores(report, f"Sensitivity to the depth that counts as snow{where}", rows, first="Snow from")
    for count, why in zip(tally.left_out, ("Hidden in the map.", "Unknown in the reference."), strict=True):
        if count:
            report.left_out(counted(int(count), "cell"), why)


def _score(value: Any) -> str:
    return f"{value:.2f}" if np.isfinite(value) else "undefined"


def _draw_edges(figure: Figure, scores: Detection) -> None:
    spans = [f"{low} to\n{high}".replace("-", "−") for low, high in pairwise(EDGE_LIMITS_M)]
    colours = [entry.colour for entry in EDGE_CLASSES.classes[1:-1]]
    for axes, label, values in zip(figure.subplots(1, 2), ("F1", "PBIAS (%)"), (scores.f1, scores.pbias), strict=True):
        axes.bar(range(len(spans)), values, color=colours, edgecolor="#56626f", linewidth=0.5)
        axes.set_xticks(range(len(spans)), spans, fontsize=8)
        axes.set(xlabel="Distance to the canopy edge (m)", ylabel=label)
