"""The two classic retrievals, from the difference between the horizontally polarised 19 and 37 GHz channels."""

from __future__ import annotations

import numpy as np

CHANG_CM_PER_K = 1.59
FOSTER_CM_PER_K = 0.78
MOST_FOREST = 0.9


def chang_cm(tb19h: np.ndarray, tb37h: np.ndarray) -> np.ndarray:
    """1.59 × (19H − 37H), and never below zero."""
    return np.maximum(CHANG_CM_PER_K * (tb19h - tb37h), 0)


def foster_cm(tb19h: np.ndarray, tb37h: np.ndarray, forest_fraction: np.ndarray) -> np.ndarray:
    """0.78 × (19H − 37H) / (1 − forest fraction), with a fraction of at most 0.9, and never below zero."""
    return np.maximum(FOSTER_CM_PER_K * (tb19h - tb37h) / (1 - np.minimum(forest_fraction, MOST_FOREST)), 0)
