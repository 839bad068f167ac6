"""When the sheets cannot be right, they say why and show no figures."""

from dataclasses import replace

import pytest

from tests.books import Book, editing
from tests.live import lessons
from tests.live.expectations import (
    TICK,
    assert_fit_withheld,
    assert_fits,
    assert_verify_names,
    assert_withheld,
)
from tests.live.lessons import PLAIN, SEVERAL
from tests.programs import run

GROUPS = replace(lessons.GROUPED, sheets="mle")
NUMBER, LEVEL = "is not a number", "must be one of"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("lesson", "column", "typed", "cause"),
    [
        (lessons.MIXED, "group", "suoth", LEVEL),
        (lessons.NUMBER, "hours", "seven", NUMBER),
        (lessons.GROUPED, "tries", "many", NUMBER),
        (lessons.MULTINOMIAL, "travel", "bu*", LEVEL),
        (lessons.OWN, "passed", "yes ", LEVEL),
        (PLAIN, "hours", "0", NUMBER),
        (PLAIN, "won", "0", LEVEL),
        (PLAIN, "won", 2, LEVEL),
    ],
)
def test_a_value_that_its_column_cannot_have(opened, lesson, column, typed, cause):
    book = opened(lesson)
    book.type(5, column, typed)
    cell = book.address(5, column)
    assert_withheld(book, f"Cell {cell} on the sheet Data {cause}")
    assert cause in book.values()["data.status"]
    assert_verify_names(book, cell, "it needs")


def test_a_heading_that_is_a_code_hides_no_wrong_value(opened):
    book = opened(PLAIN)
    book.type(-1, "won", "1")
    assert_fits(book, 40)
    book.type(5, "won", 2)
    assert_withheld(book, LEVEL)


def test_a_row_deleted_from_a_models_sheet_leaves_no_total(opened):
    book = opened(PLAIN)
    tab, top, _ = book.layout.corner("mle_1.y")
    book.office.call("delete", tab, "Rows", top + 30, 1)
    values = book.values()
    assert not isinstance(values["mle_1.log_likelihood"], float)
    assert TICK not in values["mle_1.status"]


def test_answers_are_withheld_and_come_back(opened):
    book = opened(lessons.OWN)
    book.type(5, "hours", "?")
    assert book.values().figures_in_view("Questions") == {}
    book.type(5, "hours", 4)
    book.type(6, "group", "south")
    assert_fits(book, 40)
    assert len(book.values().figures_in_view("Questions")) == 2


@pytest.mark.parametrize(("column", "cause"), [("hours", NUMBER), ("passed", LEVEL)])
def test_an_error_value(opened, column, cause):
    book = opened(SEVERAL)
    book.type_formula(5, column, "=1/0")
    cell = book.address(5, column)
    assert_withheld(book, f"Cell {cell} on the sheet Data {cause}", errors_on=["Data"])
    assert_verify_names(book, cell)


@pytest.mark.parametrize(("name", "cause"), [("data.v0", LEVEL), ("data.v1", NUMBER)])
def test_true_is_no_number_where_it_has_a_type_of_its_own(built, name, cause):
    """As in Excel. LibreOffice has no such type."""
    with editing(built(PLAIN)["key"].path, "edited.xlsx") as book:
        book.cells(name)[5].value = True
    run("ssconvert", "--recalc", "edited.xlsx", "recalculated.xlsx")
    after = Book("recalculated.xlsx")
    assert cause in after["mle_1.status"]
    assert isinstance(after["mle_1.log_likelihood"], str)


def test_libreoffice_takes_true_for_1_and_verify_names_it(opened):
    book = opened(PLAIN)
    book.type_true(5, "hours")
    assert_fits(book, 40)
    assert_verify_names(book, book.address(5, "hours"), "needs a number")


@pytest.mark.parametrize(("room", "row"), [(0, 40), (12, 52), (12, 900)])
def test_a_row_past_the_room(opened, room, row):
    book = opened(replace(PLAIN, room=room))
    book.paste(row, PLAIN.table(1, seed=7))
    assert_withheld(book, f"past its room of {40 + room} rows")
    assert_verify_names(book, book.address(row, "won"), "room")


def test_a_row_pushed_past_the_room(opened):
    book = opened(PLAIN)
    book.insert_rows(3, PLAIN.table(13, seed=7))
    assert_withheld(book, "past its room of 52 rows")
    assert_verify_names(book, book.address(52, "won"), "room")


@pytest.mark.slow
def test_no_rows_at_all(opened):
    book = opened(lessons.NUMBER)
    book.delete_rows(0, 40)
    assert_withheld(book, "has no complete row")
    assert_verify_names(book, "no fit")


@pytest.mark.slow
def test_data_pasted_over_the_header(opened):
    book = opened(PLAIN)
    book.paste(-1, PLAIN.table(41, seed=7))
    assert_withheld(book, "header")
    assert_verify_names(book, "needs its heading")


def test_a_table_pasted_with_its_columns_in_another_order(opened):
    book = opened(SEVERAL)
    book.type(-1, "hours", "Hours a week")
    assert_fits(book, 40)
    book.type(-1, "hours", "INCOME")
    assert_withheld(book, "in another order")
    assert_verify_names(book, "in another order")


FROM_THE_FIT = ["MLE", "Results", "Compare", "Classify", "Confounding", "Predict"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "label", "tabs"),
    [
        ("mle_1.confidence", "Confidence level", FROM_THE_FIT),
        ("classify_1.cutoff", "Cutoff", ["Classify", "Calibration", "Discriminant"]),
        ("ols1_1.nudge", "Nudge", ["OLS1", "Compare"]),
        ("predict_1.new1", "hours", ["Predict"]),
        ("predict_1.new3", "group", ["Predict"]),
    ],
)
def test_a_blank_input(opened, name, label, tabs):
    book = opened(lessons.MIXED)
    book.set(name, None)
    assert_withheld(book, label, tabs)
    assert_verify_names(book, tabs[0] if tabs is not FROM_THE_FIT else "Results", "needs")


@pytest.mark.slow
def test_impossible_counts(opened):
    book = opened(GROUPS)
    row = book.address(5, "hits")[1:]
    for hits, tries in [(11, 10), (-1, 10), (2.5, 10), (2, 10.5), (1, 0)]:
        book.type(5, "hits", hits)
        book.type(5, "tries", tries)
        assert_withheld(book, f"Row {row} on the sheet Data needs whole numbers")
        assert_verify_names(book, f"A{row}", "whole number")


@pytest.mark.parametrize(
    ("edit", "at"), [("insert_column", 2), ("delete_column", 0), ("delete_column", 3)]
)
def test_a_column_comes_or_goes(opened, edit, at):
    book = opened(lessons.OWN if edit == "insert_column" else SEVERAL)
    getattr(book, edit)(at)
    assert_withheld(book, "was moved, inserted or deleted")
    assert_verify_names(book, "inserted", "deleted")


def test_the_header_is_deleted(opened):
    book = opened(PLAIN)
    book.delete_rows(-1)
    assert_withheld(book, "was moved, inserted or deleted")
    assert_verify_names(book, "deleted")


@pytest.mark.slow
def test_a_coefficient_that_is_text(opened):
    book = opened(lessons.NUMBER)
    solved = book.values()
    book.set("mle_1.b0", 1)
    book.set("mle_1.b1", "x")
    tabs = ["MLE", "Results", "Compare", "Predict"]
    assert_fit_withheld(book, "must be numbers", tabs, solved)
