from datetime import date

import numpy as np
import pytest

from nivalis.engine.report.builder import Report, shown

HOSTILE = "<script>alert(1)</script> $x^$ {{ 7 * 7 }}"


def test_users_text_stays_text_and_the_page_stands_alone():
    report = Report(HOSTILE, HOSTILE, inputs={HOSTILE: HOSTILE})
    report.table(HOSTILE, {HOSTILE: [HOSTILE]}, HOSTILE)
    report.plot(HOSTILE, lambda figure: figure.subplots().set_title(HOSTILE))
    report.left_out(HOSTILE, HOSTILE)
    page = report.html()
    assert "<script" not in page and "src=" not in page and "<svg" in page
    assert page.count("$x^$ {{ 7 * 7 }}") >= 12
    assert page == report.html()


def test_the_answer_comes_first_and_long_tables_say_that_they_are_cut():
    report = Report("Title", "The answer.", inputs={"Scene": "a.tif"}, parameters={"Lag": 1})
    report.table("Rows", {"n": list(range(500))})
    page = report.html()
    order = [page.index(text) for text in ("The answer.", "Rows", "first 200 of 500", "Left out", "a.tif", "Lag")]
    assert order == sorted(order)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.98765, "0.988"),
        (np.float32(12345.6), "12,346"),
        (2024, "2024"),
        (0.0, "0"),
        (float("nan"), "–"),
        (np.datetime64("2024-02-01T00:00:00"), "2024-02-01"),
        ([date(2024, 2, 1), True], "2024-02-01, yes"),
    ],
)
def test_values_are_shown_as_a_reader_wants_them(value, text):
    assert shown(value) == text
