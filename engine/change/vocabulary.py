"""The words, defaults and colours of SWE change. The algorithms' dialogs import this, so it stays light."""

from __future__ import annotations

from ..io.legend import Class, Classes, Ramp

TASK = "swe_change"
SWE_UNITS = ("mm", "cm", "m", "in")

YES, NO, UNCERTAIN = "yes", "no", "uncertain"
VERDICTS = Classes(
    (Class(YES, "Changed", "#b5446e"), Class(UNCERTAIN, "Uncertain", "#a9b2bc"), Class(NO, "Not changed", "#3a9470")),
    "changed",
)

SNOWFALL, ABLATION, TURN, NO_EVENT = "snowfall-snowfall", "ablation-ablation", "snowfall-ablation", "none"
EVENTS = Classes(
    (
        Class(SNOWFALL, "Snowfall-snowfall", "#2b6cb0"),
        Class(ABLATION, "Ablation-ablation", "#dd7a22"),
        Class(TURN, "Snowfall-ablation", "#7b62b3"),
    ),
    "event",
)
NEGLIGIBLE_MM = 0.5
# Between the two sensors of a pair that straddles a change of sensor.
HANDOVER = " to "

GUIDE = "#56626f"
CHANGE = Ramp(("#f5f3ee", "#f3cf8e", "#e0824a", "#b5446e", "#4b1d5a"), low=0.0, high=0.6)

LABELS = ("mixed", "paper")
LOSSES = ("bce", "contrastive")
EPOCHS = 50
PATIENCE = 10
