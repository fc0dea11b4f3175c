"""The scenes of a season: which of them can be used, their days, and the grid that they share."""

from __future__ import annotations

import math
import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import time, timedelta
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..io import crs as systems
from ..io.dates import date_in_name
from ..io.grid import Extent, Grid, Window
from ..io.optical.finding import SceneFiles, find_scenes
from ..io.optical.scene import Scene, SceneInput, SceneOptions, open_scene
from ..progress import Progress

MAX_CELLS = 2_500_000_000  # 150 km square at 3 m
_MASK_WORD = re.compile(r"(?<![a-z])(udm|scl|qa_pixel|clouds?(?![ _-]?(free|less)))(?![a-z])|masks?(?![a-z])", re.I)

SeasonInput = str | os.PathLike[str] | Sequence[SceneInput]


@dataclass(frozen=True)
class Catalogue:
    """`scenes` are in order of time. `left_out` holds a name and the reason for each of the others."""

    scenes: tuple[Scene, ...]
    grid: Grid
    left_out: tuple[tuple[str, str], ...]

    @property
    def days(self) -> np.ndarray:
        """By the sun, so that the passes of one morning stay together where it is midnight in UTC."""
        ahead = timedelta(hours=self.grid.centre_lonlat[0] / 15)
        times = [scene.time for scene in self.scenes if scene.time]
        return np.array([one if one.time() == time.min else one + ahead for one in times], "datetime64[D]")

    @property
    def files(self) -> list[str]:
        return [file for scene in self.scenes for file in scene.files]


def open_catalogue(
    source: SeasonInput, options: SceneOptions, cloud_free: bool, areas: Sequence[Extent], progress: Progress
) -> Catalogue:
    """The usable scenes that meet all `areas`; with none, the largest group of scenes that adjoin."""
    if isinstance(source, str | os.PathLike):
        label, (entries, strays) = os.fspath(source), _in_folder(Path(source), options)
    else:
        label, entries, strays = "The list of scenes", [(entry, options) for entry in source], []
    opened: dict[tuple[str, Grid], Scene] = {}
    left_out = []
    for entry, own_options in progress.over(entries):
        try:
            scene = _usable(open_scene(entry, own_options), cloud_free)
            opened.setdefault((scene.name, scene.grid), scene)
        except InputError as error:
            left_out.append((entry.name if isinstance(entry, SceneFiles) else Path(entry).name, str(error)))
    if not opened:
        why = left_out[0][1] if left_out else "Choose a folder of surface reflectance scenes with dates in their names."
        raise InputError(f"{label} holds no usable scene. {why}")

    grids = Counter(scene.grid for scene in opened.values())
    near = [grid for grid in grids if all(grid.covering(area) for area in areas)] if areas else _largest_group(grids)
    if not near:
        raise InputError(f"No scene of {label} meets the zones or the area of interest. Check their place and CRS.")
    away = "It lies outside the zones or the area of interest." if areas else "It lies apart from the other scenes."
    left_out += [(path.name, "Its name says that it is a mask, but no scene has its date.") for path in strays]
    left_out += [(scene.name, away) for scene in opened.values() if scene.grid not in near]
    scenes = sorted((scene for scene in opened.values() if scene.grid in near), key=lambda one: (one.time, one.name))
    return Catalogue(tuple(scenes), _shared_grid([scene.grid for scene in scenes]), tuple(left_out))


def _in_folder(folder: Path, options: SceneOptions) -> tuple[list[tuple[SceneInput, SceneOptions]], list[Path]]:
    """Known products, and any other GeoTIFF with a date in its name, with the one mask of that time beside it.

    Then the masks that belong to no scene.
    """
    products = find_scenes(folder)
    known = (".", *(scene.name for scene in products))
    taken = {file for scene in products for file in scene.files.values()}
    loose = [
        path
        for root, _, names in os.walk(folder.absolute())
        for name in names
        if name.lower().endswith((".tif", ".tiff")) and not name.startswith(known)
        if (path := Path(root, name)).as_posix() not in taken
    ]
    times = {path: moment for path in sorted(loose) if (moment := date_in_name(path.name))}
    masks = defaultdict(list)
    for path in [path for path in times if _MASK_WORD.search(path.name)]:
        masks[path.parent, times.pop(path)].append(path)
    entries: list[tuple[SceneInput, SceneOptions]] = [(scene, options) for scene in products]
    for path, moment in times.items():
        beside = masks[path.parent, moment]
        beside = [mask for mask in beside if mask.name.startswith(path.stem)] or beside
        entries.append((path, replace(options, mask=beside[0]) if len(beside) == 1 else options))
    used = {(path.parent, moment) for path, moment in times.items()}
    return entries, [mask for key, beside in masks.items() if key not in used for mask in beside]


def _usable(scene: Scene, cloud_free: bool) -> Scene:
    label = scene.reflectance.label
    if not (scene.mask or scene.swir or cloud_free):
        raise InputError(
            f"{label} has no cloud mask beside it, and four bands cannot tell cloud from snow. Order the scenes with "
            "their masks, or tick CLOUD_FREE if those without one are cloud-free."
        )
    if not (moment := scene.time or date_in_name(scene.name)):
        raise InputError(f"{label} has no date. Put one in its name, such as 2024-02-01.")
    return replace(scene, time=moment)


def _corners(grid: Grid, crs: str) -> tuple[np.ndarray, np.ndarray]:
    return systems.transform(*grid.xy([0, 0, grid.height, grid.height], [0, grid.width] * 2), grid.crs, crs)


def _largest_group(counts: Counter[Grid]) -> list[Grid]:
    """Of the groups whose footprints touch, the one with the most scenes."""
    grids = list(counts)
    if len(grids) == 1:
        return grids
    corners = np.array([systems.geocentric_m(*_corners(grid, systems.LONLAT)) for grid in grids])
    centres = corners.mean(axis=1)
    radii = np.linalg.norm(corners - centres[:, None], axis=2).max(axis=1)
    touching = np.linalg.norm(centres[:, None] - centres, axis=2) <= radii[:, None] + radii
    group = np.arange(len(grids))
    while ((lowest := np.where(touching, group, len(grids)).min(axis=1)) != group).any():
        group = lowest
    largest = np.bincount(group, list(counts.values())).argmax()
    return [grid for grid, number in zip(grids, group, strict=True) if number == largest]


def _shared_grid(grids: list[Grid]) -> Grid:
    """The cells of the commonest CRS and cell size, over all the scenes."""
    kind = Counter((grid.crs, grid.cell_width) for grid in grids).most_common(1)[0][0]
    base = next(grid for grid in grids if (grid.crs, grid.cell_width) == kind)
    x, y = np.hstack([_corners(grid, base.crs) for grid in dict.fromkeys(grids)])
    rows, cols = (np.round(along, 3) for along in base.position(x, y, base.crs))
    size = (np.ptp(rows) + 1) * (np.ptp(cols) + 1)
    if not size <= MAX_CELLS:
        raise InputError(
            f"The scenes span more than {MAX_CELLS:,} cells of {base.cell_size_m:g} m. Map one site at a time, or "
            "choose an area of interest."
        )
    row, col = math.floor(rows.min()), math.floor(cols.min())
    return base.part(Window(row, col, math.ceil(rows.max()) - row, math.ceil(cols.max()) - col))
