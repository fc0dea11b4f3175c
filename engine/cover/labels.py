"""Labelled pixels, from polygons or points on scenes and from tables."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import numpy as np
from osgeo import ogr

from ..analysis.zones import zones_on
from ..errors import InputError
from ..io.blocks import cut_space
from ..io.dates import date_in_name
from ..io.grid import Grid
from ..io.optical.family import COLOURS
from ..io.optical.scene import Scene
from ..io.zones import Zones
from ..progress import Progress

MAX_PIXELS = 20_000_000
_SNOW_WORDS = ("1", "snow", "yes", "true")
_BARE_WORDS = ("0", "nosnow", "notsnow", "nonsnow", "snowfree", "no", "false")


@dataclass(frozen=True)
class Pixels:
    """`reflectance` has the shape (4, pixels). `groups` names each one's polygon or site, or is empty."""

    source: str
    reflectance: np.ndarray
    snow: np.ndarray
    groups: np.ndarray
    left_out: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Labels:
    """Shapes whose names are their labels. `days` holds, as text, the date of the scene that each was drawn on."""

    shapes: Zones
    days: Zones | None = None

    @property
    def label(self) -> str:
        return Path(self.shapes.files[0]).name if self.shapes.files else "The labels"


def is_snow(labels: Sequence[str], snow_labels: Sequence[str], source: str) -> np.ndarray:
    """Labels other than yes and no are refused, unless `snow_labels` says which of them are snow."""

    def plain(label: str) -> str:
        try:
            return f"{float(label) + 0:.15g}"
        except ValueError:
            return "".join(filter(str.isalnum, label.lower()))

    distinct, which = np.unique(np.asarray(labels, str), return_inverse=True)
    words = [plain(label) for label in distinct]
    if not snow_labels and not set(words) <= {*_SNOW_WORDS, *_BARE_WORDS}:
        raise InputError(
            f"{source} has the labels {', '.join(distinct[:12])}. Say which of them are snow (SNOW_LABELS), as in 1,2."
        )
    snow = ["snow", *map(plain, snow_labels)] if snow_labels else _SNOW_WORDS
    return np.array([word in snow for word in words], bool)[which]


def pixels_under(labels: Labels, scenes: Sequence[Scene], snow_labels: Sequence[str], progress: Progress) -> Pixels:
    """The pixels that are mostly inside a polygon, or hold a point, and that no mask hides."""
    count = len(labels.shapes.shapes)
    labelled = np.setdiff1d(np.arange(count), labels.shapes.unnamed)
    snow = np.zeros(count, bool)
    snow[labelled] = is_snow([labels.shapes.names[number] for number in labelled], snow_labels, labels.label)
    drawn_on = _days(labels)
    sampled_on: dict[int, date | None] = {}
    features, values, met, hidden = [np.zeros(0, int)], [np.zeros((len(COLOURS), 0), np.float32)], set(), 0
    for scene in progress.over(scenes):
        moment = scene.time or date_in_name(scene.name)
        day = moment and moment.date()
        owner, rows, cols = _cells(labels.shapes, [n for n in labelled if drawn_on.get(n, day) == day], scene.grid)
        met.update(np.unique(owner).tolist())
        if owner.size + sum(map(len, features)) > MAX_PIXELS:
            raise InputError(f"{labels.label} covers over {MAX_PIXELS:,} pixels. Draw fewer or smaller polygons.")
        reflectance = _read(scene, rows, cols, progress)
        seen = np.isfinite(reflectance).all(axis=0)
        for number in np.unique(owner[seen]):
            if sampled_on.setdefault(number, day) != day:
                raise InputError(
                    f"Feature {number + 1} of {labels.label} lies on scenes of {sampled_on[number]} and {day}, and "
                    "snow changes. Choose a field with the date that each feature was drawn on (DATE_FIELD)."
                )
        features.append(owner[seen])
        values.append(reflectance[:, seen])
        hidden += int(np.count_nonzero(~seen))
    feature = np.concatenate(features)
    if not feature.size:
        problem = "only on cloud or no data in" if hidden else "off"
        raise InputError(
            f"The labelled features of {labels.label} lie {problem} {scenes[0].reflectance.label}"
            f"{' and the other scenes' * (len(scenes) > 1)}. Check their place, their CRS and their dates."
        )
    left_out = [
        (count - labelled.size, f"features of {labels.label}", "They have no label."),
        (labelled.size - len(met), f"features of {labels.label}", "They cover no pixel of a scene of their date."),
        (hidden, "pixels", "They are hidden by cloud, or have no data."),
    ]
    groups = np.array([f"{Path(labels.label).stem} {number + 1}" for number in range(count)], object)[feature]
    reasons = tuple((f"{number:,} {what}", why) for number, what, why in left_out if number)
    return Pixels(labels.label, np.hstack(values), snow[feature], groups, reasons)


def _days(labels: Labels) -> dict[int, date]:
    days = {}
    for number, text in enumerate(labels.days.names if labels.days else ()):
        # A date field arrives as 2024/05/20 from OGR.
        if not (moment := date_in_name(text.replace("/", "-"))):
            raise InputError(f"Feature {number + 1} of {labels.label} has no date such as 2024-02-01. Give it one.")
        days[number] = moment.date()
    return days


def _cells(shapes: Zones, numbers: Sequence[int], grid: Grid) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each cell that one of these features marks: the feature's number, the row and the column."""
    polygons, points = [], []
    for number in numbers:
        shape = ogr.CreateGeometryFromWkb(shapes.shapes[number])
        if shape.GetDimension() == 2:
            polygons.append(number)
        elif shape.GetDimension() == 0:
            points += [(number, point.GetX(), point.GetY()) for point in ogr.ForceToMultiPoint(shape)]
    owner, x, y = np.reshape(points, (-1, 3)).T
    rows, cols = grid.position(x, y, shapes.crs)
    inside = grid.holds(rows, cols)
    found = [np.array([owner, rows, cols])[:, inside].astype(np.int64)]
    apart = replace(shapes, names=tuple(map(str, polygons)), shapes=tuple(shapes.shapes[n] for n in polygons))
    try:
        cover = zones_on(apart, grid) if polygons else None
    except InputError:  # none on this scene, but there may be on another
        cover = None
    if cover:
        if cover.runs.length.sum() > 2 * MAX_PIXELS:
            raise InputError(f"The polygons cover over {MAX_PIXELS:,} pixels. Draw fewer or smaller ones.")
        weights = cover.weights()
        mostly = weights.fraction > 0.5
        found.append(np.array([np.array(polygons)[weights.zone], *np.divmod(weights.cell, grid.width)])[:, mostly])
    owner, rows, cols = np.hstack(found)
    return owner, rows, cols


def _read(scene: Scene, rows: np.ndarray, cols: np.ndarray, progress: Progress) -> np.ndarray:
    """Reflectance at cells, and NaN where the mask hides them."""
    values = np.empty((len(COLOURS), rows.size), np.float32)
    for window, _ in cut_space(scene.reflectance, 48):
        progress.check()
        down, across = rows - window.row, cols - window.col
        here = np.flatnonzero(scene.grid.part(window).holds(down, across))
        if here.size:
            values[:, here] = scene.reflectance.read(window)[:, down[here], across[here]]
            if scene.mask:
                values[:, here[np.logical_or(*scene.mask.read(window))[down[here], across[here]]]] = np.nan
    return values
