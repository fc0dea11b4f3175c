"""Files inside a ZIP, a tar or a gzip file. Whatever must be unpacked goes into a temporary folder of its own."""

from __future__ import annotations

import gzip
import shutil
import tarfile
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import IO

import numpy as np

from ..errors import InputError
from ..progress import Progress
from .band import Source
from .folders import ARCHIVE_ENDINGS, GDAL_ENDINGS, data_files, is_hidden, is_side_file
from .grid import Grid, Window

_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError)
_PIECE_BYTES = 2**24


def is_archive(path: Path) -> bool:
    """The Climate Data Store delivers a ZIP under the name that was asked for, so the first bytes count too."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"PK\x03\x04" or path.name.lower().endswith((*ARCHIVE_ENDINGS, ".gz"))


class Archive:
    """`members` are the names under which its data files can be opened for as long as this object lives."""

    def __init__(self, path: Path, progress: Progress) -> None:
        self.path, self._folder = path, ""
        try:
            self.members = self._in_place() or self._unpacked(progress)
        except _DAMAGE as error:
            raise InputError(f"{path} is damaged or truncated ({error}). Download or copy it again.") from None

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise type(error)(str(error).replace(self._folder or "\0", str(self.path))) from None

    def _in_place(self) -> list[str]:
        """GDAL reads plain rasters straight out of a ZIP."""
        if not zipfile.is_zipfile(self.path) or tarfile.is_tarfile(self.path):
            return []
        with zipfile.ZipFile(self.path) as archive:
            names = [one.filename for one in archive.infolist() if not one.is_dir()]
        names = sorted(name for name in names if not is_side_file(PureWindowsPath(name)))
        plain = all(name.lower().endswith(GDAL_ENDINGS) and name.isascii() for name in names)
        return [f"/vsizip/{{{self.path.resolve().as_posix()}}}/{name}" for name in names] if plain else []

    def _unpacked(self, progress: Progress) -> list[str]:
        self._folder = tempfile.mkdtemp(prefix="nivalis-")
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        for name, size, contents in _contents(self.path):
            # A member's own path is not followed: it could lead out of the folder.
            member = PureWindowsPath(name)
            parts = [part.replace(":", "_") for part in member.parts[bool(member.anchor) :] if part != ".."]
            if is_hidden(member) or not parts:
                continue
            if size > shutil.disk_usage(self._folder).free:
                raise InputError(f"{self.path} is too large to unpack in the temporary folder. Unpack it elsewhere.")
            target = Path(self._folder, *parts)
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("wb") as file:
                while piece := contents.read(_PIECE_BYTES):
                    progress.check()
                    file.write(piece)
        with self.named_in_errors():
            return [str(path) for path in data_files(self._folder)]


def _contents(path: Path) -> Iterator[tuple[str, int, IO[bytes]]]:
    """The name, size and bytes of each regular file."""
    if path.name.lower().endswith((".tar", ".tgz", ".tar.gz")):
        with tarfile.open(path) as tar:
            for member in tar:
                if member.isfile() and (contents := tar.extractfile(member)):
                    yield member.name, member.size, contents
    elif path.suffix.lower() == ".gz":
        with gzip.open(path) as unzipped:
            yield path.stem, 0, unzipped  # type: ignore[misc]
    else:
        with zipfile.ZipFile(path) as archive:
            for entry in (one for one in archive.infolist() if not one.is_dir()):
                with archive.open(entry) as contents:
                    yield entry.filename, entry.file_size, contents


@dataclass(frozen=True)
class MemberSource:
    """A source inside an archive, which it keeps unpacked."""

    inner: Source
    archive: Archive

    @property
    def grid(self) -> Grid:
        return self.inner.grid

    @property
    def files(self) -> tuple[str, ...]:
        return (str(self.archive.path),)

    @property
    def tile(self) -> tuple[int, int]:
        return self.inner.tile

    def read(self, indexes: Sequence[int], window: Window) -> np.ndarray:
        with self.archive.named_in_errors():
            return self.inner.read(indexes, window)
