"""Gaussian process regression with four kernels. Its graph is written here, since skl2onnx fails on Matérn 5/2."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import InputError
from ...progress import Progress
from ..building import Builder, answers
from ..graph import DOUBLE, FLOAT, INPUT, VALUE, Graph
from ..learners import KERNELS, Kind, Learner
from ..samples import Samples

# The kernel's few parameters are settled by far fewer samples than the fit can take.
_SAMPLES_FOR_KERNEL = 400
_LIMITING = threading.Lock()
_LIMITS: list[Any] = []


@dataclass(frozen=True, eq=False)
class GaussianProcess:
    """scikit-learn's `process`, fitted to standardised features and target."""

    process: Any
    kernel: str
    centre: np.ndarray
    spread: np.ndarray
    target_centre: float
    target_spread: float

    def predict(self, values: np.ndarray) -> np.ndarray:
        return self.process.predict((values - self.centre) / self.spread) * self.target_spread + self.target_centre

    def graph(self) -> Graph:
        """The posterior mean, in float64: the weights are large and of both signs."""
        signal = self.process.kernel_.k1
        length = float(signal.k2.length_scale)
        known = self.process.X_train_ / length
        build = Builder()
        add = build.add
        rows = add("Div", add("Sub", add("Cast", INPUT, to=DOUBLE), self.centre), self.spread * length)
        across = add("Add", add("MatMul", rows, -2 * known.T), np.square(known).sum(axis=1))
        squared = add("Abs", add("Add", across, add("ReduceSumSquare", rows, axes=[1])))
        if self.kernel == "squared_exponential":
            likeness = add("Exp", add("Mul", squared, -0.5))
        elif self.kernel == "exponential":
            likeness = add("Exp", add("Neg", add("Sqrt", squared)))
        elif self.kernel == "matern52":
            reach = add("Sqrt", add("Mul", squared, 5.0))
            polynomial = add("Add", add("Add", reach, 1.0), add("Mul", squared, 5 / 3))
            likeness = add("Mul", polynomial, add("Exp", add("Neg", reach)))
        else:
            mixture = float(signal.k2.alpha)
            likeness = add("Pow", add("Add", add("Mul", squared, 0.5 / mixture), 1.0), -mixture)
        weights = self.process.alpha_.reshape(-1, 1) * signal.k1.constant_value * self.target_spread
        add("Cast", add("Add", add("MatMul", likeness, weights), self.target_centre), to=FLOAT, output=VALUE)
        return build.graph(len(self.centre), answers(0))


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """Fits run side by side, where BLAS's own threads make them four times slower.

    The limit is the process's. Limits are lifted newest first, whichever fit ends, so the last restores the original.
    """
    from threadpoolctl import threadpool_limits

    with _LIMITING:
        _LIMITS.append(threadpool_limits(1, "blas"))
    try:
        yield
    finally:
        with _LIMITING:
            _LIMITS.pop().restore_original_limits()


def _fit(learner: Learner, settings: dict[str, Any], samples: Samples, progress: Progress) -> GaussianProcess:
    """The signal, the length scale and the noise are those of greatest marginal likelihood."""
    from scipy.optimize import minimize
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    name = settings.get("kernel", "matern52")
    if name not in KERNELS:
        raise InputError(f"There is no kernel {name!r}. Choose one of {', '.join(KERNELS)}.")
    length = {"length_scale": np.sqrt(len(samples.names)), "length_scale_bounds": (1e-2, 1e3)}
    shape = {
        "squared_exponential": kernels.RBF(**length),
        "exponential": kernels.Matern(**length, nu=0.5),
        "matern52": kernels.Matern(**length, nu=2.5),
        "rational_quadratic": kernels.RationalQuadratic(**length, alpha_bounds=(1e-2, 1e3)),
    }[name]
    kernel = kernels.ConstantKernel(1.0, (1e-3, 1e3)) * shape + kernels.WhiteKernel(0.2, (1e-4, 10.0))

    def optimise(loss: Any, start: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, float]:
        def watched(parameters: np.ndarray) -> Any:
            progress.check()
            return loss(parameters)

        best = minimize(watched, start, jac=True, bounds=bounds, method="L-BFGS-B", options={"ftol": 1e-5})
        return best.x, best.fun

    both = np.column_stack([samples.values, samples.target]).astype(float)
    centre, spread = both.mean(axis=0), np.where(np.ptp(both, axis=0) > 0, both.std(axis=0), 1.0)
    both = (both - centre) / spread
    few = np.random.default_rng(learner.seed).permutation(both)[:_SAMPLES_FOR_KERNEL]
    with _one_blas_thread():
        kernel = GaussianProcessRegressor(kernel, optimizer=optimise).fit(few[:, :-1], few[:, -1]).kernel_
        process = GaussianProcessRegressor(kernel, optimizer=None).fit(both[:, :-1], both[:, -1])
    return GaussianProcess(process, name, centre[:-1], spread[:-1], float(centre[-1]), float(spread[-1]))


KIND = Kind("Gaussian process", _fit, {"kernel": KERNELS}, classifies=False, usual_samples=2_000, most_samples=10_000)
