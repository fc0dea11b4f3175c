"""Trains a Siamese U-Net on daily SWE maps, tests it on winters and regions it has not seen, and saves it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from itertools import islice, repeat

import numpy as np

from ..errors import InputError
from ..io.blocks import resources
from ..io.description import describe
from ..io.grid import Extent
from ..io.opening import StackInput
from ..io.staging import FilePath, Staging
from ..learning.card import Card
from ..learning.model import Model
from ..progress import SILENT, Progress
from ..report.builder import Report
from . import ssim
from .archive import CHANGE_SSIM, NO_CHANGE_SSIM, Archive, Pairs
from .batches import Batch, mixed_batches, paper_batches, quartets_of
from .collecting import Split, collect, split_winters
from .export import to_model
from .fitting import Objective, Schedule, fit, new_objective, one_thread, similarities
from .inputs import network_input
from .skill import Scored, response_to_weather
from .source import SweSource, cell_side_m, open_swe
from .training_report import Trial, card_scores, split_text, training_report
from .verdicts import Rules
from .vocabulary import EPOCHS, LABELS, LOSSES, PATIENCE, TASK

# The rows of the paper's Table 1.
_TABLE_1 = {
    ("cnn", "bce"): "CNN, Euclidean distance, BCE",
    ("unet", "contrastive"): "U-Net, SSIM, contrastive",
    ("unet", "bce"): "U-Net, SSIM, BCE",
}
_MAPS_PER_STEP = 24
_MOST_STEPS = 200
_MOST_VALIDATION_STEPS = 40


@dataclass(frozen=True)
class SweChangeTraining:
    """`f1` is on the paper's labels and the AUCs on a day against a week, all on the pairs held out for the test."""

    report: Report
    model: Model
    f1: float
    auc: float
    ssim_auc: float


def train_swe_change(
    regions: Sequence[StackInput],
    output: FilePath,
    *,
    test_regions: Sequence[StackInput] = (),
    variable: str | None = None,
    unit: str | None = None,
    extent: Extent | None = None,
    months: str | Sequence[int] | None = None,
    labels: str = "mixed",
    loss: str = "bce",
    compare: bool = True,
    epochs: int = EPOCHS,
    patience: int = PATIENCE,
    test_winters: int | None = None,
    refit: bool = True,
    use_gpu: bool = False,
    seed: int = 0,
    report: FilePath | None = None,
    progress: Progress = SILENT,
) -> SweChangeTraining:
    """`regions` and `test_regions` hold one stack each. `extent` applies to the first of `regions`.

    With `compare`, the other two networks of the paper's Table 1 are trained and tested too. With `refit`, the tested
    network goes on to learn from every winter and region before it is saved; its card keeps the test's scores.
    """
    if labels not in LABELS or loss not in LOSSES or not regions or min(epochs, patience) < 1:
        raise InputError(f"Training needs a stack, an epoch or more, labels in {LABELS} and a loss in {LOSSES}.")
    sources = [
        open_swe(region, variable, unit=unit, extent=None if number else extent, progress=progress.part(0, 0))
        for number, region in enumerate([*regions, *test_regions])
    ]
    with Staging([output, report], [file for source in sources for file in source.stack.files]) as staging:
        archive = collect(sources, months, unit is not None, progress.part(0, 0.02))
        split = split_winters(archive, len(regions), test_winters)
        course = _Course(archive, archive.pairs(progress), split, labels, epochs, patience, seed)
        course.check()
        kinds = [("unet", loss), *(kind for kind in _TABLE_1 if compare and kind != ("unet", loss))]
        objectives = [new_objective(*kind, use_gpu, seed) for kind in kinds]
        titles, probe = [_TABLE_1[kind] for kind in kinds], network_input(archive.swe_mm[:2])
        progress.say(f"Training: {'; '.join(titles)}")
        spare, tested_at = resources().workers - 1, 0.5 if refit else 0.9
        # The rivals learn on the other cores, while this thread moves the bar for the network that is saved.
        with one_thread(), ThreadPoolExecutor(max(spare, 1)) as beside:
            rivals = (beside.map if spare else map)(course.tried, objectives[1:], titles[1:], repeat(progress.quiet))
            trial = course.tried(objectives[0], titles[0], progress.part(0.02, tested_at))
            tested = to_model(objectives[0].network, Card(TASK), probe)
            response = response_to_weather(tested, archive.swe_mm, np.unique(trial.test.pairs.first), progress.quiet)
            validation = course.refitted(objectives[0], trial, progress.part(0.5, 0.9)) if refit else trial.validation
            trials = [trial, *rivals]
        names = _names(sources)
        card = Card(
            TASK,
            "Daily SWE change",
            learner=f"Siamese {trial.name}",
            credit=" ".join(describe(source.original) for source in sources),
            split=split_text(split, names, refit),
            scores=card_scores(trial, archive, split, names),
            settings={
                **asdict(_rules(validation, archive, sources[0])),
                "ssim_window": ssim.WINDOW,
                "ssim_k1": ssim.K1,
                "ssim_k2": ssim.K2,
                "ssim_cells": "uniform window; masked cells read as 0; averaged over the cells valid on both days",
                "labels": labels,
                "loss": loss,
                "epochs": trial.history.best_epoch,
                "seed": seed,
            },
        )
        model = to_model(objectives[0].network, card, probe)
        model.save(staging[output])
        summary = training_report(trials, response, archive, sources, names, card)
        summary.save(staging, report, progress.part(0.96, 1))
    by_gap = trial.test.by_gap()
    return SweChangeTraining(summary, model, trial.f1, by_gap.roc().area, by_gap.plain().roc().area)


@dataclass(frozen=True)
class _Course:
    """What every network of one run goes through."""

    archive: Archive
    pairs: Pairs
    split: Split
    labels: str
    epochs: int
    patience: int
    seed: int

    def check(self) -> None:
        for role, winters in (("training", self.split.training), ("validation", self.split.validation)):
            pairs, years = self._of(winters), ", ".join(map(str, winters))
            if not (pairs.by_gap().has_both_classes and len(quartets_of(self.archive, pairs))):
                raise InputError(
                    f"The {role} winters ({years}) lack maps one day and seven days apart. Training needs daily maps."
                )
            if self.labels == "paper" and not pairs.by_paper().has_both_classes:
                alike = int(pairs.by_paper().unchanged.sum())
                raise InputError(
                    f"The paper's labels find {alike:,} pairs of no change and {len(pairs.by_paper()) - alike:,} of "
                    f"change in the {role} winters ({years}), and both are needed. Choose the mixed labels."
                )

    def tried(self, objective: Objective, name: str, progress: Progress) -> Trial:
        training, validation = self._of(self.split.training), self._of(self.split.validation)
        checks = list(islice(self._batches(validation), min(self._steps(validation), _MOST_VALIDATION_STEPS)))
        schedule = Schedule(self.epochs, self._steps(training), self.patience)
        history = fit(objective, self._batches(training), checks, schedule, progress)
        test = self._scored(objective, self.split.tested(self.archive, self.pairs), progress)
        return Trial(name, history, self._for_threshold(objective, progress), test)

    def refitted(self, objective: Objective, trial: Trial, progress: Progress) -> Scored:
        """Goes on training, on everything, for as many steps as proved best. That shifts the similarities."""
        objective.network.dropout.generator.manual_seed(self.seed)
        steps = trial.history.best_epoch * self._steps(self._of(self.split.training))
        fit(objective, self._batches(self.pairs), [], Schedule(1, steps, 1), progress)
        return self._for_threshold(objective, progress)

    def _for_threshold(self, objective: Objective, progress: Progress) -> Scored:
        """The validation winters under the paper's labels or, where those lack a class, labelled by their gap."""
        pairs = self._of(self.split.validation)
        labelled = pairs.by_paper() if pairs.by_paper().has_both_classes else pairs.by_gap()
        return self._scored(objective, labelled, progress)

    def _scored(self, objective: Objective, pairs: Pairs, progress: Progress) -> Scored:
        pairs = pairs[pairs.in_paper | pairs.in_gap_test]
        return Scored(pairs, similarities(objective.network, self.archive.swe_mm, pairs.first, pairs.second, progress))

    def _of(self, winters: list[int]) -> Pairs:
        return self.split.chosen(self.archive, self.pairs, winters)

    def _batches(self, pairs: Pairs) -> Iterator[Batch]:
        draw = paper_batches if self.labels == "paper" else mixed_batches
        return draw(self.archive, pairs, np.random.default_rng(self.seed))

    @staticmethod
    def _steps(pairs: Pairs) -> int:
        """An epoch shows the network about as many maps as there are."""
        return min(_MOST_STEPS, -(-np.unique(pairs.first).size // _MAPS_PER_STEP))


def _rules(validation: Scored, archive: Archive, source: SweSource) -> Rules:
    threshold = validation.best_threshold()
    clear = min(threshold, float(np.median(validation.similarity[~validation.pairs.unchanged])))
    cell_m = round(cell_side_m(source.stack.grid), -2)
    return Rules(threshold, clear, NO_CHANGE_SSIM, CHANGE_SSIM, ssim.DATA_RANGE_MM, cell_m, _usual_peak_mm(archive))


def _usual_peak_mm(archive: Archive) -> float:
    """The deepest cell of all but the top 1% of maps, where stray values would stretch the range."""
    return float(np.nanpercentile(np.fmax.reduce(archive.swe_mm, axis=(1, 2)), 99).round())


def _names(sources: Sequence[SweSource]) -> list[str]:
    labels = [source.stack.label for source in sources]
    return [label if labels.count(label) == 1 else f"{label} ({number})" for number, label in enumerate(labels, 1)]
