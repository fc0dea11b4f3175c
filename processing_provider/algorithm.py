"""The base of every algorithm: it declares parameters, calls one engine function and hands back its outputs."""

from __future__ import annotations

import difflib
import html
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from typing import Any, ClassVar

from qgis.core import QgsProcessingAlgorithm, QgsProcessingContext, QgsProcessingException, QgsProcessingFeedback
from qgis.PyQt.QtGui import QIcon

from ..engine.errors import InputError, NivalisError
from ..engine.progress import Progress
from .parameters.outputs import REPORT, TABLES, FolderOutput, LayerOutput, Output, RasterOutput, Value
from .parameters.parameter import Call, Parameter
from .parameters.values import Text
from .translation import tr

ROOT = Path(__file__).resolve().parents[1]

GROUPS = {
    "cover": "Snow cover",
    "depth": "Snow depth",
    "density": "Snow density and SWE",
    "change": "SWE change",
    "weather": "Blowing snow and fog",
    "data": "Data and set-up",
    "analysis": "Analysis",
}

CLUSTER = Text(
    "CLUSTER",
    "Dask scheduler",
    "An address such as tcp://host:8786, to run the blocks on a cluster whose workers see the same files.",
    advanced=True,
)

Given = SimpleNamespace  # plain values by parameter name, as in `given.INPUT`


class Sample(str):
    """In an algorithm's `example`: the name of a file or folder in the sample data."""


@dataclass(frozen=True)
class Preview:
    """What a dialog shows before Run: what was found in the inputs, and parameter values that follow from it."""

    found: str
    values: dict[str, Any] = field(default_factory=dict)


class Algorithm(QgsProcessingAlgorithm):
    """A module that defines a subclass is found by the provider. Its name is the id, and its folder the group.

    The subclass's docstring is its help. Engine modules are imported inside `compute`, which keeps QGIS's start quick.
    """

    # The desktop sets its own scheme, so that Help buttons open its viewer.
    help_scheme: ClassVar[str] = "file"

    title: ClassVar[str]
    page: ClassVar[str]  # of the manual, in docs/
    parameters: ClassVar[Sequence[Parameter]]
    values: ClassVar[Sequence[Value]] = ()
    # Inputs for a run on the sample data: the demo, the dialogs and the tests of every algorithm use them.
    example: ClassVar[dict[str, Any]] = {}

    def compute(self, given: Given, progress: Progress) -> Any:
        """Run on a worker thread and return the engine's result, which has a `report`."""
        raise NotImplementedError

    def preview(self, given: Given) -> Preview | None:
        """A quick look at the inputs, on a worker thread. An `InputError` says what is still missing."""
        return None

    def declared(self) -> list[Parameter]:
        rasters = any(isinstance(parameter, RasterOutput) for parameter in self.parameters)
        return [*self.parameters, *([CLUSTER] if rasters else []), *([TABLES] if REPORT in self.parameters else [])]

    def example_values(self, folder: Path) -> dict[str, Any]:
        """`example`, with its files in the folder that `sampledata` wrote."""

        def located(value: Any) -> Any:
            if isinstance(value, list):
                return [located(one) for one in value]
            return str(folder / value) if isinstance(value, Sample) else value

        return {name: located(value) for name, value in self.example.items()}

    def example_outputs(self, folder: Path) -> dict[str, str]:
        """A file in `folder` for each output that the desktop would write unasked."""
        usual = [one for one in self.declared() if isinstance(one, Output) and (one.required or one.usual)]
        return {one.name: str(folder / one.file_name(self.name())) for one in usual}

    def name(self) -> str:
        return type(self).__module__.rsplit(".", 1)[1]

    def displayName(self) -> str:
        return tr(self.title)

    def groupId(self) -> str:
        return type(self).__module__.rsplit(".", 2)[1]

    def group(self) -> str:
        return tr(GROUPS[self.groupId()])

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def svgIconPath(self) -> str:
        return str(ROOT / "icons" / f"{self.groupId()}.svg")

    def paragraphs(self) -> list[str]:
        return [tr(" ".join(paragraph.split())) for paragraph in (type(self).__doc__ or "").split("\n\n")]

    def shortDescription(self) -> str:
        return self.paragraphs()[0]

    def shortHelpString(self) -> str:
        return "\n".join(html.escape(paragraph, quote=False) for paragraph in self.paragraphs())

    def helpUrl(self) -> str:
        return (ROOT / "docs" / self.page).as_uri().replace("file", Algorithm.help_scheme, 1)

    def createInstance(self) -> Algorithm:
        return type(self)()

    def initAlgorithm(self, _configuration: dict[str, Any] | None = None) -> None:
        for parameter in self.declared():
            self.addParameter(parameter.definition())
        for value in [*self.values, Value("SUMMARY", "Summary", text=True)]:
            self.addOutput(value.definition())

    def checkParameterValues(self, values: dict[str, Any], context: QgsProcessingContext) -> tuple[bool, str]:
        """QGIS's own check refuses files that it cannot open and lets misspelt names pass, so it is replaced."""
        names = [parameter.name for parameter in self.declared()]
        for name in sorted(set(values) - set(names)):
            close = difflib.get_close_matches(name.upper(), names, 1)
            advice = f"Did you mean {close[0]}?" if close else f"It takes {', '.join(names)}."
            return False, f"{self.name()} has no parameter {name}. {advice}"
        for parameter in self.declared():
            if parameter.required and parameter.raw(Call(values, context)) is None:
                return False, f"{tr(parameter.label)} ({parameter.name}) is needed."
        return True, ""

    def read_inputs(self, values: dict[str, Any], context: QgsProcessingContext) -> Given:
        """Copy what is needed out of the layers. Only the main thread may do this."""
        inputs = [parameter for parameter in self.declared() if not isinstance(parameter, Output)]
        return Given(**{parameter.name: parameter.read(Call(values, context)) for parameter in inputs})

    def prepareAlgorithm(self, values: dict[str, Any], context: QgsProcessingContext, _feedback: Any) -> bool:
        with explained():
            acceptable, problem = self.checkParameterValues(values, context)
            if not acceptable:
                raise InputError(problem)
            self._given = self.read_inputs(values, context)
        return True

    def processAlgorithm(
        self, values: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        with explained():
            from ..engine.io.cluster import on_cluster
            from ..engine.io.staging import Staging
            from .styles import LayerStyle

            progress = Progress(
                lambda fraction: feedback.setProgress(100 * fraction),
                feedback.pushInfo,
                feedback.pushWarning,
                feedback.isCanceled,
            )
            given = self._given
            sources = [
                file
                for one in self.declared()
                if getattr(given, one.name, 0)
                for file in one.files(vars(given)[one.name])
            ]
            # Each is resolved once: a temporary output gets a new path every time it is asked for.
            outputs = {one: one.read(Call(values, context)) for one in self.declared() if isinstance(one, Output)}
            vars(given).update({output.name: path for output, path in outputs.items()})
            files = {output: path for output, path in outputs.items() if path and not isinstance(output, FolderOutput)}
            self._styles = []
            with Staging(files.values(), sources) as staging:
                with on_cluster(getattr(given, CLUSTER.name, None)):
                    result = self.compute(given, progress)
                if TABLES in files:
                    from ..engine.io.tables.writing import write_tables

                    write_tables(staging[files[TABLES]], {one.caption: one.columns for one in result.report.tables})
                for output, path in files.items():
                    if isinstance(output, LayerOutput) and staging[path].exists():
                        self._styles.append(LayerStyle.of_result(output, path, staging[path], result))
                        self._styles[-1].save_beside(staging[path], files.values())
                progress.check()
        feedback.pushInfo(result.report.answer)
        for caution in result.report.cautions:
            feedback.pushWarning(caution)
        return {
            **{output.name: str(path) for output, path in outputs.items() if path and path.exists()},
            **{value.name: value.of(result) for value in self.values},
            "SUMMARY": result.report.answer,
        }

    def postProcessAlgorithm(self, context: QgsProcessingContext, _feedback: Any) -> dict[str, Any]:
        for style in self._styles:
            style.apply_on_loading(context)
        return {}


@contextmanager
def explained() -> Iterator[None]:
    """Errors that the user can act on become one message, without a traceback, and a failed run."""
    try:
        yield
    except NivalisError as error:
        raise QgsProcessingException(str(error)) from None
    except MemoryError:
        raise QgsProcessingException("There is not enough memory. Choose a smaller area or period.") from None
    except (ImportError, OSError) as error:
        from .packages import import_advice

        importing = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.name == "<module>"]
        if isinstance(error, ImportError) or importing:
            raise QgsProcessingException(import_advice(error)) from None
        raise QgsProcessingException(
            f"{error.filename or 'A file'} cannot be used: {error.strerror or error}."
        ) from None
