"""Turns whatever the user points at (a layer, a file, several, a folder) into stacks."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

from ..errors import InputError
from ..progress import SILENT, Progress
from .band import Band
from .gdal_source import gdal_bands
from .layer import RasterLayer
from .products import product_of
from .stack import Stack, as_time

RasterFile = RasterLayer | str | os.PathLike[str]
StackInput = Stack | RasterFile | Sequence[RasterFile]


def open_bands(source: StackInput, progress: Progress = SILENT) -> list[Band]:
    """Every band of every variable and date, each file read as its product prescribes."""
    if isinstance(source, Stack):
        return list(source.bands)
    layers = [RasterLayer.of(source)] if isinstance(source, str | os.PathLike) else [*map(RasterLayer.of, source)]
    bands = []
    for layer in progress.over(layers):
        product = product_of(Path(layer.name))
        bands += layer.override(product.bands(Path(layer.name), layer.crs) if product else gdal_bands(layer, layer.crs))
    return bands


def open_raster(source: StackInput) -> Stack:
    """All bands in the file's order, such as a DEM or a raster of named predictors."""
    return source if isinstance(source, Stack) else Stack.of(open_bands(source))


def open_stack(
    source: StackInput,
    variable: str | None = None,
    *,
    prefer: Sequence[str] = (),
    unit: str | None = None,
    day: date | None = None,
    progress: Progress = SILENT,
) -> Stack:
    """One variable, in order of time if it has dates.

    Of several variables it takes `variable`, else the first of `prefer` that is there. `unit` and `day` are the user's
    word for what the file holds; convert with `Stack.in_unit`.
    """
    stack = source if isinstance(source, Stack) else Stack.of(open_bands(source, progress))
    names = list(dict.fromkeys(stack.names))
    chosen = variable or next((name for name in prefer if name in names), names[0] if len(names) == 1 else None)
    if chosen not in names:
        raise InputError(f"{stack.label} holds {', '.join(names)}. Choose one of them as the variable.")
    bands = [band for band in stack.bands if band.name == chosen]
    bands = [replace(band, unit=unit or band.unit, time=as_time(day) if day else band.time) for band in bands]
    stack = replace(stack, bands=tuple(bands))
    return stack.select(stack.times.argsort(kind="stable")) if stack.is_dated else stack
