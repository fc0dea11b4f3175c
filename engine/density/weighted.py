"""The two estimators that the paper weights: the general regression neural network, and linear regression."""

from __future__ import annotations

import numpy as np

from .neighbours import Kernel, Places, Search

_PAIRS_AT_ONCE = 2**19
# Exponents below this add nothing; times float32's least bisquare weight, they would give slow denormal numbers.
_FAINTEST = -53.0


def squared_differences(observed: np.ndarray, index: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Squared distances between the predictors of each point and of its neighbours, in the shape of `index`."""
    difference = observed.take(index, axis=0)
    difference -= wanted[:, None, :]
    return np.einsum("pkf,pkf->pk", difference, difference)


def pattern_mean(weights: np.ndarray, differences: np.ndarray, values: np.ndarray, spread: float) -> np.ndarray:
    """Equations 4 and 5 of Wang et al. (2023); NaN where no neighbour has weight.

    All arrays are (points, neighbours), but `values` is one row if the points share their neighbours.
    """
    # Measured from the most alike neighbour that has weight, the Gaussians keep their ratios and cannot all underflow.
    exponents = np.multiply(weights == 0, np.float32(1e30), dtype=np.float32)
    exponents += differences.astype(np.float32, copy=False)
    exponents -= exponents.min(axis=1, keepdims=True)
    np.minimum(exponents, np.float32(_FAINTEST * -2 * spread**2), out=exponents)
    exponents *= np.float32(-0.5 / spread**2)
    combined = np.multiply(np.exp(exponents, out=exponents), weights, out=exponents).astype(float)
    total = combined @ values if values.ndim == 1 else np.einsum("pk,pk->p", combined, values)
    with np.errstate(invalid="ignore"):
        return total / np.einsum("pk->p", combined)


def global_pattern_means(
    observed: np.ndarray, values: np.ndarray, wanted: np.ndarray, spreads: list[float]
) -> np.ndarray:
    """`pattern_mean` with every observation at weight one, as matrix products. Shape (spreads, points)."""
    means = np.empty((len(spreads), len(wanted)))
    observed, wanted = observed.astype(float), wanted.astype(float)
    norms, summed = np.square(observed).sum(axis=1) / 2, np.column_stack([values, np.ones(len(values))])
    step = max(1, _PAIRS_AT_ONCE // len(observed))
    for start in range(0, len(wanted), step):
        likeness = wanted[start : start + step] @ observed.T
        likeness -= norms
        likeness -= likeness.max(axis=1, keepdims=True)
        single = likeness.astype(np.float32)
        for mean, spread in zip(means, spreads, strict=True):
            sums = np.exp(np.maximum(single / np.float32(spread**2), np.float32(_FAINTEST))) @ summed
            mean[start : start + step] = sums[:, 0] / sums[:, 1]
    return means


def local_coefficients(weights: np.ndarray, predictors: np.ndarray, values: np.ndarray, ridge: float) -> np.ndarray:
    """Weighted least squares at each point, solved in one batch: the intercept, then the slopes.

    `predictors` is (points, k, predictors). `ridge` is added to each predictor's local variance, so that one which is
    constant among the neighbours gets no slope. NaN where no neighbour has weight.
    """
    total = weights.sum(axis=1, keepdims=True)
    share = weights / np.where(total > 0, total, 1)
    centre = share[:, None, :] @ predictors
    centred = predictors - centre
    weighted = (centred * share[:, :, None]).transpose(0, 2, 1)
    covariance = weighted @ centred + ridge * np.eye(predictors.shape[2])
    mean = np.einsum("pk,pk->p", share, values)[:, None]
    slopes = np.linalg.solve(covariance, weighted @ (values - mean)[:, :, None])
    coefficients = np.concatenate([mean - (centre @ slopes)[:, 0], slopes[:, :, 0]], axis=1)
    return np.where(total > 0, coefficients, np.nan)


def local_regression(
    places: Places, predictors: np.ndarray, values: np.ndarray, kernel: Kernel, phi: float
) -> np.ndarray:
    """GTWR's coefficients at the observations themselves, in the given coordinates and units; GWR's with `phi` 0."""
    return np.concatenate(
        [
            local_coefficients(found.weights(kernel), predictors[found.rows], values[found.rows], 0.0)
            for _, found in Search(places, phi).around(places, kernel)
        ]
    )


def fitted_values(coefficients: np.ndarray, predictors: np.ndarray) -> np.ndarray:
    return coefficients[:, 0] + (coefficients[:, 1:] * predictors).sum(axis=1)
