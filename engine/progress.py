"""How a run reports its progress and learns that it was cancelled."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from .errors import Cancelled

T = TypeVar("T")


def _ignore(_: object) -> None:
    return None


@dataclass(frozen=True)
class Progress:
    """Callbacks of whoever started the run. `Progress()` is silent and never cancels."""

    on_fraction: Callable[[float], None] = _ignore
    say: Callable[[str], None] = _ignore
    warn: Callable[[str], None] = _ignore
    is_cancelled: Callable[[], bool] = bool

    def check(self) -> None:
        """Raise `Cancelled` if the user asked to stop. Call it at least once a second."""
        if self.is_cancelled():
            raise Cancelled("Cancelled; nothing was written.")

    def reach(self, fraction: float) -> None:
        """Report that this share of the work, from 0 to 1, is done."""
        self.check()
        self.on_fraction(fraction)

    def part(self, start: float, end: float) -> Progress:
        """The progress of a step that takes up this span of the whole."""
        return replace(self, on_fraction=lambda fraction: self.on_fraction(start + fraction * (end - start)))

    @property
    def quiet(self) -> Progress:
        """For work that runs beside other work: it can be cancelled and can warn, but moves no bar."""
        return replace(self, on_fraction=_ignore)

    def parts(self, items: Collection[T]) -> Iterator[tuple[T, Progress]]:
        """Each item with the progress of its equal share."""
        for done, item in enumerate(items):
            yield item, self.part(done / len(items), (done + 1) / len(items))

    def over(self, items: Sequence[T]) -> Iterator[T]:
        """The items, with progress reported and cancellation checked between them."""
        for done, item in enumerate(items):
            self.reach(done / len(items))
            yield item
        self.reach(1.0)


SILENT = Progress()
