"""What the analyses of a stack over time have in common."""

from __future__ import annotations

from typing import Any

from ...engine.analysis.legends import MIN_OBSERVED
from ..algorithm import Given, Preview
from ..parameters.places import EXTENT
from ..parameters.rasters import layer_or_folder, stack_parameters
from ..parameters.values import Number, Text

STACK = stack_parameters("Stack", "Dated values, such as SWE or snow depth.", ("mm", "cm", "m", "in"))
SELECTION = (
    Text(
        "MONTHS",
        "Months",
        "Such as 3, 11-3 or Dec-Feb. By default all; for a yearly value, those that are well covered.",
    ),
    EXTENT,
    Number(
        "MIN_OBSERVED",
        "Minimum observed share",
        "A cell is unknown in a period in which it has values on less than this share of the dates.",
        default=MIN_OBSERVED,
        low=0,
        high=1,
        advanced=True,
    ),
    Number(
        "SNOW_ABOVE",
        "Snow above",
        "A day has snow where the value exceeds this, in the stack's unit.",
        default=0.0,
        advanced=True,
    ),
)


def shared_options(given: Given) -> dict[str, Any]:
    """The engine's keywords are the parameters' names in lower case."""
    names = ["VARIABLE", "UNIT", "STATISTIC", "ZONES", "REPORT", *(parameter.name for parameter in SELECTION)]
    return {name.lower(): getattr(given, name) for name in names}


def preview_stack(given: Given) -> Preview:
    from ...engine.io.description import describe
    from ...engine.io.opening import open_stack

    stack = open_stack(layer_or_folder(given), given.VARIABLE, prefer=("swe", "depth"), unit=given.UNIT)
    return Preview(describe(stack))
