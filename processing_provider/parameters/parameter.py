"""What all parameters have in common."""

from __future__ import annotations

import os
from functools import cache
from typing import Any, NamedTuple

from qgis.core import QgsProcessingContext, QgsProcessingParameterDefinition, QgsProcessingParameters, QgsProperty
from qgis.PyQt.QtCore import QVariant

from ...engine.errors import InputError
from ..translation import tr


class Call(NamedTuple):
    """The raw values that QGIS hands to one run."""

    values: dict[str, Any]
    context: QgsProcessingContext


@cache
def unopened(kind: type) -> type:
    """A layer definition that takes any existing file at its word.

    To check one, `qgis_process` would open it as a layer, scan its values and leave an .aux.xml beside it.
    """

    def accepts(self: Any, value: Any, context: QgsProcessingContext | None = None) -> bool:
        names = value if isinstance(value, list) and value else [value]
        files = all(isinstance(name, str) and os.path.isfile(name) for name in names)
        return files or kind.checkValueIsAcceptable(self, value, context)  # type: ignore[attr-defined]

    return type(kind.__name__, (kind,), {"checkValueIsAcceptable": accepts})


class Parameter:
    """Optional unless `required`; a value that is not given reads as `default`.

    `about` names the inputs that this value describes, as a unit or a band number does: a dialog forgets it when
    one of them changes. Any attribute that a kind annotates can be given as a keyword. The kinds are no dataclasses,
    since generating those would take a fifth of the plugin's start.
    """

    default: Any = None
    required: bool = False
    advanced: bool = False
    about: tuple[str, ...] = ()

    def __init__(self, name: str, label: str, help: str, **details: Any) -> None:
        if unknown := set(details).difference(*(getattr(kind, "__annotations__", ()) for kind in type(self).__mro__)):
            raise TypeError(f"{type(self).__name__} takes no {', '.join(unknown)}")
        self.name, self.label, self.help = name, label, help
        vars(self).update(details)

    def but(self, **changes: Any) -> Parameter:
        return type(self)(**{**vars(self), **changes})

    def definition(self) -> QgsProcessingParameterDefinition:
        definition = self.create(self.name, tr(self.label))
        definition.setDefaultValue(self.default)
        definition.setHelp(self.explanation())
        flags = QgsProcessingParameterDefinition.Flag
        if not self.required and self.default is None:
            definition.setFlags(definition.flags() | flags.FlagOptional)
        if self.advanced:
            definition.setFlags(definition.flags() | flags.FlagAdvanced)
        return definition

    def describes(self) -> tuple[str, ...]:
        return self.about or ((self.of,) if hasattr(self, "of") else ())

    def explanation(self) -> str:
        return tr(self.help)

    def raw(self, call: Call) -> Any:
        """The value as given, with an expression evaluated; None if it is missing or empty."""
        value = call.values.get(self.name)
        if isinstance(value, QgsProperty):
            value = QgsProcessingParameters.parameterAsString(self.definition(), call.values, call.context)
        if isinstance(value, QVariant) and value.isNull():
            return None
        return None if isinstance(value, str | list) and not value else value

    def read(self, call: Call) -> Any:
        value = self.raw(call)
        if value is None and self.required:
            raise InputError(f"{tr(self.label)} ({self.name}) is needed.")
        return self.default if value is None else self.convert(value, call)

    def files(self, value: Any) -> list[str]:
        """The input files in a converted value, which no output may replace."""
        return []

    def refusal(self, value: object, wanted: str) -> InputError:
        return InputError(f"{self.name} ({tr(self.label)}) is {str(value)!r}, but must be {wanted}.")

    def create(self, name: str, label: str) -> QgsProcessingParameterDefinition:
        raise NotImplementedError

    def convert(self, value: Any, call: Call) -> Any:
        raise NotImplementedError
