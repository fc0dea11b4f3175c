"""Makes dated layers follow the temporal controller."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise

from qgis.core import (
    Qgis,
    QgsDateTimeRange,
    QgsRasterLayer,
    QgsUnitTypes,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QDateTime, Qt

PER_BAND_TIME = Qgis.QGIS_VERSION_INT >= 33800


def animate_stack(layer: QgsRasterLayer, times: Sequence[datetime]) -> None:
    """Each band shows for the stack's shortest step, so that a missing day stays blank."""
    if not PER_BAND_TIME or len(times) < 2:
        return
    step = min(later - earlier for earlier, later in pairwise(times))
    # Months and years differ in length by up to three days.
    slack = timedelta(days=3) if step >= timedelta(days=28) else timedelta()
    ends = [later if later - start <= step + slack else start + step for start, later in pairwise(times)]
    spans = enumerate(zip(times, [*ends, times[-1] + step], strict=True), 1)
    properties = layer.temporalProperties()
    properties.setMode(Qgis.RasterTemporalMode.FixedRangePerBand)
    properties.setFixedRangePerBand(
        {number: QgsDateTimeRange(_utc(start), _utc(end), True, False) for number, (start, end) in spans}
    )
    properties.setIsActive(True)


def animate_table(layer: QgsVectorLayer, columns: Sequence[str]) -> None:
    """By one column of instants, or by two of starts and ends."""
    if not set(columns) <= set(layer.fields().names()):
        return
    modes, properties = Qgis.VectorTemporalMode, layer.temporalProperties()
    properties.setStartField(columns[0])
    if len(columns) == 2:
        properties.setMode(modes.FeatureDateTimeStartAndEndFromFields)
        properties.setEndField(columns[1])
    else:
        properties.setMode(modes.FeatureDateTimeInstantFromField)
        properties.setDurationUnits(QgsUnitTypes.TemporalUnit.TemporalSeconds)
        properties.setFixedDuration(1)
    properties.setIsActive(True)


def _utc(time: datetime) -> QDateTime:
    return QDateTime.fromString(f"{time.isoformat()}Z", Qt.DateFormat.ISODate)
