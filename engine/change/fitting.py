"""The training loop, with the paper's two losses and early stopping."""

from __future__ import annotations

import copy
import math
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from ..errors import InputError
from ..io.blocks import run_blocks
from ..learning.card import Card
from ..progress import Progress
from .batches import Batch
from .export import to_model
from .inputs import network_input
from .networks import Cnn, UNet
from .siamese import similarity_maps, through_network
from .vocabulary import TASK

Network = UNet | Cnn
Item = TypeVar("Item")
Result = TypeVar("Result")

_LEARNING_RATE = 0.01
# More snowfall or melt must widen the gap between the similarity and 1 by at least this factor, as a logarithm.
_GROWTH = 0.15
_PAIRS_AT_ONCE = 64
_SEEDING = threading.Lock()


@dataclass(frozen=True)
class Schedule:
    epochs: int
    steps_per_epoch: int
    patience: int


@dataclass(frozen=True)
class History:
    """The mean loss of each epoch. The weights of `best_epoch`, counted from 1, were kept."""

    training: list[float]
    validation: list[float]
    best_epoch: int


class Objective(nn.Module):
    """A network with its loss. For BCE, one sigmoidal neuron turns a similarity into a probability of "no change"."""

    def __init__(self, network: Network, loss: str) -> None:
        super().__init__()
        self.network, self.loss = network, loss
        self.neuron = nn.Parameter(torch.zeros(2))

    def forward(self, batch: Batch) -> torch.Tensor:
        days = _tensor(network_input(batch.swe_mm), self)
        outputs, valid = self.network(days).contiguous(), days[:, -1].contiguous()
        first, second = np.concatenate([batch.unchanged, batch.changed, batch.growing[:, :2], batch.growing[:, ::2]]).T
        similarity = self.network.compare(outputs[first], outputs[second], valid[first])
        alike, labelled = len(batch.unchanged), len(batch.unchanged) + len(batch.changed)
        unchanged = (torch.arange(labelled, device=days.device) < alike).float()
        if self.loss == "contrastive":
            loss = contrastive_loss(similarity[:labelled], unchanged)
        else:
            # Similarities crowd just below 1, so the neuron sees their distance from it on a logarithmic scale.
            logit = 4 * self.neuron[0].exp() * (math.log(0.12) + self.neuron[1] - torch.log(1.01 - similarity))
            loss = functional.binary_cross_entropy_with_logits(logit[:labelled], unchanged)
        if len(batch.growing):
            less, more = torch.log(1.001 - similarity[labelled:]).view(2, -1)
            loss = loss + functional.relu(less - more + _GROWTH).mean()
        return loss


def contrastive_loss(similarity: torch.Tensor, unchanged: torch.Tensor) -> torch.Tensor:
    """The paper's Eq. 4 with a margin of 1."""
    return ((1 - unchanged) * similarity**2 + unchanged * functional.relu(1 - similarity) ** 2).mean() / 2


@contextmanager
def one_thread() -> Iterator[None]:
    """PyTorch's sums depend on how many threads it has. The setting holds for the thread that makes it."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def new_objective(architecture: str, loss: str, use_gpu: bool, seed: int) -> Objective:
    """Layers draw their first weights from PyTorch's shared generator, which is left as it was."""
    with _SEEDING, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        network = UNet() if architecture == "unet" else Cnn()
        network.dropout.generator.set_state(torch.get_rng_state())
    device = "cuda" if use_gpu and torch.cuda.is_available() else "cpu"
    return Objective(network, loss).to(device, memory_format=torch.channels_last)


@one_thread()
def fit(
    objective: Objective, batches: Iterator[Batch], validation: Sequence[Batch], schedule: Schedule, progress: Progress
) -> History:
    """Trains in place and keeps the epoch that validates best; with no `validation`, the last."""
    optimiser = torch.optim.AdamW(objective.parameters(), _LEARNING_RATE)
    steps = schedule.epochs * schedule.steps_per_epoch
    # A short warm-up, then half a cosine.
    rates = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min(1, (step + 1) / (0.05 * steps)) * (1 + math.cos(math.pi * step / steps)) / 2
    )
    trained, validated, best_epoch, best_weights = [], [], 0, None
    for epoch in range(1, schedule.epochs + 1):
        objective.train()
        losses = []
        for batch in islice(batches, schedule.steps_per_epoch):
            progress.reach(rates.last_epoch / steps)
            optimiser.zero_grad()
            loss = objective(batch)
            loss.backward()
            nn.utils.clip_grad_norm_(objective.parameters(), 1.0)
            optimiser.step()
            rates.step()
            losses.append(loss.item())
        trained.append(float(np.mean(losses)))
        if not math.isfinite(trained[-1]):
            raise InputError("Training diverged. Check the maps for undeclared nodata values, or try another seed.")
        objective.eval()
        if validation:
            validated.append(float(np.mean(_each(lambda batch: objective(batch).item(), validation, progress))))
        if not validation or validated[-1] <= min(validated):
            best_epoch, best_weights = epoch, copy.deepcopy(objective.state_dict())
        elif epoch - best_epoch >= schedule.patience:
            break
    objective.load_state_dict(best_weights)
    return History(trained, validated, best_epoch)


def similarities(
    network: Network, swe_mm: np.ndarray, first: np.ndarray, second: np.ndarray, progress: Progress
) -> np.ndarray:
    """The similarity of each pair of positions in `swe_mm`. A U-Net is scored as it would be saved, which is faster."""
    saved = to_model(network, Card(TASK), network_input(swe_mm[:2])) if isinstance(network, UNet) else None

    def run(day: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        days = _tensor(day, network)
        return network(days).contiguous(), days[:, -1].contiguous()

    def compared(pairs: np.ndarray) -> list[float]:
        if saved:
            return [
                np.nanmean(cells, dtype=float) for cells in similarity_maps(saved, swe_mm, first[pairs], second[pairs])
            ]
        outputs = through_network(swe_mm, first[pairs], second[pairs], run)
        return [network.compare(one[0], two[0], one[1]).item() if one and two else np.nan for _, one, two in outputs]

    # In order of date, few days' outputs are held at a time, and few pass the network twice.
    order, found = np.argsort(first, kind="stable"), np.empty(len(first))
    found[order] = np.concatenate(_each(compared, np.array_split(order, len(order) // _PAIRS_AT_ONCE + 1), progress))
    return found


def _each(work: Callable[[Item], Result], items: Sequence[Item], progress: Progress) -> list[Result]:
    """Side by side, without gradients."""

    def alone(item: Item) -> Result:
        with one_thread(), torch.no_grad():
            return work(item)

    with one_thread():
        return [result for _, result in run_blocks(alone, items, progress.quiet, local=True)]


def _tensor(days: np.ndarray, module: nn.Module) -> torch.Tensor:
    return torch.from_numpy(days).to(next(module.parameters()).device, memory_format=torch.channels_last)
