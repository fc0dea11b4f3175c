"""The codes of a snow map, and the shipped models by name."""

from ..io.legend import Class, Classes

NO_SNOW, SNOW, HIDDEN, NO_DATA = 0, 1, 2, 255

SURFACES = (Class(NO_SNOW, "No snow", "#8c7a54"), Class(SNOW, "Snow", "#d6f1ff"))
SNOW_MAP = Classes((*SURFACES, Class(HIDDEN, "Hidden by cloud", "#b595c9")))

TASK = "snow_cover"
SHIPPED = {"general": "snow_cover", "paper": "snow_cover_paper"}
