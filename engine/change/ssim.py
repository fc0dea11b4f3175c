"""The structural similarity index of Wang et al. (2004), in a 3 × 3 uniform window."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

WINDOW = 3
DATA_RANGE_MM = 500.0
K1, K2 = 0.01, 0.03


def window_sums(rows: Any, width: int) -> Any:
    """Around each cell of rows of `width` that are laid end to end, but for the first and last `width` + 1."""
    down = rows[: -2 * width] + rows[width:-width]
    down += rows[2 * width :]
    sums = down[:-2] + down[1:-1]
    sums += down[2:]
    return sums


def ssim_of_rows(first: Any, second: Any, width: int, data_range: float, sums: Callable = window_sums) -> Any:
    """The SSIM of two arrays whose rows of `width` are laid end to end, for all but the first and last `width` + 1.

    Written in arithmetic alone, so that training (PyTorch) and detection (numpy) run the very same formula, and on one
    long row, which is faster than on many short ones. Eq. 1 is rearranged around the sum and the difference
    of the maps: four window sums do in place of five, and equal maps give exactly 1 even in single precision.
    """
    cells = WINDOW**2
    total, difference = first + second, first - second
    level, shift = sums(total, width) ** 2, sums(difference, width) ** 2
    spread = cells * sums(total * total, width) - level
    mismatch = cells * sums(difference * difference, width) - shift
    # The divisors of the means, and of the sample variances that scikit-image uses, are moved onto the constants.
    level += 2 * (K1 * data_range) ** 2 * cells**2
    spread += 2 * (K2 * data_range) ** 2 * cells * (cells - 1)
    return (level - shift) * (spread - mismatch) / ((level + shift) * (spread + mismatch))


def ssim_map(first: np.ndarray, second: np.ndarray, data_range: float = DATA_RANGE_MM) -> np.ndarray:
    """The SSIM around every cell of two arrays (..., row, column), with NaN read as 0 and the edges mirrored."""
    first, second = _with_rim(first), _with_rim(second)
    width = first.shape[-1]
    first.ravel()[width + 1 : -width - 1] = ssim_of_rows(first.ravel(), second.ravel(), width, data_range)
    return first[..., 1:-1, 1:-1]


def mean_ssim(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The plain SSIM of pairs of SWE maps in mm, over the cells valid on both days; NaN where there is none."""
    valid = ~np.isnan(first + second)
    with np.errstate(invalid="ignore"):
        return (ssim_map(first, second) * valid).sum((-2, -1), dtype=np.float64) / valid.sum((-2, -1))


def _with_rim(maps: np.ndarray) -> np.ndarray:
    """np.pad does this, but takes longer than the whole SSIM of a small map."""
    *others, rows, columns = maps.shape
    padded = np.empty((*others, rows + 2, columns + 2), np.promote_types(maps.dtype, np.float32))
    padded[..., 1:-1, 1:-1] = maps
    padded[..., 1:-1, 0], padded[..., 1:-1, -1] = maps[..., 0], maps[..., -1]
    padded[..., 0, :], padded[..., -1, :] = padded[..., 1, :], padded[..., -2, :]
    np.copyto(padded, 0, where=np.isnan(padded))
    return padded
