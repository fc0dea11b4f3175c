"""Quick reads that must not freeze the window: only the answer to the latest question is delivered."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from qgis.core import QgsProcessingException
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..processing_provider.algorithm import explained


class Background(QObject):
    answered = pyqtSignal(object)
    failed = pyqtSignal(str)
    _finished = pyqtSignal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._latest: Future[Any] | None = None
        self._finished.connect(self._deliver)

    @property
    def busy(self) -> bool:
        return self._latest is not None

    def ask(self, question: Callable[[], object]) -> None:
        self.forget()
        # A thread per question: a slow folder must not hold up the answer about the next one.
        thread = ThreadPoolExecutor(1, thread_name_prefix="nivalis")
        self._latest = thread.submit(explained()(question))
        self._latest.add_done_callback(self._announce)
        thread.shutdown(wait=False)

    def forget(self) -> None:
        self._latest = None

    def _announce(self, future: Future[Any]) -> None:
        with suppress(RuntimeError):  # the window has gone meanwhile
            self._finished.emit(future)

    def _deliver(self, future: Future[Any]) -> None:
        if future is not self._latest:
            return
        self._latest = None
        if (error := future.exception()) is None:
            self.answered.emit(future.result())
        else:
            self.failed.emit(str(error) if isinstance(error, QgsProcessingException) else repr(error))
