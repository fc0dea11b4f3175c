"""The figures of a weather record: classes above the backscatter curtain, monthly hours, and wind roses."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..io.dates import MONTHS
from ..io.instruments.recording import BACKSCATTER_UNIT
from .backscatter import Profiles
from .classes import BLOWING_SNOW, COLOURS, FOG, KNOWN, LABELS, OTHER, UNKNOWN

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_COLUMNS = 700
_DAY_S = 86_400
_LINE = {"color": "#33414f", "linewidth": 0.8}
_STRETCHED = {"aspect": "auto", "interpolation": "nearest"}
_SECTORS = 12  # 30° each, so that directions in tens of degrees fall evenly
_SPEEDS_M_S = {
    "under 3": "#cfe3ee",
    "3 to 6": "#8fc1dd",
    "6 to 10": "#4b8fc4",
    "10 to 15": "#27589b",
    "15 or more": "#22205f",
}


class _Columns:
    """Time cut into as many columns as a page can show, so that gaps stay gaps and long records stay small."""

    def __init__(self, times: pd.Series) -> None:
        seconds = times.to_numpy("datetime64[s]").astype(np.int64)
        gaps = np.diff(np.unique(seconds))
        step = int(np.median(gaps)) if len(gaps) else 300
        width = step * (int(np.ptp(seconds)) // (step * _MOST_COLUMNS) + 1)
        self.of = (seconds - seconds.min() + step // 2) // width
        self.count = int(self.of.max()) + 1
        self.edges = (seconds.min() + width * np.arange(self.count + 1)) / _DAY_S

    def reduced(self, values: np.ndarray, how: str) -> np.ndarray:
        return pd.DataFrame(values).groupby(self.of).agg(how).reindex(range(self.count)).to_numpy(float)

    def commonest(self, classes: np.ndarray) -> np.ndarray:
        """A phenomenon shows even where it fills only part of a column."""
        counts = np.nan_to_num(self.reduced(classes[:, None] == np.arange(UNKNOWN + 1), "sum"))
        phenomenon = np.where(counts[:, BLOWING_SNOW] >= counts[:, FOG], BLOWING_SNOW, FOG)
        present = [counts[:, :OTHER].any(axis=1), counts[:, OTHER] > 0, counts[:, UNKNOWN] > 0]
        return np.select(present, [phenomenon, OTHER, UNKNOWN], np.nan)


def draw_record(
    figure: Figure, table: pd.DataFrame, profiles: Profiles | None, strips: Mapping[str, np.ndarray]
) -> None:
    """From the top: a strip of classes for each of `strips`, the curtain, the wind and the visibility."""
    columns = _Columns(table["time"])
    series = [name for name in ("wind_speed_m_s", "visibility_m") if name in table and table[name].notna().any()]
    curtain = profiles if profiles and np.isfinite(profiles.values).any() else None
    heights = [0.22 * len(strips)] * bool(strips) + [1.9] * bool(curtain) + [1.0] * len(series) or [1.0]
    panels = list(figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights)[:, 0])
    bottom = panels[-1]
    if strips:
        _draw_strips(panels.pop(0), columns, strips)
    if curtain:
        _draw_curtain(panels.pop(0), columns, curtain, table.get("depth_m"))
    for axes, name in zip(panels, series, strict=False):
        if name == "visibility_m":
            values = columns.reduced(table[name].to_numpy(), "min")[:, 0].clip(30, 30_000) / 1000
            axes.set(yscale="log", ylim=(0.025, 40), ylabel="Lowest\nvisibility (km)")
            axes.set_yticks([0.1, 1, 10], ["0.1", "1", "10"])
            axes.minorticks_off()
        else:
            values = columns.reduced(table[name].to_numpy(), "max")[:, 0]
            axes.set(ylim=(0, 1.1 * np.nanmax(values) + 0.1), ylabel="Highest\nwind (m/s)")
        axes.stairs(values, columns.edges, baseline=None, **_LINE)
        axes.grid(axis="y")
    bottom.xaxis_date()
    bottom.set(xlim=columns.edges[[0, -1]], xlabel="Time (UTC)")


def _draw_strips(axes: Axes, columns: _Columns, strips: Mapping[str, np.ndarray]) -> None:
    from matplotlib.colors import ListedColormap
    from matplotlib.patches import Patch

    image = np.array([columns.commonest(classes) for classes in strips.values()])
    extent = (*columns.edges[[0, -1]], len(strips) - 0.5, -0.5)
    axes.imshow(image, ListedColormap(COLOURS), vmin=-0.5, vmax=3.5, extent=extent, **_STRETCHED)
    axes.hlines(np.arange(len(strips) - 1) + 0.5, *extent[:2], color="white", linewidth=2)
    axes.set_yticks(range(len(strips)), list(strips))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    patches = [Patch(color=colour, label=label) for colour, label in zip(COLOURS, LABELS, strict=True)]
    axes.legend(handles=patches, loc="lower left", bbox_to_anchor=(0, 1), ncols=len(patches), borderaxespad=0.1)


def _draw_curtain(axes: Axes, columns: _Columns, profiles: Profiles, depths_m: pd.Series | None) -> None:
    from matplotlib.colors import LogNorm

    image = columns.reduced(profiles.values, "mean").T.clip(min=1)
    extent = (*columns.edges[[0, -1]], 0, len(image) * profiles.thickness_m)
    drawn = axes.imshow(image, "magma_r", LogNorm(8, 5_000), origin="lower", extent=extent, **_STRETCHED)
    scale = axes.inset_axes((1.015, 0, 0.02, 1))
    axes.figure.colorbar(drawn, cax=scale, label=f"Backscatter,\n{BACKSCATTER_UNIT}", format="%g").minorticks_off()
    axes.set(ylabel="Height (m)")
    if depths_m is not None and depths_m.notna().any():
        tops = columns.reduced(depths_m.to_numpy(), "median")[:, 0]
        axes.stairs(tops, columns.edges, baseline=None, color=COLOURS[BLOWING_SNOW], label="Top of blowing snow")
        axes.legend(loc="upper right", frameon=True, framealpha=0.85, edgecolor="none")


def draw_months(axes: Axes, months: pd.DataFrame) -> None:
    """More than three years are shown as the sum for each month of the year."""
    if len(months) > 36:
        months = months.groupby(months["month"].str[-2:]).sum(numeric_only=True, min_count=1).reset_index()
        months["month"] = [MONTHS[int(number) - 1] for number in months["month"]]
        axes.set(xlabel="Month of the year, all years together")
    places = np.arange(len(months))
    axes.bar(places - 0.2, months["blowing_snow_h"], 0.38, color=COLOURS[BLOWING_SNOW], label=LABELS[BLOWING_SNOW])
    axes.bar(places + 0.2, months["fog_h"], 0.38, color="#f0d19a", label="Mist")
    axes.bar(places + 0.2, months["true_fog_h"], 0.38, color=COLOURS[FOG], label="True fog")
    every = 1 + (len(months) * len(months["month"].iloc[0]) - 1) // 84
    axes.set_xticks(places[::every], months["month"][::every])
    axes.set(ylabel="Hours", xlim=(-0.7, max(len(months), 6) - 0.3), ylim=(0, None))
    axes.grid(axis="y")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, borderaxespad=0.1)


def draw_roses(figure: Figure, spells: pd.DataFrame) -> None:
    """The share of each class's time with wind from each direction. Calms have none, and are left out."""
    from matplotlib.patches import Patch
    from matplotlib.ticker import MaxNLocator, PercentFormatter

    blowing = spells[spells["wind_direction_deg"].notna() & (spells["wind_speed_m_s"] > 0)]
    sectors = np.round(blowing["wind_direction_deg"].to_numpy() * _SECTORS / 360).astype(int) % _SECTORS
    cells = np.digitize(blowing["wind_speed_m_s"], [3, 6, 10, 15]) * _SECTORS + sectors
    for code, axes in zip(KNOWN, figure.subplots(1, len(KNOWN), subplot_kw={"projection": "polar"}), strict=True):
        hours = np.bincount(cells, blowing["hours"] * (blowing["code"] == code), len(_SPEEDS_M_S) * _SECTORS)
        tops = hours.reshape(-1, _SECTORS).cumsum(axis=0) / (hours.sum() or 1)
        # One outline for each speed, the fastest first and so outermost.
        angles = np.radians(np.add.outer(np.arange(_SECTORS) * 360 / _SECTORS, [-13, -13, 0, 13, 13])).ravel()
        for top, colour in zip(tops[::-1], reversed(_SPEEDS_M_S.values()), strict=True):
            axes.fill(angles, np.outer(top, [0, 1, 1, 1, 0]).ravel(), color=colour, linewidth=0)
        axes.set(theta_zero_location="N", theta_direction=-1, title=f"{LABELS[code]}, {hours.sum():,.0f} h")
        axes.set_xticks(np.radians([0, 90, 180, 270]), list("NESW"))
        axes.set_ylim(0, 1.05 * tops.max() or 1)
        axes.set_rlabel_position(float(tops[-1].argmax() * 360 / _SECTORS + 135))
        axes.yaxis.set(
            major_locator=MaxNLocator(3, steps=[1, 2, 5], prune="lower"), major_formatter=PercentFormatter(1, 0)
        )
        axes.tick_params(axis="y", labelsize=7, labelcolor="#56626f")
        axes.tick_params(axis="x", pad=-3)
        axes.spines["polar"].set_color("#c5ccd4")
    patches = [Patch(color=colour, label=f"{label} m/s") for label, colour in _SPEEDS_M_S.items()]
    figure.legend(handles=patches, loc="lower center", ncols=len(patches))
