import sys

import numpy as np
import pytest
from osgeo import gdal

from nivalis.engine.errors import InputError
from nivalis.engine.io.opening import open_raster
from nivalis.engine.io.tables.vector import read_vector
from nivalis.engine.io.zones import read_zones
from nivalis.engine.progress import SILENT
from support import rasters

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems' builds use no shell")
ODD, VALUES = "winter's snow (1)", np.arange(12, dtype=np.float32).reshape(3, 4)


def netcdf(folder, name):
    plain = rasters.write(folder / "plain.tif", VALUES)
    gdal.Translate(str(folder / "plain.nc"), str(plain), format="netCDF", creationOptions=["FORMAT=NC4"])
    return (folder / "plain.nc").rename(folder / name)


def virtual(path, source):
    path.write_text(
        '<?xml version="1.0"?><!-- by hand -->'
        '<VRTDataset rasterXSize="4" rasterYSize="3"><SRS>EPSG:4326</SRS><GeoTransform>0,1,0,3,0,-1</GeoTransform>'
        '<VRTRasterBand dataType="Float32" band="1"><SimpleSource>'
        f'<SourceFilename relativeToVRT="1">{source}</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>'
    )
    return path


WAYS = {
    "zones": read_zones,
    "table": lambda path: read_vector(path, None, SILENT),
    "variable": lambda path: open_raster(f'NETCDF:"{path.rename(path.with_suffix(".h5"))}":Band1'),
    "VRT": lambda path: open_raster(virtual(path.parent / "a.vrt", path.name)),
    "VRT of a variable": lambda path: open_raster(virtual(path.parent / "a.vrt", f'NETCDF:"{path.name}":Band1')),
    "VRT of a VRT": lambda path: open_raster(virtual(path.parent / "a.vrt", virtual(path.parent / "b.vrt", path.name))),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_name_that_a_shell_would_misread_is_refused_where_it_cannot_be_hidden(tmp_path, capfd, way):
    with pytest.raises(InputError, match="Take that character out"):
        WAYS[way](netcdf(tmp_path, f"{ODD}.nc"))
    assert capfd.readouterr() == ("", "")


def test_other_formats_may_have_such_names_and_netcdf_plain_ones(tmp_path):
    for source in rasters.write(tmp_path / f"{ODD}.tif", VALUES), netcdf(tmp_path, "winter snow.nc"):
        np.testing.assert_array_equal(open_raster(virtual(tmp_path / f"{ODD}.vrt", source.name)).read()[0], VALUES)
