"""The bulk density model of Sturm et al. (2010): the baseline that the other models are set against."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

# ρmax and ρ0 in g/cm³, k1 per cm, k2 per day.
_COEFFICIENTS = {
    "alpine": (0.5975, 0.2237, 0.0012, 0.0038),
    "maritime": (0.5979, 0.2578, 0.0010, 0.0038),
    "prairie": (0.5940, 0.2332, 0.0016, 0.0031),
    "tundra": (0.3630, 0.2425, 0.0029, 0.0049),
    "taiga": (0.2170, 0.2170, 0.0, 0.0),
}
_CLASS_OF_CODE = {1: "tundra", 2: "taiga", 3: "maritime", 5: "prairie"}


def snow_classes(codes: ArrayLike) -> np.ndarray:
    """Sturm's classes for the codes of the 2021 map (NSIDC-0768). Any other code counts as alpine."""
    codes = np.asarray(codes)
    return np.select([codes == code for code in _CLASS_OF_CODE], list(_CLASS_OF_CODE.values()), "alpine")


def sturm_density_kg_m3(depth_cm: ArrayLike, day_of_season: ArrayLike, snow_class: ArrayLike = "alpine") -> np.ndarray:
    """`day_of_season` is 0 on 1 October. Days outside October to June take the nearer end's value."""
    day = np.clip(np.asarray(day_of_season), 0, 272) - 92
    day = day + (day >= 0)  # the model's calendar has no day 0: 31 December is −1 and 1 January is 1
    names, which = np.unique(snow_class, return_inverse=True)
    table = np.array([_COEFFICIENTS[name] for name in names])
    densest, initial, per_cm, per_day = table.T[:, which.reshape(np.shape(snow_class))]
    return 1000 * (initial + (densest - initial) * (1 - np.exp(-per_cm * np.asarray(depth_cm) - per_day * day)))
