"""The tables and figures of Wang et al. (2023), for the user's own stations."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..analysis.periods import snow_period
from ..io.dates import MONTHS
from ..io.legend import DIFFERENCE
from ..io.seasons import month_of
from ..learning.reporting import add_regression_plots, add_regression_scores
from ..learning.scores import regression_scores
from ..report.builder import Report, shown
from ..report.maps import colour_map
from .records import Records
from .series import winter_and_day
from .words import METHODS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

STATIONS, RANDOM, WINTERS = "Stations held out", "Random folds", "Winters held out"
PAPER, MEAN, STURM = "GTWNN, paper's settings", "The mean", "Sturm et al. (2010)"
PRETRAINED, REANALYSIS = "Pretrained model", "Reanalysis"

_UNIT = "kg/m³"
_FEWEST_FOR_CORRELATION = 30
_MOST_DRAWN = 14
_NOTES = {
    STATIONS: "The skill to expect between stations. Settings are tuned inside each fold. The pretrained model was "
    "trained on stations of western North America, and scores too well at those.",
    RANDOM: "The paper's split. It flatters, because other days of the same station stay in training.",
}

Estimates = Mapping[str, Mapping[str, np.ndarray]]  # by split, then by method


def score_table(observed: np.ndarray, found: Estimates, settings: Mapping[str, str]) -> pd.DataFrame:
    rows = []
    for split, methods in found.items():
        for method, estimates in methods.items():
            one = regression_scores(observed, estimates)
            errors = {"rmse_kg_m3": one.rmse, "mae_kg_m3": one.mae, "bias_kg_m3": one.bias, "r2": one.r2}
            rows.append(
                {"split": split, "method": method, "samples": one.count, **errors, "settings": settings.get(method, "")}
            )
    return pd.DataFrame(rows).round(4)


def comparison_report(
    records: Records, regions: np.ndarray | None, found: Estimates, scores: pd.DataFrame, best: str, reached: float
) -> Report:
    """`reached` is the share of held-out winters' samples that lie within reach of another winter's."""
    frame, held_out = records.frame, scores[scores["split"] == STATIONS].set_index("method")
    observed, rmse = frame["density_kg_m3"].to_numpy(float), held_out["rmse_kg_m3"]
    answer = (
        f"At held-out stations the best interpolator is {best}, with an RMSE of {rmse[best]:.1f} {_UNIT} (R² "
        f"{shown(held_out['r2'][best])}), against {rmse[PAPER]:.1f} for GTWNN with the paper's settings and "
        f"{rmse[MEAN]:.1f} for the mean."
    )
    report = Report("Density models compared", answer)
    records.describe(report)
    if (winner := rmse[[best, *(name for name in (MEAN, STURM, PRETRAINED) if name in rmse)]].idxmin()) != best:
        report.caution(f"{winner} does better than any interpolator here, at {rmse[winner]:.1f} {_UNIT}.")
    report.heading("The models")
    report.plot("Error of each model", lambda figure: _draw_models(figure, scores), (8.0, 4.4))
    unreached = f"A map would leave {1 - reached:.0%} of these unknown, as far from every observation. This is why."
    for split, methods in found.items():
        rows = {method: regression_scores(observed, estimates) for method, estimates in methods.items()}
        add_regression_scores(report, split, rows, _UNIT, note=_NOTES.get(split, unreached))
    tuned = held_out[held_out["settings"] != ""]
    report.table("Settings, tuned on all samples", {"Method": list(tuned.index), "Settings": list(tuned["settings"])})
    detailed = {name: found[STATIONS][name] for name in (best, METHODS["gtwnn"], REANALYSIS) if name in found[STATIONS]}
    for name, estimates in detailed.items():
        if np.isfinite(estimates).any():
            add_regression_plots(report, f"{name}, at held-out stations", observed, estimates, _UNIT)
    groups = _groups(frame, regions)
    report.heading("Accuracy by month, period and region")
    for name, group in groups.items():
        if len(group.categories) > 1:
            _add_accuracy(report, name, group, observed, detailed)
    report.heading("The observations")
    drawn = {name: group for name, group in groups.items() if name in ("Month", "Winter", "Region")}
    report.plot("Observed density", lambda figure: _draw_observed(figure, drawn, observed), (8.0, 3.2))
    _add_correlations(report, records, groups["Month"])
    return report


def _groups(frame: pd.DataFrame, regions: np.ndarray | None) -> dict[str, pd.Categorical]:
    """Months and periods are in the order of the season."""
    dates, lat = frame["date"].to_numpy("datetime64[D]"), frame["lat"].to_numpy(float)
    winter, day = winter_and_day(dates, lat)

    def seasonal(labels: np.ndarray) -> pd.Categorical:
        return pd.Categorical(labels, pd.Series(day).groupby(labels).median().sort_values().index)

    period = snow_period(dates, lat)
    period = np.where(period == "", "summer", period)
    groups = {
        "Month": seasonal(np.array(MONTHS)[month_of(dates) - 1]),
        "Period": seasonal(period),
        "Winter": pd.Categorical(winter),
    }
    if regions is not None:
        groups["Region"] = pd.Categorical(regions)
        for name in ("Period", "Month"):
            pairs = [
                f"{region}, {label}" for region in groups["Region"].categories for label in groups[name].categories
            ]
            labels = [f"{region}, {label}" for region, label in zip(regions, groups[name], strict=True)]
            groups[f"Region and {name.lower()}"] = pd.Categorical(labels, pairs).remove_unused_categories()
    return groups


def _add_accuracy(
    report: Report, name: str, group: pd.Categorical, observed: np.ndarray, detailed: Mapping[str, np.ndarray]
) -> None:
    members = [np.flatnonzero(group.codes == code) for code in range(len(group.categories))]
    columns = {name: list(map(str, group.categories)), "Samples": list(map(len, members))}
    columns[f"Mean observed ({_UNIT})"] = [observed[rows].mean() for rows in members]
    for method, estimates in detailed.items():
        scores = [regression_scores(observed[rows], estimates[rows]) for rows in members]
        for heading, measure in (("RMSE", "rmse"), ("MAE", "mae"), ("R²", "r2")):
            columns[f"{method.split(' + ')[0]} {heading}"] = [getattr(one, measure) for one in scores]
    report.table(f"Accuracy by {name.lower()}", columns, f"Stations held out; errors in {_UNIT}." * (name == "Month"))


def _draw_models(figure: Figure, scores: pd.DataFrame) -> None:
    rmse = scores.pivot(index="method", columns="split", values="rmse_kg_m3").sort_values(STATIONS, ascending=False)
    axes, rows = figure.subplots(), np.arange(len(rmse))
    for split, marker in zip(scores["split"].unique(), "o|x", strict=False):
        axes.plot(rmse[split].to_numpy(), rows, marker, label=split, markersize=7, markeredgewidth=1.6)
    axes.set_yticks(rows, list(rmse.index))
    axes.set(xlabel=f"RMSE ({_UNIT})", xlim=(0, None))
    axes.grid()
    figure.legend(loc="upper center", ncols=3, bbox_to_anchor=(0.6, 1.0))
    axes.set_title(" ")


def _draw_observed(figure: Figure, groups: Mapping[str, pd.Categorical], observed: np.ndarray) -> None:
    panels = figure.subplots(1, len(groups), sharey=True)
    for axes, (name, group) in zip(panels, groups.items(), strict=True):
        codes = np.sort(np.argsort(-np.bincount(group.codes), kind="stable")[:_MOST_DRAWN])
        axes.boxplot([observed[group.codes == code] for code in codes], showfliers=False)
        axes.set_xticks(np.arange(codes.size) + 1, [str(group.categories[code])[:14] for code in codes], rotation=90)
        axes.set_title(f"By {name.lower()}")
    panels[0].set_ylabel(f"Density ({_UNIT})")


def _add_correlations(report: Report, records: Records, month: pd.Categorical) -> None:
    """An angle is correlated through its cosine, which for aspect is northness. A class has no correlation."""
    frame = records.frame
    values = pd.DataFrame({name: frame[name] for name, kind in records.kinds.items() if kind == "value"})
    for name in (name for name, kind in records.kinds.items() if kind == "angle"):
        values[f"cosine of {name}"] = np.cos(np.radians(frame[name]))
    months = [label for label in month.categories if (month == label).sum() >= _FEWEST_FOR_CORRELATION]
    if values.empty or not months:
        return

    def correlations(rows: np.ndarray) -> list[float]:
        return [regression_scores(frame["density_kg_m3"][rows], values[name][rows]).correlation for name in values]

    table = pd.DataFrame({label: correlations(month == label) for label in months}, list(values))

    def draw(figure: Figure) -> None:
        axes, colours = figure.subplots(), colour_map(DIFFERENCE)
        image = axes.imshow(table.to_numpy(), cmap=colours, vmin=-1, vmax=1, aspect="auto", interpolation="none")
        axes.set_xticks(range(len(months)), months)
        axes.set_yticks(range(len(table)), list(table.index))
        figure.colorbar(image, ax=axes, label="Pearson's r")

    report.plot("Correlation of each predictor with density", draw, (8.0, 1.2 + 0.25 * len(table)))
    report.table("Predictor correlations by month", table.rename_axis("Predictor").reset_index())
    balance = np.sign(table).sum(axis=1)
    summary = {
        "Predictor": list(table.index),
        "Mean of the positive months": list(table[table > 0].mean(axis=1)),
        "Mean of the negative months": list(table[table < 0].mean(axis=1)),
        "Most months are": list(np.select([balance > 0, balance < 0], ["positive", "negative"], "mixed")),
    }
    report.table("The main correlation of each predictor", summary)
