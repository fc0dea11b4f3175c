"""A learner with its settings, and what each module in kinds/ must say about its own."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from ..discovery import modules_of
from ..errors import InputError

KERNELS = ("squared_exponential", "exponential", "matern52", "rational_quadratic")
# Below this many values, threads cost more than they save.
THREADED_VALUES = 3_000_000


class Span(NamedTuple):
    """The numbers that tuning may try for a setting."""

    low: float
    high: float
    log: bool = False
    whole: bool = False


Space = Mapping[str, Span | tuple[Any, ...]]

BOOSTING: Space = {
    "n_estimators": Span(50, 350, log=True, whole=True),
    "learning_rate": Span(0.01, 0.4, log=True),
    "colsample_bytree": Span(0.35, 1.0),
    "subsample": Span(0.5, 1.0),
    "reg_lambda": Span(0.01, 30.0, log=True),
}


class Kind(NamedTuple):
    """All that is particular to a learner. `fit` takes the `Learner`, its settings, the samples and the progress.

    Kernel methods take time by the square or cube of their samples, and keep them in the model. So they draw
    `usual_samples`, or as many as the setting `max_samples` says, and refuse more than `most_samples`.
    """

    title: str
    fit: Callable[..., Any]
    space: Space
    takes_nan: bool = False
    classifies: bool = True
    regresses: bool = True
    usual_samples: int = 0
    most_samples: int = 0


@cache
def kinds() -> dict[str, Kind]:
    return {module.__name__.rpartition(".")[2]: module.KIND for module in modules_of(f"{__package__}.kinds")}


@dataclass(frozen=True)
class Learner:
    """`settings` are the library's own keywords, in its scikit-learn form."""

    name: str
    settings: dict[str, Any] = field(default_factory=dict)
    classify: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        if self.name not in kinds():
            raise InputError(f"There is no learner {self.name!r}. Choose one of {', '.join(kinds())}.")
        if not (self.kind.classifies if self.classify else self.kind.regresses):
            job = "tell classes apart" if self.classify else "estimate a quantity"
            raise InputError(f"{self.title} cannot {job} here. Choose another learner.")

    @property
    def kind(self) -> Kind:
        return kinds()[self.name]

    @property
    def title(self) -> str:
        return self.kind.title
