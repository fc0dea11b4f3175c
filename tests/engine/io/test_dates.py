from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nivalis.engine.errors import InputError
from nivalis.engine.io.dates import date_in_name, dates_in_names

FORMATS = ["swe_%Y%m%d", "%Y-%m-%d_v2", "a.%Y.%m.%d.b", "MOD10A1.A%Y%j.h09v04.061.2021001120000", "x_%Y%m%dT1030_2500"]
FORMATS += ["ASO_3m_%Y%b%d", "%d %B %Y", "sd%Y%m%d06", "x_doy%Y%j"]


@given(st.dates(date(1950, 1, 1), date(2099, 1, 1)), st.sampled_from(FORMATS))
def test_a_whole_date_is_found(day, form):
    assert date_in_name(day.strftime(form)).date() == day


@pytest.mark.parametrize(
    "name", ["dem_30m", "landcover_2019", "tile_20191345", "x_2019366", "swe_03-04-2020", "id120200101"]
)
def test_other_numbers_are_no_date(name):
    assert date_in_name(name) is None


@pytest.mark.parametrize(
    ("names", "first"),
    [
        (["s_03-04-2020", "s_13-04-2020"], datetime(2020, 4, 3)),
        (["s_03042020", "s_03142020"], datetime(2020, 3, 4)),
        (["s_2020-03", "s_2020-04"], datetime(2020, 3, 1)),
        (["s_2001", "s_2002"], datetime(2001, 1, 1)),
        (["s_2008-09", "s_2009-10"], datetime(2008, 1, 1)),
    ],
)
def test_names_are_read_together(names, first):
    assert dates_in_names(names)[0].time == first


@pytest.mark.parametrize("names", [["s_03-04-2020", "s_04-04-2020"], ["s_03-14-2020", "s_13-04-2020"]])
def test_an_order_that_the_names_do_not_settle_is_refused(names):
    with pytest.raises(InputError, match=f"{names[0]} is ambiguous"):
        dates_in_names(names)
