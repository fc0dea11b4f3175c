"""Runs an estimator of scikit-learn's shape from a .joblib file."""

from __future__ import annotations

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..errors import ModelError
from .runtime import Answers, class_indexes


class JoblibEstimator:
    """Making one runs whatever code the file holds, so the caller has asked the user first."""

    def __init__(self, content: bytes, file: str) -> None:
        import joblib

        self._file = file
        with self._explained("loaded"), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self._estimator = estimator = joblib.load(io.BytesIO(content))
        if not hasattr(estimator, "predict"):
            raise ModelError(f"{file} holds a {type(estimator).__name__}, not an estimator. Save the estimator alone.")
        with self._explained("loaded"):
            # It is called from our own threads, and must neither print nor start processes.
            calm = {"n_jobs": 1, "verbose": 0}
            settings = estimator.get_params() if hasattr(estimator, "get_params") else {}
            for key, value in settings.items():
                name = key.rpartition("__")[2]
                if name in calm and value is not None and (name == "n_jobs" or value > 0):
                    estimator.set_params(**{key: calm[name]})
            names = [str(name) for name in getattr(estimator, "feature_names_in_", ())]
            # LightGBM makes up names for columns that had none.
            self.names = [] if names == [f"Column_{index}" for index in range(len(names))] else names
            self._columns = names
            self.width: int | None = getattr(estimator, "n_features_in_", None)
            self.classes: list[Any] = np.ravel(getattr(estimator, "classes_", [])).tolist()
        self.learner = type(estimator).__name__

    def answer(self, matrix: np.ndarray) -> Answers:
        rows: Any = matrix
        if self._columns:
            import pandas as pd

            rows = pd.DataFrame(matrix, columns=self._columns)
        with self._explained("run"):
            values = np.reshape(self._estimator.predict(rows), len(matrix))
            if not self.classes:
                return Answers(values.astype(np.float32))
            probable = hasattr(self._estimator, "predict_proba")
            return Answers(
                class_indexes(values, self.classes, self._file),
                self._estimator.predict_proba(rows) if probable else None,
            )

    @contextmanager
    def _explained(self, verb: str) -> Iterator[None]:
        try:
            yield
        except (MemoryError, ModelError):
            raise
        except Exception as error:  # the file's own code can raise anything
            reason = " ".join(f"{type(error).__name__}: {error}".split())[:200]
            raise ModelError(
                f"{self._file} cannot be {verb} ({reason}). It may be damaged, or saved with other versions of its "
                "libraries. Export it as ONNX where it was trained."
            ) from None
