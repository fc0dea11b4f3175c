"""Makes a scene's numbers reflectance: by the user's word, the file's, the product's, or values that leave no doubt."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import replace

import numpy as np

from ...errors import InputError
from ..gdal_source import stores_floats
from ..grid import Window
from ..stack import Stack
from .family import Calibration

_BRIGHTEST_REFLECTANCE = 2.5  # sunlit snow on a slope exceeds 1
_WHOLE = 300_000
_PATCHES = 16


def sampled(stack: Stack) -> np.ndarray:
    """Values of shape (bands, cells): all of a small raster, or patches spread over a large one."""
    grid = stack.grid
    if grid.height * grid.width <= _WHOLE:
        return stack.read().reshape(len(stack), -1)
    height, width = min(grid.height, 8), min(grid.width, 512)
    steps = np.arange(_PATCHES) + 0.5
    # Multiples of the golden ratio spread the columns evenly without lining them up.
    places = zip(steps / _PATCHES * (grid.height - height), steps * 0.618 % 1 * (grid.width - width), strict=True)
    patches = [stack.read(Window(int(row), int(col), height, width)) for row, col in places]
    return np.concatenate([patch.reshape(len(stack), -1) for patch in patches], axis=1)


def as_reflectance(
    stack: Stack,
    product: Callable[[], Calibration | None],
    scale: float | None,
    offset: float | None,
    described: bool,
) -> tuple[Stack, str]:
    """The scaled stack, and where its scale came from. `described` says that the file names its bands by colour."""
    if scale is not None or offset is not None:
        usual = _stored(stack, product, scale)
        calibration, origin = Calibration(scale or usual.scale, usual.offset if offset is None else offset), "as given"
        _check(_scaled(stack, calibration), calibration)
    elif all((band.scale, band.offset) != (1, 0) for band in stack.bands):
        return stack, f"× {stack.bands[0].scale:g} + {stack.bands[0].offset:g}, from the file"
    elif (known := product()) is not None:
        calibration, origin = known, "from the product"
        if _is_reflectance(stack):
            calibration, origin = Calibration(1.0), "the values are reflectance already"
    else:
        calibration, origin = _evident(stack, described), "from the range of the values"
    return _scaled(stack, calibration), f"× {calibration.scale:g} + {calibration.offset:g}, {origin}"


def _scaled(stack: Stack, calibration: Calibration) -> Stack:
    return replace(stack, bands=tuple(replace(band, **calibration._asdict()) for band in stack.bands))


def _stored(stack: Stack, product: Callable[[], Calibration | None], scale: float | None) -> Calibration:
    """What completes a scale or an offset that is given on its own."""
    first = stack.bands[0]
    if first.scale != 1 or _is_reflectance(stack):
        return Calibration(first.scale, first.offset)
    # With a scale, the user vouches for a product that would be refused.
    with suppress(InputError) if scale else nullcontext():
        return product() or Calibration(1e-4)
    return Calibration(1e-4)


def _is_reflectance(stack: Stack) -> bool:
    """A product's file that someone has converted to floating point keeps its name."""
    if not stores_floats(stack.bands[0]):
        return False
    return bool(np.nan_to_num(sampled(stack)).max() <= 2 * _BRIGHTEST_REFLECTANCE)


def _known(stack: Stack) -> np.ndarray:
    values = sampled(stack)
    return values[:, np.isfinite(values).all(axis=0)]


def _evident(stack: Stack, described: bool) -> Calibration:
    values = _known(stack)
    if not values.size:
        raise InputError(f"{stack.label} seems to have no valid pixels. Check the scene, or give its scale.")
    darkest, brightest = np.percentile(values[:3].min(axis=0), 1), np.percentile(values, 99.9)
    if brightest <= _BRIGHTEST_REFLECTANCE:
        return Calibration(1.0)
    # Sentinel-2's offset keeps values above about 1000, and Landsat's above 7000. A scene that is bright all over
    # gives nothing away; there, bands named as Planet names them are taken to be scaled as Planet scales them.
    if 255 < brightest <= 1e4 * _BRIGHTEST_REFLECTANCE and (darkest < 950 or (described and 2000 <= darkest < 7000)):
        return Calibration(1e-4)
    raise InputError(
        f"{stack.label} does not say how its values ({darkest:.0f} to {brightest:.0f}) become reflectance, and they "
        "may include an offset. Give the scale and offset under Advanced: SCALE=0.0001 with OFFSET=-0.1 for "
        "Sentinel-2 from baseline 04.00, or with OFFSET=0 for earlier ones and PlanetScope; SCALE=0.0000275 with "
        "OFFSET=-0.2 for Landsat."
    )


def _check(stack: Stack, calibration: Calibration) -> None:
    values = _known(stack)
    if values.size and not 0.002 < (typical := float(np.percentile(values, 75))) < _BRIGHTEST_REFLECTANCE:
        raise InputError(
            f"With scale {calibration.scale:g} and offset {calibration.offset:g}, {stack.label} has a reflectance of "
            f"about {typical:.3g}, which is impossible. Reflectance is value × scale + offset, from 0 to 1."
        )
