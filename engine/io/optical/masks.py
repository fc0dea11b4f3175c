"""Cloud masks: where each kind says that the ground cannot be seen. Their snow flags are never read."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...errors import InputError
from ..band import Band
from ..grid import Grid, Window
from ..stack import Stack
from .scaling import sampled

_NAMES = {"udm2": "UDM2", "scl": "SCL", "qa_pixel": "QA_PIXEL", "fmask": "Fmask", "binary": "a mask of 0 and 1"}

# UDM2's bands for shadow, light haze, heavy haze and cloud, and its older bit mask, whose lowest bit is fill.
_UDM2_BANDS = (2, 3, 4, 5, 7)
_SCL_HIDDEN, _SCL_FILL = (3, 8, 9, 10), (0, 1)
_QA_PIXEL_HIDDEN = 0b11110  # dilated cloud, cirrus, cloud, shadow
_FMASK_HIDDEN = 0b1110  # cloud, next to cloud, shadow


@dataclass(frozen=True)
class CloudMask:
    kind: str
    stack: Stack

    @property
    def description(self) -> str:
        return f"{self.stack.label} ({_NAMES[self.kind]})"

    def on(self, grid: Grid) -> CloudMask:
        return CloudMask(self.kind, self.stack.on(grid, "nearest"))

    def read(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """Where cloud, haze or their shadow hides the ground, and where the mask itself has no data."""
        planes, beyond = self.stack.read_packed(window), np.zeros(window.shape, bool)
        if planes is None or planes[0].dtype.kind == "f":
            values = self.stack.read(window)
            planes, beyond = list(np.nan_to_num(values).astype(np.int32)), np.isnan(values[0])
        codes = planes[-1]
        if self.kind == "udm2":
            return (planes[0] | planes[1] | planes[2] | planes[3]) > 0, beyond | (codes & 1 > 0)
        if self.kind == "scl":
            return np.isin(codes, _SCL_HIDDEN), beyond | np.isin(codes, _SCL_FILL)
        if self.kind == "qa_pixel":
            return codes & _QA_PIXEL_HIDDEN > 0, beyond | (codes & 1 > 0)
        if self.kind == "fmask":
            return codes & _FMASK_HIDDEN > 0, beyond | (codes == 255)
        return codes != 0, beyond | self.stack.bands[0].unknown(codes)


def cloud_mask(bands: list[Band], kind: str | None = None) -> CloudMask:
    """A mask of the given kind, or of the kind that its name, bands or values leave no doubt about."""
    stack = Stack.of(bands)
    kind = kind or _kind(stack)
    if kind == "udm2" and len(bands) != 8:
        raise InputError(f"{stack.label} has {len(bands)} bands, but a UDM2 mask has 8. Choose the mask's type.")
    # Codes are codes: a nodata value of 0 on a mask would make clear sky unknown.
    kept = [bands[index] for index in (_UDM2_BANDS if kind == "udm2" else [0])]
    plain = [Band(band.source, band.index, nodata=_fill(band) if kind == "binary" else ()) for band in kept]
    return CloudMask(kind, Stack.of(plain))


def _fill(band: Band) -> tuple[float, ...]:
    return tuple(value for value in band.nodata if value not in (0, 1))


def _kind(stack: Stack) -> str:
    words = f"{Path(stack.files[0]).stem if stack.files else ''} {stack.names[0]}".lower()
    if len(stack) == 8:
        return "udm2"
    for kind in ("qa_pixel", "fmask", "scl"):
        if kind in words:
            return kind
    if len(stack) == 1 and np.isin(np.nan_to_num(sampled(stack)), (0, 1)).all():
        return "binary"
    raise InputError(
        f"It is not clear what the codes in {stack.label} mean. Choose the mask's type under Advanced "
        f"(MASK_TYPE: {', '.join(_NAMES)})."
    )
