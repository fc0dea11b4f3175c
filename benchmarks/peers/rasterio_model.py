"""A regressor on a raster, as a plain script: read it all, predict on every core, write."""

import onnxruntime
import rasterio


def run(values):
    with rasterio.open(values["INPUT"]) as source:
        bands, profile = source.read(), source.profile
    rows = bands.reshape(len(bands), -1).T
    (estimates,) = onnxruntime.InferenceSession(values["MODEL"]).run(None, {"features": rows})
    with rasterio.open(values["OUTPUT"], "w", **{**profile, "count": 1, "zlevel": 1}) as target:
        target.write(estimates.reshape(bands.shape[1:]), 1)
