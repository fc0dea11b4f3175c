"""The same U-Net in PyTorch, run pair by pair as a Siamese network is, with scikit-image for plain SSIM."""

import numpy as np
import pandas as pd
import torch
import xarray as xr
from skimage.metrics import structural_similarity
from torch.nn import functional


def unet(days, weights):
    def layer(maps, number):
        kernel, bias = weights[2 * number : 2 * number + 2]
        return functional.relu(functional.conv2d(maps, kernel, bias, padding=kernel.shape[-1] // 2))

    fine = layer(days, 0)
    middle = layer(functional.avg_pool2d(fine, 2), 1)
    maps = layer(functional.avg_pool2d(middle, 2), 2)
    for number, skipped in ((3, middle), (4, fine)):
        maps = layer(torch.cat([functional.interpolate(maps, scale_factor=2.0), skipped], 1), number)
    return layer(maps, 5) * days[:, 2:]


def ssim(x, y, c1=0.01, c2=0.09):
    moments = functional.pad(torch.stack([x, y, x * x + y * y, x * y]), (1, 1, 1, 1), "replicate")
    box = torch.full((moments.shape[1], 1, 3, 3), 1 / 9)
    mean_x, mean_y, squares, product = functional.conv2d(moments, box, groups=len(box))
    levels, cross = mean_x**2 + mean_y**2, mean_x * mean_y
    return (2 * cross + c1) * (2.25 * (product - cross) + c2) / ((levels + c1) * (1.125 * (squares - levels) + c2))


@torch.inference_mode()
def run(values):
    with np.load(values["INPUT"] + ".weights.npz") as stored:
        weights = [torch.from_numpy(array) for array in stored.values()]
    with xr.open_dataset(values["INPUT"]) as dataset:
        cube = dataset["swe"].sel(time=slice(None, values.get("END")))
        swe, dates = cube.where(cube >= 0).to_numpy().astype(np.float32), cube["time"].to_numpy()
    rows = []
    for day in np.flatnonzero(np.diff(dates) == np.timedelta64(1, "D")):
        pair = swe[day : day + 2]
        valid, filled = ~np.isnan(pair).any(0), np.nan_to_num(pair)
        known = torch.from_numpy(np.minimum(filled, 2000) * valid)
        days = torch.stack([known / 100, known.log1p() / 4, torch.from_numpy(valid).expand_as(known)], 1)
        outputs = unet(days.contiguous(memory_format=torch.channels_last), weights)
        similarity = ssim(*outputs.contiguous()).mean(0).numpy()[valid].mean()
        plain = structural_similarity(*filled, win_size=3, data_range=500, full=True)[1][valid].mean()
        before, after = filled[:, valid].mean(1)
        rows.append((dates[day + 1], dates[day], similarity, plain, after, after - before))
    columns = ["date", "previous_date", "similarity", "ssim", "mean_swe_mm", "swe_change_mm"]
    pd.DataFrame(rows, columns=columns).to_csv(values["OUTPUT"], index=False)
