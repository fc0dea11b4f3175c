"""Scores per meadow, and how they follow size and shape, with the filters and groups of Yang et al. (2023)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..report.builder import Report, shown
from .agreement import detection

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..analysis.zones import ZoneCover

GROUPS = 10
OUTLIER_PERCENTILE = 90
MIN_COMPARED = 0.5


@dataclass(frozen=True)
class Groups:
    """Meadows in equal spans of a measure, empty spans aside, and the line through their median F1 and mean measure."""

    measure: str
    members: list[np.ndarray]  # each group's F1 scores
    limits: np.ndarray  # (groups, 2)
    means: np.ndarray
    medians: np.ndarray
    slope: float
    intercept: float
    r2: float


def meadow_table(meadows: ZoneCover, areas_m2: np.ndarray) -> dict[str, Any]:
    """One row per meadow. `left_out` says why a meadow is not in the groups, and is empty if it is."""
    # Sums over blocks differ in their last digits with how the work was cut.
    areas_m2 = areas_m2.round(3)
    scores, area = detection(areas_m2), np.asarray(meadows.area_m2)
    ratio, compared = meadows.perimeter_m / area, areas_m2.sum(axis=1) / area
    seen = compared >= MIN_COMPARED

    def outlying(values: np.ndarray) -> np.ndarray:
        # The margin keeps meadows of one size together, whose true areas differ in the last digits.
        return values > np.percentile(values[seen], OUTLIER_PERCENTILE) * (1 + 1e-4) if seen.any() else seen

    reasons = {
        "under half of it could be compared": ~seen,
        f"larger than the {OUTLIER_PERCENTILE}th percentile": outlying(area),
        f"perimeter-area ratio above the {OUTLIER_PERCENTILE}th percentile": outlying(ratio),
        "no snow in the reference": areas_m2[:, 2:].sum(axis=1) == 0,
    }
    return {
        "zone": list(meadows.names),
        "area_m2": area,
        "perimeter_area_ratio": ratio,
        "compared_fraction": np.minimum(compared, 1).round(4),
        "precision": scores.precision,
        "recall": scores.recall,
        "f1": scores.f1,
        "pbias": scores.pbias,
        "left_out": np.select(list(reasons.values()), list(reasons), ""),
    }


def grouped(measure: str, values: np.ndarray, f1: np.ndarray) -> Groups:
    edges = np.linspace(values.min(), values.max(), GROUPS + 1)
    group = np.searchsorted(edges[1:-1], values, side="right")
    used = np.unique(group)
    members = [f1[group == number] for number in used]
    means = np.array([values[group == number].mean() for number in used])
    medians = np.array([np.median(scores) for scores in members])
    slope = intercept = r2 = np.nan
    if len(used) >= 3 and np.ptp(means) > 1e-3 * means.mean():
        slope, intercept = np.polyfit(means, medians, 1)
        r2 = np.corrcoef(means, medians)[0, 1] ** 2 if np.ptp(medians) else np.nan
    return Groups(
        measure, members, np.column_stack([edges[used], edges[used + 1]]), means, medians, slope, intercept, r2
    )


def add_meadows(report: Report, table: dict[str, Any]) -> float:
    """Adds the groups and their fits, and returns the median F1 of the meadows that pass the filters."""
    kept = table["left_out"] == ""
    for reason, count in zip(*np.unique(table["left_out"][~kept], return_counts=True), strict=True):
        report.left_out(f"{count:,} of {kept.size:,} meadows", f"{reason[0].upper()}{reason[1:]}.")
    report.heading("Meadows")
    if not kept.any():
        report.text("No meadow passes the filters, so there are no scores by size or shape.")
        return np.nan
    f1 = table["f1"][kept]
    median = float(np.median(f1))
    report.text(f"The median F1 is {shown(median)} over the {f1.size:,} meadows that pass the filters.")
    both = [
        grouped("Size (ha)", table["area_m2"][kept] / 1e4, f1),
        grouped("Perimeter-area ratio (1/m)", table["perimeter_area_ratio"][kept], f1),
    ]
    report.plot("F1 by meadow size and shape, with the line through the medians", lambda figure: _draw(figure, both))
    fits = {
        "Measure": [groups.measure for groups in both],
        "Slope": [groups.slope for groups in both],
        "Intercept": [groups.intercept for groups in both],
        "R²": [groups.r2 for groups in both],
    }
    report.table("Fits of median F1 to the groups' means", fits, "A fit needs three groups.")
    for name, groups in zip(("size", "shape"), both, strict=True):
        columns = {
            f"{groups.measure} from": list(groups.limits[:, 0]),
            "To": list(groups.limits[:, 1]),
            "Mean": list(groups.means),
            "Meadows": [len(scores) for scores in groups.members],
            "Median F1": list(groups.medians),
        }
        report.table(f"Meadows by {name}", columns)
    return median


def _draw(figure: Figure, both: list[Groups]) -> None:
    for axes, groups in zip(figure.subplots(1, 2, sharey=True), both, strict=True):
        width = 0.5 * (np.ptp(groups.limits[0]) or 0.1 * groups.means[0])
        style = {"manage_ticks": False, "showfliers": False, "medianprops": {"color": "C0", "linewidth": 2}}
        axes.boxplot(groups.members, positions=groups.means, widths=width, **style)
        axes.plot(groups.means, groups.intercept + groups.slope * groups.means, color="C1")
        axes.set(xlabel=groups.measure, ylabel="F1")
