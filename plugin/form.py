"""A form of QGIS's own widgets, built from an algorithm's parameter definitions."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable, Mapping
from typing import Any

from qgis.core import QgsProcessing, QgsProcessingContext, QgsProcessingOutputLayerDefinition, QgsProject
from qgis.gui import (
    QgsCollapsibleGroupBoxBasic,
    QgsGui,
    QgsProcessingContextGenerator,
    QgsProcessingGui,
    QgsProcessingParameterWidgetContext,
)
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QCheckBox, QComboBox, QFormLayout, QToolButton, QVBoxLayout, QWidget

from ..processing_provider.algorithm import Algorithm
from ..processing_provider.parameters.outputs import LayerOutput, Output
from ..processing_provider.parameters.parameter import Call, Parameter
from ..processing_provider.translation import tr
from .notice import plain_label

_LABEL_CHARACTERS = 24
_LAYER_PICKER = "QgsProcessingMapLayerComboBox"


def project_context() -> QgsProcessingContext:
    context = QgsProcessingContext()
    context.setProject(QgsProject.instance())
    context.setExpressionContext(QgsProject.instance().createExpressionContext())
    return context


class _Contexts(QgsProcessingContextGenerator):
    def __init__(self) -> None:
        super().__init__()
        self.context = project_context()

    def processingContext(self) -> QgsProcessingContext:
        return self.context


class Form(QWidget):
    """`edited` fires when an input changes. Values that describe an input are forgotten when that input changes."""

    edited = pyqtSignal()

    def __init__(self, algorithm: Algorithm, iface: Any) -> None:
        super().__init__()
        self.parameters = {parameter.name: parameter for parameter in algorithm.declared()}
        self.wrappers: dict[str, Any] = {}
        self._contexts, self._setting = _Contexts(), False
        self._suggested: dict[str, Any] = {}
        surroundings = QgsProcessingParameterWidgetContext()
        surroundings.setProject(QgsProject.instance())
        surroundings.setMapCanvas(iface.mapCanvas())
        surroundings.setBrowserModel(iface.browserModel())
        surroundings.setActiveLayer(iface.activeLayer())

        layout = QVBoxLayout(self)
        front, self.advanced, self.saving = (
            QWidget(),
            *map(QgsCollapsibleGroupBoxBasic, [tr("Advanced"), tr("Outputs")]),
        )
        self.saving.setToolTip(tr("Where the results are saved. Temporary files unless you choose others."))
        rows = {section: _rows(section) for section in (front, self.advanced, self.saving)}
        rows[front].setContentsMargins(0, 0, 0, 6)
        places = {
            name: self.saving if isinstance(one, Output) else self.advanced if one.advanced else front
            for name, one in self.parameters.items()
        }
        # Widgets are made in the order they stand in, which is then the keyboard's order too.
        for section, form in rows.items():
            for name in (name for name, place in places.items() if place is section):
                self._add(form, self.parameters[name], algorithm.parameterDefinition(name), surroundings)
            layout.addWidget(section)
            section.setVisible(form.rowCount() > 0)
        layout.addStretch()
        self.advanced.setCollapsed(True)
        # A trained model is worth a name: a temporary one goes when QGIS closes.
        trains = any(isinstance(one, Output) and one.ending() == ".onnx" for one in self.parameters.values())
        self.saving.setCollapsed(rows[front].rowCount() > 0 and not trains)
        for wrapper in self.wrappers.values():
            wrapper.postInitialize(list(self.wrappers.values()))
        self._known = self.inputs()
        for name in self._known:
            self.wrappers[name].widgetValueHasChanged.connect(lambda _wrapper, name=name: self._changed(name))

    def _add(self, form: QFormLayout, parameter: Parameter, definition: Any, surroundings: Any) -> None:
        kind = QgsProcessingGui.WidgetType.Standard
        wrapper = self.wrappers[parameter.name] = QgsGui.processingGuiRegistry().createParameterWidgetWrapper(
            definition, kind
        )
        wrapper.setParent(self)
        wrapper.setWidgetContext(surroundings)
        wrapper.registerProcessingContextGenerator(self._contexts)
        widget = wrapper.createWrappedWidget(self._contexts.context)
        label = plain_label("" if isinstance(widget, QCheckBox) else tr(parameter.label), bold=parameter.required)
        label.setFixedWidth(label.fontMetrics().averageCharWidth() * _LABEL_CHARACTERS)
        label.setMinimumHeight(label.fontMetrics().height() + 8)
        tip = f"<p>{html.escape(parameter.explanation())}</p><p><code>{parameter.name}</code></p>"
        for part in (label, widget):
            part.setToolTip(tip)
        widget.setAccessibleName(tr(parameter.label))
        if isinstance(parameter, LayerOutput):
            # Every layer that is written is added to the map.
            for box in widget.findChildren(QCheckBox):
                box.hide()
        elif widget.inherits(_LAYER_PICKER):
            # Its one toggle, "iterate over this layer", works only in Processing's own dialog.
            for button in (button for button in widget.findChildren(QToolButton) if button.isCheckable()):
                button.hide()
        form.addRow(label, widget)

    def inputs(self) -> dict[str, Any]:
        """Each input as the widget has it; None if it is empty."""
        shown = {name: wrapper.parameterValue() for name, wrapper in self.wrappers.items()}
        call = Call(shown, self._contexts.context)
        return {name: one.raw(call) for name, one in self.parameters.items() if not isinstance(one, Output)}

    def chosen(self) -> dict[str, Any]:
        """The inputs that the user set. What the engine found by itself is left for it to find again."""
        return {
            name: value
            for name, value in self.inputs().items()
            if value not in (None, self.parameters[name].default, self._suggested.get(name))
        }

    def outputs(self) -> dict[str, Any]:
        values = {}
        for name, parameter in self.parameters.items():
            if isinstance(parameter, Output) and (value := self.wrappers[name].parameterValue()):
                if isinstance(parameter, LayerOutput):
                    value = QgsProcessingOutputLayerDefinition(value)
                    value.destinationProject = QgsProject.instance()
                values[name] = value
        return values

    def fill(self, values: Mapping[str, Any]) -> None:
        """Replace every input: those not named go back to their defaults."""
        self._suggested = {}
        self._set({name: values.get(name, self.parameters[name].default) for name in self._known})
        self.edited.emit()

    def use_temporary_outputs(self) -> None:
        """So that a trial run cannot replace a file that the user named for real work."""
        for name in self.outputs():
            self.wrappers[name].setParameterValue(QgsProcessing.TEMPORARY_OUTPUT, self._contexts.context)

    def suggest(self, values: Mapping[str, Any]) -> None:
        """Show what was found in the inputs, in the fields that the user left alone."""
        chosen = self.chosen()
        free = {name: value for name, value in values.items() if name in self._known and name not in chosen}
        self._set({**self._defaults(name for name in self._suggested if name not in chosen), **free})
        self._suggested = {name: self._known[name] for name in free}

    def reveal(self, message: str) -> QWidget | None:
        """Open Advanced if a message points there, and return the first field that it names."""
        named = [word for word in re.findall(r"\b[A-Z_]{3,}\b", message) if word in self._known]
        if "Advanced" in message or any(self.parameters[name].advanced for name in named):
            self.advanced.setCollapsed(False)
        return self.wrappers[named[0]].wrappedWidget() if named else None

    def _defaults(self, names: Iterable[str]) -> dict[str, Any]:
        return {name: self.parameters[name].default for name in names}

    def _set(self, values: Mapping[str, Any]) -> None:
        self._setting = True
        try:
            # A band or field picker can take its value only once its layer is set.
            for name in sorted(values, key=lambda name: bool(self.parameters[name].describes())):
                wrapper = self.wrappers[name]
                if values[name] is not None or self.parameters[name].describes() or self.inputs()[name] is not None:
                    wrapper.setParameterValue(values[name], self._contexts.context)
                    if values[name] is None and wrapper.wrappedWidget().inherits(_LAYER_PICKER):
                        # A layer picker that holds a path ignores being given nothing.
                        choices = wrapper.wrappedWidget().findChild(QComboBox)
                        choices.setCurrentIndex(choices.findText(""))
                    # A picker that is given a path does not tell the field pickers that depend on it.
                    wrapper.widgetValueHasChanged.emit(wrapper)
        finally:
            self._setting, self._known = False, self.inputs()

    def _changed(self, name: str) -> None:
        if self._setting or self.inputs()[name] == self._known[name]:
            return
        self._suggested.pop(name, None)
        described = [one for one in self._known if name in self.parameters[one].describes()]
        # A layer and a folder stand in for each other.
        rival = {"INPUT": "FOLDER", "FOLDER": "INPUT"}.get(name)
        replaced = [rival] if rival in self._known and self.inputs()[name] is not None else []
        self._set(self._defaults([*described, *filter(None, replaced)]))
        self.edited.emit()


def _rows(section: QWidget) -> QFormLayout:
    rows = QFormLayout(section)
    rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    rows.setLabelAlignment(Qt.AlignmentFlag.AlignLeft)
    return rows
