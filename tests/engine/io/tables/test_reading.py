"""Files as people save them give the clean file's records, or a message that names the cause."""

import gzip
from contextlib import suppress
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nivalis.engine.errors import Cancelled, InputError
from nivalis.engine.io.blocks import using
from nivalis.engine.io.tables import cells, delimited, table
from nivalis.engine.io.tables import quantities as q
from nivalis.engine.io.tables.observations import describe_table, read_observations
from nivalis.engine.io.tables.reading import read_table
from nivalis.engine.io.tables.source import Reading
from nivalis.engine.progress import Progress

CLEAN = """station,date,lon,lat,depth_cm,note
007,2024-01-05,7.5,46.25,45.5,12" probe
07,2024-01-20,8.5,47.25,80,Säntis
NA,2024-02-03,-99.9,47.5,,x
"""
NEEDS = (q.DATE, q.LON, q.LAT, q.DEPTH)


@pytest.fixture
def read(tmp_path):
    def observations(content, needs=NEEDS, name="records.csv", sites=None, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        if sites:
            (tmp_path / "sites.csv").write_text(sites)
        reading = Reading(sites=sites and tmp_path / "sites.csv", **options)
        return read_observations(tmp_path / name, needs, reading=reading).frame

    return observations


def assert_clean(frame):
    assert frame["station"].tolist() == ["007", "07", "NA"]
    assert frame["date"].dt.strftime("%F").tolist() == ["2024-01-05", "2024-01-20", "2024-02-03"]
    np.testing.assert_array_equal(
        frame[["lon", "lat", "depth_cm"]], [[7.5, 46.25, 45.5], [8.5, 47.25, 80], [-99.9, 47.5, np.nan]]
    )
    assert frame.iloc[:, 5].tolist() == ['12" probe', "Säntis", "x"]


HEADER, *ROWS = CLEAN.splitlines(keepends=True)
VARIANTS = {
    "clean": CLEAN,
    "semicolons and decimal commas": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "padded": CLEAN.replace(",", " , "),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "cp1252": CLEAN.encode("cp1252"),
    "utf-16": CLEAN.encode("utf-16"),
    "decomposed accents": CLEAN.replace("ä", "a\u0308"),
    "titles": "Snow survey, winter 2024\nExported,2024-03-01\n\n" + CLEAN,
    "padded title": "Snow survey,,,,,\n,,,,,\n" + CLEAN,
    "comments": "# a, b, c, d, e, f, g\n#\n" + HEADER + ROWS[0] + "# moved, in spring\n" + "".join(ROWS[1:]),
    "commented header": "# " + CLEAN,
    "blank rows and footnote": CLEAN.replace("\n07", "\n\n,,,,,\n07") + "\nSource: our own survey\n",
    "total": CLEAN + "Total,,,,125.5,\n",
    "repeated header": HEADER + ROWS[0] + HEADER + "".join(ROWS[1:]),
    "row of units": "station,date,lon,lat,depth,note\n,,deg,deg,cm,\n" + "".join(ROWS),
    "units twice": HEADER + ",,deg,deg,cm,\n" + "".join(ROWS),
    "wrapped header": CLEAN.replace("depth_cm", '"Snow depth\n(cm)"'),
    "capitals": HEADER.upper() + "".join(ROWS),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "no last line end": CLEAN.rstrip(),
    "hemispheres": CLEAN.replace("-99.9", "99.9 W").replace("46.25", "46°15'N"),
    "longitudes to 360": CLEAN.replace("-99.9", "260.1"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_variants(read, variant):
    frame = read(VARIANTS[variant])
    assert_clean(frame.assign(lon=frame["lon"].round(9)))


def test_gzip_spaces_and_frames(read):
    frame = read(gzip.compress(CLEAN.encode()), name="雪 records.csv.gz")
    assert_clean(frame)
    assert_clean(read_observations(frame, NEEDS).frame)
    aligned = read("station  date        depth_cm\n   A     2024-01-05     4.5\n", (q.DATE, q.DEPTH))
    assert aligned["depth_cm"].tolist() == [4.5]


def test_chinese_headers_and_snow_pressure(read):
    content = "区站号,年,月,日,雪深(cm),雪压(g/cm²)\n51076,2024,1,5,20,3.6\n"
    frame = read(content.replace("²", "2").encode("gb2312"), (q.DATE, q.DEPTH, q.SNOW_PRESSURE))
    assert frame.iloc[0, :4].tolist() == ["51076", pd.Timestamp("2024-01-05"), 20, 36]


def test_codes_stay_text_far_down_a_long_file(read):
    frame = read("station,code2,depth_cm\n" + "7,1,1\n" * 300_000 + "007,01,2\n", (q.DEPTH,))
    assert frame.iloc[-1].tolist() == ["007", 2, "01"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.replace("2024-01-05", "05/01/2024").replace("2024-01-20", ""), "line 2: '05/01/2024'.*DATE_ORDER"),
        ("title\n\n" + CLEAN.replace(",80,", ",8O,"), "records.csv, line 5: '8O' in column 'depth_cm' is not a number"),
        (CLEAN.replace("depth_cm", "depth"), "'depth' of records.csv does not state its unit.*DEPTH_UNIT"),
        (CLEAN.replace("depth_cm", "depth (°C)"), "cannot be converted to cm"),
        (CLEAN.replace("lon,lat", "lat,lon"), "line 4.*look swapped"),
        (CLEAN.replace("7.5,46.25", "500000,5250000"), "not in degrees.*TABLE_CRS"),
        (CLEAN.replace("45.5", "45,5"), "line 2: there are more cells"),
        (CLEAN + ROWS[1] * 500 + "A,2024-01-05,7,5,46,25,45,5,x\n", "line 505: there are more cells"),
        (CLEAN.replace("Säntis", '"Säntis'), "line 3: a quotation mark"),
        (CLEAN.replace("note", "depth_cm"), "could be the snow depth"),
        (CLEAN.replace("date", "when"), "no column that is recognised as the date.*DATE_FIELD"),
        ("".join(ROWS), "has no header"),
        (HEADER, "no records"),
        ("", "is empty"),
        (bytes(range(256)) * 3 + b"\0", "not a text table"),
    ],
    ids=range(15),
)
def test_refusals_name_the_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_damaged_files(read):
    for name, content in [("a.csv.gz", gzip.compress(CLEAN.encode())[:-20]), ("a.xlsx", b"PK"), ("a.gpkg", b"SQL")]:
        with pytest.raises(InputError, match=name):
            read(content, name=name)


def test_the_users_word(read):
    content = "place,when,E,N,h\nA,03/04/20,500000,0,2\n"
    columns = {"station": "place", "date": "when", "lon": "E", "lat": "N", "depth_cm": "h"}
    frame = read(content, columns=columns, units={"depth_cm": "in"}, date_order="mdy", crs="EPSG:32611")
    assert frame.iloc[0, :5].tolist() == ["A", pd.Timestamp("2020-03-04"), pytest.approx(-117), pytest.approx(0), 5.08]


def test_times_become_utc(read):
    def time(content, **options):
        return str(read(content, (q.TIME,), **options)["time"][0])

    assert time("station,time\nA,2024-01-01T20:00-07:00\n") == "2024-01-02 03:00:00"
    assert time("date,time\n2024-01-01,20:00\n") == "2024-01-01 20:00:00"
    assert time("year,month,day,hour_lst,utc_offset\n2023,12,31,24,-7\n") == "2024-01-01 07:00:00"
    assert time("station,Date/Time (LST)\nA,2024-01-01 20:00\n", utc_offset_h=-3.5) == "2024-01-01 23:30:00"
    with pytest.raises(InputError, match="UTC_OFFSET"):
        time("station,Date/Time (LST)\nA,2024-01-01 20:00\n")


def test_workbooks(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Depths")
    sheet.append(["Survey of 2024"])
    for row in [HEADER, *ROWS]:
        cells = row.strip().split(",")
        if row != HEADER:
            cells[1:5] = [datetime.fromisoformat(cells[1]), *(float(cell) if cell else None for cell in cells[2:5])]
        sheet.append(cells)
    book.save(tmp_path / "a.xlsx")
    assert_clean(read_observations(tmp_path / "a.xlsx", NEEDS).frame)
    book.copy_worksheet(sheet)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="several sheets: Depths, Depths Copy"):
        read_table(tmp_path / "a.xlsx")
    assert read_table(tmp_path / "a.xlsx", Reading(sheet="Depths")).lines.tolist() == [3, 4, 5]


SITES = "name,code,lat,lon\nAlp,007,46,7\nBerg,07,47,8\n"


def test_positions_from_a_second_table(read):
    frame = read("station,date,depth_cm\n07,2024-01-05,1\n007,2024-01-05,2\n7,2024-01-05,3\n", sites=SITES)
    np.testing.assert_array_equal(frame["lon"], [8, 7, np.nan])
    assert read("station,date,depth_cm\nalp,2024-01-05,1\n", sites=SITES)["lat"].tolist() == [46]
    with pytest.raises(InputError, match="such as 'X', is listed in sites"):
        read("station,date,depth_cm\nX,2024-01-05,1\n", sites=SITES)


def test_a_station_that_moved(read):
    content = "station,date,depth_cm\nA,1999-12-31,1\nA,2000-01-01,1\n"
    assert read(content, sites="station,lon,lat,from\nA,8,47,2000-01-01\nA,7,46,1990-01-01\n")["lon"].tolist() == [7, 8]
    with pytest.raises(InputError, match="two positions, on lines 2 and 3"):
        read(content, sites="station,lon,lat\nA,8,47\nA,7,46\n")


@pytest.mark.parametrize(
    ("content", "units"),
    [
        ("date,007,07\n2024-01-05,10,30\n2024-01-06,20,\n", {"depth_cm": "cm"}),
        ("Snow depth (mm)\ndate,007,07\n2024-01-05,100,300\n2024-01-06,200,M\n", {}),
        ("date,007_depth_m,07_depth_m\n2024-01-05,0.1,0.3\n2024-01-06,0.2,\n", {}),
        ("station,2024-01-05,2024-01-06\n007,10,20\n07,30,\n", {"depth_cm": "cm"}),
        (
            "station,date,variable,value,unit\n007,2024-01-05,HS,10,cm\n007,2024-01-05,SWE,30,mm\n"
            "007,2024-01-06,HS,20,cm\n07,2024-01-05,HS,30,cm\n",
            {},
        ),
    ],
)
def test_wide_and_long_tables(read, content, units):
    frame = read(content, sites=SITES, units=units).dropna(subset="depth_cm")
    found = {(row.station, row.date.day, row.lon, row.depth_cm) for row in frame.itertuples()}
    assert found == {("007", 5, 7, 10), ("007", 6, 7, 20), ("07", 5, 8, 30)}


def test_a_wide_table_must_say_what_it_holds(read):
    with pytest.raises(InputError, match="DEPTH_UNIT"):
        read("date,007,07\n2024-01-05,10,30\n", sites=SITES)


def test_a_short_utf8_file_is_not_taken_for_another_encoding(read):
    content = "station,date,depth_cm,t\nМазо,2024-01-01,1.5,-3.1\nМазо,2024-01-02,2.5,-3.1\n"
    assert read(content, (q.DATE, q.DEPTH))["station"][0] == content.splitlines()[1][:4]


@pytest.mark.parametrize(("header", "name"), [("fog_h", "fog_h"), ("fog", "fog (h)")])
def test_a_row_of_units_with_durations(tmp_path, header, name):
    (tmp_path / "a.csv").write_text(f"start,{header}\n,h\n2024-01-01,3\n")
    assert read_table(tmp_path / "a.csv").numbers(name).tolist() == [3]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_file_read_in_parts_gives_the_same_records_and_lines(monkeypatch, tmp_path, end):
    rows = ["Title", "station,count", *(f"{number % 7:03} ,{number}" if number % 9 else "" for number in range(500))]
    (tmp_path / "a.csv").write_bytes(end.join(rows).encode())
    whole = read_table(tmp_path / "a.csv")
    monkeypatch.setattr(cells, "_LEAST_PART_BYTES", 10)
    for workers in (2, 3, 8):
        with using(workers=workers):
            parts = read_table(tmp_path / "a.csv")
        pd.testing.assert_frame_equal(parts.frame(), whole.frame())
        np.testing.assert_array_equal(parts.lines, whole.lines)
    (tmp_path / "a.csv").write_bytes(end.join([*rows, "a,1,2,3,4"]).encode())
    with using(workers=3), pytest.raises(InputError, match="line 503: there are more cells"):
        read_table(tmp_path / "a.csv")


def test_limits_and_cancel(read, monkeypatch, tmp_path):
    read(CLEAN)
    with pytest.raises(Cancelled):
        read_table(tmp_path / "records.csv", progress=Progress(is_cancelled=lambda: True))
    with monkeypatch.context() as patch, pytest.raises(InputError, match="more than 2 columns"):
        patch.setattr(table, "MAX_COLUMNS", 2)
        read(CLEAN)
    monkeypatch.setattr(table, "MAX_ROWS", 2)
    with pytest.raises(InputError, match="more than 2 rows"):
        read(CLEAN)
    monkeypatch.setattr(delimited, "MAX_BYTES", 50)
    with pytest.raises(InputError, match="MB of text"):
        read(gzip.compress(CLEAN.encode()), name="a.csv.gz")


def test_a_quick_look(tmp_path):
    (tmp_path / "a.csv").write_text("Site,Date,Snow Depth (in)\n" + "A,2024-01-05,3\n" * 100_000)
    sentence, columns, units = describe_table(tmp_path / "a.csv", (*q.RECORD, *q.SNOW))
    assert sentence == "Records with date, snow depth (in)."
    assert (columns["depth_cm"], units["depth_cm"]) == ("Snow Depth (in)", "in")


@given(st.lists(st.tuples(st.integers(0, len(CLEAN)), st.integers(0, 9), st.text(',;"\n\r\t#.-0a ', max_size=3))))
def test_any_damage_is_read_or_refused(tmp_path_factory, edits):
    text, path = CLEAN, tmp_path_factory.getbasetemp() / "damaged.csv"
    for start, cut, insert in edits:
        text = text[:start] + insert + text[start + cut :]
    path.write_bytes(text.encode())
    with suppress(InputError):
        assert len(read_observations(path, NEEDS).frame) >= 1
