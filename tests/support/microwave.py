"""Synthetic brightness temperature files, laid out as NSIDC delivers them and written with plain GDAL and numpy."""

import gzip
from datetime import date

import numpy as np
from osgeo import gdal

DRY_SNOW = {"19H": 235.0, "19V": 250.0, "22V": 245.0, "37H": 215.0, "37V": 228.0}  # Chang: 31.8 cm
CORNER = (4_000_000.0, 500_000.0)
_CHUNK_SIDE = 2880  # the NetCDF library's own choice for a hemisphere


def cetb_name(channel, day="2014-02-01", half="M", satellite="F17_SSMIS", cell_km=3.125, version=2):
    when = date.fromisoformat(str(day))
    if version == 1:
        return f"NSIDC-0630-EASE2_N{cell_km}km-{satellite}-{when:%Y%j}-{channel}-{half}-SIR-CSU-v1.3.nc"
    return f"NSIDC0630_SIR_EASE2_N{cell_km}km_{satellite}_{half}_{channel}_{when:%Y%m%d}_2505230315_v2.0.nc"


def write_cetb(folder, channel, kelvins, cell_km=3.125, scaled=True, ranged=True, corner=CORNER, **naming):
    """NaN becomes the fill value. Without `kelvins` the file is a bare header."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / cetb_name(channel, cell_km=cell_km, **naming)
    height, width = (4, 4) if kelvins is None else np.shape(kelvins)
    dataset = gdal.GetDriverByName("netCDF").CreateMultiDimensional(str(path))
    root, dimensions = dataset.GetRootGroup(), []
    for name, unit, values in (
        ("time", "days since 1972-01-01 00:00:00", np.array([15_372.0])),
        ("y", "meters", corner[1] - (np.arange(height) + 0.5) * cell_km * 1000),
        ("x", "meters", corner[0] + (np.arange(width) + 0.5) * cell_km * 1000),
    ):
        dimensions.append(root.CreateDimension(name, None, None, len(values)))
        axis = root.CreateMDArray(name, dimensions[-1:], gdal.ExtendedDataType.Create(gdal.GDT_Float64))
        axis.SetUnit(unit)
        axis.Write(values)
    if kelvins is not None:
        kind = gdal.ExtendedDataType.Create(gdal.GDT_UInt16)
        chunk = f"BLOCKSIZE=1,{min(height, _CHUNK_SIDE)},{min(width, _CHUNK_SIDE)}"
        tb = root.CreateMDArray("TB", dimensions, kind, ["COMPRESS=DEFLATE", chunk])
        tb.SetNoDataValueDouble(0)
        tb.SetUnit("K")
        if scaled:
            tb.SetScale(0.01)
        if ranged:
            tb.CreateAttribute("valid_range", [2], kind).Write([5000, 35000])
        tb.Write(np.nan_to_num(np.multiply(kelvins, 100)).round().astype(np.uint16)[None])
    return path


def write_cetb_day(folder, channels=DRY_SNOW, cells=8, **naming):
    """One value per channel; those below 30 GHz have cells twice as large."""
    for channel, kelvin in channels.items():
        step = 2 if int(channel[:2]) < 30 else 1
        write_cetb(folder, channel, np.full((cells // step, cells // step), kelvin), 3.125 * step, **naming)
    return folder


def write_nsidc0032(path, kelvins):
    stored = np.nan_to_num(np.multiply(kelvins, 10)).round().astype("<u2").tobytes()
    path.write_bytes(gzip.compress(stored, 1) if path.suffix == ".gz" else stored)
    return path


def globsnow_stations(path, count):
    """Random land cells of a GlobSnow day north of 35°, with depth at its fixed density. A product, not truth."""
    import pandas as pd

    from nivalis.engine.io.opening import open_stack

    stack = open_stack(path)
    swe_mm, (lon, lat) = stack.read()[0], stack.grid.lonlat()
    cells = np.random.default_rng(0).permutation(np.flatnonzero(np.isfinite(swe_mm) & (lat > 35)))[:count]
    columns = {"lon": lon.flat[cells], "lat": lat.flat[cells], "depth_cm": swe_mm.flat[cells] / 2.4}
    return pd.DataFrame({"station": cells, "date": str(stack.dates[0]), **columns}).round(3)
