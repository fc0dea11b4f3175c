"""Numbers, words, switches and dates, read strictly: left to QGIS, `no` on the command line means yes."""

from __future__ import annotations

import math
import re
from datetime import date, datetime
from typing import Any

from qgis.core import (
    QgsProcessingParameterBand,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDateTime,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterField,
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
)
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime, QVariant

from .parameter import Call, Parameter

_YES, _NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0")


class Flag(Parameter):
    default: bool = False

    def create(self, name: str, label: str) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterBoolean(name, label)

    def convert(self, value: Any, call: Call) -> bool:
        word = str(value).strip().lower()
        if word not in _YES + _NO:
            raise self.refusal(value, "true or false")
        return word in _YES


class Number(Parameter):
    low: float = -math.inf
    high: float = math.inf
    whole: bool = False

    def create(self, name: str, label: str) -> QgsProcessingParameterDefinition:
        kinds = QgsProcessingParameterNumber.Type
        definition = QgsProcessingParameterNumber(name, label, kinds.Integer if self.whole else kinds.Double)
        if math.isfinite(self.low):
            definition.setMinimum(self.low)
        if math.isfinite(self.high):
            definition.setMaximum(self.high)
        return definition

    def convert(self, value: Any, call: Call) -> float | int:
        try:
            number = float(value)
        except (TypeError, ValueError):
            number = math.nan
        if not (math.isfinite(number) and self.low <= number <= self.high) or (self.whole and number % 1):
            limits = [f"{word} {at:g}" for word, at in (("from", self.low), ("up to", self.high)) if math.isfinite(at)]
            raise self.refusal(value, " ".join(["a whole number" if self.whole else "a number such as 0.5", *limits]))
        return int(number) if self.whole else number


class BandNumber(Number):
    """A band of the raster parameter `of`, from 1."""

    of: str = "INPUT"
    low: float = 1
    whole: bool = True

    def create(self, name: str, label: str) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterBand(name, label, parentLayerParameterName=self.of)

    def convert(self, value: Any, call: Call) -> Any:
        # The band picker's "not set".
        return None if str(value) == "-1" else super().convert(value, call)


class Choice(Parameter):
    """One of `words`, or with `several`, a list of them."""

    words: tuple[str, ...]
    several: bool = False

    def create(self, name: str, label: str) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterEnum(name, label, list(self.words), self.several, usesStaticStrings=True)

    def explanation(self) -> str:
        return f"{super().explanation()} ({'Any' if self.several else 'One'} of: {', '.join(self.words)}.)"

    def convert(self, value: Any, call: Call) -> str | list[str]:
        if not self.several:
            return self._word(value)
        return [self._word(word) for part in _listed(value) for word in str(part).split(",")]

    def _word(self, value: object) -> str:
        def plain(text: object) -> str:
            return str(text).strip().lower().replace("³", "3").replace("°", "")

        # `qgis_process help` numbers the words, so the numbers are taken too.
        known = {str(place): word for place, word in enumerate(self.words)} | {plain(word): word for word in self.words}
        if plain(value) not in known:
            raise self.refusal(value, f"one of {', '.join(self.words)}")
        return known[plain(value)]


class Text(Parameter):
    def create(self, name: str, label: str) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterString(name, label)

    def convert(self, value: Any, call: Call) -> str:
        return ",".join(map(str, _listed(value))).strip()


class Names(Text):
    """Reads as a list: text divided at commas or semicolons, with empty entries only if they go `by_place`."""

    by_place: bool = False

    def read(self, call: Call) -> list[str]:
        names = map(str.strip, re.split("[,;]", text) if (text := super().read(call)) else ())
        return [name for name in names if name or self.by_place]


class Field(Parameter):
    """The name of a column of the layer parameter `of`, or with `several`, a list of names."""

    of: str = "INPUT"
    several: bool = False

    def create(self, name: str, label: str) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterField(name, label, parentLayerParameterName=self.of, allowMultiple=self.several)

    def convert(self, value: Any, call: Call) -> str | list[str]:
        return [name for part in _listed(value) for name in str(part).split(";")] if self.several else str(value)


class Date(Parameter):
    def create(self, name: str, label: str) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterDateTime(name, label, QgsProcessingParameterDateTime.Type.Date)

    def convert(self, value: Any, call: Call) -> date | None:
        if isinstance(value, QDate | QDateTime):
            day = value.date() if isinstance(value, QDateTime) else value
            return day.toPyDate() if day.isValid() else None
        try:
            return datetime.fromisoformat(str(value).strip()).date()
        except ValueError:
            raise self.refusal(value, "a date such as 2024-02-01") from None


SEED = Number(
    "SEED", "Seed", "The same seed gives the same result.", default=0, low=0, high=2**31 - 1, whole=True, advanced=True
)


def plain_value(value: Any) -> Any:
    """A feature's attribute without Qt's types: a date becomes ISO text, and NULL becomes None."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, QDate | QDateTime | QTime):
        return value.toString(Qt.DateFormat.ISODate) or None
    return None if isinstance(value, QVariant) else str(value)


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]
