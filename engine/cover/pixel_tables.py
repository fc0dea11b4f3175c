"""Tables of labelled pixels: a row per pixel, with its reflectance, its label, and perhaps its polygon or site."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..errors import InputError
from ..io.optical.family import COLOURS
from ..io.optical.scene import SceneOptions
from ..io.tables.reading import read_table
from ..io.tables.source import TableInput
from ..progress import Progress
from .labels import Pixels, is_snow
from .settings import LABEL_COLUMNS

_GROUP_COLUMNS = ("group", "polygon", "site", "site_name")
_REFLECTANCE = (-0.5, 2.5)


def pixels_in(
    source: TableInput,
    columns: Sequence[str],
    label_field: str | None,
    snow_labels: Sequence[str],
    options: SceneOptions,
    progress: Progress,
) -> Pixels:
    """`columns` name blue, green, red and near-infrared in a table that does not call them so."""
    table = read_table(source, progress=progress)
    if columns and len(columns) != len(COLOURS):
        raise InputError(f"COLUMNS must name four columns, for {', '.join(COLOURS)}, as in B2,B3,B4,B8.")
    headers = columns if columns and all(map(table.named, columns)) else COLOURS
    if not all(map(table.named, headers)):
        raise InputError(
            f"{table.label} lacks one of the columns {', '.join(columns or COLOURS)}. Name its blue, green, red and "
            f"near-infrared columns (COLUMNS) from these: {', '.join(table.names)}."
        )
    reflectance = np.array([table.numbers(table.column(header)) for header in headers])
    labels = table.text(table.column(next(filter(table.named, [label_field or "label", *LABEL_COLUMNS]), "label")))
    whole = np.isfinite(reflectance).all(axis=0) & (labels != "")
    if not whole.any():
        raise InputError(f"{table.label} has no row with four reflectances and a label. Choose another table.")
    if (typical := np.median(reflectance[:, whole].max(axis=0))) > _REFLECTANCE[1]:
        if not options.scale:
            raise InputError(
                f"{table.label} holds values of about {typical:.0f}, not reflectance from 0 to 1. Give their scale and "
                "offset under Advanced, as in SCALE=0.0001."
            )
        reflectance = reflectance * options.scale + (options.offset or 0)
    kept = whole & ((reflectance > _REFLECTANCE[0]) & (reflectance < _REFLECTANCE[1])).all(axis=0)
    grouping = next(filter(None, map(table.named, _GROUP_COLUMNS)), None)
    groups = table.text(grouping) if grouping else np.full(len(table), "", object)
    lost = (f"{np.count_nonzero(~kept):,} rows of {table.label}", "A band or the label is missing or impossible.")
    snow = is_snow(labels[kept], snow_labels, table.label)
    return Pixels(
        table.label, reflectance[:, kept].astype(np.float32), snow, groups[kept], () if kept.all() else (lost,)
    )


def as_table(pixels: Pixels) -> dict[str, Any]:
    """Labels are words, which keep their meaning beside tables that number their classes."""
    bands = dict(zip(COLOURS, pixels.reflectance.astype(float).round(5), strict=True))
    return {**bands, "label": np.where(pixels.snow, "snow", "no snow"), "group": pixels.groups}
