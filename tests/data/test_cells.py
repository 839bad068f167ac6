import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xlbuild import XlbuildError
from xlbuild.data.cells import reading_of
from xlbuild.data.columns import Column
from xlbuild.data.table import read_table
from xlbuild.lesson.schema import Data


@pytest.mark.parametrize(
    ("text", "point", "comma"),
    [
        ("12", 12, 12),
        ("1,5", None, 1.5),
        ("0.125", 0.125, None),
        ("1,234", 1234, 1.234),
        ("1.234.567", None, 1234567),
        ("(1,200.50)", -1200.5, None),
        ("−3", -3, -3),
        (" $ -   ", 0, 0),
        ("-$4.25", -4.25, None),
        ("12,34,567", 1234567, None),
        ("1'000", 1000, 1000),
        ("1.500E+03", 1500, None),
        (".5", 0.5, None),
        ("-1.234", -1.234, -1234),
        ("1234.567", 1234.567, None),
        ("'7.5'", 7.5, None),
    ],
)
def test_a_numbers_two_readings(text, point, comma):
    assert reading_of(text)[:2] == (point, comma)


@pytest.mark.parametrize(
    "text", ["inf", "1_000", "1e999", "1.2.3", "3-4", "--5", "1 2", "$", "0x10", "5/6", "(5"]
)
def test_what_is_not_a_number(text):
    assert reading_of(text) is None


@given(
    st.integers(-(10**12), 10**12),
    st.sampled_from(["", ",", " ", "'"]),
    st.booleans(),
    st.sampled_from(["{}", "€{}", "{} €", "{}%", " {} "]),
)
def test_any_way_of_writing_a_number_reads_back(cents, group, decimal_comma, dress):
    text = f"{cents / 100:,.2f}".replace(",", group)
    if decimal_comma:
        text = text.translate(str.maketrans(",.", ".,"))
    assert reading_of(dress.format(text))[decimal_comma] == cents / 100


@given(st.text("0123456789.,-+eE$%() '", max_size=12) | st.text())
def test_a_reading_is_finite_and_agrees_with_python_where_python_has_one(text):
    reading = reading_of(text)
    if reading and reading.point is not None:
        assert abs(reading.point) < 1e100
        with contextlib.suppress(ValueError):
            assert reading.point == float(text)


@settings(max_examples=400)
@given(st.binary(max_size=60) | st.text('ab12,;\t ."\n\r', max_size=80).map(str.encode))
def test_any_bytes_give_a_table_or_a_clean_refusal(content):
    with contextlib.suppress(XlbuildError):
        table = read_table(content, "fuzz.csv", Data(), ["a"])
        _, codes = Column(table, table.headers[0]).categories()
        assert len(codes) == len(table.row_numbers) > 0
