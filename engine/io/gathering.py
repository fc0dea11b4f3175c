"""Reads the headers of layers, files, folders and archives into bands, each as its product prescribes."""

from __future__ import annotations

import json
import os
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from pathlib import Path

from ..errors import InputError
from ..progress import SILENT, Progress
from . import units
from .archives import Archive, MemberSource, is_archive
from .band import Band
from .dates import DatedName, date_in_name, dates_in_names
from .folders import sorted_out
from .gdal_source import gdal_bands, gdal_tags
from .layer import RasterLayer
from .netcdf_source import NoGrid
from .products import product_of
from .products.product import QUANTITY_UNITS, Product, ProductBand

RasterFile = RasterLayer | str | os.PathLike[str]

MOST_BANDS = 2_000_000  # over all variables and times; each takes about 400 bytes

_SUBDATASET = re.compile(r'(?:NETCDF|HDF5):"?(.+?)"?:/*([^:/"]+)', re.IGNORECASE)


@dataclass
class Gathered:
    """The bands of each file by its name, and what was left out and why.

    `built` names the stacks that we wrote, and `models` holds the bands of one file for those that are like it.
    """

    files: dict[str, list[Band]] = field(default_factory=dict)
    left_out: list[tuple[str, str]] = field(default_factory=list)
    built: set[str] = field(default_factory=set)
    models: dict[object, Sequence[Band]] = field(default_factory=dict)
    skipped_days: int = 0
    count: int = 0

    @property
    def bands(self) -> list[Band]:
        return [band for bands in self.files.values() for band in bands]


def gather(
    source: RasterFile | Sequence[RasterFile],
    progress: Progress = SILENT,
    *,
    start: date | None = None,
    end: date | None = None,
    dated: bool = True,
) -> Gathered:
    """Daily files outside the period are not opened. With `dated`, bands without a date take one from a name."""
    found, layers = Gathered(), []
    given = [*map(RasterLayer.of, [source] if isinstance(source, RasterLayer | str | os.PathLike) else source)]
    for layer in given:
        data, others = sorted_out(layer.name) if os.path.isdir(layer.name) else ([], [])
        layers += [replace(layer, name=str(path)) for path in data] if os.path.isdir(layer.name) else [layer]
        found.left_out += [(path.name, "It is not a kind of raster that is read from folders.") for path in others]
    for layer in progress.over(layers):
        _add(found, layer, (start or date.min, end or date.max), len(layers) > 1, progress)
    if not found.files:
        names = ", ".join(layer.name for layer in given[:3]) or "The list of files"
        if found.skipped_days:
            raise InputError(f"No file of {names} has a date in the chosen period. Check its start and end.")
        raise InputError(f"{names} holds no rasters. Choose the folder or the files as they were delivered.")
    if dated:
        _date_by_names(found)
    if layers != given:
        _drop_earlier_stacks(found)
    return found


def _drop_earlier_stacks(found: Gathered) -> None:
    """An earlier run's output in the folder of its originals would rival them on every date."""
    originals = {(band.name, band.time) for name in set(found.files) - found.built for band in found.files[name]}
    for name in sorted(found.built):
        if any((band.name, band.time) in originals for band in found.files[name]):
            del found.files[name]
            found.left_out.append((Path(name).name, "It is a stack built earlier from files like the others here."))


def _add(found: Gathered, layer: RasterLayer, period: tuple[date, date], several: bool, progress: Progress) -> None:
    # Without the braces, making a Path of it would drop the slash that starts the archive's own path.
    name, variable = re.sub(r"^/vsizip/(/.+?\.zip)/", r"/vsizip/{\1}/", layer.name), ""
    if (parts := _SUBDATASET.fullmatch(name)) and product_of(Path(parts[1])):
        name, variable = parts.groups()
    path = Path(name)
    product = product_of(path)
    if product is None and is_archive(path):
        _add_archive(found, Archive(path, progress), layer, period, progress)
        return
    day = date_in_name(path.name) if product and product.one_day and several else None
    if day and not (period[0] <= (day + timedelta(1)).date() and (day - timedelta(1)).date() <= period[1]):
        found.skipped_days += 1
        return
    try:
        bands = _product_bands(product, path, layer.crs, found) if product else _plain_bands(name, layer.crs, found)
    except NoGrid:
        if not several:
            raise
        found.left_out.append((path.name, "It holds no map."))
        return
    if variable:
        names = ", ".join(dict.fromkeys(band.name for band in bands))
        own = [band for band in bands if getattr(band.source, "variable", band.name) == variable]
        if not (bands := own):
            raise InputError(f"{name} has no map called {variable}. It holds {names}.")
    found.count += len(bands)
    if found.count > MOST_BANDS:
        raise InputError(f"With {name} the files hold over {MOST_BANDS:,} maps. Give fewer years or variables at once.")
    found.files.setdefault(name, []).extend(map(_in_our_unit, layer.override(bands)))


def _add_archive(
    found: Gathered, archive: Archive, layer: RasterLayer, period: tuple[date, date], progress: Progress
) -> None:
    inner = Gathered(count=found.count)
    with archive.named_in_errors():
        for member in archive.members:
            progress.check()
            _add(inner, replace(layer, name=member), period, True, progress)
    for member, bands in inner.files.items():
        kept = [replace(band, source=MemberSource(band.source, archive)) for band in bands]
        found.files.setdefault(f"{archive.path}/{Path(member).name}", []).extend(kept)
    found.left_out += [(f"{what} in {archive.path.name}", why) for what, why in inner.left_out]
    found.left_out += [] if archive.members else [(archive.path.name, "It holds no rasters.")]
    found.skipped_days += inner.skipped_days
    found.count = inner.count


def _product_bands(product: Product, path: Path, crs: str | None, found: Gathered) -> Sequence[Band]:
    family = product, path.parent, crs
    if product.like and family in found.models:
        return product.like(path, found.models[family])
    bands = product.bands(path, crs)
    if len({band.time for band in bands}) == 1:
        found.models[family] = bands
    return bands


def _plain_bands(name: str, crs: str | None, found: Gathered) -> list[Band]:
    """A stack that we wrote keeps what its product knew in its tags."""
    bands = gdal_bands(name, crs)
    tags = gdal_tags(name) if bands[0].time else {}
    if "BUILT_FROM" in tags:
        found.built.add(name)
    try:
        sensors = sorted(dict(json.loads(tags.get("SENSORS", "{}"))).items(), reverse=True)
    except (ValueError, TypeError):
        raise InputError(f"The SENSORS tag of {name} is damaged. Build the stack again.") from None
    known = {key: tags[key.upper()] for key in ("product", "quantity", "span") if key.upper() in tags}
    if "NIVALIS_STACK" not in tags or not (known or sensors):
        return bands
    return [
        ProductBand.of(band, **known, sensor=next((one for day, one in sensors if day <= str(band.time)), ""))
        for band in bands
    ]


def _in_our_unit(band: Band) -> Band:
    unit = QUANTITY_UNITS.get(getattr(band, "quantity", ""), band.unit)
    if unit != band.unit:
        with suppress(InputError):
            factor, offset = units.conversion(band.unit, unit, band.name)
            return replace(band, unit=unit, scale=band.scale * factor, offset=band.offset * factor + offset)
    return band


def _date_by_names(found: Gathered) -> None:
    """From the bands' descriptions if each has one, else from the file's name, else from its folder's."""
    for name, bands in found.files.items():
        if len(bands) > 1 and not any(band.time for band in bands):
            labels = [one for one in dates_in_names([band.name for band in bands], strict=False) if one]
            if len(labels) == len(bands):
                dated = zip(bands, labels, _variable_names(labels), strict=True)
                found.files[name] = [replace(band, time=one.time, name=variable) for band, one, variable in dated]
    paths = {name: Path(name) for name, bands in found.files.items() if not any(band.time for band in bands)}
    stems = [path.stem for path in paths.values()]
    times = dates_in_names(stems, strict=len(paths) > 1)
    if not any(times) and len({path.parent for path in paths.values()}) > 1:
        times = dates_in_names([f"{path.parent.stem} {path.stem}" for path in paths.values()])
    named = {name: one for name, one in zip(paths, times, strict=True) if one}
    for (name, one), variable in zip(named.items(), _variable_names(list(named.values())), strict=True):
        bands = found.files[name]
        found.files[name] = [
            replace(band, time=one.time, name=band.name or (variable if len(bands) == 1 else f"band_{number}"))
            for number, band in enumerate(bands, 1)
        ]


def _variable_names(labels: Sequence[DatedName]) -> list[str]:
    """What is left of each name. Parts with digits count only if they tell apart what shares a date, as 19H does."""
    words = [re.findall(r"[^\W_]+", re.sub(r"(?i)\(\d+\)|\bcopy\b( \d+)?", "", one.rest)) for one in labels]
    whole = ["_".join(some) for some in words]
    if len(set(whole)) <= max(Counter(one.time for one in labels).values(), default=0):
        return whole
    return ["_".join(filter(str.isalpha, some)) for some in words]
