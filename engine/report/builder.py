"""One self-contained HTML report: the answer, the figures, what was left out, the inputs and the parameters."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..io.staging import FilePath, Staging
from ..progress import SILENT, Progress

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

SHOWN_ROWS = 200


@dataclass(frozen=True)
class Table:
    caption: str
    columns: dict[str, list[Any]]
    note: str = ""


@dataclass(frozen=True)
class Plot:
    caption: str
    draw: Callable[[Figure], object]
    size: tuple[float, float]

    def svg(self, name: str) -> str:
        from .svg import render

        return render(self.draw, self.size, name)


@dataclass(frozen=True)
class Prose:
    kind: str
    text: str


@dataclass
class Report:
    """Collected during a run and rendered only if it is saved. All text is escaped."""

    title: str
    answer: str
    inputs: dict[str, object] = field(default_factory=dict)
    parameters: dict[str, object] = field(default_factory=dict)
    cautions: list[str] = field(default_factory=list)
    parts: list[Table | Plot | Prose] = field(default_factory=list)
    omissions: list[tuple[str, str]] = field(default_factory=list)

    def heading(self, text: str) -> None:
        self.parts.append(Prose("heading", text))

    def text(self, text: str) -> None:
        self.parts.append(Prose("text", text))

    def caution(self, text: str) -> None:
        """Something that limits trust in the answer. It stands right below it, and in the log."""
        self.cautions.append(text)

    def table(self, caption: str, columns: pd.DataFrame | Mapping[str, Sequence[Any]], note: str = "") -> None:
        """Numbers stay numbers here: they are rounded for display only, and NaN shows as a dash."""
        self.parts.append(Table(caption, {str(name): list(columns[name]) for name in columns}, note))

    def plot(self, caption: str, draw: Callable[[Figure], object], size: tuple[float, float] = (8.0, 3.6)) -> None:
        """`draw` fills an empty matplotlib figure of `size` inches when the report is saved."""
        self.parts.append(Plot(caption, draw, size))

    def left_out(self, what: str, why: str) -> None:
        self.omissions.append((what, why))

    @property
    def tables(self) -> list[Table]:
        return [part for part in self.parts if isinstance(part, Table)]

    def save(self, staging: Staging, path: FilePath | None, progress: Progress = SILENT) -> None:
        """Write it to one of a run's outputs, if that was asked for."""
        if path:
            staging[path].write_text(self.html(progress), encoding="utf-8")

    def html(self, progress: Progress = SILENT, brief: bool = False) -> str:
        """The page; if `brief`, without the closing sections."""
        import jinja2

        plots = [(place, part) for place, part in enumerate(self.parts) if isinstance(part, Plot)]
        drawn = {place: plot.svg(f"plot{place}") for place, plot in progress.over(plots)}
        loader = jinja2.FileSystemLoader(Path(__file__).parent)
        templates = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
        templates.filters["shown"] = shown
        templates.tests["numeric"] = lambda value: isinstance(value, Real) and not isinstance(value, bool)
        return templates.get_template("report.html").render(report=self, drawn=drawn, most=SHOWN_ROWS, brief=brief)


def shown(value: object) -> str:
    """A value as a reader wants it: three significant digits or whole units, and a dash for unknown."""
    if value is None or str(value) in ("nan", "NaT", "<NA>"):
        return "–"
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{value:,}" if abs(int(value)) > 9999 else str(value)
    if isinstance(value, Real):
        number = float(value)
        if not math.isfinite(number) or abs(number) < 1e-4:
            return f"{number:.2g}"
        return f"{number:,.{max(0, 2 - math.floor(math.log10(abs(number))))}f}"
    if isinstance(value, date | np.datetime64):
        return str(value).replace("T", " ")[:16].removesuffix(" 00:00")
    if isinstance(value, os.PathLike):
        return Path(value).name
    if isinstance(value, list | tuple):
        return ", ".join(map(shown, value)) or "–"
    return str(value)
