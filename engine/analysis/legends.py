"""The analyses' words and legends, in a module that is quick to import."""

from ..io.legend import AMOUNT, DIFFERENCE, QUANTITY, Class, Classes, Ramp

STATISTICS = {
    "mean": "Mean",
    "maximum": "Maximum",
    "cv": "Coefficient of variation",
    "snow_days": "Days with snow",
    "anomaly": "Anomaly",
}
YEARLY_STATISTICS = ("mean", "maximum", "snow_days")
PERIODS = ("month", "water_year", "snow_period", "all")
MIN_OBSERVED = 0.7

TREND_CLASSES = Classes(
    (
        Class(1, "Falling, significant", "#a8341f"),
        Class(2, "Falling, not significant", "#f0c3a8"),
        Class(3, "Stable", "#f5f3ee"),
        Class(4, "Rising, not significant", "#b1d1e6"),
        Class(5, "Rising, significant", "#1f5a9c"),
    )
)


def ramp_for(unit: str, statistic: str = "") -> Ramp:
    """Blues from zero for amounts of snow, two colours about zero for anomalies, and a neutral scale otherwise."""
    if statistic == "anomaly":
        return DIFFERENCE
    return AMOUNT if unit in ("mm", "cm", "days") else QUANTITY
