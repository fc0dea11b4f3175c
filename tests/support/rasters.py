"""Rasters written and read with plain GDAL, independently of the engine."""

import numpy as np
from osgeo import gdal, gdal_array, osr

UTM = (500000, 10, 0, 5000000, 0, -10)


def write(path, values, transform=UTM, crs="EPSG:32632", names=(), nodata=None, unit="", scale=1, offset=0, options=()):
    values = np.asarray(values)
    values = values[None] if values.ndim == 2 else values
    kind = gdal_array.NumericTypeCodeToGDALTypeCode(values.dtype)
    dataset = gdal.GetDriverByName("GTiff").Create(str(path), *values.shape[::-1], kind, list(options))
    dataset.SetGeoTransform(transform)
    if crs:
        reference = osr.SpatialReference()
        reference.SetFromUserInput(crs)
        dataset.SetProjection(reference.ExportToWkt())
    for index, plane in enumerate(values):
        band = dataset.GetRasterBand(index + 1)
        band.WriteArray(plane)
        band.SetDescription(str(names[index]) if len(names) else "")
        band.SetUnitType(unit)
        if (scale, offset) != (1, 0):
            band.SetScale(scale)
            band.SetOffset(offset)
        if nodata is not None:
            band.SetNoDataValue(nodata)
    dataset.FlushCache()
    return path


def read(path):
    """The stored numbers: (height, width) for one band, else (bands, height, width)."""
    return gdal.Open(str(path)).ReadAsArray()


def descriptions(path):
    dataset = gdal.Open(str(path))
    return [dataset.GetRasterBand(number + 1).GetDescription() for number in range(dataset.RasterCount)]
