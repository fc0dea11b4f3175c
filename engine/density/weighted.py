"""The two estimators that the paper weights: the general regression neural network, and linear regression."""

from __future__ import annotations

import numpy as np

from .neighbours import Kernel, Places, Search, product

_PAIRS_AT_ONCE = 2**15
# Exponents below this add nothing; times float32's least bisquare weight, they would give slow denormal numbers.
_FAINTEST = -53.0


def squared_differences(observed: np.ndarray, index: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Squared distances between the predictors of each point and of its neighbours, in the shape of `index`."""
    difference = observed.take(index, axis=0)
    difference -= wanted[:, None, :]
    return np.einsum("pkf,pkf->pk", difference, difference)


def pattern_means(weights: np.ndarray, differences: np.ndarray, values: np.ndarray, spreads: list[float]) -> np.ndarray:
    """Equations 4 and 5 of Wang et al. (2023), as (spreads, points); NaN where no neighbour has weight.

    All arrays are (points, neighbours), but `values` is one row if the points share their neighbours.
    """
    unlike = np.multiply(weights == 0, np.float32(1e30), dtype=np.float32)
    unlike += differences.astype(np.float32, copy=False)
    return _gaussian_means(unlike, weights, values, spreads)


def global_pattern_means(
    observed: np.ndarray, values: np.ndarray, wanted: np.ndarray, spreads: list[float]
) -> np.ndarray:
    """`pattern_means` with every observation at weight one."""
    step, norms = max(8, _PAIRS_AT_ONCE // len(observed)), np.square(observed).sum(axis=1)
    means, across = np.empty((len(spreads), len(wanted))), np.ascontiguousarray(-2 * observed.T)
    for start in range(0, len(wanted), step):
        unlike = product(wanted[start : start + step], across)
        unlike += norms
        unlike -= unlike.min(axis=1, keepdims=True)
        means[:, start : start + step] = _gaussian_means(unlike.astype(np.float32), None, values, spreads)
    return means


def _gaussian_means(
    unlike: np.ndarray, weights: np.ndarray | None, values: np.ndarray, spreads: list[float]
) -> np.ndarray:
    # Measured from the most alike neighbour that has weight, the Gaussians keep their ratios and cannot all underflow.
    unlike -= np.take_along_axis(unlike, unlike.argmin(axis=1)[:, None], axis=1)
    means = np.empty((len(spreads), len(unlike)))
    single, double = np.empty_like(unlike), np.empty(unlike.shape)
    for mean, spread in zip(means, spreads, strict=True):
        np.clip(unlike, 0, np.float32(_FAINTEST * -2 * spread**2), out=single)
        single *= np.float32(-0.5 / spread**2)
        np.exp(single, out=single)
        double[:] = single if weights is None else np.multiply(single, weights, out=single)
        with np.errstate(invalid="ignore"):
            mean[:] = np.einsum("...k,...k->...", double, values) / np.einsum("pk->p", double)
    return means


def regression_table(predictors: np.ndarray, values: np.ndarray) -> np.ndarray:
    """A row of ones, a row for each predictor and a row of the values, with a column for each observation."""
    return np.ascontiguousarray(np.vstack([np.ones(len(values)), predictors.T, values]))


def local_coefficients(weights: np.ndarray, table: np.ndarray, ridge: float) -> np.ndarray:
    """Weighted least squares at each point, solved in one batch: the intercept, then the slopes.

    `table` holds the neighbours' columns of `regression_table`, as (rows, points, neighbours). `ridge` is added to each
    predictor's local variance, so that one which is constant there gets no slope. NaN where no neighbour has weight.
    """
    moments = (table[:-1] * weights).transpose(1, 0, 2) @ table.transpose(1, 2, 0)
    total, slopes = moments[:, 0, 0].copy(), np.arange(1, len(table) - 1)
    moments[:, slopes, slopes] += ridge * total[:, None]
    moments[total == 0, :, :-1] = np.eye(len(table) - 1)
    coefficients = np.linalg.solve(moments[:, :, :-1], moments[:, :, -1:])[:, :, 0]
    return np.where(total[:, None] > 0, coefficients, np.nan)


def local_regression(
    places: Places, predictors: np.ndarray, values: np.ndarray, kernel: Kernel, phi: float
) -> np.ndarray:
    """GTWR's coefficients at the observations themselves, in the given coordinates and units; GWR's with `phi` 0.

    This is the form in which other programs give their results, and so the one to compare with them.
    """
    table, runs = regression_table(predictors, values), Search(places, phi).around(places, kernel)
    return np.concatenate(
        [local_coefficients(found.weights(kernel), table.take(found.rows, axis=1), 0.0) for _, found in runs]
    )


def fitted_values(coefficients: np.ndarray, predictors: np.ndarray) -> np.ndarray:
    return coefficients[:, 0] + (coefficients[:, 1:] * predictors).sum(axis=1)
