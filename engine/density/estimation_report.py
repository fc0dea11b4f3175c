"""The report of estimates at points."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..io.wording import counted, day_text
from ..learning.reporting import add_regression_plots, add_regression_scores
from ..learning.scores import regression_scores
from ..report.builder import Report, shown
from .model_report import which_ran
from .pretrained import PLAUSIBLE_KG_M3
from .series import winter_and_day
from .sturm import sturm_density_kg_m3
from .words import SCORED_ABOVE_CM, SINGLE

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TITLE = "SWE from depth"
_MOST_DRAWN = 4


def estimation_report(frame: pd.DataFrame, lat: np.ndarray, counts: np.ndarray) -> Report:
    if not counts[SINGLE:].any():
        return Report(_TITLE, "No record has snow, so SWE is zero wherever the depth is known.")
    winter, day = winter_and_day(frame["date"].to_numpy("datetime64[D]"), lat)
    snow = frame.assign(winter=winter)[frame["density_kg_m3"].notna()]
    peaks = snow.sort_values("swe_mm", ascending=False, kind="stable").drop_duplicates(["station", "winter"])
    top = peaks.iloc[0]
    answer = (
        f"SWE was estimated for {counted(len(snow), 'record')} with snow at "
        f"{counted(peaks['station'].nunique(), 'station')}. The most is {shown(top['swe_mm'])} mm, at {top['station']} "
        f"on {day_text(top['date'].to_datetime64())}. {which_ran(counts)}"
    )
    report = Report(_TITLE, answer)
    drawn = peaks[peaks["model"] == "series"].drop_duplicates("station").head(_MOST_DRAWN)

    def draw(figure: Figure) -> None:
        panels = figure.subplots(len(drawn), squeeze=False).ravel()
        for axes, station, year in zip(panels, drawn["station"], drawn["winter"], strict=True):
            own = frame[(frame["station"] == station) & (winter == year)].sort_values("date")
            dates = own["date"].to_numpy()
            axes.fill_between(dates, own["swe_low_mm"], own["swe_high_mm"], alpha=0.2, label="80% interval")
            axes.plot(dates, own["swe_mm"].to_numpy(), label="Estimated")
            if "observed_swe_mm" in own:
                axes.plot(dates, own["observed_swe_mm"].to_numpy(), label="Observed")
            axes.set(ylabel="SWE (mm)", title=f"{station}, winter {year}")
        panels[0].legend(loc="upper left")

    if len(drawn):
        report.plot("The winters with most water", draw, (8.0, 0.6 + 1.7 * len(drawn)))
    _add_scores(report, frame, day)
    headings = {
        "station": "Station",
        "date": "Date",
        "depth_cm": "Depth (cm)",
        "density_kg_m3": "Density (kg/m³)",
        "swe_mm": "SWE (mm)",
        "swe_low_mm": "Low (mm)",
        "swe_high_mm": "High (mm)",
        "model": "Model",
    }
    peaks = peaks.sort_values(["station", "winter"])[list(headings)].rename(columns=headings)
    report.table("Peak SWE of each station and winter", peaks, "The output's note says why a winter is not a series.")
    return report


def _add_scores(report: Report, frame: pd.DataFrame, day: np.ndarray) -> None:
    """If the table has measured SWE or density too."""
    depth = frame["depth_cm"].where(frame["depth_cm"] > SCORED_ABOVE_CM)
    observed = frame.get("observed_density_kg_m3", depth * np.nan).fillna(
        100 * frame.get("observed_swe_mm", np.nan) / depth
    )
    scored = (observed.between(*PLAUSIBLE_KG_M3) & depth.notna() & frame["density_kg_m3"].notna()).to_numpy()
    if not scored.any():
        return
    observed, own = observed[scored], frame[scored]
    scores = {
        "This model": regression_scores(observed, own["density_kg_m3"]),
        "Sturm et al. (2010), alpine": regression_scores(observed, sturm_density_kg_m3(own["depth_cm"], day[scored])),
    }
    covered = observed.between(own["density_low_kg_m3"], own["density_high_kg_m3"]).mean()
    note = f"Depths over {SCORED_ABOVE_CM:g} cm. Stations that the model was trained on score too well."
    note += f" The 80% interval holds {covered:.0%} of the observations." if covered else ""
    add_regression_scores(report, "Against the table's own densities", scores, "kg/m³", note=note)
    add_regression_plots(report, "Estimated and observed density", observed, own["density_kg_m3"], "kg/m³")
