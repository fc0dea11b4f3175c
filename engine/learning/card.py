"""The card of a model: what it takes, what it gives, and how far to trust it. It is JSON in the file's metadata."""

from __future__ import annotations

import json
import math
import re
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from ..errors import ModelError
from ..io.legend import Class

FORMAT_VERSION = 1
METADATA_KEY = "nivalis_card"


@dataclass(frozen=True)
class Feature:
    """`low` and `high` are its range in training. Only an `optional` feature may be unknown in a prediction."""

    name: str
    unit: str = ""
    low: float | None = None
    high: float | None = None
    optional: bool = False


@dataclass(frozen=True)
class Part:
    """One of several estimators in a file. In a routed model it serves the rows that have one of its `codes`."""

    name: str
    features: tuple[Feature, ...]
    codes: tuple[int, ...] = ()
    learner: str = ""
    settings: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Card:
    """`scores` maps what was scored to its measures, and `split` says what was held out for them.

    `limits` says where the model does not apply. `route_by` names the feature whose code chooses a part.
    `settings` is free for the method that made the model. A file from other software has no `task`.
    """

    task: str
    title: str = ""
    features: tuple[Feature, ...] = ()
    target: str = ""
    unit: str = ""
    classes: tuple[Class, ...] = ()
    parts: tuple[Part, ...] = ()
    route_by: str = ""
    learner: str = ""
    credit: str = ""
    split: str = ""
    scores: dict[str, dict[str, float]] = field(default_factory=dict)
    limits: tuple[str, ...] = ()
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @property
    def has_ranges(self) -> bool:
        return any(feature.low is not None for feature in self.features)

    def part(self, name: str) -> Part:
        for part in self.parts:
            if part.name == name:
                return part
        present = ", ".join(part.name for part in self.parts) or "none"
        raise ModelError(f"The model has no part {name!r}. Its parts are: {present}.")

    def to_json(self) -> str:
        entries = {"format": FORMAT_VERSION, **asdict(self), "classes": [entry._asdict() for entry in self.classes]}
        return json.dumps(_plain(entries), ensure_ascii=False, allow_nan=False)

    @classmethod
    def from_json(cls, text: str, file: str) -> Card:
        """Entries that this release does not know are passed over; a change of meaning raises the format version."""
        try:
            entries = json.loads(text)
            if entries["format"] > FORMAT_VERSION:
                raise ModelError(
                    f"{file} has model format {entries['format']}, and this release reads format {FORMAT_VERSION}. "
                    "Update Nivalis."
                )
            return cls(
                **{
                    entry.name: _READERS.get(entry.name, str)(entries[entry.name])
                    for entry in fields(cls)
                    if entry.name in entries
                }
            )
        except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError) as error:
            raise ModelError(f"The card of {file} is damaged ({error!r}). Use an intact copy of the file.") from None


def _plain(value: Any) -> Any:
    """Strict JSON has neither numpy's types nor NaN."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return {str(key): _plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(entry) for entry in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _features(entries: list[dict[str, Any]]) -> tuple[Feature, ...]:
    def feature(entry: dict[str, Any]) -> Feature:
        low, high = (None if entry.get(end) is None else float(entry[end]) for end in ("low", "high"))
        return Feature(str(entry["name"]), str(entry.get("unit", "")), low, high, bool(entry.get("optional")))

    return tuple(map(feature, entries))


def _part(entry: dict[str, Any]) -> Part:
    codes, settings = tuple(map(int, entry.get("codes", ()))), dict(entry.get("settings", {}))
    return Part(str(entry["name"]), _features(entry["features"]), codes, str(entry.get("learner", "")), settings)


def _colour(text: object) -> str:
    return str(text) if re.fullmatch("#[0-9a-fA-F]{6}", str(text)) else ""


def _measures(entry: dict[str, Any]) -> dict[str, float]:
    return {name: math.nan if value is None else value + 0 for name, value in entry.items()}


_READERS: dict[str, Any] = {
    "features": _features,
    "classes": lambda entries: tuple(
        Class(int(entry["value"]), str(entry["label"]), _colour(entry.get("colour"))) for entry in entries
    ),
    "parts": lambda entries: tuple(map(_part, entries)),
    "scores": lambda entries: {name: _measures(entry) for name, entry in entries.items()},
    "limits": lambda entries: tuple(map(str, entries)),
    "settings": dict,
}
