import numpy as np
import pytest

from nivalis.engine.analysis.cell_series import comparable_column
from nivalis.engine.io.opening import open_stack
from support.cf_files import write_cube


@pytest.mark.parametrize(
    ("name", "unit", "column"), [("sd", "m of water equivalent", "swe_mm"), ("sde", "m", "depth_cm"), ("sf", "m", None)]
)
def test_era5_is_compared_with_the_station_column_of_its_quantity(tmp_path, name, unit, column):
    path = write_cube(tmp_path / "a.nc", np.ones((2, 2, 2)), [0, 24], name, own={"units": unit}, GRIB_centre="ecmf")
    assert comparable_column(open_stack(path, daily="keep")) == column
