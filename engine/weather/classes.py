"""The classes of weather, and the words that choose between methods. Light enough for the provider to import."""

from __future__ import annotations

from ..io.legend import Class, Classes, Ramp

TASK = "blowing_snow"

BLOWING_SNOW, FOG, OTHER, UNKNOWN = range(4)
WORDS = ("blowing_snow", "fog", "other", "unknown")
LABELS = ("Blowing snow", "Fog", "Other", "Unknown")
COLOURS = ("#2b6cb0", "#dd9a22", "#dfe5e0", "#8b8f98")
PHENOMENA = (BLOWING_SNOW, FOG)
KNOWN = (BLOWING_SNOW, FOG, OTHER)

MODEL_CLASSES = tuple(Class(code, WORDS[code], COLOURS[code]) for code in KNOWN)
WEATHER = Classes(tuple(map(Class, WORDS, LABELS, COLOURS)), field="weather")
EVENTS = Classes(WEATHER.classes[:2], field="weather")
FREQUENCY = Ramp(("#f4efe3", "#62aed3", "#2a2a78"), low=0.0, field="blowing_snow_pct")

METHODS = ("model", "loeb")
LEARNERS = ("adaboost", "lightgbm")
FEATURE_SETS = ("paper", "screened", "context")
HOLD_OUTS = ("auto", "stations", "events", "random")
BALANCINGS = ("auto", "paper", "none")
