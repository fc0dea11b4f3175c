"""The report on a map against stations."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..io.legend import DIFFERENCE
from ..io.wording import counted
from ..learning.reporting import add_regression_plots, add_regression_scores
from ..learning.scores import RegressionScores, regression_scores
from ..report.builder import Report, shown
from ..report.scores import with_unit
from ..report.series import draw_series
from ..report.stations import draw_stations
from .validation_groups import Groups

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FEW_STATIONS = 10
_COARSE_M = 2_000.0
_MEASURES = {"rmse": "RMSE", "mae": "MAE", "bias": "Bias", "r2": "R²"}


@dataclass(frozen=True)
class Comparison:
    """`maps` gives the file behind each column of `pairs` that holds a map's values."""

    pairs: pd.DataFrame
    maps: dict[str, str]
    quantity: str
    unit: str
    groups: Groups
    cell_size_m: float

    def scores(self, column: str, rows: np.ndarray | slice = slice(None)) -> RegressionScores:
        return regression_scores(self.pairs["observed"].to_numpy()[rows], self.pairs[column].to_numpy()[rows])

    @property
    def titles(self) -> dict[str, str]:
        return dict(zip(self.maps, ("Map", "Second map"), strict=False))


def validation_report(comparison: Comparison) -> Report:
    pairs, unit, titles = comparison.pairs, comparison.unit, comparison.titles
    observed, stations = pairs["observed"].to_numpy(), pairs["station"].nunique()
    inputs: dict[str, object] = {titles[column]: label for column, label in comparison.maps.items()}
    report = Report("Map against stations", _answer(comparison, stations), inputs)
    if stations < _FEW_STATIONS:
        report.caution(
            f"The scores rest on only {counted(stations, 'station')}, and may not hold elsewhere on the map."
        )
    if (bare := np.mean(observed == 0)) > 0.3:
        report.caution(
            f"{bare:.0%} of the observations are zero, which is easy to map. See the scores where there is snow."
        )
    overall = {titles[column]: comparison.scores(column) for column in titles}
    if 0 < bare < 1:
        overall |= {f"{titles[one]}, where there is snow": comparison.scores(one, observed > 0) for one in titles}
    overall["The mean of the observations"] = replace(regression_scores(observed, observed.mean()), bias=0.0)
    note = "Bias is map minus station. R² is below zero where the map does worse than the observations' mean."
    add_regression_scores(report, "Overall", overall, unit, "Estimate", note)
    for column, label in comparison.maps.items():
        add_regression_plots(report, f"{titles[column]}: {label}", observed, pairs[column], unit)
    report.plot("Where and when the map errs", partial(_draw, comparison))
    if comparison.cell_size_m >= _COARSE_M:
        report.text(
            f"A station measures one spot, and a cell of this map is {comparison.cell_size_m / 1000:.3g} km wide. Part "
            "of the error is that difference, most of all in mountains."
        )
    report.text("A map looks too good at stations that it was made or trained with. Use others where you can.")
    for heading, members in comparison.groups.items():
        if len(members) > 1 or heading in ("Zone", "Class"):
            _add_scores(report, comparison, heading, members)
    errors = pairs["residual"].pow(2).groupby(pairs["station"]).mean().sort_values(ascending=False, kind="stable")
    by_station = pairs.groupby("station").indices
    _add_scores(report, comparison, "Station", {name: by_station[name] for name in errors.index[:10]})
    return report


def _answer(comparison: Comparison, stations: int) -> str:
    def amount(value: float) -> str:
        return f"{shown(value)} {comparison.unit}".strip()

    scores = comparison.scores("estimated")
    sign = "+" if scores.bias > 0 else ""
    answer = (
        f"Against {counted(scores.count, 'record')} of {comparison.quantity} at {counted(stations, 'station')}, "
        f"the map has an RMSE of {amount(scores.rmse)} and a bias of {sign}{amount(scores.bias)}"
    )
    answer += "." if np.isnan(scores.r2) else f" (R² {scores.r2:.2f})."
    if "other" in comparison.maps:
        answer += f" On the same records the second map's RMSE is {amount(comparison.scores('other').rmse)}."
    return answer


def _add_scores(report: Report, comparison: Comparison, heading: str, members: dict[str, np.ndarray]) -> None:
    first = with_unit(heading, comparison.unit if heading == "Observed value" else "")
    columns: dict[str, list] = {first: list(members), "Samples": [len(rows) for rows in members.values()]}
    for column in comparison.maps:
        scores = [comparison.scores(column, rows) for rows in members.values()]
        for measure, title in _MEASURES.items():
            title = title if column == "estimated" else f"{title}, second"
            columns[with_unit(title, "" if measure == "r2" else comparison.unit)] = [
                getattr(one, measure) for one in scores
            ]
    caption = "Stations with the largest errors" if heading == "Station" else f"By {heading.lower()}"
    narrow = "Within a narrow range R² is always low; read the RMSE and the bias." if first != heading else ""
    report.table(caption, columns, narrow)


def _draw(comparison: Comparison, figure: Figure) -> None:
    pairs, unit = comparison.pairs, comparison.unit
    dated = "date" in pairs and pairs["date"].nunique() > 1
    places, *record = figure.subplots(1, 1 + dated, width_ratios=(2, 3)[: 1 + dated], squeeze=False)[0]
    bias = pairs.groupby(["lon", "lat"])["residual"].mean().reset_index()
    lon, lat, residual = bias.to_numpy().T
    draw_stations(places, lon, lat, residual, with_unit("Map minus station", unit), DIFFERENCE)
    if dated:
        titles = {"observed": "Stations", **comparison.titles}
        means = pairs.groupby("date")[list(titles)].mean()
        series = {title: means[column].to_numpy() for column, title in titles.items()}
        draw_series(record[0], means.index.to_numpy(), series, with_unit("Mean over the stations", unit))
