"""Which files in a folder hold rasters."""

from __future__ import annotations

import os
from pathlib import Path, PurePath

from ..errors import InputError
from .products import product_of

GDAL_ENDINGS = (".tif", ".tiff", ".vrt", ".bil", ".bip", ".bsq", ".flt", ".img", ".asc", ".jp2", ".rst", ".sdat")
ARCHIVE_ENDINGS = (".zip", ".tar", ".tgz", ".tar.gz")
MOST_FILES = 200_000

_DATA_ENDINGS = (*GDAL_ENDINGS, *ARCHIVE_ENDINGS, ".nc", ".nc4", ".cdf", ".nc.gz", ".tif.gz")
_SIDE_ENDINGS = (
    *(".xml", ".ovr", ".msk", ".hdr", ".prj", ".stx", ".tfw", ".wld", ".rrd", ".aux", ".properties", ".txt.gz"),
    *(".qml", ".qmd", ".qgz", ".qgs", ".txt", ".md", ".html", ".pdf", ".json", ".csv", ".log", ".md5", ".ini", ".db"),
    *(".png", ".jpg", ".geojson", ".gpkg", ".shp", ".shx", ".dbf", ".cpg", ".sgrd", ".mgrd", ".rdc", "readme"),
)


def is_hidden(name: PurePath) -> bool:
    return any(part.startswith((".", "__MACOSX", "~$")) and part not in (".", "..") for part in name.parts)


def is_side_file(name: PurePath) -> bool:
    return is_hidden(name) or name.name.lower().endswith(_SIDE_ENDINGS)


def data_files(folder: str | os.PathLike[str]) -> list[Path]:
    """The rasters and archives in a folder and those below it, in order of name. None of them is read."""
    return sorted_out(folder)[0]


def sorted_out(folder: str | os.PathLike[str]) -> tuple[list[Path], list[Path]]:
    """The data files, and the files that are neither data nor anything that usually lies beside it."""
    files: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not is_hidden(PurePath(name))]
        files += [Path(parent, name) for name in names if not is_side_file(PurePath(name))]
        if len(files) > MOST_FILES:
            raise InputError(f"{folder} holds over {MOST_FILES:,} files. Choose the folder that has the rasters.")
    kinds = {path: _is_data(path) for path in sorted(files)}
    return [path for path, data in kinds.items() if data], [path for path, data in kinds.items() if not data]


def _is_data(path: Path) -> bool:
    if path.name.lower().endswith((".part", ".crdownload", ".tmp")):
        return False
    return path.name.lower().endswith(_DATA_ENDINGS) or path.with_suffix(".hdr").exists() or bool(product_of(path))
