"""One cell's values through a dated stack, beside what the nearest stations observed."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..errors import InputError
from ..io.crs import LONLAT, geocentric_m, transform
from ..io.held import held_quantity
from ..io.stack import Stack
from ..report.series import with_gaps

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NEAREST = 3
_COLUMNS = {"cm": "depth_cm", "mm": "swe_mm", "kg/m³": "density_kg_m3"}


def comparable_column(stack: Stack) -> str | None:
    """The station column that holds what the stack does, in its unit. Without a name, the unit decides."""
    column = _COLUMNS.get(stack.unit)
    return column if column and (not stack.names[0] or column.split("_")[0] == held_quantity(stack)) else None


def reach_m(stack: Stack) -> float:
    """How far away a station still says something about a cell."""
    return max(15_000.0, 1.5 * stack.grid.cell_size_m)


@dataclass(frozen=True)
class CellSeries:
    """`table` has `date`, `source`, `distance_km`, `value` and `unit`; the cell's own rows come first."""

    title: str
    quantity: str
    table: pd.DataFrame

    def draw(self, figure: Figure) -> None:
        axes = figure.subplots()
        for (source, distance), rows in self.table.groupby(["source", "distance_km"], sort=False, dropna=False):
            if np.isnan(distance):
                days = rows["date"].to_numpy()
                usual_days = np.median(np.diff(days) / np.timedelta64(1, "D")) if days.size > 1 else 1
                axes.plot(*with_gaps(days, rows["value"].to_numpy(), 1.5 * usual_days), ".-", ms=2, label=source)
            else:
                axes.plot(
                    rows["date"].to_numpy(), rows["value"], "o", ms=2.5, label=f"{source}, {distance:.1f} km away"
                )
        axes.set_title(self.title, loc="left")
        axes.set_ylabel(self.quantity)
        axes.grid(axis="y")
        if len(axes.lines) > 1:
            axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def cell_series(stack: Stack, x: float, y: float, crs: str, stations: pd.DataFrame | None = None) -> CellSeries:
    """`stations` has `station`, `date`, `lon`, `lat` and `value`, in the stack's unit."""
    lon, lat = map(float, transform(x, y, crs, LONLAT))
    values, times = stack.at_points([x], [y], crs)[:, 0], stack.times
    if np.isnan(values).all():
        raise InputError(f"{stack.label} has no values at this place.")
    parts = [pd.DataFrame({"date": times, "source": "This cell", "distance_km": np.nan, "value": values})]
    if stations is not None and len(stations):
        rows = stations[stations["value"].notna() & stations["date"].between(times[0], times[-1])]
        away = np.linalg.norm(
            geocentric_m(rows["lon"].to_numpy(), rows["lat"].to_numpy()) - geocentric_m(lon, lat), axis=1
        )
        rows = rows.assign(source=rows["station"], distance_km=(away / 1000).round(2))[away <= reach_m(stack)]
        nearest = rows.groupby("source")["distance_km"].min().nsmallest(NEAREST).index
        parts += [rows[rows["source"] == name].sort_values("date")[parts[0].columns] for name in nearest]
    place = f"{abs(lat):.4f}°{'NS'[lat < 0]}, {abs(lon):.4f}°{'EW'[lon < 0]}"
    quantity = " ".join(filter(None, [stack.names[0], stack.unit and f"({stack.unit})"]))
    return CellSeries(f"The cell at {place}", quantity, pd.concat(parts, ignore_index=True).assign(unit=stack.unit))
