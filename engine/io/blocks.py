"""Cuts raster work into blocks of space and time, and runs them in order on threads or a cluster."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from concurrent.futures import TimeoutError as StillRunning
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

from ..progress import SILENT, Progress
from .grid import Grid, Window
from .stack import Stack

_CORES = min(os.cpu_count() or 1, 8)

Item = TypeVar("Item")
Result = TypeVar("Result")


class Block(NamedTuple):
    window: Window
    bands: range


@dataclass(frozen=True)
class Resources:
    """How much runs at once. Without an `executor`, each run has its own threads."""

    workers: int = _CORES
    # More cores get smaller blocks, so that a run takes about the same memory on any machine.
    block_bytes: int = max(96 // max(_CORES, 2), 24) * 2**20
    executor: Executor | None = None
    cluster_threads: int = 0

    @property
    def lanes(self) -> int:
        """How many blocks can run at once."""
        return self.cluster_threads or self.workers


DEFAULT = Resources()
_RESOURCES: ContextVar[Resources | None] = ContextVar("resources", default=None)


def resources() -> Resources:
    return _RESOURCES.get() or DEFAULT


@contextmanager
def using(**changes: Any) -> Iterator[None]:
    """Other `Resources` for the runs started inside, as in `with using(workers=1): …`."""
    token = _RESOURCES.set(replace(resources(), **changes))
    try:
        yield
    finally:
        _RESOURCES.reset(token)


def strip_rows(grid: Grid) -> int:
    """The rows in one strip of an output: a power of two, so that blocks end where strips do."""
    return 1 << (max(1, 2**17 // grid.width).bit_length() - 1)


def cut_space(stack: Stack, bytes_per_cell: float) -> list[Block]:
    """Blocks with every band. `bytes_per_cell` is the working memory that one cell needs, over all bands."""
    return [Block(window, range(len(stack))) for window in _windows(stack, bytes_per_cell)]


def cut_time(stack: Stack, bytes_per_value: float) -> list[Block]:
    """Blocks for work that treats each band apart: whole maps if several fit, else parts of one."""
    fitting = int(resources().block_bytes / (bytes_per_value * stack.grid.height * stack.grid.width))
    windows = _windows(stack, bytes_per_value)
    return [Block(window, run) for run in cut_runs(len(stack), fitting) for window in windows]


def cut_runs(count: int, fitting: int) -> list[range]:
    """Runs of as many of `count` steps as are `fitting` in a block, or fewer if a lane would otherwise have none."""
    step = max(1, min(fitting, -(-count // resources().lanes)))
    return [range(start, min(start + step, count)) for start in range(0, count, step)]


def _windows(stack: Stack, bytes_per_cell: float) -> list[Window]:
    """Full-width strips where they fit; whole tiles where the file has tall ones."""
    grid, (tile_rows, tile_cols) = stack.grid, stack.bands[0].source.tile
    cells = max(1, int(resources().block_bytes / bytes_per_cell))
    height, width = cells // grid.width, grid.width
    if height < min(tile_rows, grid.height) and tile_cols < grid.width and tile_rows * tile_cols <= cells:
        height, width = tile_rows, cells // (tile_rows * tile_cols) * tile_cols
    elif height == 0:
        height, width = 1, cells
    elif height < grid.height:
        height = 1 << (height.bit_length() - 1)
    return [
        Window(row, col, min(height, grid.height - row), min(width, grid.width - col))
        for row in range(0, grid.height, height)
        for col in range(0, grid.width, width)
    ]


def run_blocks(
    work: Callable[[Item], Result], items: Sequence[Item], progress: Progress = SILENT, *, local: bool = False
) -> Iterator[tuple[Item, Result]]:
    """Each item with its result, in order, with only a few in memory at a time.

    For a cluster, `work` must pickle: a module-level function, a `partial` of one, or a dataclass that is callable.
    Work that shares memory is `local`, and stays on this machine's threads.
    """
    limits = replace(resources(), executor=None, cluster_threads=0) if local else resources()
    executor = limits.executor or ThreadPoolExecutor(limits.workers, "nivalis", _RESOURCES.set, (limits,))
    running: deque[Future[Result]] = deque()
    try:
        for done, item in enumerate(items):
            progress.reach(done / len(items))
            for ahead in range(done + len(running), min(done + limits.lanes + 1, len(items))):
                running.append(executor.submit(work, items[ahead]))
            result = _awaited(running[0], progress)
            running.popleft()
            yield item, result
        progress.reach(1.0)
    finally:
        for future in running:
            future.cancel()
        if limits.executor is None:
            executor.shutdown(wait=not progress.is_cancelled())


def _awaited(future: Future[Result], progress: Progress) -> Result:
    while not future.done():
        try:
            return future.result(timeout=0.1)
        except StillRunning:
            progress.check()
    return future.result()
