"""Table inputs: a layer, or a file that QGIS itself would misread; and the user's word on its columns and units."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import (
    QgsFeatureRequest,
    QgsProcessing,
    QgsProcessingFeatureSource,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameters,
    QgsProcessingUtils,
    QgsProviderRegistry,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QUrl, QUrlQuery

from ...engine.io.tables.headers import unit_choices
from ...engine.io.tables.quantities import LAT, LON, Quantity
from ...engine.io.tables.source import TEXT_ENDINGS, WORKBOOK_ENDINGS, Reading, TableInput, TableLayer, table_files
from .parameter import Call, Parameter, unopened
from .places import Crs
from .rasters import crs_text, output_name
from .values import Choice, Field, Flag, Number, Text, plain_value

if TYPE_CHECKING:
    from ..algorithm import Given, Preview

_DECIMALS = {"point": ".", "comma": ","}
_READ_BY_US = (*filter(None, TEXT_ENDINGS), *WORKBOOK_ENDINGS, ".gpkg")

CHECKS = Flag(
    "CHECKS",
    "Check the records",
    "Values out of range, spikes, impossible densities and duplicates become unknown.",
    default=True,
    advanced=True,
)
SAMPLING = Choice(
    "SAMPLING",
    "Sampling",
    "The value of the cell that holds the station, or one interpolated between the four nearest.",
    words=("nearest", "bilinear"),
    default="nearest",
    advanced=True,
)


class Table(Parameter):
    """Reads as a `TableInput`. The file behind a layer is read by the engine unless the layer shows something else."""

    def create(self, name: str, label: str) -> QgsProcessingParameterDefinition:
        return unopened(QgsProcessingParameterFeatureSource)(name, label, [QgsProcessing.SourceType.TypeVector])

    def convert(self, value: Any, call: Call) -> TableInput:
        narrowed = isinstance(value, QgsProcessingFeatureSourceDefinition) and bool(
            value.selectedFeaturesOnly or value.featureLimit >= 0 or getattr(value, "filterExpression", "")
        )
        layer = value
        if not isinstance(value, QgsVectorLayer):
            name = output_name(value, call)
            layer = QgsProcessingUtils.mapLayerFromString(name, call.context, False)
            if not isinstance(layer, QgsVectorLayer):
                if os.path.isfile(name) and not narrowed:
                    return Path(name)
                layer = QgsProcessingUtils.mapLayerFromString(name, call.context, True)
        if not isinstance(layer, QgsVectorLayer):
            raise self.refusal(name, "a layer or a file that exists")
        plain, text = _described(layer), layer.providerType() == "delimitedtext"
        own = layer.dataProvider().fields().names()
        as_saved = not (narrowed or layer.subsetString() or layer.isModified()) and layer.fields().names() == own
        if as_saved and plain.read_file and not (text and layer.isSpatial() and not plain.axes):
            return plain
        source = QgsProcessingParameters.parameterAsSource(self.definition(), call.values, call.context)
        if source is None:
            raise self.refusal(layer.name(), "a layer that can be read")
        # A text layer numbers its features by line, so its own columns can still come from the file, as text.
        return _copied(replace(plain, read_file=plain.read_file and text), source, own, layer.isSpatial())

    def files(self, value: Any) -> list[str]:
        return table_files(value)


def _described(layer: QgsVectorLayer) -> TableLayer:
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    path = parts.get("path") or ""
    path = path if os.path.isfile(path) else ""
    text = layer.providerType() == "delimitedtext"
    options = QUrlQuery(QUrl.fromEncoded(layer.source().encode())) if text else QUrlQuery()
    x, y = (options.queryItemValue(axis, QUrl.ComponentFormattingOption.FullyDecoded) for axis in ("xField", "yField"))
    ours = Path(path).suffix.lower() in _READ_BY_US and not parts.get("vsiSuffix") and not parts.get("layerId")
    return TableLayer(
        layer.name(),
        path,
        # Without a header in the file, only the layer knows its columns.
        read_file=ours and options.queryItemValue("useHeader").lower() != "no",
        sheet=parts.get("layerName") or None,
        crs=crs_text(layer.crs()) if layer.crs().isValid() else options.queryItemValue("crs") or None,
        axes=(x, y) if x and y else None,
    )


def _copied(plain: TableLayer, source: Any, own: list[str], spatial: bool) -> TableLayer:
    from ...engine.io.tables.table import check_size

    check_size(plain.label, source.featureCount())
    names = source.fields().names()
    wanted = [place for place, name in enumerate(names) if not (plain.read_file and name in own)]
    lines: list[int]
    lines, rows, points = [], [], []
    for feature in source.getFeatures(
        QgsFeatureRequest(), QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks
    ):
        lines.append(feature.id() if plain.read_file else len(lines) + 1)
        cells = feature.attributes()
        rows.append([plain_value(cells[place]) for place in wanted])
        if spatial:
            centre = feature.geometry().centroid()
            points.append((math.nan, math.nan) if centre.isEmpty() else (centre.asPoint().x(), centre.asPoint().y()))
    values = {names[place]: [row[at] for row in rows] for at, place in enumerate(wanted)}
    return replace(plain, values=values, lines=lines, points=points)


def table_parameters(quantities: Sequence[Quantity], of: str = "INPUT", sites: bool = True) -> list[Parameter]:
    """What the user may have to say about the table `of`; all advanced."""
    found: list[Parameter] = []
    for quantity in quantities:
        stem, label = quantity.key, quantity.label[0].upper() + quantity.label[1:]
        recognition = f"Needed only if the column is not recognised by a name such as {quantity.name}."
        found.append(Field(f"{stem}_FIELD", f"{label} column", recognition, of=of))
        if len(words := unit_choices(quantity)) > 1:
            stating = "Needed only if the column's name does not state it."
            found.append(Choice(f"{stem}_UNIT", f"{label} unit", stating, words=words))
    kinds = {quantity.kind for quantity in quantities}
    if kinds & {"date", "time"}:
        ordering = "Needed only if every date, like 03/04/2020, can be read in two ways."
        found.append(Choice("DATE_ORDER", "Order of dates", ordering, words=("dmy", "mdy", "ymd")))
    if "time" in kinds:
        offset = "For local times that do not state it: -7 for Mountain Standard Time."
        found.append(Number("UTC_OFFSET", "Hours ahead of UTC", offset, low=-12, high=14))
    if LON in quantities or LAT in quantities:
        found.append(Crs("TABLE_CRS", "CRS of the coordinates", "Needed only if they are not in degrees."))
        listing = "A second table with each station's coordinates, if the records have none."
        found += [Table("SITES", "Station positions", listing)] if sites else []
    marking = "Needed only if numbers such as 1,234 leave it open."
    found.append(Choice("DECIMAL", "Decimal mark", marking, words=tuple(_DECIMALS)))
    found.append(Text("SHEET", "Sheet or layer", "Needed only if the file holds several tables."))
    return [parameter.but(advanced=True, about=(of,)) for parameter in found]


def reading_of(given: Given, quantities: Sequence[Quantity]) -> Reading:
    """The values of `table_parameters`."""

    def value(name: str) -> Any:
        return getattr(given, name, None)

    return Reading(
        columns={one.name: header for one in quantities if (header := value(f"{one.key}_FIELD"))},
        units={one.name: unit for one in quantities if (unit := value(f"{one.key}_UNIT"))},
        date_order=value("DATE_ORDER"),
        decimal=_DECIMALS.get(value("DECIMAL")),
        utc_offset_h=value("UTC_OFFSET"),
        crs=value("TABLE_CRS"),
        sheet=value("SHEET"),
        sites=value("SITES"),
    )


def table_preview(source: TableInput | None, given: Given, quantities: Sequence[Quantity]) -> Preview:
    """What is recognised in the first records, with the columns and units as parameter values."""
    from ...engine.errors import InputError
    from ...engine.io.tables.observations import describe_table
    from ..algorithm import Preview

    if source is None:
        raise InputError("Choose a table.")
    sentence, columns, units = describe_table(source, quantities, reading_of(given, quantities))
    values = {f"{one.key}_FIELD": columns.get(one.name) for one in quantities}
    values |= {f"{one.key}_UNIT": units[one.name] for one in quantities if units.get(one.name) in unit_choices(one)}
    return Preview(sentence, {name: value for name, value in values.items() if value and hasattr(given, name)})
