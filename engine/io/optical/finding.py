"""Sorts the files in a folder or an archive into scenes."""

from __future__ import annotations

import os
import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from osgeo import gdal

from ...errors import InputError
from ..guard import reading
from .family import Family, Part
from .hls import HLS
from .landsat import LANDSAT
from .planetscope import PLANETSCOPE
from .sentinel2 import SENTINEL2

# HLS comes before Sentinel-2, whose tile names it shares.
FAMILIES = (PLANETSCOPE, LANDSAT, HLS, SENTINEL2)

_ARCHIVES = {".zip": "/vsizip/", ".tar": "/vsitar/"}


@dataclass(frozen=True)
class SceneFiles:
    """The GDAL names of one scene's files by role. `family` is None for a raster of no known product."""

    name: str
    family: Family | None
    time: datetime | None
    files: dict[str, str]
    archive: str | None = None


def find_scenes(place: str | os.PathLike[str]) -> list[SceneFiles]:
    """The scenes of known products in a folder, its subfolders and their archives, or in one archive, by time."""
    paths = [Path(place)] if Path(place).is_file() else sorted(Path(place).rglob("*"))
    paths = [path for path in paths if not any(part.startswith(".") for part in path.relative_to(place).parts)]
    scenes = _grouped([path.absolute().as_posix() for path in paths])
    for archive in (path for path in paths if path.suffix.lower() in _ARCHIVES):
        root = _ARCHIVES[archive.suffix.lower()] + archive.absolute().as_posix()
        with reading(archive):
            members = gdal.ReadDirRecursive(root) or []
        loose = {scene.name for scene in scenes}
        scenes += [one for one in _grouped([f"{root}/{name}" for name in members], archive) if one.name not in loose]
    return sorted(scenes, key=lambda scene: (scene.time or datetime.min, scene.name))


def scene_of(name: str) -> SceneFiles:
    """The scene that a file, a product's folder or archive, or a GDAL subdataset of one belongs to."""
    if subdataset := re.fullmatch(r"SENTINEL2_L\w+:(.+):\w+:EPSG_\d+", name):
        name = subdataset[1]
    if os.path.isdir(name) or Path(name).suffix.lower() in _ARCHIVES:
        scenes = find_scenes(name)
        if len(scenes) != 1:
            found = f"{len(scenes)} scenes" if scenes else "no scene of a product that Nivalis knows"
            raise InputError(f"{name} holds {found}. Choose one scene's file, or map a season from the folder.")
        return scenes[0]
    path = name if name.startswith("/vsi") or not os.path.exists(name) else Path(name).absolute().as_posix()
    if (known := _recognised(path)) is None:
        return SceneFiles(Path(name).stem, None, None, {"all": name})
    if known[1].role == "mask":
        raise InputError(f"{Path(name).name} is a cloud mask. Choose the scene itself; its mask is found beside it.")
    folder = known[1].scene if path.startswith(f"{known[1].scene}/") else posixpath.dirname(path)
    with reading(folder):
        members = (gdal.ReadDirRecursive if folder.upper().endswith(".SAFE") else gdal.ReadDir)(folder) or []
    # The chosen file stands for its role, whatever else lies beside it.
    others = [other for member in members if (other := f"{folder}/{member}") != path and _joins(other, *known)]
    scenes = _grouped([path, *others])
    return scenes[0] if scenes else SceneFiles(Path(name).stem, None, known[1].time, {"all": name})


def _recognised(path: str) -> tuple[Family, Part] | None:
    for family in FAMILIES:
        try:
            if part := family.part(path):
                return family, part
        except ValueError:  # digits that only look like a date
            continue
    return None


def _joins(path: str, family: Family, chosen: Part) -> bool:
    known = _recognised(path)
    return known is not None and known[0] is family and known[1].scene == chosen.scene and known[1].role != chosen.role


def _grouped(paths: list[str], archive: Path | None = None) -> list[SceneFiles]:
    groups: dict[tuple[Family, str], list[tuple[Part, str]]] = defaultdict(list)
    for path in paths:
        if known := _recognised(path):
            groups[known[0], known[1].scene].append((known[1], path))
    scenes = []
    for (family, key), parts in groups.items():
        files = {part.role: path for part, path in sorted(parts, key=lambda one: (one[0].rank, one[1]), reverse=True)}
        files.pop("other", None)
        if files.keys() - {"mask", "metadata"}:
            time = next((part.time for part, _ in parts if part.time), None)
            scenes.append(SceneFiles(posixpath.basename(key), family, time, files, str(archive) if archive else None))
    return scenes
