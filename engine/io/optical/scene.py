"""A scene: blue, green, red and near-infrared reflectance, and what is known about its clouds."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from ...errors import InputError
from ..band import Band
from ..gdal_source import gdal_bands, stores_floats
from ..grid import Extent, Grid
from ..layer import RasterLayer
from ..stack import Stack
from .family import COLOURS, SWIR
from .finding import SceneFiles, scene_of
from .landsat import OLI
from .masks import CloudMask, cloud_mask
from .scaling import as_reflectance
from .sentinel2 import BANDS

SceneInput = SceneFiles | RasterLayer | str | os.PathLike[str]

_WORDS = {
    **{colour: colour for colour in COLOURS},
    **dict.fromkeys(("nearinfrared", "nir08", "nirnarrow", "nirbroad"), "nir"),
    **dict.fromkeys(("swir", "swir1", "swir16"), SWIR),
}


@dataclass(frozen=True)
class SceneOptions:
    """The user's word on what a scene's files do not settle. `bands` holds band numbers, from 1, by colour.

    `mask_type` is a kind of mask, or `none` to ignore the one beside the scene.
    """

    bands: Mapping[str, int] = field(default_factory=dict)
    scale: float | None = None
    offset: float | None = None
    mask: RasterLayer | str | os.PathLike[str] | None = None
    mask_type: str | None = None


@dataclass(frozen=True)
class Scene:
    """`reflectance` has the bands blue, green, red and nir; `swir` one band near 1.6 µm. All share one grid."""

    name: str
    product: str
    time: datetime | None
    reflectance: Stack
    swir: Stack | None
    mask: CloudMask | None
    scaling: str
    files: tuple[str, ...]

    @property
    def grid(self) -> Grid:
        return self.reflectance.grid

    def on(self, grid: Grid) -> Scene:
        """On another grid, by nearest neighbour, so that no pixel is a mixture that the sensor did not see."""
        reflectance = self.reflectance.on(grid, "nearest")
        swir, mask = self.swir and self.swir.on(grid, "nearest"), self.mask and self.mask.on(grid)
        return replace(self, reflectance=reflectance, swir=swir, mask=mask)

    def clipped(self, extent: Extent | None) -> Scene:
        return self if extent is None else self.on(self.reflectance.clipped(extent).grid)


def open_scene(source: SceneInput, options: SceneOptions | None = None) -> Scene:
    """From any of a scene's files, its folder or archive, or any raster whose bands are named by colour."""
    options = options or SceneOptions()
    layer = None if isinstance(source, SceneFiles) else RasterLayer.of(source)
    found = source if isinstance(source, SceneFiles) else scene_of(os.fspath(source))
    family, crs = found.family, layer.crs if layer else None

    def bands_of(name: str) -> list[Band]:
        bands = gdal_bands(name, crs)
        return layer.override(bands) if layer and Path(layer.name).name == Path(name).name else bands

    if "all" in found.files:
        every = bands_of(found.files["all"])
        chosen = _chosen(every, found, options.bands)
    else:
        every, chosen = [], {role: bands_of(found.files[role])[0] for role in (*COLOURS, SWIR) if role in found.files}
        if lacking := [colour for colour in COLOURS if colour not in chosen]:
            raise InputError(
                f"The {', '.join(lacking)} band of {found.name} is not beside its other files. Snow cover needs blue, "
                "green, red and near-infrared: put all of the scene's files in one folder."
            )
    fill = family.fill if family else 0
    bands = tuple(_as_role(chosen[role], role, fill) for role in (*COLOURS, SWIR) if role in chosen)
    stack = Stack(bands[0].source.grid, bands, "nearest")
    described = all(chosen[colour].name.lower() == colour for colour in COLOURS)
    stack, scaling = as_reflectance(
        stack, lambda: family.calibration(found.files) if family else None, options.scale, options.offset, described
    )
    mask = _mask(found, options, every, stack.grid, crs)
    files = [*stack.files, *(mask.stack.files if mask else ()), *found.files.values(), *filter(None, [found.archive])]
    scene = Scene(
        found.name,
        family.name if family else "raster with named bands",
        found.time or chosen["blue"].time,
        stack.select(range(4)),
        stack.select([4]) if SWIR in chosen else None,
        mask,
        scaling,
        tuple(dict.fromkeys(files)),
    )
    return scene.on(scene.grid)


def _as_role(band: Band, role: str, fill: int) -> Band:
    """Whole numbers with no nodata value of their own have the product's."""
    return replace(band, name=role, nodata=band.nodata or (() if stores_floats(band) else (fill,)))


def _chosen(bands: list[Band], found: SceneFiles, numbers: Mapping[str, int]) -> dict[str, Band]:
    label = Path(found.files["all"]).name
    if len(bands) < len(COLOURS):
        raise InputError(
            f"{label} has {len(bands)} band{'s' * (len(bands) != 1)}; snow cover needs blue, green, red and "
            "near-infrared. Use the surface reflectance product, with all of its files in one folder."
        )
    places = _described(bands)
    layout = dict(found.family.layouts).get(len(bands)) if found.family else None
    if layout and not places.keys() >= set(COLOURS):
        places = dict(zip(COLOURS, layout, strict=True))
    places |= {role: number - 1 for role, number in numbers.items()}
    if lacking := [colour for colour in COLOURS if colour not in places]:
        raise InputError(
            f"{label} does not say which of its {len(bands)} bands is {', '.join(lacking)}. Choose the bands under "
            "Advanced (BLUE, GREEN, RED, NIR), or describe them as blue, green, red and nir."
        )
    if len(set(places.values())) < len(places) or not set(places.values()) <= set(range(len(bands))):
        raise InputError(f"The bands chosen for {label} must all differ, and be from 1 to {len(bands)}.")
    return {role: bands[place] for role, place in places.items()}


def _described(bands: list[Band]) -> dict[str, int]:
    """Roles from descriptions: colours, Landsat 8's SR_B2…, or Sentinel-2's B2… where B8 shows the numbering."""
    words = [re.sub(r"[^a-z0-9]", "", band.name.split(",")[0].lower()).replace("b0", "b") for band in bands]
    vocabulary = dict(_WORDS)
    if "srb6" in words:  # Landsat 4 to 7 have no SR_B6
        vocabulary |= {f"srb{number}": role for number, role in OLI.items()}
    if "b8a" in words or "b12" in words or ("b8" in words and "b5" not in words):
        vocabulary |= {code.lower(): role for code, role in BANDS.items() if role != "mask"}
    return {vocabulary[word]: place for place, word in reversed(list(enumerate(words))) if word in vocabulary}


def _mask(found: SceneFiles, options: SceneOptions, every: list[Band], grid: Grid, crs: str | None) -> CloudMask | None:
    if options.mask_type == "none":
        return None
    if options.mask:
        layer = RasterLayer.of(options.mask)
        return cloud_mask(gdal_bands(layer, layer.crs), options.mask_type)
    if found.family and "mask" in found.files:
        # A product's mask with the very coordinates of its scene has its CRS too.
        bands = gdal_bands(found.files["mask"], grid.crs, bare=True)
        if bands[0].source.grid != grid or options.mask_type:
            bands = gdal_bands(found.files["mask"], crs)
        return cloud_mask(bands, options.mask_type or found.family.mask)
    own = next((band for band in every if band.name.lower() in ("scl", "qa_pixel", "fmask")), None)
    return cloud_mask([own], own.name.lower()) if own else None
