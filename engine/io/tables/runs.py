"""Station tables repeat a value for many rows on end, so only the first of each run needs looking up."""

from __future__ import annotations

from contextlib import suppress

import numpy as np
import pandas as pd

_PROBED = 200


def run_starts(*columns: np.ndarray) -> np.ndarray:
    """The rows in which any of the columns differs from the row before, and the first."""
    changes = np.any([column[1:] != column[:-1] for column in columns], axis=0)
    return np.flatnonzero(np.append(True, changes))[: len(columns[0])]


def factorized(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `pandas.factorize`, and several times faster on long runs."""
    with suppress(TypeError):  # pandas's NA refuses to be compared
        if len(values) > _PROBED and run_starts(values[len(values) // 2 :][:_PROBED]).size < 5:
            starts = run_starts(values)
            codes, distinct = pd.factorize(values[starts])
            return np.repeat(codes, np.diff(starts, append=len(values))), distinct
    return pd.factorize(values)
