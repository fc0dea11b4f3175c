"""Defaults and legends of the canopy, validation and season tools. Light enough for the provider to import at start."""

from __future__ import annotations

from ..io.legend import AMOUNT, QUANTITY, Class, Classes, Ramp
from .classes import SNOW_MAP, SURFACES

BRIGHTENING = 0.07  # of blue reflectance, over the snow-free state
MIN_VISIBLE = 0.67  # of a zone; where a mask hides more, what it lets through is often hazy too
CANOPY_ABOVE_M = 2.0
FARTHEST_M = 150.0
SNOW_FROM_CM = 10.0

LENGTH_UNITS = ("m", "cm", "mm", "ft", "in")
METRICS = ("euclidean", "four_neighbours")

EDGE_LIMITS_M = (-9, -3, 3, 9, 15, 27, 100)
EDGE_CLASSES = Classes(
    (
        Class(0, "Deep forest (beyond −9 m)", "#0d3320"),
        Class(1, "Forest cluster (−9 to −3 m)", "#1f6b3f"),
        Class(2, "Forest edge (−3 to 3 m)", "#6cab63"),
        Class(3, "Small gap (3 to 9 m)", "#cfe29a"),
        Class(4, "Medium gap (9 to 15 m)", "#fbe79b"),
        Class(5, "Large gap (15 to 27 m)", "#f4b860"),
        Class(6, "Outside forest (27 to 100 m)", "#d9823b"),
        Class(7, "Wide open (beyond 100 m)", "#99552a"),
    )
)
EDGE_DISTANCE = Ramp(("#0d3320", "#3f8f52", "#f5f3ee", "#f4b860", "#99552a"), low=-27.0, high=27.0)

# The value is twice the reference's class plus the map's.
AGREEMENT = Classes(
    (
        Class(0, "No snow in either", "#e4dcc8"),
        Class(1, "Commission (false snow)", "#d9531e"),
        Class(2, "Omission (missed snow)", "#6a3d9a"),
        Class(3, "Snow in both", "#a9d8f0"),
    )
)
DAILY_SNOW = Classes((*SURFACES, SNOW_MAP.classes[-1]._replace(label="Hidden or unknown")))
DURATION = AMOUNT
MELT_OUT = QUANTITY

# A learner and its settings. The first is the default.
PRESETS: dict[str, tuple[str, dict[str, object]]] = {
    "boosted": ("lightgbm", {"n_estimators": 100, "num_leaves": 16, "learning_rate": 0.1}),
    "paper": ("random_forest", {"n_estimators": 10, "max_depth": 10, "max_features": 4, "min_samples_leaf": 1}),
}
LABEL_COLUMNS = ("label", "class", "snow")
MOST_SAMPLES = 200_000
