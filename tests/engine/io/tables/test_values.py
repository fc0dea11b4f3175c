"""Numbers, dates and headers, one column at a time."""

from contextlib import suppress
from datetime import date, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nivalis.engine.errors import InputError
from nivalis.engine.io.tables import quantities as q
from nivalis.engine.io.tables.formulas import shielded, unshielded
from nivalis.engine.io.tables.headers import recognised
from nivalis.engine.io.tables.numbers import Unreadable, parse_numbers
from nivalis.engine.io.tables.times import parse_clocks, parse_times

NAN = np.nan


@pytest.mark.parametrize(
    ("texts", "options", "expected"),
    [
        (["1.5", "-2", "1e3", ".5", "+4"], {}, [1.5, -2, 1000, 0.5, 4]),
        (["-9999", "-999", "---", "NA", "M", "", "-999.9", "0"], {}, [NAN] * 7 + [0]),
        (["T", "3"], {"trace": True}, [0, 3]),
        (["12,5", "1,234"], {}, [12.5, 1.234]),
        (["1.234,5", "2.000"], {}, [1234.5, 2000]),
        (["1,234.5", "2,000"], {}, [1234.5, 2000]),
        (["1 234,5", "1'234", "−3"], {}, [1234.5, 1234, -3]),
        (["1,234"], {"elsewhere": "."}, [1234]),
        (["1,234"], {"elsewhere": ","}, [1.234]),
        (["1.234"], {"decimal": ","}, [1234]),
        (["-99.9"], {}, [-99.9]),
    ],
)
def test_numbers(texts, options, expected):
    np.testing.assert_array_equal(parse_numbers(texts, **options), expected)


@pytest.mark.parametrize(
    ("texts", "options", "place", "cause"),
    [
        (["NA", "1,234"], {}, 1, "DECIMAL"),
        (["1.234"], {"elsewhere": ","}, 0, "DECIMAL"),
        (["1.5", "2,5"], {}, 1, "one mark"),
        (["3", "T"], {}, 1, "not a number"),
        (["1_000"], {}, 0, "not a number"),
        (["inf"], {}, 0, "not a number"),
        (["12 cm"], {}, 0, "not a number"),
        (["1-2"], {}, 0, "not a number"),
    ],
)
def test_doubtful_numbers_are_refused(texts, options, place, cause):
    with pytest.raises(Unreadable, match=cause) as refusal:
        parse_numbers(texts, **options)
    assert refusal.value.place == place


@given(st.lists(st.integers(-99_800, 10**9), min_size=1), st.sampled_from([",.", ".,", " ,", "'."]))
def test_any_locale_gives_the_same_numbers(hundredths, marks):
    texts = [f"{number / 100:,.2f}".translate(str.maketrans(",.", marks)) for number in hundredths]
    assert parse_numbers(texts).tolist() == [number / 100 for number in hundredths]


@pytest.mark.parametrize(
    "text",
    [
        *["2024-02-13", "2024/2/13", "20240213", "20240213.0", "13.02.2024", "13/2/2024", "2/13/2024", "2/13/24"],
        *["13-Feb-24", "Feb 13, 2024", "Tuesday, 13th February 2024", "13. Februar 2024", "13 févr. 2024"],
        *["2024年2月13日", "45335", "2024-044", "1707782400", "2024-02-12 24:00", "2/13/2024 12:00 AM"],
    ],
)
def test_spellings_of_one_day(text):
    assert parse_times([text, "NA"])[0].tolist() == [datetime(2024, 2, 13), None]


def test_an_open_order_is_refused_until_a_date_or_the_user_settles_it():
    with pytest.raises(Unreadable, match="could be 2020-04-03 or 2020-03-04"):
        parse_times(["01/01/20", "03/04/20"])
    assert parse_times(["03/04/20", "03/25/20"])[0][0] == np.datetime64("2020-03-04")
    assert parse_times(["03/04/20"], "dmy")[0][0] == np.datetime64("2020-04-03")
    assert parse_times(["03/04/20"], "ymd")[0][0] == np.datetime64("2003-04-20")
    with pytest.raises(Unreadable, match="other dates"):
        parse_times(["25/03/2020", "03/25/2020"])


@pytest.mark.parametrize("text", ["2023-02-29", "2024-13-01", "2024-02-01 25:00", "2024", "2024-02", "soon", "1/2/3"])
def test_what_is_no_date_is_refused(text):
    with pytest.raises(Unreadable, match="not a date"):
        parse_times([text])


def test_offsets_and_times_of_day():
    times, offsets = parse_times(["2024-02-01T06:30:00-07:00", "2024-02-01 06:30Z", "2024/02/01 06:30:00+0530"])
    assert set(times.tolist()) == {datetime(2024, 2, 1, 6, 30)}
    assert offsets.tolist() == [-420, 0, 330]
    assert parse_clocks(["0", "30", "130", "2400"])[0].tolist() == [0, 1800, 5400, 86_400]
    assert parse_clocks(["1", "13", "1:30 PM"])[0].tolist() == [3600, 46_800, 48_600]


@given(
    st.lists(st.dates(date(1900, 1, 1), date(2099, 12, 31)), min_size=1, max_size=4),
    st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y%m%d", "%d %b %Y", "%m-%d-%Y"]),
)
def test_dates_are_read_rightly_or_refused_as_ambiguous(days, pattern):
    try:
        times, _ = parse_times([day.strftime(pattern) for day in days])
    except Unreadable as refusal:
        assert "could be" in refusal.problem
        assert max(day.day for day in days) <= 12
    else:
        assert times.astype("datetime64[D]").tolist() == days


@given(st.lists(st.text("0123456789-+/.,: TZeE٣²Jan年\n", max_size=22), max_size=3))
def test_any_text_is_read_or_refused(texts):
    with suppress(Unreadable):
        assert len(parse_numbers(texts)) == len(texts)
    with suppress(Unreadable):
        assert len(parse_times(texts)[0]) == len(texts)
    with suppress(Unreadable):
        assert len(parse_clocks(texts)[0]) == len(texts)


@pytest.mark.parametrize(
    ("header", "quantity", "unit"),
    [
        ("Snow Depth (in) Start of Day Values", q.DEPTH, "in"),
        ("Snow.Depth..in..Start.of.Day.Values", q.DEPTH, "in"),
        ("snow depth in cm", q.DEPTH, "cm"),
        ("SnowDepth_m", q.DEPTH, "m"),
        ("Schneehöhe [cm]", q.DEPTH, "cm"),
        ("雪深(cm)", q.DEPTH, "cm"),
        ("HS", q.DEPTH, ""),
        ("Density Mean (kg/m^3)", q.DENSITY, "kg/m³"),
        ("rho_g_cm3", q.DENSITY, "g/cm³"),
        ("SWE [kg m-2]", q.SWE, "mm"),
        ("snow_pressure_g_cm2", q.SNOW_PRESSURE, "g/cm²"),
        ("tavg_f", q.TEMPERATURE, "°F"),
    ],
)
def test_headers(header, quantity, unit):
    assert recognised(["soil depth (cm)", "depth_flag", "SWE_model", header], quantity, "a.csv")[1:] == (header, unit)


def test_two_candidates_are_refused_unless_one_is_canonical():
    with pytest.raises(InputError, match="DEPTH_FIELD"):
        recognised(["HS (cm)", "snow depth (cm)"], q.DEPTH, "a.csv")
    assert recognised(["depth_m", "HS (cm)", "depth_cm"], q.DEPTH, "a.csv").header == "depth_cm"


@given(st.text("'=+-@#1a \t"))
def test_shielding_round_trips(text):
    assert unshielded(shielded(text)) == text
    assert not shielded(text).startswith(("=", "@", "\t"))
