"""Each zone's snow fraction through a season, and the report on it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..io.wording import counted, period_text
from ..report.builder import Report
from .classes import HIDDEN
from .forest import Verdict
from .melt import Winter, melt

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PLOTTED_ZONES = 8
_NOTABLE = 0.05


@dataclass(frozen=True)
class Curves:
    """`verdict_m2` has the shape (days, zones, verdicts); the fractions have the shape (days, zones)."""

    zones: tuple[str, ...]
    days: np.ndarray
    verdict_m2: np.ndarray
    zone_m2: np.ndarray
    min_visible: float

    @property
    def _seen_m2(self) -> np.ndarray:
        return self.verdict_m2[..., Verdict.SNOW] + self.verdict_m2[..., Verdict.NO_SNOW]

    @property
    def visible_fraction(self) -> np.ndarray:
        """To four places, since the cells of a zone add up to its true area no more closely."""
        return np.minimum(self._seen_m2 / np.where(self.zone_m2 > 0, self.zone_m2, np.inf), 1).round(4)

    @property
    def snow_fraction(self) -> np.ndarray:
        """Of the visible part; NaN on a day when that is too small."""
        enough = (self.visible_fraction >= self.min_visible - 5e-4) & (self._seen_m2 > 0)
        return (self.verdict_m2[..., Verdict.SNOW] / np.where(enough, self._seen_m2, np.nan)).round(4)

    def share_of_clear(self, verdict: Verdict) -> float:
        """Of all that the scenes' masks let through."""
        clear = self.verdict_m2[..., Verdict.VEILED :].sum()
        return float(self.verdict_m2[..., verdict].sum() / clear) if clear else 0.0

    def table(self) -> dict[str, Any]:
        return {
            "zone": np.repeat(np.array(self.zones, object), len(self.days)),
            "date": np.tile(self.days, len(self.zones)),
            "snow_fraction": self.snow_fraction.T.ravel(),
            "visible_fraction": self.visible_fraction.T.ravel(),
        }

    def by_winter(self, winters: list[Winter]) -> dict[str, list[Any]]:
        """A row per zone and winter. A zone counts as snow-covered while at least half of it is."""
        columns: dict[str, list[Any]] = {}
        for winter in winters:
            fraction = self.snow_fraction[winter.views]
            found = melt(np.where(np.isnan(fraction), HIDDEN, fraction >= 0.5), winter.day_numbers)
            rows = {
                "Zone": self.zones,
                "Water year": [winter.year] * len(self.zones),
                "Usable days": np.isfinite(fraction).sum(axis=0),
                "Peak fraction": np.fmax.reduce(fraction, axis=0),
                "Snow days": found.snow_days,
                "Snow days ±": found.snow_days_uncertainty,
                "Melt-out": [None if np.isnan(day) else winter.date_of(day).item() for day in found.melt_out_day],
                "Melt-out ± days": found.melt_out_uncertainty,
            }
            for name, values in rows.items():
                columns.setdefault(name, []).extend(values)
        return columns


def season_report(curves: Curves, winters: list[Winter]) -> Report:
    seasons, usable = curves.by_winter(winters), np.isfinite(curves.snow_fraction)
    report = Report("Snow cover season", _answer(curves, seasons))
    if (lacking := curves.share_of_clear(Verdict.NO_BASELINE)) > _NOTABLE:
        report.caution(
            f"{lacking:.0%} of the cloud-free ground is unknown: it may be snow under trees, but no scene shows it "
            "snow-free to compare with. Add a snow-free reference scene (REFERENCE), or scenes from before or after "
            "the snow."
        )
    elif lacking:
        report.left_out(f"{lacking:.2%} of the cloud-free ground", "It is pale, and no scene shows it snow-free.")
    if np.count_nonzero(usable.any(axis=1)) < 3 and (curves.snow_fraction > 0).any():
        report.caution(
            "With under three usable days, cloud that the mask missed is told from snow by its texture alone."
        )
    imaged = curves.verdict_m2[..., Verdict.HIDDEN :].sum(axis=2).max(axis=0)
    if outside := np.count_nonzero(imaged < curves.min_visible * curves.zone_m2):
        report.caution(f"The scenes of no day cover {curves.min_visible:.0%} of {outside} of the zones.")
    which = f", first {_PLOTTED_ZONES} zones" if len(curves.zones) > _PLOTTED_ZONES else ""
    report.plot(f"Snow fraction of the visible ground{which}", lambda figure: _draw(figure, curves), (8.0, 4.2))
    note = (
        "Snow days are those on which half the zone or more has snow. ± is the most that gaps between views can hide."
    )
    report.table("Seasons", seasons, note)
    report.text("Snow under a wide, closed evergreen canopy cannot be seen, and is mapped as no snow.")
    if not usable.all():
        what = f"{np.count_nonzero(~usable):,} of {usable.size:,} {'days' if len(curves.zones) == 1 else 'zone-days'}"
        report.left_out(what, f"Under {curves.min_visible:.0%} of the zone could be seen, so there is no fraction.")
    if veiled := curves.share_of_clear(Verdict.VEILED):
        why = "It was bright but without the ground's pattern, like missed haze or cloud, and did not last three views."
        report.left_out(f"{veiled:.2%} of the cloud-free ground", why)
    return report


def _answer(curves: Curves, seasons: dict[str, list[Any]]) -> str:
    period, fraction = period_text(curves.days[0], curves.days[-1]), curves.snow_fraction
    usable = np.count_nonzero(np.isfinite(fraction).any(axis=1))
    if not usable:
        return f"Snow cover is unknown: on none of the {len(curves.days)} days ({period}) could enough be seen."
    basis = f"the scenes give a fraction on {usable} of {counted(len(curves.days), 'day')} ({period})."
    covered = np.flatnonzero(np.array(seasons["Snow days"]) > 0)
    if not covered.size:
        if not (peak := np.nanmax(fraction)):
            return f"No snow was seen; {basis}"
        return f"Snow was never seen on more than {max(peak, 0.01):.0%} of a zone; {basis}"
    days, gone = np.array(seasons["Snow days"])[covered], [day for day in seasons["Melt-out"] if day]
    if len(covered) > 1:
        ends = f", and melted out {period_text(min(gone), max(gone))}" if gone else ""
        return f"Snow lay for {days.min():.0f} to {days.max():.0f} days, by zone and winter{ends}; {basis}"
    row = {name: values[covered[0]] for name, values in seasons.items()}
    ends = "was still there at the last view"
    if gone:
        ends = f"melted out on {gone[0].day} {gone[0]:%b %Y} (± {row['Melt-out ± days']:g} days)"
    where = f" in {row['Zone']}" if len(curves.zones) > 1 else ""
    return f"Snow lay{where} for {counted(round(days[0]), 'day')} and {ends}; {basis}"


def _draw(figure: Figure, curves: Curves) -> None:
    upper, lower = figure.subplots(2, 1, sharex=True, height_ratios=(3, 1))
    lines = []
    for snow, visible in zip(curves.snow_fraction.T[:_PLOTTED_ZONES], curves.visible_fraction.T, strict=False):
        known = np.isfinite(snow)
        lines += upper.plot(curves.days[known], snow[known], "o-", markersize=3.5)
        lower.plot(curves.days, visible, ".")
    lower.axhline(curves.min_visible, color="#56626f", linewidth=0.8, linestyle=":")
    upper.set(ylabel="Snow fraction", ylim=(-0.04, 1.04))
    lower.set(ylabel="Visible", ylim=(-0.1, 1.1))
    upper.grid(axis="y")
    if len(lines) > 1:
        upper.legend(lines, curves.zones[: len(lines)], loc="upper left", bbox_to_anchor=(1, 1))
