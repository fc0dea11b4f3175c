"""The last few large chunks that were inflated, which the following strips of a map need again."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np

# A strip of both passes of a CETB day lies in chunks of 232 MB; where each file is one chunk, in 10 of 365 MB.
_MOST_BYTES, _FEW, _MOST_BYTES_OF_FEW = 240 * 10**6, 10, 400 * 10**6


@dataclass
class _Slot:
    values: np.ndarray | None = None
    filling: threading.Lock = field(default_factory=threading.Lock)


_SLOTS: OrderedDict[Hashable, _Slot] = OrderedDict()
_LOCK = threading.Lock()


def recent(key: Hashable, inflate: Callable[[], np.ndarray]) -> np.ndarray:
    """What `inflate` gives, to be read only. Of several threads that ask at once, one calls it."""
    with _LOCK:
        slot = _SLOTS.setdefault(key, _Slot())
        _SLOTS.move_to_end(key)
        while len(_SLOTS) > 1 and _held_bytes() > (_MOST_BYTES if len(_SLOTS) > _FEW else _MOST_BYTES_OF_FEW):
            _SLOTS.popitem(last=False)
    with slot.filling:
        if slot.values is None:
            slot.values = inflate()
        return slot.values


def forget_chunks() -> None:
    with _LOCK:
        _SLOTS.clear()


def _held_bytes() -> int:
    return sum(slot.values.nbytes for slot in _SLOTS.values() if slot.values is not None)
