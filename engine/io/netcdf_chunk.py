"""Inflates a variable's chunk outside the lock under which the NetCDF library does so.

Daily products are stored as one or a few, and inflating is most of the cost of reading them.
"""

from __future__ import annotations

import math
import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from osgeo import gdal, gdal_array

from ..errors import InputError
from .guard import collected
from .netcdf import Variable
from .netcdf_name import in_memory

_PLAIN = {"COMPRESSION=DEFLATE", "ENDIANNESS=LITTLE"}
_SHUFFLED = {*_PLAIN, "FILTER=SHUFFLE"}
_MOST_BYTES = 10**8  # the TIFF library distrusts larger blocks that are mostly empty


@dataclass(frozen=True)
class Chunk:
    path: str
    offset: int
    size: int
    shape: tuple[int, ...]
    dtype: np.dtype
    shuffled: bool

    def packed(self, *parts: slice) -> np.ndarray:
        """The stored numbers; one slice for each dimension."""
        with open(self.path, "rb") as file:
            file.seek(self.offset)
            content = file.read(self.size)
        width = self.dtype.itemsize
        octets = _inflated(content, width * math.prod(self.shape), self.path)
        if not self.shuffled:
            return octets.view(self.dtype.newbyteorder("<")).reshape(self.shape)[parts].copy()
        # The shuffle filter stores every number's first byte, then every second byte, and so on.
        planes = [plane[parts] for plane in octets.reshape(width, *self.shape)]
        return np.stack(planes, axis=-1).view(self.dtype.newbyteorder("<"))[..., 0]


def _inflated(stream: bytes, size: int, path: str) -> np.ndarray:
    """As the one row of a TIFF: GDAL inflates those with libdeflate, up to four times as fast as Python's zlib."""
    # Width, height, bits, compression, colours, and where the row starts and how long it is.
    tags = {256: size, 257: 1, 258: 8, 259: 8, 262: 1, 273: 8, 279: len(stream)}
    directory = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    tiff = [b"II*\0", struct.pack("<I", 8 + len(stream)), stream, struct.pack("<H", len(tags)), directory, bytes(4)]
    with in_memory(b"".join(tiff), ".tif") as name, collected() as failures:
        dataset = gdal.OpenEx(name, gdal.OF_RASTER, ["GTiff"])
        octets = np.frombuffer(dataset.GetRasterBand(1).ReadBlock(0, 0), np.uint8)
    # The TIFF library lets a damaged stream pass if it inflates to too much.
    if failures or zlib.adler32(octets.data) != int.from_bytes(stream[-4:], "big"):
        raise InputError(f"{path} cannot be read (its values are damaged). Download or copy it again.")
    return octets


def sole_chunk(variable: Variable) -> Chunk | None:
    whole = tuple(variable.array.GetBlockSize()) == variable.shape
    return chunk_at(variable, [0] * len(variable.shape)) if whole else None


def chunk_at(variable: Variable, place: Sequence[int]) -> Chunk | None:
    """None if it is stored otherwise, or before GDAL 3.12, which is the first to say where a chunk lies."""
    array, found = variable.array, None
    kind, shape = array.GetDataType(), tuple(array.GetBlockSize())
    if kind.GetSize() * math.prod(shape) < _MOST_BYTES and hasattr(array, "GetRawBlockInfo"):
        with collected():
            found = array.GetRawBlockInfo(list(place))
    if found is None or not found.GetSize() or (filters := set(found.GetInfo() or ())) not in (_PLAIN, _SHUFFLED):
        return None
    dtype = np.dtype(gdal_array.GDALTypeCodeToNumericTypeCode(kind.GetNumericDataType()))
    return Chunk(variable.path, found.GetOffset(), found.GetSize(), shape, dtype, filters == _SHUFFLED)
