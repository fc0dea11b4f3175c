"""The two Siamese networks of the paper, in PyTorch. Both days of a pair go through the same weights."""

from __future__ import annotations

from typing import Any

import torch
from torch import nn
from torch.nn import functional

from .inputs import CHANNELS, OUTPUT_RANGE
from .ssim import ssim_of_rows, window_sums

WIDTH = 8
OUTPUTS = 4
DROPOUT = 0.02


class Dropout(nn.Module):
    """With a generator of its own: PyTorch's is shared by everything that runs in the process."""

    def __init__(self) -> None:
        super().__init__()
        self.generator = torch.Generator()

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        if not self.training:
            return maps
        kept = torch.empty_like(maps, device="cpu").bernoulli_(1 - DROPOUT, generator=self.generator)
        return maps * kept.div_(1 - DROPOUT).to(maps.device)


class _WindowSums(torch.autograd.Function):
    """The gradient of window sums is window sums, which is far quicker than that of six slices."""

    @staticmethod
    def forward(context: Any, rows: torch.Tensor, width: int) -> torch.Tensor:
        context.width = width
        return window_sums(rows, width)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None]:
        return window_sums(functional.pad(gradient, (2 * context.width + 2,) * 2), context.width), None


def _layer(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)
    )


def _encoder() -> nn.ModuleList:
    return nn.ModuleList([_layer(CHANNELS, WIDTH), _layer(WIDTH, WIDTH), _layer(WIDTH, 2 * WIDTH)])


class UNet(nn.Module):
    """Turns a day's map into maps of the same size, which are compared by SSIM. They are zero where it is masked."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = _encoder()
        self.dropout = Dropout()
        self.decoder = nn.ModuleList([_layer(3 * WIDTH, WIDTH), _layer(2 * WIDTH, WIDTH)])
        self.head = nn.Conv2d(WIDTH, OUTPUTS, 1)
        # A positive start, as SSIM's luminance term is erratic around zero.
        nn.init.constant_(self.head.bias, 2.0)

    def forward(self, days: torch.Tensor) -> torch.Tensor:
        fine = self.encoder[0](days)
        middle = self.encoder[1](functional.avg_pool2d(fine, 2))
        maps = self.dropout(self.encoder[2](functional.avg_pool2d(middle, 2)))
        for layer, skipped in zip(self.decoder, (middle, fine), strict=True):
            maps = layer(torch.cat([functional.interpolate(maps, scale_factor=2.0), skipped], 1))
        return self.head(maps).relu_() * days[:, -1:]

    @staticmethod
    def compare(first: torch.Tensor, second: torch.Tensor, valid: torch.Tensor) -> torch.Tensor:
        """The mean SSIM of each pair of outputs over its valid cells (pair, row, column)."""
        first, second = (functional.pad(day, (1,) * 4, "replicate") for day in (first, second))
        width = first.shape[-1]
        ssim = ssim_of_rows(first.flatten(), second.flatten(), width, OUTPUT_RANGE, _WindowSums.apply)
        cells = functional.pad(ssim, (width + 1,) * 2).view(first.shape).mean(1)[:, 1:-1, 1:-1]
        return (cells * valid).sum((1, 2)) / valid.sum((1, 2)).clamp(min=1)


class Cnn(nn.Module):
    """The paper's baseline: the encoder alone, whose outputs are compared by Euclidean distance."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = _encoder()
        self.dropout = Dropout()
        self.head = nn.Conv2d(2 * WIDTH, WIDTH, 1)

    def forward(self, days: torch.Tensor) -> torch.Tensor:
        maps = self.encoder[0](days)
        for layer in self.encoder[1:]:
            maps = layer(functional.max_pool2d(maps, 2))
        return self.head(self.dropout(maps))

    @staticmethod
    def compare(first: torch.Tensor, second: torch.Tensor, valid: torch.Tensor) -> torch.Tensor:
        """The distance per element, turned into a similarity that is 1 for equal maps and falls towards 0."""
        # The root has no gradient at zero.
        return torch.exp(-torch.sqrt((first - second).square().mean((1, 2, 3)) + 1e-12))
