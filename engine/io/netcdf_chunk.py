"""Inflates a variable that is stored as one chunk, outside the lock under which the NetCDF library does so.

Daily products are stored that way, and inflating is most of the cost of reading them.
"""

from __future__ import annotations

import zlib
from dataclasses import dataclass

import numpy as np
from osgeo import gdal_array

from ..errors import InputError
from .guard import collected
from .netcdf import Variable

_PLAIN = {"COMPRESSION=DEFLATE", "ENDIANNESS=LITTLE"}
_SHUFFLED = {*_PLAIN, "FILTER=SHUFFLE"}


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
        try:
            octets = np.frombuffer(zlib.decompress(content, bufsize=width * int(np.prod(self.shape))), np.uint8)
            # The shuffle filter stores every number's first byte, then every second byte, and so on.
            octets = np.moveaxis(octets.reshape(width, *self.shape), 0, -1) if self.shuffled else octets
            octets = octets.reshape(*self.shape, width)
        except (zlib.error, ValueError) as error:
            raise InputError(f"{self.path} cannot be read ({error}). Download or copy it again.") from None
        return octets[parts].copy().view(self.dtype.newbyteorder("<"))[..., 0]


def sole_chunk(variable: Variable) -> Chunk | None:
    """None if it is stored otherwise, or before GDAL 3.12, which is the first to say where a chunk lies."""
    array, found = variable.array, None
    if hasattr(array, "GetRawBlockInfo") and tuple(array.GetBlockSize()) == variable.shape:
        with collected():
            found = array.GetRawBlockInfo([0] * len(variable.shape))
    if found is None or not found.GetSize() or (filters := set(found.GetInfo() or ())) not in (_PLAIN, _SHUFFLED):
        return None
    dtype = np.dtype(gdal_array.GDALTypeCodeToNumericTypeCode(array.GetDataType().GetNumericDataType()))
    return Chunk(variable.path, found.GetOffset(), found.GetSize(), variable.shape, dtype, filters == _SHUFFLED)
