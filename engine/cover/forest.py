"""Snow under a canopy, from how much a pixel has brightened over its own snow-free state.

Three things brighten blue. Snow raises red no more than blue, and sharpens the pattern of crowns and gaps. Drying grass
raises red twice as much as blue. Haze and cloud are as white as snow, but dull the pattern.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from .neighbourhood import TILE, local_mean, local_spread, per_pixel, texture, widened

_GROUND_BLUE = 0.075  # vegetation and soil are darker than this in blue, or else
_GROUND_BLUE_TO_RED = 0.76  # redder than this
_CANOPY_NIR_EXCESS = 0.05  # over red; snow, ice, rock and paving have less
_OPEN_SNOW_BLUE = 0.55  # no canopy lets a pixel get this bright
_WINTRY_SHARE = 0.2  # of the surroundings, above which a view is not snow-free
_WHITE_BLUE_TO_RED = 0.7  # of the brightening: 1 for snow, about 0.45 for grass that dries
_NOISE, _NOISE_PER_GAIN = 0.003, 0.002  # the texture of thick cloud, which is the sensor's own, with a margin
_SHARPENED = 1.5  # times the snow-free texture
_PATTERNED = 0.005  # spread of near-infrared on ground that has trees, rocks or relief
_LASTING_DAYS = 3

# The weight of a view in the snow-free state: a lower rank matters only where there is nothing of a higher one.
_REFERENCE, _LOOKS_BARE, _LATE_SUMMER = 1e4, 1.0, 1e-4


class Verdict(IntEnum):
    """Of two scenes of one day, the higher verdict stands."""

    NO_DATA = 0
    HIDDEN = 1  # by the scene's mask
    VEILED = 2  # by haze or cloud that the mask missed
    NO_BASELINE = 3
    SMOOTH_WHITE = 4  # snow or cloud: `settle` decides
    NO_SNOW = 5
    SNOW = 6


@dataclass(frozen=True)
class View:
    """Reflectance of one scene on a window of whole tiles, and where the ground can be seen."""

    blue: np.ndarray
    red: np.ndarray
    nir: np.ndarray
    visible: np.ndarray

    @property
    def whitish(self) -> np.ndarray:
        return (self.blue > _GROUND_BLUE) & (self.blue > _GROUND_BLUE_TO_RED * self.red)

    def wintry(self) -> tuple[np.ndarray, np.ndarray]:
        """The pixels that look like a canopy over snow, and those that lie among many such."""
        pixels = self.whitish & (self.nir - self.red > _CANOPY_NIR_EXCESS)
        return pixels, per_pixel(local_mean(pixels, self.visible) > _WINTRY_SHARE)


@dataclass(frozen=True)
class Baseline:
    """The snow-free state, NaN where it was never seen: reflectance per pixel, `texture` and `spread` per tile.

    `brightest` is the highest blue reflectance in any view.
    """

    blue: np.ndarray
    red: np.ndarray
    texture: np.ndarray
    spread: np.ndarray
    brightest: np.ndarray


class SnowFreeViews:
    """Averages what is snow-free in each view, so that memory does not grow with the season."""

    def __init__(self, shape: tuple[int, int]) -> None:
        self._pixels = np.zeros((3, *shape), np.float32)
        self._brightest = np.full(shape, np.nan, np.float32)
        self._tiles = np.zeros((3, shape[0] // TILE, shape[1] // TILE), np.float32)

    def add(self, view: View, *, late_summer: bool = False) -> None:
        """No snow lasts under a canopy into late summer, so what looks wintry then is pale ground."""
        np.fmax(self._brightest, view.blue * view.visible, out=self._brightest)
        bare = view.visible & ~view.whitish & ~view.wintry()[1]
        self._add(view, bare, _LOOKS_BARE)
        if late_summer:
            self._add(view, view.visible & ~bare, _LATE_SUMMER)

    def add_reference(self, view: View) -> None:
        """A view that the user says is snow-free."""
        self._add(view, view.visible, _REFERENCE)

    def _add(self, view: View, free: np.ndarray, weight: float) -> None:
        if free.any():
            _accumulate(self._pixels, (view.blue, view.red), free, weight)
            pattern = texture(view.blue, free), local_spread(view.nir, free)
            _accumulate(self._tiles, pattern, np.isfinite(pattern[0]), weight)

    def baseline(self) -> Baseline:
        with np.errstate(invalid="ignore"):
            (blue, red), (pattern, spread) = (sums[1:] / sums[0] for sums in (self._pixels, self._tiles))
        return Baseline(blue, red, pattern, spread, self._brightest)


def _accumulate(sums: np.ndarray, planes: tuple[np.ndarray, ...], chosen: np.ndarray, weight: float) -> None:
    for total, plane in zip(sums, (np.ones(1, np.float32), *planes), strict=True):
        total += np.where(chosen, plane * np.float32(weight), np.float32(0))


def _brightened(
    gain: np.ndarray, red_gain: np.ndarray, around: np.ndarray, amid_snow: np.ndarray, best: np.ndarray, step: float
) -> np.ndarray:
    """Crowns hide most of the snow beneath them, so amid snow a quarter of the `step` is enough.

    Beside open snow a mixed pixel must keep up with the rest, or reach half its own `best`, which for a crown is
    little. Amid bare ground it takes two steps, or each glint and misplaced edge would count.
    """
    needed = np.fmin(per_pixel(np.maximum(around - 2 * step, step / 4)), np.maximum(best / 2, step))
    alone = (gain > 2 * step) & (gain > _WHITE_BLUE_TO_RED * red_gain)
    among = per_pixel(amid_snow)
    return (among & (gain > needed)) | (~among & alone)


def _like_cloud(view: View, white: np.ndarray, pattern: np.ndarray) -> np.ndarray:
    """Tiles whose white is mottled, with no fine detail around. This needs no snow-free state to compare with."""
    noise = _NOISE + _NOISE_PER_GAIN * local_mean(view.blue, view.visible)
    return ~(widened(pattern) > noise) & (local_spread(view.nir, white) > _PATTERNED)


def judge(view: View, model_snow: np.ndarray, baseline: Baseline, brightening: float, has_swir: bool) -> np.ndarray:
    """The verdict on each visible pixel, from the pixel model and the brightening together.

    Unless the scene `has_swir`, whatever made its mask could not tell cloud from snow by colour either.
    """
    gain, red_gain = view.blue - baseline.blue, view.red - baseline.red
    compared = view.visible & np.isfinite(gain)
    around = local_mean(gain, compared)
    # A dense stand within a snowy forest brightens less.
    enough = (around > brightening) | ((around > brightening / 2) & (widened(around) > brightening))
    amid_snow = enough & (around > _WHITE_BLUE_TO_RED * local_mean(red_gain, compared))
    brightened = _brightened(gain, red_gain, around, amid_snow, baseline.brightest - baseline.blue, brightening)

    verdicts = np.full(gain.shape, Verdict.NO_SNOW, np.uint8)
    if (unmatched := view.visible & ~compared).any():
        # A pixel that is white at other times has no canopy, so when it is far darker it is pale ground.
        uncovered = (baseline.brightest > _OPEN_SNOW_BLUE) & (baseline.brightest > 3 * view.blue)
        verdicts[unmatched & ~uncovered & np.logical_or(*view.wintry())] = Verdict.NO_BASELINE
    snowy = brightened | model_snow
    if snowy.any():
        pattern, noise = texture(view.blue, view.visible), _NOISE + _NOISE_PER_GAIN * np.fmax(around, 0)
        patterned, faint = baseline.spread > _PATTERNED, amid_snow & (around <= 2 * brightening)
        dull = faint & ~(pattern > np.fmax(noise, _SHARPENED * baseline.texture))
        blank = patterned & ~(pattern > np.fmax(noise, baseline.texture))
        verdicts[snowy] = Verdict.SNOW
        # What is no whiter than it always is, as permanent snow, has lost no pattern.
        verdicts[snowy & per_pixel(dull | blank) & (gain > brightening / 4)] = Verdict.SMOOTH_WHITE
        if not has_swir and model_snow.any():
            verdicts[model_snow & per_pixel(_like_cloud(view, model_snow, pattern))] = Verdict.SMOOTH_WHITE
        verdicts[per_pixel(dull & patterned)] = Verdict.VEILED
    return verdicts


def settle(days: np.ndarray) -> None:
    """Decide the `SMOOTH_WHITE` verdicts in an array of shape (days, height, width), in place.

    Deep snow can bury all pattern, but it stays, while cloud passes. So such a view is snow if the spell between two
    snow-free views has a view of certain snow, or lasts three views.
    """
    doubtful = np.zeros(days.shape[1:], bool)
    for day in days:
        doubtful |= day == Verdict.SMOOTH_WHITE
    series = days[:, doubtful]
    support, so_far = np.empty(series.shape, np.uint8), np.zeros(series.shape[1], np.uint8)
    for day, tally in zip(series, support, strict=True):
        so_far += (day == Verdict.SMOOTH_WHITE) & (so_far < _LASTING_DAYS)
        so_far[day == Verdict.SNOW] = _LASTING_DAYS
        so_far[day == Verdict.NO_SNOW] = 0
        tally[:] = so_far
    lasting = np.zeros(series.shape[1], bool)
    for day, tally in zip(series[::-1], support[::-1], strict=True):
        lasting = (lasting & (day != Verdict.NO_SNOW)) | (tally == _LASTING_DAYS)
        white = day == Verdict.SMOOTH_WHITE
        day[white] = np.where(lasting[white], Verdict.SNOW, Verdict.VEILED)
    days[:, doubtful] = series
