"""The same U-Net, loss, steps and size of batch in plain PyTorch, on all cores; scikit-image labels the pairs.

It scores the same held-out pairs. Nivalis also adds weather to test maps, and writes and checks an ONNX file.
"""

import numpy as np
import torch
import xarray as xr
from skimage.metrics import structural_similarity
from sklearn.metrics import precision_recall_curve, roc_auc_score
from torch import nn
from torch.nn import functional

from .torch_pairs import ssim


def layer(inputs, outputs):
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(True))


class Siamese(nn.Module):
    def __init__(self):
        super().__init__()
        self.down = nn.ModuleList([layer(3, 8), layer(8, 8), layer(8, 16)])
        self.up, self.head = nn.ModuleList([layer(24, 8), layer(16, 8)]), nn.Conv2d(8, 4, 1)
        self.neuron = nn.Linear(1, 1)
        nn.init.constant_(self.head.bias, 2.0)

    def branch(self, swe, valid):
        known = swe.nan_to_num().clamp(0, 2000) * valid
        days = torch.stack([known / 100, known.log1p() / 4, valid], 1).contiguous(memory_format=torch.channels_last)
        fine = self.down[0](days)
        middle = self.down[1](functional.avg_pool2d(fine, 2))
        maps = functional.dropout(self.down[2](functional.avg_pool2d(middle, 2)), 0.02, self.training)
        for step, skipped in zip(self.up, (middle, fine), strict=True):
            maps = step(torch.cat([functional.interpolate(maps, scale_factor=2.0), skipped], 1))
        return (self.head(maps).relu() * valid[:, None]).contiguous()

    def forward(self, pairs):
        valid = (~pairs.isnan().any(1)).float()
        first, second = self.branch(pairs.transpose(0, 1).flatten(0, 1), valid.repeat(2, 1, 1)).chunk(2)
        cells = ssim(first.flatten(0, 1), second.flatten(0, 1)).view(first.shape).mean(1)
        return (cells * valid).sum((1, 2)) / valid.sum((1, 2))


def plain_ssim(pair):
    cells = structural_similarity(*np.nan_to_num(pair), win_size=3, data_range=500, full=True)[1]
    return cells[~np.isnan(pair).any(0)].mean()


def run(values):
    first, _, last = values["MONTHS"].partition("-")
    with xr.open_dataset(values["INPUT"]) as dataset:
        cube = dataset["swe"].sel(time=dataset["time.month"].isin(range(int(first), int(last or first) + 1)))
        swe, years = cube.where(cube >= 0).to_numpy().astype(np.float32), cube["time.year"].to_numpy()
        days = cube["time"].to_numpy().astype("datetime64[D]").astype(int)
    gaps = days - days[:, None]
    pairs = np.argwhere(np.isin(gaps, (1, 2, 3, 5, 7)))
    gap, plain = gaps[tuple(pairs.T)], np.array([plain_ssim(swe[pair]) for pair in pairs])
    labelled, winters = np.where(gap == 1, plain >= 0.98, plain <= 0.9), np.unique(years)
    tested, checked = (np.isin(years[pairs[:, 0]], some) for some in (winters[-3:], winters[:-3][::-4]))
    random, network = np.random.default_rng(0), Siamese().to(memory_format=torch.channels_last)

    def losses(part):
        """An epoch of batches of 24 maps."""
        for _ in range(-(-np.unique(pairs[part, 0]).size // 24)):
            rows = np.concatenate([random.choice(np.flatnonzero(part & one), 6) for one in (gap == 1, gap >= 5)])
            maps = np.rot90(swe[pairs[rows]], random.integers(4), (2, 3)) * np.float32(random.uniform(0.75, 1.35))
            similarity = network(torch.from_numpy(maps + random.standard_normal(maps.shape, np.float32) * (maps > 0)))
            logit = network.neuron(-torch.log(1.01 - similarity)[:, None])[:, 0]
            yield functional.binary_cross_entropy_with_logits(logit, torch.from_numpy(gap[rows] == 1).float())

    def scores(part):
        return torch.cat([network(some) for some in torch.from_numpy(swe[pairs[part]]).split(12)]).numpy()

    optimiser, best = torch.optim.AdamW(network.parameters(), 0.01), np.inf
    for _ in range(values["EPOCHS"]):
        network.train()
        for loss in losses(~tested & ~checked):
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
        network.eval()
        with torch.no_grad():
            if (mean := np.mean([loss.item() for loss in losses(checked)])) < best:
                best = mean
                torch.save(network.state_dict(), values["OUTPUT"] + ".pt")
    network.load_state_dict(torch.load(values["OUTPUT"] + ".pt"))
    with torch.no_grad():
        precision_recall_curve(gap[checked & labelled] == 1, scores(checked & labelled))
        scored = tested & (labelled | np.isin(gap, (1, 7)))
        return roc_auc_score(gap[scored] == 1, scores(scored))
