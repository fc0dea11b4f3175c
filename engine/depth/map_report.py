"""What a run of depth maps found, and how far to trust it."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..io.description import sensor_changes
from ..io.legend import AMOUNT
from ..io.seasons import month_of
from ..io.stack import Stack
from ..io.steps import missing_dates
from ..io.wording import counted, date_spans, day_text, listed, period_text
from ..report.builder import Report
from ..report.maps import add_map
from ..report.series import warn_of_sensors
from .brightness import Brightness
from .ground import COVER, FOREST, Ground
from .retrieval import Retrieval, Retrieved
from .screen import DENSE_FOREST_PERCENT, SCREEN_CHANNELS, skipped_tests
from .words import DOUBTED, REASONS, SNOW_FREE, Reason

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..learning.model import Model

_CODES = max(SNOW_FREE) + DOUBTED + 1
_TITLES = {"chang": "Chang's formula", "foster": "Foster's formula", "model": "the model"}
# Stations that the tree rejects, of those with 5 cm or more, in the US on 1 February 2014.
KNOWN_OMISSION = (114, 244)


@dataclass
class Tally:
    """For each day: cells by reason, the sum of the known depths, and cells outside the training range."""

    cells: np.ndarray
    total_cm: np.ndarray
    outside: np.ndarray

    @classmethod
    def empty(cls, days: int) -> Tally:
        return cls(np.zeros((days, _CODES), np.int64), np.zeros(days), np.zeros(days, np.int64))

    def add(self, days: range, found: Retrieved) -> None:
        for day, depth_cm, reasons in zip(days, found.depth_cm, found.reasons, strict=True):
            self.cells[day] += [np.count_nonzero(reasons == code) for code in np.arange(_CODES, dtype=np.uint8)]
            self.total_cm[day] += np.fmax(depth_cm, 0).sum(dtype=float)
        if found.outside is not None:
            self.outside[days] += [np.count_nonzero(plane) for plane in found.outside]

    @property
    def known(self) -> np.ndarray:
        return self.cells[:, [Reason.RETRIEVED, *SNOW_FREE]].sum(axis=1)

    @property
    def observed(self) -> int:
        return int(self.cells.sum() - self.cells[:, Reason.NO_OBSERVATION].sum())

    @property
    def mean_depth_cm(self) -> float:
        return float(self.total_cm.sum() / self.known.sum()) if self.known.any() else np.nan

    @property
    def known_fraction(self) -> float:
        land = self.cells.sum() - self.cells[:, Reason.WATER_OR_ICE].sum()
        return float(self.known.sum() / land) if land else np.nan


def map_report(
    retrieval: Retrieval,
    brightness: Brightness,
    ground: Ground,
    tally: Tally,
    maps: tuple[Path, Path | None],
    memory_days: int,
    snow_mask: Stack | None,
) -> Report:
    """`maps` are the files of depths and of reasons."""
    dates = brightness.dates
    when = f" on {day_text(dates[0])}" if brightness.dated else ""
    when = f" over {len(dates):,} days, {period_text(dates[0], dates[-1])}," if len(dates) > 1 else when
    answer = (
        f"By {_TITLES[retrieval.method]}, the mean snow depth{when} is {tally.mean_depth_cm:.1f} cm in the "
        f"{tally.known_fraction:.0%} of land cells where it is known, snow-free ones included."
        if tally.known.any()
        else f"No cell has a known snow depth{when.rstrip(',')}; the table of reasons says why."
    )
    inputs = {"Brightness temperatures": brightness.describe(), "Files": brightness.stack.label, **ground.inputs}
    inputs |= {"Snow cover mask": snow_mask.label} if snow_mask else {}
    parameters = {"Method": retrieval.method, "Screen": "Grody's tree" if retrieval.screened else "none"}
    parameters |= {"Snow stays plausible for": counted(memory_days, "day")} if retrieval.screened else {}
    report = Report("Snow depth from passive microwave", answer, dict(inputs), dict(parameters))
    if retrieval.screened:
        _screen_cautions(report, retrieval, brightness, ground)
    _data_cautions(report, brightness, ground)
    day = int(np.argmax(tally.total_cm))
    on = f" on {day_text(dates[day])}" if brightness.dated else ""
    add_map(report, f"Snow depth{on}" + ", the day with the most snow" * (len(dates) > 1), maps[0], AMOUNT, day)
    if maps[1]:
        add_map(report, f"Why each cell has a depth or none{on}", maps[1], REASONS, day)
    _add_counts(report, brightness, tally)
    if retrieval.model:
        _add_model(report, retrieval.model, retrieval.screened, brightness, tally)
    else:
        report.text(
            "The formulas assume dry snow of one grain size. They miss wet snow, level off in deep snow, and read "
            "coarse old snow as deep. On a real day Chang's was off by 13.8 cm (RMSE) at 538 US stations; check this "
            "map against your own with “Validate a map”."
        )
    return report


def _omission(model: Model | None) -> str:
    """At the model's own stations, if it had any with snow."""
    own = model.card.settings.get("omission") if model else None
    missed, snowy = own if own and own[1] else KNOWN_OMISSION
    where = "training station-days" if own and own[1] else "US stations on a real winter day"
    return (
        f"Grody's tree misses shallow, wet and forested snow: it rejected {missed:,} of {snowy:,} {where} with 5 cm "
        f"or more, an omission rate of {missed / snowy:.0%}."
    )


def _screen_cautions(report: Report, retrieval: Retrieval, brightness: Brightness, ground: Ground) -> None:
    report.caution(f"{_omission(retrieval.model)} Read 0 cm as “no snow detected”.")
    lacking = defaultdict(list)
    for day in brightness.days:
        lacking[tuple(channel for channel in SCREEN_CHANNELS if channel not in day.channels)].append(day.date)
    for channels, dates in lacking.items():
        tests = skipped_tests([channel for channel in SCREEN_CHANNELS if channel not in channels])
        days = f" on {listed(date_spans(np.array(dates)), 5)}" if len(lacking) > 1 else ""
        instead = " Scattering was judged by 19H − 37H instead." if "scattering" in tests else ""
        if tests:
            report.caution(
                f"Without {', '.join(channels)}{days}, these tests could not run: {', '.join(tests)}.{instead}"
            )
    if FOREST not in ground.names:
        report.caution(
            f"Without tree cover or land cover, snow under dense forest ({DENSE_FOREST_PERCENT}% or more) may show as "
            "0 cm instead of unknown."
        )


def _data_cautions(report: Report, brightness: Brightness, ground: Ground) -> None:
    if COVER not in ground.names:
        report.caution(
            "Without land cover, only open water is recognised: sea ice, frozen lakes and glaciers can show as snow."
        )
    if "evening" in brightness.halves:
        report.caution("The evening pass sees more wet snow than the morning's, and wet snow looks like none.")
    warn_of_sensors(report, sensor_changes(brightness.stack))
    if brightness.incomplete_days:
        report.caution(f"Left out for a missing channel: {counted(brightness.incomplete_days, 'day')}.")
    report.omissions += brightness.left_out
    if brightness.dated and (missing := missing_dates(brightness.stack)).size:
        report.left_out(listed(date_spans(missing), 10), "There are no brightness temperatures, and so no band.")


def _add_counts(report: Report, brightness: Brightness, tally: Tally) -> None:
    entries = [entry for entry in REASONS.classes if tally.cells[:, int(entry.value)].any()]
    cells = tally.cells[:, [int(entry.value) for entry in entries]]
    columns: dict[str, list] = {
        "Reason": [entry.label for entry in entries],
        "Code": [entry.value for entry in entries],
        "Cells × days": list(cells.sum(axis=0)),
        "Share (%)": list(100 * cells.sum(axis=0) / cells.sum()),
    }
    report.table(
        "Cells by reason", columns, "Cells have a depth where it is retrieved or 0 cm; elsewhere it is unknown."
    )
    if len(brightness.days) == 1:
        return
    means = tally.total_cm / np.where(tally.known, tally.known, np.nan)
    shares = 100 * cells / cells.sum(axis=1, keepdims=True)

    def draw(figure: Figure) -> None:
        upper, lower = figure.subplots(2, 1, sharex=True)
        upper.plot(brightness.dates, means, ".", markersize=4)
        upper.set(ylabel="Mean known depth (cm)", ylim=(0, None))
        # Each day is a step of its own, and days without data stay empty.
        edges = np.union1d(brightness.dates, brightness.dates + 1)
        steps = np.zeros((len(edges), len(entries)))
        steps[np.searchsorted(edges, brightness.dates)] = shares
        colours, labels = [entry.colour for entry in entries], columns["Reason"]
        lower.stackplot(edges, steps.T, colors=colours, labels=labels, step="post", linewidth=0, rasterized=True)
        lower.set(ylabel="Cells (%)", ylim=(0, 100))
        lower.legend(loc="lower left", bbox_to_anchor=(1.0, 0), fontsize=8)

    report.plot("Depth and reasons, day by day", draw, (8.0, 4.6))
    daily: dict[str, list] = {
        "Date": list(brightness.dates),
        "Mean known depth (cm)": list(means),
        "Known (% of cells)": list(100 * tally.known / cells.sum(axis=1)),
    }
    report.table("Days", daily, "The mean is over other cells each day, as swaths and the screen move.")


def _add_model(report: Report, model: Model, screened: bool, brightness: Brightness, tally: Tally) -> None:
    from ..learning.reporting import add_card

    settings = model.card.settings
    if (share := tally.outside.sum() / max(1, tally.cells[:, Reason.RETRIEVED].sum())) > 0.05:
        report.caution(
            f"In {share:.0%} of the mapped cells a predictor lies outside the model's training range, where its "
            "validation does not hold. The output “Outside training range” shows where."
        )
    trained_on = settings.get("sensors") or brightness.sensors
    if others := [sensor for sensor in brightness.sensors if sensor not in trained_on]:
        report.caution(f"The model learned from {', '.join(trained_on)}, but these files are from {', '.join(others)}.")
    cell_m = settings.get("cell_m", brightness.grid.cell_size_m)
    if not 2 / 3 < cell_m / brightness.grid.cell_size_m < 1.5:
        report.caution(f"The model learned from cells of {cell_m / 1000:.3g} km; its skill on this grid is untested.")
    if (months := settings.get("months")) and brightness.dated:
        strange = ~np.isin(month_of(brightness.dates), months)
        if strange.any():
            report.caution(f"The model saw no station in the month of {counted(int(strange.sum()), 'mapped day')}.")
    add_card(report, model)
    if not screened:
        report.text(f"The map is not screened, so precipitation is not flagged either. {_omission(model)}")
