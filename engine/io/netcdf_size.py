"""The size that a NetCDF-3 header promises. The library reads a missing end as zeros, which unpack plausibly."""

from __future__ import annotations

import math
import os
from typing import BinaryIO

from ..errors import InputError

_TYPE_BYTES = dict(enumerate((1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8), 1))


def refuse_truncated(path: str) -> None:
    """NetCDF-4 files pass: HDF5 checks their size itself."""
    if not os.path.isfile(path):
        raise InputError(f"{path} does not exist. Check the file's name.")
    with open(path, "rb") as file:
        start = file.read(4)
        if not start.startswith(b"CDF"):
            return
        try:
            promised = _promised_bytes(file, start[3])
        except (EOFError, LookupError, OverflowError, OSError):
            raise InputError(f"{path} is truncated or damaged in its header. Download or copy it again.") from None
    if (found := os.path.getsize(path)) < promised:
        raise InputError(f"{path} is truncated: it has {found:,} of {promised:,} bytes. Download or copy it again.")


def _promised_bytes(file: BinaryIO, version: int) -> int:
    """Where the last value ends, by the classic format's specification."""
    count_bytes = 8 if version == 5 else 4

    def number(size: int = count_bytes) -> int:
        if len(found := file.read(size)) < size:
            raise EOFError
        return int.from_bytes(found, "big")

    def skip(item_bytes: int = 1) -> None:
        file.seek(-(-number() * item_bytes // 4) * 4, os.SEEK_CUR)

    def entries() -> range:
        number(4)
        return range(number())

    def skip_attributes() -> None:
        for _ in entries():
            skip()
            skip(_TYPE_BYTES[number(4)])

    records, lengths, ends, slabs = number(), [], [0], []
    for _ in entries():
        skip()
        lengths.append(number())
    skip_attributes()
    for _ in entries():
        skip()
        shape = [lengths[number()] for _ in range(number())]
        skip_attributes()
        size = _TYPE_BYTES[number(4)] * math.prod(filter(None, shape))
        number()
        begin = number(4 if version == 1 else 8)
        if 0 in shape:
            slabs.append((begin, size))
        else:
            ends.append(begin + size)
    if slabs and 0 < records < 256**count_bytes - 1:
        stride = slabs[0][1] if len(slabs) == 1 else sum(-(-size // 4) * 4 for _, size in slabs)
        ends += [begin + (records - 1) * stride + size for begin, size in slabs]
    return max(ends)
