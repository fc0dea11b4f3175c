"""What is known about a family of optical scenes."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

COLOURS = ("blue", "green", "red", "nir")
SWIR = "swir1"


class Part(NamedTuple):
    """One file's place in a scene.

    `role` is a colour, `swir1`, `mask`, `metadata`, `all` for a file with every band, or `other`.
    Of two files with one role, that of lower `rank` is used.
    """

    scene: str
    role: str
    time: datetime | None = None
    rank: int = 0


class Calibration(NamedTuple):
    """Reflectance is the stored number × `scale` + `offset`."""

    scale: float
    offset: float = 0.0


@dataclass(frozen=True)
class Family:
    """`part` reads a path with forward slashes. `calibration` takes a scene's files by role; None is "not sure".

    `layouts` gives, by the number of bands in a file that has them all, where the colours are (from 0).
    """

    name: str
    part: Callable[[str], Part | None]
    calibration: Callable[[Mapping[str, str]], Calibration | None]
    mask: str
    fill: int = 0
    layouts: tuple[tuple[int, tuple[int, ...]], ...] = ()
