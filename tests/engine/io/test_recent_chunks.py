from concurrent.futures import ThreadPoolExecutor

import netCDF4
import numpy as np
import pytest

from nivalis.engine.io.grid import Window
from nivalis.engine.io.opening import open_stack
from nivalis.engine.io.recent_chunks import forget_chunks, recent


def test_a_chunk_is_inflated_once_until_others_crowd_it_out():
    forget_chunks()
    inflated = []

    def fetch(key):
        return recent(key, lambda: inflated.append(key) or np.broadcast_to(np.uint8(key), 150 * 10**6))[0]

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(fetch, [1, 2] * 8)) == [1, 2] * 8
    assert sorted(inflated) == [1, 2]
    assert list(map(fetch, [2, 3, 4, 4, 1])) == [2, 3, 4, 4, 1] and inflated[2:] == [3, 4, 1]
    forget_chunks()


@pytest.mark.parametrize("storage", [{"shuffle": True}, {"shuffle": False}, {"fletcher32": True}], ids=str)
def test_windows_across_large_chunks_hold_what_was_written_last(tmp_path, storage):
    path, window = tmp_path / "a.nc", Window(3, 1400, 200, 190)
    for first in 0, 1000:
        values = (np.arange(3)[:, None, None] * 99 + np.arange(1500)[:, None] * 3 + np.arange(1600) % 7 + first).astype(
            "i2"
        )
        with netCDF4.Dataset(path, "w") as file:
            axes = {"time": "days since 2020-01-01", "lat": "degrees_north", "lon": "degrees_east"}
            for (name, unit), size in zip(axes.items(), values.shape, strict=True):
                axis = file.createVariable(name, "f8", [file.createDimension(name, size).name])
                axis.units, axis[:] = unit, np.arange(size) / (1 if name == "time" else 100)
            file.createVariable("v", "i2", list(axes), "zlib", complevel=1, chunksizes=(2, 1400, 1500), **storage)[
                :
            ] = values
        np.testing.assert_array_equal(open_stack(path).read(window, [1, 2]), values[1:, ::-1][(..., *window.slices)])
