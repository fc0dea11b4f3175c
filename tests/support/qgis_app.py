"""Real QGIS inside the test process, and algorithms run as the desktop runs them."""

import os
from functools import cache

from qgis.core import (
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProject,
)
from qgis.PyQt.QtCore import QEventLoop

# Left to the garbage collector, a run's Qt objects could be destroyed on a later run's worker thread.
_KEPT = []


class Failed(Exception):
    pass


class Feedback(QgsProcessingFeedback):
    def __init__(self):
        super().__init__()
        self.errors, self.warnings, self.infos = [], [], []

    def reportError(self, error, fatalError=False):
        self.errors.append(error)

    def pushWarning(self, warning):
        self.warnings.append(warning)

    def pushInfo(self, info):
        self.infos.append(info)


@cache
def _started():
    from nivalis.plugin.nivalis import Nivalis

    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    application = QgsApplication([], True)
    application.initQgis()
    plugin = Nivalis(None)
    plugin.initProcessing()
    return application, plugin


def start():
    return _started()[0]


def algorithm(name):
    return QgsApplication.processingRegistry().algorithmById(f"nivalis:{name}")


def run_task(name, /, **values):
    """`name` is one of our ids, or an algorithm such as a loaded model."""
    return begin_task(name, **values)()


def begin_task(name, /, *, context=None, feedback=None, **values):
    """Start a run, and return the function that waits for its results."""

    def plain(value):
        if isinstance(value, list):
            return [plain(one) for one in value]
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    if context is None:
        context = QgsProcessingContext()
        context.setProject(QgsProject.instance())
    feedback = feedback or Feedback()
    outcome, loop = [], QEventLoop()
    chosen = algorithm(name) if isinstance(name, str) else name
    task = QgsProcessingAlgRunnerTask(chosen, {key: plain(value) for key, value in values.items()}, context, feedback)
    _KEPT.append((task, context, feedback, loop))
    if task.isCanceled():
        raise Failed("\n".join(feedback.errors))
    task.executed.connect(lambda succeeded, results: (outcome.extend([succeeded, results]), loop.quit()))
    QgsApplication.taskManager().addTask(task)

    def results():
        if not outcome:
            loop.exec()
        if not outcome[0]:
            raise Failed("\n".join(feedback.errors))
        return outcome[1]

    return results
