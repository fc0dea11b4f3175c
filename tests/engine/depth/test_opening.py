from datetime import date

import numpy as np
import pytest

from nivalis.engine.depth.channels import Selection, channel_of
from nivalis.engine.depth.opening import open_brightness
from nivalis.engine.errors import InputError
from support import rasters
from support.microwave import DRY_SNOW, write_cetb, write_cetb_day

PAIR = {"19H": 240.0, "37H": 220.0}


def values(brightness, channel):
    return brightness.read(brightness.grid.whole)[channel]


def pair(path, kelvins=(240, 220), dtype="f4", **options):
    return rasters.write(path, np.tile(np.array(kelvins, dtype)[:, None, None], (3, 3)), names=[*PAIR], **options)


@pytest.mark.parametrize(
    ("name", "channel"),
    [
        *[("tb19h", "19H"), ("Tb_37V", "37V"), ("36.5 GHz H", "37H"), ("18.7V", "19V"), ("23V evening", "22V")],
        *[("89H", "91H"), ("10.7H", None), ("2019h", None), ("19 hours", None), ("elevation", None)],
    ],
)
def test_channel_names(name, channel):
    assert channel_of(name) == channel


def test_coarse_channels_are_interpolated_to_the_fine_grid(tmp_path):
    write_cetb(tmp_path, "19H", [[200, 240], [200, 240]], 6.25)
    write_cetb(tmp_path, "37H", np.full((4, 4), 190))
    np.testing.assert_allclose(values(open_brightness(tmp_path), "19H")[0], [[200, 210, 230, 240]] * 4, rtol=1e-6)


def test_amsr_channels_stand_in(tmp_path):
    write_cetb_day(tmp_path, {"18H": 240, "23V": 250, "36H": 220, "10.7H": 100}, satellite="GCOMW1_AMSR2")
    brightness = open_brightness(tmp_path, welcome=["22V"])
    assert (brightness.channels, brightness.sensors) == (["19H", "22V", "37H"], ["GCOMW1 AMSR2"])


def test_passes(tmp_path):
    write_cetb(tmp_path, "19H", [[240, np.nan]] * 2)
    write_cetb(tmp_path, "37H", [[220, 221]] * 2)
    for channel, kelvin in (("19H", 250), ("37H", 245)):
        write_cetb(tmp_path, channel, np.full((2, 2), kelvin), half="E")
    for half, expected in ((None, [220, 221]), ("evening", [245, 245]), ("both", [220, 245])):
        brightness = open_brightness(tmp_path, selection=Selection(half))
        np.testing.assert_allclose(values(brightness, "37H")[0, 0], expected, rtol=1e-6)


def test_the_evening_is_never_taken_unasked(tmp_path):
    with pytest.raises(InputError, match=r"only the evening pass.*PASS=evening"):
        open_brightness(write_cetb_day(tmp_path, PAIR, half="E"))


def test_two_sensors_for_a_day_need_a_choice(tmp_path):
    write_cetb_day(tmp_path, PAIR)
    write_cetb_day(tmp_path, PAIR, day="2014-02-02")
    write_cetb_day(tmp_path, {"19H": 241, "37H": 221}, satellite="F18_SSMIS")
    with pytest.raises(InputError, match=r"2014-02-01 is there from two sensors.*F17.*F18.*SENSOR="):
        open_brightness(tmp_path)
    for sensors, expected in ((["f18"], [221]), (["F18", "F17"], [221, 220])):
        assert list(values(open_brightness(tmp_path, selection=Selection(sensors=sensors)), "37H")[:, 0, 0]) == expected
    with pytest.raises(InputError, match=r"no files of F13.*F17 SSMIS, F18 SSMIS"):
        open_brightness(tmp_path, selection=Selection(sensors=["F13"]))


def test_two_passes_as_plain_rasters_are_refused(tmp_path):
    pair(tmp_path / "tb_20140201_A.tif")
    pair(tmp_path / "tb_20140201_D.tif", (241, 222))
    with pytest.raises(InputError, match=r"twice for one day.*_A\.tif and .*_D\.tif"):
        open_brightness(tmp_path)


def test_missing_channels(tmp_path):
    write_cetb_day(tmp_path, {"19H": 240})
    with pytest.raises(InputError, match=r"lacks the channel 37H \(only 19H\)"):
        open_brightness(tmp_path)
    write_cetb_day(tmp_path, PAIR, day="2014-02-02")
    brightness = open_brightness(tmp_path)
    assert (len(brightness.days), brightness.left_out) == (1, (("1 Feb 2014", "37H is missing."),))
    with pytest.raises(InputError, match="lacks the channels 19H and 37H"):
        open_brightness(rasters.write(tmp_path / "unnamed.tif", np.full((5, 2, 2), 240.0)))


def test_packed_values_need_a_scale(tmp_path):
    with pytest.raises(InputError, match=r"packed\.tif holds values such as 2400.*no scale"):
        open_brightness(pair(tmp_path / "packed.tif", (2400, 2200), "u2"))
    for channel in PAIR:
        write_cetb(tmp_path / "bare", channel, np.full((2, 2), 240), scaled=False, ranged=False)
    with pytest.raises(InputError, match="no scale"):
        open_brightness(tmp_path / "bare")
    for path in (pair(tmp_path / "a.tif", (2400, 2200), "u2", scale=0.1), pair(tmp_path / "b.tif", dtype="u2")):
        assert values(open_brightness(path), "37H")[0, 0, 0] == pytest.approx(220)


def test_an_undeclared_fill_value_is_a_gap(tmp_path):
    path = rasters.write(tmp_path / "tb.tif", np.float32([[[240, 0, 0]], [[220, 0, 65535]]]), names=[*PAIR])
    np.testing.assert_array_equal(values(open_brightness(path), "37H")[0, 0], [220, np.nan, np.nan])


def test_a_file_for_each_channel_and_a_date_from_the_user(tmp_path):
    for channel, kelvin in DRY_SNOW.items():
        rasters.write(tmp_path / f"tb_{channel}.tif", np.full((2, 2), kelvin))
    assert not open_brightness(tmp_path).dated
    brightness = open_brightness(tmp_path, selection=Selection(day=date(2014, 2, 1)))
    assert (str(brightness.dates[0]), values(brightness, "19H")[0, 0, 0]) == ("2014-02-01", 235)
