"""The rule of `rasterio_season` on whole scenes, a strip of all of them at a time, with a stack of daily maps."""

from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
from rasterio.windows import Window

from .rasterio_season import forest, mask_of, snow_in


def run(values):
    paths = sorted(Path(values["FOLDER"]).glob("*_SR_*.tif"))
    model, counts = forest(Path(values["FOLDER"]).parent / "pixels.csv"), np.zeros((2, len(paths)))
    with ExitStack() as files:
        files.enter_context(rasterio.Env(GDAL_CACHEMAX=64 * 2**20))
        scenes = [files.enter_context(rasterio.open(path)) for path in paths]
        masks = [files.enter_context(rasterio.open(mask_of(path))) for path in paths]
        layout = {"count": len(paths), "dtype": "uint8", "compress": "deflate", "zlevel": 1, "interleave": "band"}
        daily = files.enter_context(rasterio.open(values["STACK"], "w", **scenes[0].meta | layout))
        for row in range(0, daily.height, 128):
            strip = Window(0, row, daily.width, min(128, daily.height - row))
            bands = np.array([scene.read(window=strip).reshape(4, -1) for scene in scenes]) / np.float32(1e4)
            clear = np.array([mask.read([1, 2], window=strip).any(axis=0).ravel() for mask in masks])
            snow = snow_in(bands, clear, model)
            daily.write(np.where(clear, snow, np.uint8(2)).reshape(len(paths), strip.height, -1), window=strip)
            counts += snow.sum(axis=1), clear.sum(axis=1)
    pd.Series(counts[0] / counts[1].clip(1), [path.name[:8] for path in paths]).to_csv(values["OUTPUT"])
