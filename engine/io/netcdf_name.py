"""The name under which GDAL gets a file, where its own would be unsafe or the content is in memory."""

from __future__ import annotations

import os
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from osgeo import gdal

_SMALL_BYTES = 2**22  # the NetCDF library reads this much of any file to tell its format


@contextmanager
def netcdf_name(path: str) -> Iterator[str]:
    """Linux builds of the NetCDF library put a NetCDF-4 file's name, unquoted, into a shell command as they open it.

    So they never see that name. A small file is opened in memory, which also spares the shell: half the time.
    """
    with open(path, "rb") as file:
        exposed = sys.platform == "linux" and file.peek(4).startswith(b"\x89HDF")
        content = file.read() if exposed and os.path.getsize(path) <= _SMALL_BYTES else b""
    if content:
        with in_memory(content, ".nc") as name:
            yield name
    elif exposed:
        with tempfile.TemporaryDirectory(prefix="nivalis-") as folder:
            os.symlink(os.path.abspath(path), link := os.path.join(folder, "file.nc"))
            yield link
    else:
        yield path


@contextmanager
def in_memory(content: bytes, ending: str) -> Iterator[str]:
    name = f"/vsimem/{uuid.uuid4()}{ending}"
    gdal.FileFromMemBuffer(name, content)
    try:
        yield name
    finally:
        gdal.Unlink(name)
