"""A regressor for each land cover class and a pooled one: choosing, fitting and saving them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np

from ..errors import InputError
from ..learning.card import Card
from ..learning.conversion import to_model
from ..learning.fitting import Fitted, fit, in_parallel
from ..learning.learners import Learner
from ..learning.model import Model
from ..learning.parts import routed
from ..learning.samples import Samples
from ..learning.tuning import Tuned, tune
from ..progress import Progress
from .ground import COVER
from .presets import settings_of
from .words import LEARNER_WORDS, MIN_CLASS_SAMPLES, MODELLED, Cover

Part = Cover | None  # None is the pooled regressor

# With fewer, a class's own regressor could not be validated on blocks that it has not seen.
MIN_CLASS_BLOCKS = 5


def part_name(part: Part) -> str:
    return part.word if part else "pooled"


@dataclass(frozen=True)
class Recipe:
    """`learner` is one of the five, or `best` for whichever validates best in each class.

    `preset` is `default` or `paper` (its Tables 3 and 4). `trials` is the budget of tuning for each learner and class.
    `kernel` replaces the paper's choice for the Gaussian process.
    """

    learner: str = "lightgbm"
    preset: str = "default"
    trials: int = 0
    kernel: str | None = None
    min_class_samples: int = MIN_CLASS_SAMPLES
    seed: int = 0

    @property
    def candidates(self) -> list[str]:
        if self.learner == "best":
            return [name for name in LEARNER_WORDS if name != "xgboost" or find_spec(name)]
        if self.learner not in LEARNER_WORDS:
            raise InputError(f"The learner {self.learner!r} is not one of {', '.join(LEARNER_WORDS)}, or best.")
        return [self.learner]

    def parts(self, samples: Samples, cover: np.ndarray) -> list[Part]:
        """The classes that have enough samples for a regressor of their own, and the pooled one."""
        groups = np.asarray(samples.groups)
        ample = [one for one in MODELLED if np.count_nonzero(cover == one) >= self.min_class_samples]
        return [*(one for one in ample if np.unique(groups[cover == one]).size >= MIN_CLASS_BLOCKS), None]

    def untuned(self, name: str, part: Part) -> Learner:
        return Learner(name, settings_of(name, part, self.preset, self.kernel), seed=self.seed)

    def contest(self, part: Part, samples: Samples, progress: Progress) -> list[Tuned]:
        """Each candidate, tuned, with the best first. They are judged on folds within these samples alone."""
        names = self.candidates
        # A single trial scores a learner as it is.
        trials = max(self.trials, 1 if len(names) > 1 else 0)
        entries = []
        for name in names:
            fixed = name == "gaussian_process" and self.kernel
            entries.append(
                tune(self.untuned(name, part), samples, min(trials, 1) if fixed else trials, progress=progress)
            )
        return sorted(entries, key=lambda entry: np.nan_to_num(entry.loss, nan=np.inf))


def samples_of(part: Part, samples: Samples, cover: np.ndarray) -> Samples:
    return samples.take(cover == part) if part else samples


def fit_parts(recipe: Recipe, samples: Samples, cover: np.ndarray, progress: Progress) -> dict[Part, Fitted]:
    def fit_one(part: Part, step: Progress) -> Fitted:
        own = samples_of(part, samples, cover)
        return fit(recipe.contest(part, own, step)[0].learner, own, step)

    # The pooled one takes longest, so it starts first.
    return dict(in_parallel(fit_one, recipe.parts(samples, cover)[::-1], progress)[::-1])


def one_model(fits: Mapping[Part, Fitted], card: Card) -> Model:
    """Water, glaciers and wetlands belong to no part. With only the pooled regressor, it needs no land cover."""
    if len(fits) == 1:
        return to_model(fits[None], card)
    others = [cover for cover in MODELLED if cover not in fits]
    parts = {part_name(part): (fitted, [part] if part else others) for part, fitted in fits.items() if part or others}
    return routed(parts, COVER, card)
