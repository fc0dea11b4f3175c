"""Maps the distance to the canopy edge (Mazzotti et al. 2019), and the classes that Yang et al. (2023) draw from it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..io.areas import area_km2
from ..io.blocks import run_blocks
from ..io.opening import StackInput
from ..io.staging import FilePath, Staging
from ..io.writer import Writers
from ..progress import SILENT, Progress
from ..report.builder import Report, shown
from ..report.maps import add_map
from .distance import EdgeDistance, edge_classes, open_canopy
from .settings import CANOPY_ABOVE_M, EDGE_CLASSES, EDGE_DISTANCE, EDGE_LIMITS_M, FARTHEST_M, METRICS


@dataclass(frozen=True)
class CanopyEdges:
    report: Report
    canopy_fraction: float


def canopy_edge_distance(
    source: StackInput,
    output: FilePath,
    *,
    classes: FilePath | None = None,
    report: FilePath | None = None,
    canopy_above_m: float = CANOPY_ABOVE_M,
    unit: str | None = None,
    metric: str = METRICS[0],
    farthest_m: float = FARTHEST_M,
    progress: Progress = SILENT,
) -> CanopyEdges:
    """Metres to the nearest cell of the other kind, negative under the canopy, held at ± `farthest_m`."""
    if metric not in METRICS:
        raise InputError(f"There is no distance called {metric!r}. Choose {' or '.join(METRICS)}.")
    if farthest_m <= EDGE_LIMITS_M[-1]:
        raise InputError(f"The greatest distance must be over {EDGE_LIMITS_M[-1]} m, where the last class ends.")
    canopy = open_canopy(source, canopy_above_m, unit, progress)
    grid, label = canopy.heights.grid, canopy.heights.label
    work = EdgeDistance(canopy, farthest_m, metric == "euclidean")
    areas, covered = np.zeros(len(EDGE_CLASSES.classes)), 0.0
    with Staging([output, classes, report], canopy.heights.files) as staging:
        with Writers(staging, grid) as files:
            write_distance = files.open(output, ["canopy_edge_distance"], "m")
            write_classes = files.open(classes, ["edge_class"], classes=EDGE_CLASSES)
            for block, distance in run_blocks(work, work.blocks(), progress.part(0, 0.9)):
                write_distance(distance, block)
                write_classes(codes := edge_classes(distance), block)
                areas += [area_km2(codes == code, grid, block.window) for code in range(len(areas))]
                covered += area_km2(distance < 0, grid, block.window)
        if not areas.any():
            raise InputError(f"{label} holds no heights: every cell is no data. Choose another canopy height model.")
        fraction = covered / areas.sum()
        summary = Report(
            "Distance to the canopy edge",
            f"Canopy covers {fraction:.1%} of {shown(areas.sum())} km², and {areas[4:].sum() / areas.sum():.1%} is "
            "open ground over 9 m from it, where a 3 m image maps snow reliably.",
            inputs={"Canopy height": label},
            parameters={"Canopy is above": canopy.above, "Distance": metric, "Greatest distance (m)": farthest_m},
        )
        if canopy.assumption:
            summary.caution(canopy.assumption)
        if not covered:
            summary.caution(f"Nothing in {label} is above {canopy.above:g}, so there is no canopy edge.")
        if classes:
            add_map(summary, "Classes of distance to the canopy edge", staging[classes], EDGE_CLASSES)
        else:
            add_map(summary, "Distance to the canopy edge, negative under the canopy", staging[output], EDGE_DISTANCE)
        labels = [entry.label for entry in EDGE_CLASSES.classes]
        shares = 100 * areas / areas.sum()
        summary.table("Area by class", {"Class": labels, "Area (km²)": list(areas), "Share (%)": list(shares)})
        summary.left_out("Trees beyond the raster or in its gaps", "Near those, the true distance may be shorter.")
        summary.save(staging, report, progress.part(0.9, 1))
    return CanopyEdges(summary, fraction)
