"""The values of static and dated rasters at stations, on any grids and CRSs."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..errors import InputError
from ..io.blocks import resources, run_blocks
from ..io.crs import LONLAT, transform
from ..io.grid import Grid, Window
from ..io.resampling import at_positions
from ..io.stack import Stack
from ..io.tables.positions import distinct_places
from ..progress import SILENT, Progress
from .predictors import Kind, kind_of

_BANDS_PER_READ = 64
_VALUES_PER_READ = 2_000_000


def sample_stack(
    stack: Stack,
    lon: ArrayLike,
    lat: ArrayLike,
    dates: ArrayLike | None = None,
    *,
    kind: Kind = "value",
    bilinear: bool = False,
    max_age_days: int = 0,
    progress: Progress = SILENT,
) -> np.ndarray:
    """float32 for each point: its day's band of a dated stack, else the first band. NaN off the grid or its dates.

    With `max_age_days`, a day without a band takes the latest one before it, as monthly or yearly maps need.
    """
    places, (lons, lats) = distinct_places(np.ravel(lon), np.ravel(lat))
    rows, cols = stack.grid.position(lons, lats)
    bands = np.zeros(places.size, int) if dates is None else bands_on(stack, dates, max_age_days)
    records = np.flatnonzero((bands >= 0) & stack.grid.holds(rows, cols)[places])
    records = records[bands[records].argsort(kind="stable")]
    needed = np.flatnonzero(np.bincount(bands[records]))
    # Opening a file of thousands of bands is slow, so a small grid is read many bands at a time.
    together = max(_BANDS_PER_READ, _VALUES_PER_READ // (stack.grid.height * stack.grid.width))
    step = int(np.clip(resources().block_bytes // (16 * max(lons.size, 1)), 1, together))
    batches = np.split(records, np.searchsorted(bands[records], needed[step::step])) if records.size else []
    jobs, lookups = [], []
    for batch in batches:
        (band, used), (place, spots) = pd.factorize(bands[batch]), pd.factorize(places[batch])
        jobs.append((stack.select(used), rows[spots], cols[spots]))
        lookups.append((batch, band, place))
    values = np.full(places.size, np.nan, np.float32)
    work = partial(_read, bilinear and kind != "class", kind == "angle")
    for (_, found), (batch, band, place) in zip(run_blocks(work, jobs, progress), lookups, strict=True):
        values[batch] = found[band, place]
    return values


def sample_stacks(
    stacks: Mapping[str, Stack],
    frame: pd.DataFrame,
    *,
    classes: Collection[str] = (),
    angles: Collection[str] = (),
    bilinear: bool = False,
    max_age_days: int = 0,
    progress: Progress = SILENT,
) -> dict[str, np.ndarray]:
    """Each stack at the frame's `lon`, `lat` and `date`. A stack that no record meets is refused."""
    lon, lat = frame["lon"].to_numpy(float), frame["lat"].to_numpy(float)
    dates = frame["date"].to_numpy("datetime64[D]") if "date" in frame else None
    values = {}
    for (name, stack), step in progress.parts(stacks.items()):
        if dates is None and len(stack) > 1 and stack.is_dated:
            raise InputError(f"{stack.label} has dates, but the stations have none. Choose their column (DATE_FIELD).")
        values[name] = sample_stack(
            stack,
            lon,
            lat,
            dates,
            kind=kind_of(name, classes, angles),
            bilinear=bilinear,
            max_age_days=max_age_days,
            progress=step,
        )
        if np.isnan(values[name]).all():
            refuse_apart(stack, lon, lat, dates, max_age_days)
    return values


def bands_on(stack: Stack, dates: ArrayLike, max_age_days: int = 0) -> np.ndarray:
    """The band for each date, or −1."""
    dates = np.asarray(dates, "datetime64[D]")
    if not stack.is_dated:
        return np.zeros(dates.size, int)
    order = stack.dates.argsort(kind="stable")
    days = stack.dates[order]
    if (repeated := days[1:][days[1:] == days[:-1]]).size:
        raise InputError(
            f"{stack.label} has several maps for {repeated[0]}. Reduce it to daily values with Build time stack."
        )
    latest = np.searchsorted(days, dates, "right") - 1
    return np.where((latest >= 0) & (dates - days[latest] <= np.timedelta64(max_age_days, "D")), order[latest], -1)


def on_grid(grid: Grid, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    places, (lons, lats) = distinct_places(lon, lat)
    return grid.holds(*grid.position(lons, lats))[places]


def refuse_apart(
    stack: Stack, lon: np.ndarray, lat: np.ndarray, dates: np.ndarray | None, max_age_days: int = 0
) -> None:
    """Say why if no record lies on the stack, or on its dates."""
    inside = on_grid(stack.grid, lon, lat)
    if not inside.any():
        cause = "Check the stations' coordinates and the raster's CRS."
        if on_grid(stack.grid, lat, lon).any():
            cause = "Latitude and longitude look swapped: choose their columns (LON_FIELD, LAT_FIELD)."
        elif on_grid(stack.grid, -lon, lat).any():
            cause = "The longitudes seem to have the wrong sign: west is negative."
        middle = "{:.2f}, {:.2f}".format(*stack.grid.centre_lonlat)
        raise InputError(f"No station lies on {stack.label}, which is centred on longitude, latitude {middle}. {cause}")
    if dates is not None and stack.is_dated and (bands_on(stack, dates[inside], max_age_days) < 0).all():
        known = dates[inside & ~np.isnat(dates)]
        span = f"run from {known.min()} to {known.max()}" if known.size else "have no dates"
        raise InputError(
            f"No station record falls on a date of {stack.label} ({stack.dates.min()} to {stack.dates.max()}); the "
            f"records {span}. Choose data of the same period."
        )


def why_unknown(stack: Stack, frame: pd.DataFrame, values: np.ndarray, max_age_days: int = 0) -> list[tuple[int, str]]:
    """How many of the sampled values are unknown, and why: off the grid, off its dates, and in unknown cells."""
    unknown = np.isnan(values)
    inside = on_grid(stack.grid, *(frame[axis].to_numpy(float)[unknown] for axis in ("lon", "lat")))
    met = inside
    if stack.is_dated and "date" in frame:
        met = inside & (bands_on(stack, frame["date"].to_numpy()[unknown], max_age_days) >= 0)
    reasons = {
        f"The station lies outside {stack.label}.": ~inside,
        f"{stack.label} has no map of that day.": inside & ~met,
        f"{stack.label} has no value in the station's cell.": met,
    }
    return [(int(rows.sum()), why) for why, rows in reasons.items()]


def cell_means(
    frame: pd.DataFrame, grid: Grid, classes: Collection[str] = (), angles: Collection[str] = ()
) -> pd.DataFrame:
    """One row per cell and day, at the cell's centre, with the number of `stations`. Columns of text are left out.

    Angles are averaged as directions, and a class is the commonest one.
    """
    places, (lons, lats) = distinct_places(frame["lon"].to_numpy(float), frame["lat"].to_numpy(float))
    rows, cols = grid.position(lons, lats)
    cells = np.where(grid.holds(rows, cols), np.floor(rows) * grid.width + np.floor(cols), -1).astype(int)[places]
    frame = frame.assign(station=cells, stations=frame["station"])[cells >= 0]
    keys = ["station", *(["date"] if "date" in frame else [])]
    numeric = [name for name in frame.select_dtypes("number") if name not in ("station", "lon", "lat")]
    groups = frame.groupby(keys)
    means = groups[numeric].mean()
    for name in numeric:
        if (kind := kind_of(name, classes, angles)) == "angle":
            turned = np.radians(frame[name])
            sums = frame[keys].assign(sine=np.sin(turned), cosine=np.cos(turned)).groupby(keys).sum(min_count=1)
            means[name] = _direction(sums["sine"], sums["cosine"])
        elif kind == "class":
            counts = frame.groupby([*keys, name]).size().sort_values(ascending=False, kind="stable")
            means[name] = counts.reset_index(name=" ").groupby(keys)[name].first()
    means = means.assign(stations=groups["stations"].nunique()).reset_index()
    codes, distinct = pd.factorize(means["station"].to_numpy())
    row, col = np.divmod(distinct, grid.width)
    lon, lat = transform(*grid.xy(row + 0.5, col + 0.5), grid.crs, LONLAT)
    means["station"] = np.array([f"r{down}c{across}" for down, across in zip(row, col, strict=True)], object)[codes]
    means.insert(len(keys), "lon", ((lon + 180) % 360 - 180)[codes])
    means.insert(len(keys) + 1, "lat", lat[codes])
    return means


def _direction(sine: ArrayLike, cosine: ArrayLike) -> np.ndarray:
    return np.round(np.degrees(np.arctan2(sine, cosine)), 4) % 360


def _read(bilinear: bool, angle: bool, job: tuple[Stack, np.ndarray, np.ndarray]) -> np.ndarray:
    stack, rows, cols = job
    if not (bilinear and angle):
        return at_positions(stack.read, len(stack), stack.grid, rows, cols, bilinear)

    def components(window: Window) -> np.ndarray:
        turned = np.radians(stack.read(window))
        return np.concatenate([np.sin(turned), np.cos(turned)])

    return _direction(*np.split(at_positions(components, 2 * len(stack), stack.grid, rows, cols, True), 2))
