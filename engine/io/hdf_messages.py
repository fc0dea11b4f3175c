"""Keeps HDF5 from printing the failures that the NetCDF library provokes on purpose, 25 lines for each.

That library turns the printing off, but only for the first thread that calls it.
"""

from __future__ import annotations

import ctypes
import re
import sys
from pathlib import Path

_LIBRARY = re.compile(r"/.*/libhdf5(?:_serial|_openmpi|_mpich)?\.so[.\d]*$", re.MULTILINE)
_loaded: list[ctypes.CDLL] = []


def silence_hdf5() -> None:
    """On this thread, and on Linux, whose builds keep the setting by thread. GDAL may load HDF5 only with a file."""
    if not _loaded and sys.platform == "linux":
        mapped = Path("/proc/self/maps").read_text("utf-8", "surrogateescape")
        _loaded.extend(map(ctypes.CDLL, set(_LIBRARY.findall(mapped))))
    for library in _loaded:
        library.H5Eset_auto2(ctypes.c_int64(0), None, None)
