import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from nivalis.engine.cover.canopy import canopy_edge_distance
from nivalis.engine.cover.distance import Canopy, EdgeDistance, edge_classes
from nivalis.engine.errors import InputError
from nivalis.engine.io.blocks import using
from nivalis.engine.io.grid import Grid
from nivalis.engine.io.stack import Stack
from support.optical import GRID
from support.rasters import read, write


def by_scipy(covered, open_, sides, limit):
    def to(targets):
        return ndimage.distance_transform_edt(~targets, sides) if targets.any() else np.full(targets.shape, np.inf)

    return np.where(covered, -to(open_), np.where(open_, to(covered), np.nan)).clip(-limit, limit)


@given(st.integers(0, 999), st.sampled_from([0.002, 0.05, 0.5, 0.98]), st.sampled_from([(3, 3), (1, 2.5), (5, 2)]))
def test_any_blocks_give_scipys_distances(seed, density, sides):
    random = np.random.default_rng(seed)
    heights = np.where(random.random(random.integers(1, 70, 2)) < density, 9.0, 0.0)
    heights[random.random(heights.shape) < 0.05] = np.nan
    grid = Grid("EPSG:32632", 500000, 5000000, sides[1], sides[0], *heights.shape)
    work, found = EdgeDistance(Canopy(Stack.from_array(heights, grid), 2), 14), np.zeros(heights.shape)
    with using(block_bytes=500):
        for block in work.blocks():
            found[block.window.slices] = work(block)
    np.testing.assert_allclose(found, by_scipy(heights > 2, heights <= 2, sides, 14), rtol=1e-6)


def test_one_tree_worked_out_by_hand(tmp_path):
    heights = np.full((9, 9), 200, np.int16)  # 2 m is not yet canopy
    heights[4, 4] = 201
    chm = write(tmp_path / "chm.tif", heights, GRID, unit="cm")
    canopy_edge_distance(chm, tmp_path / "straight.tif", classes=tmp_path / "classes.tif")
    canopy_edge_distance(chm, tmp_path / "steps.tif", metric="four_neighbours")
    assert read(tmp_path / "straight.tif")[[4, 4, 0], [4, 5, 1]].tolist() == [-3, 3, 15]
    assert read(tmp_path / "steps.tif")[[4, 4, 0], [4, 5, 1]].tolist() == [-3, 3, 21]
    assert read(tmp_path / "classes.tif")[[4, 4, 4, 0, 0], [4, 5, 7, 1, 0]].tolist() == [2, 2, 3, 4, 5]


def test_a_limit_belongs_to_the_class_nearer_the_edge():
    distances = np.array([-9.1, -9, -3.1, -3, 3, 3.1, 9, 15, 27, 100, 100.1, np.nan], np.float32)
    assert edge_classes(distances).tolist() == [0, 1, 1, 2, 2, 3, 3, 4, 5, 6, 7, 255]


def test_metres_are_true_in_web_mercator(tmp_path):
    heights = np.zeros((3, 11), np.float32)
    heights[:, 0] = 20
    at_sixty_north = (0, 2, 0, 8399738, 0, -2)
    canopy_edge_distance(write(tmp_path / "chm.tif", heights, at_sixty_north, "EPSG:3857"), tmp_path / "out.tif")
    assert read(tmp_path / "out.tif")[1, 10] == pytest.approx(10, rel=0.005)


@pytest.mark.parametrize(
    ("heights", "message"),
    [
        (np.full((4, 4), 3100.0), "not tree heights"),
        (np.full((4, 4), np.nan), "every cell is no data"),
        (np.ones((3, 4, 4)), "3 bands"),
    ],
)
def test_what_is_no_canopy_height_model_is_refused(tmp_path, heights, message):
    with pytest.raises(InputError, match=message):
        canopy_edge_distance(write(tmp_path / "chm.tif", heights), tmp_path / "out.tif")
    assert not (tmp_path / "out.tif").exists()


def test_grand_mesa_across_block_edges(data, tmp_path):
    chm = data("optical/grandmesa-aso-chm/CHM_20160926GMb_700x700_EPSG32612.tif")
    with using(block_bytes=2**20):
        result = canopy_edge_distance(chm, tmp_path / "out.tif", farthest_m=101)
    heights = read(chm)
    expected = by_scipy(heights > 2, (heights <= 2) & (heights > -1e30), 0.5, 101)
    np.testing.assert_allclose(read(tmp_path / "out.tif"), expected, atol=1e-4)
    assert "taken as metres" in result.report.cautions[0]


def test_mazzottis_mask_by_steps_to_four_neighbours(data, tmp_path):
    mask = data("optical/mazzotti-chm/canopy_mask.tif")
    canopy_edge_distance(mask, tmp_path / "out.tif", metric="four_neighbours")
    codes = read(mask)
    outward, inward = (ndimage.distance_transform_cdt(codes != code, "taxicab") for code in (1, 0))
    np.testing.assert_array_equal(read(tmp_path / "out.tif"), np.where(codes == 3, np.nan, outward - inward))
