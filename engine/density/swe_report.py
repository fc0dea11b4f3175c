"""The report of a SWE map: how much water, where it lies, and how sure that is."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..io.legend import AMOUNT
from ..io.wording import day_text
from ..report.builder import Report, shown
from ..report.maps import add_map

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_DRAWN = 8
_WELL_OBSERVED = 0.95


class Peak(NamedTuple):
    band: int
    volume_m3: float
    low_m3: float
    high_m3: float
    mean_swe_mm: float
    observed_fraction: float


def peak_of(sums: np.ndarray) -> Peak:
    """The date with most water, from the whole map's sums."""
    band = int(np.where(sums[3] > 0, sums[0], -1).argmax())
    volume, low, high, observed, area = sums[:, band]
    if not observed:
        return Peak(band, np.nan, np.nan, np.nan, np.nan, 0.0)
    return Peak(band, volume, low, high, 1000 * volume / observed, round(observed / area, 6))


def volume_report(peak: Peak, dates: np.ndarray, rows: dict[str, Any], swe: Path, assumption: str) -> Report:
    day = dates[peak.band]
    when = "" if np.isnat(day) else f" on {day_text(day)}"
    unit, scale = ("km³", 1e9) if peak.volume_m3 >= 1e9 else ("million m³", 1e6) if peak.volume_m3 >= 1e5 else ("m³", 1)
    volume, low, high = (shown(value / scale) for value in (peak.volume_m3, peak.low_m3, peak.high_m3))
    opening = f"The snow holds most water{when}:" if dates.size > 1 else f"The snow{when} holds"
    answer = (
        f"{opening} {volume} {unit} (80% interval {low} to {high}), a mean SWE of {shown(peak.mean_swe_mm)} mm on the "
        f"{peak.observed_fraction:.0%} of the map that was observed."
    )
    if not peak.volume_m3 > 0:
        answer = "There is no snow where SWE is known." if peak.observed_fraction else "SWE is unknown everywhere."
    report = Report("Snow water equivalent", answer)
    report.text(f"{assumption} A volume is that of the observed area alone; nothing is assumed about the rest.")
    add_map(report, f"SWE{when}", swe, AMOUNT, peak.band)
    today = {name: values[peak.band :: dates.size] for name, values in rows.items()}
    whole = today["elevation_band"] == "all"
    if partial := np.count_nonzero(~(today["observed_fraction"][whole] >= _WELL_OBSERVED)):
        where = f" in {partial} of {whole.sum()} zones" if whole.sum() > 1 else ""
        report.caution(f"Part of the area is unobserved{where}, so the volume is too low.")

    def add_table(caption: str, chosen: np.ndarray, *labels: tuple[str, str]) -> None:
        columns = {heading: today[name][chosen] for heading, name in (*labels, ("Area (km²)", "area_km2"))}
        columns["Observed (%)"] = 100 * today["observed_fraction"][chosen]
        columns["Mean SWE (mm)"] = today["mean_swe_mm"][chosen]
        for heading, name in (("Volume", "volume_m3"), ("Low", "volume_low_m3"), ("High", "volume_high_m3")):
            columns[f"{heading} ({unit})"] = today[name][chosen] / scale
        report.table(caption + when, columns)

    today["span"] = np.array([label.replace(" to ", "–").removesuffix(" m") for label in today["elevation_band"]])
    add_table("Water by zone", whole, ("Zone", "zone"))
    drawn = today["zone"][whole][np.argsort(-np.nan_to_num(today["volume_m3"][whole]), kind="stable")[:_MOST_DRAWN]]

    def draw_course(axes: Axes) -> None:
        for zone in drawn:
            own = (rows["zone"] == zone) & (rows["elevation_band"] == "all")
            axes.plot(dates, rows["volume_m3"][own] / scale, marker="." if dates.size < 40 else "")
            ends = rows["volume_low_m3"][own] / scale, rows["volume_high_m3"][own] / scale
            axes.fill_between(dates, *ends, alpha=0.12, color=axes.lines[-1].get_color(), linewidth=0)
        axes.set(ylabel=f"Water ({unit})", ylim=(0, None))
        axes.legend(axes.lines, drawn)

    def draw_bands(axes: Axes) -> None:
        for zone in drawn:
            own = today["zone"] == zone
            axes.plot(today["volume_m3"][own] / scale, today["elevation_from_m"][own], ".-")
        axes.set(xlabel=f"Water ({unit})", ylabel="Bottom of the band (m)", xlim=(0, None))
        axes.legend(axes.lines, drawn)

    if dates.size > 1:
        report.plot("Water through the season, with its 80% interval", lambda figure: draw_course(figure.subplots()))
    if not whole.all():
        report.plot(f"Water by elevation{when}", lambda figure: draw_bands(figure.subplots()))
        add_table("Water by elevation band", ~whole, ("Zone", "zone"), ("Band (m)", "span"))
    return report
