"""The report on daily SWE change."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from ..io.description import describe, sensor_changes
from ..io.wording import counted, date_spans, day_text, listed, period_text
from ..learning.reporting import add_card
from ..report.builder import Report
from ..report.maps import draw_map
from ..report.series import mark_sensor_changes, warn_of_sensors, with_gaps
from .comparison import Comparison
from .source import SweSource, cell_side_m
from .verdicts import Rules
from .vocabulary import CHANGE, EVENTS, GUIDE, NO, UNCERTAIN, VERDICTS, YES

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Table = dict[str, np.ndarray]

_MOST_PLOTTED_ZONES = 6
_MOST_LISTED = 10
_FEW_CELLS = 100
_VAST_KM2 = 15e6
_MOST_OUTSIDE = 0.02


def detection_report(
    table: Table, source: SweSource, work: Comparison, change: np.ndarray, lag: int, negligible_mm: float
) -> Report:
    """`change` is each cell's mean of 1 − similarity."""
    stack, rules = work.stack, work.rules
    zones = _by_zone(table)
    report = Report(
        "Daily SWE change",
        _answer(table, lag, len(zones)),
        inputs={"SWE": source.original.label, "Found": describe(source.original), "Model": work.model.name},
        parameters={"Lag (days)": lag, "Negligible change (mm)": negligible_mm, "Threshold": rules.threshold},
    )
    _add_cautions(report, table, source, rules)
    report.text(
        f"A pair has not changed if the network's similarity is {rules.threshold:.3f} or more and plain SSIM is "
        f"{rules.no_change_ssim:.2f} or more. It has changed if the similarity is below {rules.clear_change:.3f}, or "
        f"below {rules.threshold:.3f} with plain SSIM at {rules.change_ssim:.2f} or less. The paper's labels say "
        "nothing about the pairs in between, which include most midwinter days: rank those by their similarity."
    )
    if stack.grid != source.original.grid:
        report.text(f"The maps were averaged to cells of {cell_side_m(stack.grid) / 1000:.3g} km for the network.")
    changes = [(one.date, f"{one.before} to {one.after}") for one in sensor_changes(stack)]
    for name, rows in list(zones.items())[:_MOST_PLOTTED_ZONES]:
        caption = f"Similarity and mean SWE{name and ' in '}{name}"
        report.plot(caption, partial(_draw_series, rows, rules.threshold, changes), (8.0, 4.4))
    report.plot(
        "Where the change lies: 1 − similarity, averaged over the pairs",
        lambda figure: draw_map(figure.subplots(), change, stack.grid, replace(CHANGE, high=None)),
        (8.0, 4.6),
    )
    counts: dict[str, list] = {"Zone": list(zones)} if work.cover else {}
    counts["Pairs"] = [len(rows["date"]) for rows in zones.values()]
    for legend in (VERDICTS, EVENTS):
        for entry in legend.classes:
            counts[entry.label] = [int(np.sum(rows[legend.field] == entry.value)) for rows in zones.values()]
    report.table("Pairs by verdict and event", counts)
    lowest = np.argsort(table["similarity"], kind="stable")[:_MOST_LISTED]
    headings = {"zone": "Zone", "previous_date": "From", "date": "To", "similarity": "Similarity", "ssim": "SSIM"}
    headings |= {"swe_change_mm": "SWE change (mm)", "changed": "Changed", "event": "Event"}
    largest = {heading: list(table[name][lowest]) for name, heading in headings.items() if name in table}
    report.table("The least similar pairs", largest)
    add_card(report, work.model)
    _add_omissions(report, source, work, zones, lag)
    return report


def _by_zone(table: Table) -> dict[str, Table]:
    """The rows of each zone, which follow one another."""
    if "zone" not in table:
        return {"": table}
    edges = [0, *(np.flatnonzero(table["zone"][1:] != table["zone"][:-1]) + 1), len(table["zone"])]
    return {table["zone"][at]: {name: values[at:end] for name, values in table.items()} for at, end in pairwise(edges)}


def _answer(table: Table, lag: int, zones: int) -> str:
    yes, no, uncertain = (int(np.sum(table["changed"] == word)) for word in (YES, NO, UNCERTAIN))
    period = period_text(table["previous_date"].min(), table["date"].max())
    where = f", counted in {counted(zones, 'zone')}" if "zone" in table else ""
    answer = (
        f"Of {counted(len(table['date']), 'pair')} of maps {counted(lag, 'day')} apart ({period}{where}), "
        f"{yes:,} changed, {no:,} did not and {uncertain:,} {'is' if uncertain == 1 else 'are'} uncertain."
    )
    lowest = int(np.argmin(table["similarity"]))
    if table["changed"][lowest] == NO:
        return answer
    zone = f" in {table['zone'][lowest]}" if "zone" in table else ""
    return (
        f"{answer} The least similar pair ended on {day_text(table['date'][lowest])}{zone}, "
        f"when mean SWE moved by {table['swe_change_mm'][lowest]:+.1f} mm."
    )


def _add_cautions(report: Report, table: Table, source: SweSource, rules: Rules) -> None:
    warn_of_sensors(report, sensor_changes(source.stack), "Similarities before and after are not strictly comparable.")
    if (outside := table["outside_fraction"].mean()) > _MOST_OUTSIDE:
        report.caution(
            f"{outside:.0%} of the cells hold more SWE than the {rules.highest_swe_mm:.0f} mm that the model knows."
        )
    side_m = cell_side_m(source.stack.grid)
    if side_m > 2 * rules.cell_size_m:
        report.caution(f"The cells are {side_m / 1000:.0f} km wide; the model knows {rules.cell_size_m / 1000:.0f} km.")
    if (area_km2 := np.median(table["area_km2"])) > _VAST_KM2:
        report.caution(
            f"Each row averages {area_km2 / 1e6:.0f} million km², over which a region's change is lost among quiet and "
            "snow-free land. Choose zones or an area of interest."
        )
    if area_km2 * 1e6 < _FEW_CELLS * side_m**2:
        report.caution(
            f"Most rows rest on fewer than {_FEW_CELLS} cells of {side_m / 1000:.0f} km. Small areas swing more from "
            "day to day than the whole maps on which the thresholds were chosen."
        )


def _add_omissions(report: Report, source: SweSource, work: Comparison, zones: dict[str, Table], lag: int) -> None:
    for what, why in source.left_out:
        report.left_out(what, why)
    dates = work.stack.dates
    unpaired = np.delete(dates, work.second)
    unpaired = unpaired[unpaired >= dates[0] + lag]
    masked = np.setdiff1d(dates[work.second], np.concatenate([rows["date"] for rows in zones.values()]))
    for days, why in ((unpaired, f"No map {counted(lag, 'day')} earlier."), (masked, "No cell is valid on both days.")):
        if spans := date_spans(days):
            report.left_out(f"{counted(len(days), 'day')}: {listed(spans)}", why)
    if work.cover and (empty := [name for name in work.cover.names if name not in zones]):
        report.left_out(f"{counted(len(empty), 'zone')}: {listed(empty)}", "All masked, or off the maps.")
        report.caution(f"There is no valid cell, and so no row, for {listed(empty)}.")
    if len(zones) > _MOST_PLOTTED_ZONES:
        report.left_out(f"Plots of {counted(len(zones) - _MOST_PLOTTED_ZONES, 'zone')}", "Their rows are in the table.")


def _draw_series(rows: Table, threshold: float, changes: list[tuple[np.datetime64, str]], figure: Figure) -> None:
    upper, lower = figure.subplots(2, 1, sharex=True, height_ratios=(2, 1))
    dates, many = rows["date"], len(rows["date"]) > 400
    for entry in VERDICTS.classes:
        chosen = rows["changed"] == entry.value
        style = {"color": entry.colour, "markersize": 2.5 if many else 6, "rasterized": many}
        upper.plot(dates[chosen], rows["similarity"][chosen], ".", label=entry.label, **style)
    upper.axhline(threshold, color=GUIDE, linestyle="--", linewidth=1, label="Threshold")
    upper.set(ylabel="Similarity")
    upper.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4, markerscale=3 if many else 1.3, borderaxespad=0)
    step = int(np.median(np.diff(dates).astype(int))) if len(dates) > 1 else 1
    lower.plot(*with_gaps(dates, rows["mean_swe_mm"], 5 * step), "-" if len(dates) > 1 else ".")
    lower.set(ylabel="Mean SWE (mm)", ylim=(0, None))
    mark_sensor_changes(upper, changes)
    mark_sensor_changes(lower, changes, labelled=False)
