"""Draws a matplotlib figure as inline SVG or an image, in the house style, from any thread and without a window."""

from __future__ import annotations

import io
import threading
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib
from matplotlib.figure import Figure

SERIES = ("#2b6cb0", "#dd7a22", "#3a9470", "#b5446e", "#7b62b3", "#8a6d3b", "#4aa8c9", "#6b7683")

_STYLE = {
    "svg.fonttype": "none",
    "text.parse_math": False,  # a station called $1 stays text
    "axes.formatter.use_mathtext": False,
    "axes.formatter.useoffset": False,
    "date.converter": "concise",
    "timezone": "UTC",
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#56626f",
    "axes.axisbelow": True,
    "axes.prop_cycle": matplotlib.cycler(color=SERIES),
    "grid.color": "#e6eaef",
    "legend.frameon": False,
    "lines.linewidth": 1.4,
}
# matplotlib's settings and font cache belong to the whole process.
_DRAWING = threading.Lock()


def render(draw: Callable[[Figure], object], size: tuple[float, float], name: str) -> str:
    """The `<svg>` element. `name` keeps its ids apart from those of other figures on the page."""
    anonymous = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    text = picture(draw, size, name, format="svg", metadata=anonymous).decode()
    return text[text.index("<svg") :]


def picture(draw: Callable[[Figure], object], size: tuple[float, float], name: str, **saving: Any) -> bytes:
    """The figure as a file's content; `saving` goes to matplotlib's `savefig`."""
    content = io.BytesIO()
    with _DRAWING, matplotlib.rc_context({**_STYLE, "svg.hashsalt": name}), warnings.catch_warnings():
        # The browser sets the text, so glyphs that matplotlib's own font lacks do not matter.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=size, dpi=110, layout="constrained")
        draw(figure)
        figure.savefig(content, **saving)
    return content.getvalue()
