"""Headerless binary grids: plain or gzipped, on their own or in a tar."""

from __future__ import annotations

import gzip
import os
import tarfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import IO

import numpy as np

from ..errors import InputError
from .grid import Grid, Window

_AGAIN = "Download or copy it again."


@dataclass(frozen=True)
class RawSource:
    """One north-up band of `dtype`, such as `>i2`. With a `member`, the file is a tar."""

    files: tuple[str, ...]
    grid: Grid
    dtype: str
    member: str = ""

    @property
    def tile(self) -> tuple[int, int]:
        return 1, self.grid.width

    def read(self, indexes: Sequence[int], window: Window) -> np.ndarray:
        kind = np.dtype(self.dtype)
        row_bytes = self.grid.width * kind.itemsize
        with open_bytes(self.files[0], self.member) as file:
            file.seek(window.row * row_bytes)
            stored = file.read(window.height * row_bytes)
            if len(stored) < window.height * row_bytes:
                raise EOFError("it ends too early")
            # Asking for more makes gzip test its checksum once the last row is read.
            file.read(1)
        rows = np.frombuffer(stored, kind).reshape(window.height, -1)[:, window.slices[1]]
        return np.repeat(rows.astype(kind.newbyteorder("="))[None], len(indexes), axis=0)


def raw_source(path: str | os.PathLike[str], grid: Grid, dtype: str, member: str = "") -> RawSource:
    """A file of another size than the grid's is refused."""
    path, wanted = os.fspath(path), grid.height * grid.width * np.dtype(dtype).itemsize
    with open_bytes(path, member, unzipped=False) as file:
        found = file.seek(0, os.SEEK_END)
        if _is_gzip(member or path):
            # A gzip file ends with the size of its contents.
            file.seek(max(0, found - 4))
            if int.from_bytes(file.read(4), "little") != wanted % 2**32:
                raise InputError(f"{path} {member}".strip() + f" is truncated or not a grid of this product. {_AGAIN}")
        elif found != wanted:
            problem = "truncated" if found < wanted else "not a grid of this product"
            raise InputError(f"{path} is {problem}: it has {found:,} bytes in place of {wanted:,}. {_AGAIN}")
    return RawSource((path,), grid, dtype, member)


@contextmanager
def open_bytes(path: str | os.PathLike[str], member: str = "", unzipped: bool = True) -> Iterator[IO[bytes]]:
    """The contents of a file, or of a member of a tar. Nothing is written to disk."""
    try:
        with ExitStack() as opened:
            file: IO[bytes] | None = opened.enter_context(open(path, "rb"))
            if member:
                file = opened.enter_context(tarfile.open(fileobj=file)).extractfile(member)
            if file is None:
                raise KeyError(member)
            yield opened.enter_context(gzip.open(file)) if unzipped and _is_gzip(member or path) else file  # type: ignore[arg-type]
    except (EOFError, KeyError, gzip.BadGzipFile, zlib.error, tarfile.TarError) as error:
        raise InputError(f"{path} is damaged ({error}). {_AGAIN}") from None


def _is_gzip(name: str | os.PathLike[str]) -> bool:
    return os.fspath(name).lower().endswith(".gz")
