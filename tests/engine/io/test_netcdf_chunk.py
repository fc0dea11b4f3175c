import sys
from concurrent.futures import ThreadPoolExecutor

import netCDF4
import numpy as np
import pytest

from nivalis.engine.errors import InputError
from nivalis.engine.io.netcdf import open_netcdf
from nivalis.engine.io.netcdf_chunk import sole_chunk

VALUES = np.random.default_rng(0).integers(0, 120, (1, 40, 50))


def chunk_of(path, dtype="i4", **storage):
    with netCDF4.Dataset(path, "w") as file:
        names = [file.createDimension(name, size).name for name, size in zip("tyx", VALUES.shape, strict=True)]
        file.createVariable("v", dtype, names, **{"zlib": True, "chunksizes": VALUES.shape, **storage})[:] = VALUES
    with open_netcdf(path) as file:
        if not hasattr(file["v"].array, "GetRawBlockInfo"):
            pytest.skip("needs GDAL 3.12")
        return sole_chunk(file["v"])


@pytest.mark.parametrize("dtype", ["u2", "i4", "f4", "f8"])
@pytest.mark.parametrize("shuffle", [True, False])
def test_a_chunk_holds_what_the_library_wrote(tmp_path, dtype, shuffle):
    packed = chunk_of(tmp_path / "a.nc", dtype, shuffle=shuffle).packed(slice(0, 1), slice(3, 9), slice(7, 30))
    assert packed.dtype == dtype and np.array_equal(packed, VALUES[:, 3:9, 7:30])


@pytest.mark.parametrize(
    "storage", [{"chunksizes": (1, 20, 50)}, {"fletcher32": True}, {"dtype": ">i4", "endian": "big"}, {"zlib": False}]
)
def test_other_storage_is_left_to_the_library(tmp_path, storage):
    assert chunk_of(tmp_path / "a.nc", **storage) is None


@pytest.mark.parametrize("place", [0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.9999])
def test_a_damaged_chunk_is_named(tmp_path, place):
    chunk = chunk_of(path := tmp_path / "a.nc")
    content = bytearray(path.read_bytes())
    content[chunk.offset + int(place * chunk.size)] ^= 0xFF
    path.write_bytes(content)
    with pytest.raises(InputError, match=r"a\.nc cannot be read"):
        chunk.packed(slice(None), slice(None), slice(None))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems' builds use no shell")
@pytest.mark.parametrize("count", [10, 2**20], ids=["small", "large"])
def test_the_library_never_sees_a_name_that_a_shell_would_misread(tmp_path, capfd, count):
    with netCDF4.Dataset(tmp_path / "a.nc", "w") as file:
        file.createVariable("v", "f8", [file.createDimension("x", count).name])[:] = np.arange(count)
    path = (tmp_path / "a.nc").rename(tmp_path / "winter's snow (1).nc")
    with open_netcdf(path) as file:
        assert file["v"].packed()[-1] == count - 1
    assert capfd.readouterr() == ("", "")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux builds are silenced")
def test_another_thread_reads_without_printing(tmp_path, capfd):
    with netCDF4.Dataset(path := tmp_path / "a.nc", "w") as file:
        file.createVariable("v", "f8", [file.createDimension("x", 3).name])[:] = [1, 2, 3]

    def read():
        with open_netcdf(path) as file:
            return file["v"].packed().tolist()

    with ThreadPoolExecutor(1) as other:
        assert read() == other.submit(read).result() == [1, 2, 3]
    assert capfd.readouterr() == ("", "")
