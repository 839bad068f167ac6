"""Rows come and go, and every figure follows."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.live import lessons
from tests.live.expectations import (
    assert_awaits_solver,
    assert_fits,
    assert_follows,
    assert_no_errors,
    assert_verified,
)
from tests.live.lessons import PLAIN, SEVERAL


def new_rows(book, count):
    return book.lesson.table(count, seed=7)


def delete_all_and_paste(book):
    book.delete_rows(0, 40)
    book.paste(0, new_rows(book, 45))


def paste_shorter(book):
    book.empty_rows(0, 40)
    book.paste(0, new_rows(book, 30))


def empty_cells(book):
    book.empty(0, "won")
    book.empty(17, "hours")
    book.empty(39, "hours")


# Each edit, the rows that it leaves in use, and the rows that it leaves out.
EDITS = {
    "type below": (lambda book: book.paste(40, new_rows(book, 1)), 41, 0),
    "type after a gap": (lambda book: book.paste(45, new_rows(book, 2)), 42, 0),
    "insert first": (lambda book: book.insert_rows(0, new_rows(book, 1)), 41, 0),
    "insert in the middle": (lambda book: book.insert_rows(20, new_rows(book, 3)), 43, 0),
    "insert last": (lambda book: book.insert_rows(40, new_rows(book, 1)), 41, 0),
    "delete first": (lambda book: book.delete_rows(0), 39, 0),
    "delete last": (lambda book: book.delete_rows(39), 39, 0),
    "delete all and paste": (delete_all_and_paste, 45, 0),
    "paste longer": (lambda book: book.paste(0, new_rows(book, 50)), 50, 0),
    "paste shorter": (paste_shorter, 30, 0),
    "empty cells": (empty_cells, 37, 3),
    "fill the room": (lambda book: book.paste(40, new_rows(book, 12)), 52, 0),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", EDITS)
def test_each_edit(opened, name):
    book, (edit, rows, left_out) = opened(PLAIN), EDITS[name]
    edit(book)
    assert_awaits_solver(book)
    assert_follows(book, rows, left_out)


@pytest.mark.slow
def test_sorting_keeps_the_maximum(opened):
    book = opened(SEVERAL)
    book.sort("hours")
    assert book.typed_rows().hours.is_monotonic_increasing
    assert book.values()["mle_1.ready"]
    assert_follows(book, 40)


EVERY_KIND = {
    "number": (lessons.NUMBER, 9),
    "mixed": (lessons.MIXED, 0),
    "category": (lessons.CATEGORY, 9),
    "grouped": (lessons.GROUPED, 0),
    "multinomial": (lessons.MULTINOMIAL, 0),
    "own parts": (lessons.OWN, 9),
    "over 400": (replace(lessons.NUMBER, sheets="mle,classify", rows=410), 0),
    "over 1,000": (replace(SEVERAL, sheets="mle,irls,classify", rows=1_010), 9),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", EVERY_KIND)
def test_every_sheet_and_chart_follows(opened, name):
    lesson, added = EVERY_KIND[name]
    book = opened(lesson)
    book.delete_rows(0, 3)
    book.insert_rows(4, new_rows(book, 1))
    book.empty(6, "hours")
    if added:
        book.paste(lesson.rows, new_rows(book, added))
    assert_awaits_solver(book)
    assert_follows(book, lesson.rows - 3 + added, left_out=1)


@pytest.mark.slow
def test_a_model_with_no_predictor(opened):
    book = opened(replace(PLAIN, predictors=(), sheets="mle,irls"))
    book.delete_rows(0, 5)
    assert_awaits_solver(book)
    assert_follows(book, 35)


def test_letter_case_does_not_matter(opened):
    book, rows = opened(SEVERAL), SEVERAL.table()
    book.type_column("passed", rows.passed.str.upper())
    book.type_column("group", rows.group.str.title())
    assert_no_errors(book)
    assert book.values()["mle_1.ready"]
    assert_verified(book, rows)


@pytest.mark.slow
def test_with_no_room_a_row_can_take_anothers_place(opened):
    book = opened(replace(PLAIN, room=0))
    book.delete_rows(3, 2)
    book.paste(38, new_rows(book, 2))
    assert_follows(book, 40)


@pytest.mark.slow
def test_a_large_room_fills_to_its_last_row(opened):
    book = opened(replace(PLAIN, room=300), "student")
    book.paste(40, new_rows(book, 300))
    assert_awaits_solver(book)
    assert_follows(book, 340)


STEPS = st.tuples(
    st.sampled_from(["insert", "delete", "type", "empty", "empty row", "sort"]),
    st.integers(0, 39),
    st.sampled_from(SEVERAL.columns),
)


@pytest.mark.slow
@settings(max_examples=6)
@given(st.lists(STEPS, min_size=4, max_size=8))
def test_any_sequence_of_edits(opened, steps):
    book = opened(SEVERAL)
    for number, (step, row, column) in enumerate(steps):
        new = SEVERAL.table(1, seed=100 + number)
        match step:
            case "insert":
                book.insert_rows(row, new)
            case "delete":
                book.delete_rows(row)
            case "type":
                book.paste(40 + row % 4, new)
            case "empty":
                book.empty(row, column)
            case "empty row":
                book.empty_rows(row, 1)
            case "sort":
                book.sort(column)
    is_complete = book.typed_rows().notna().all(axis=1)
    assert_verified(book, assert_fits(book, np.sum(is_complete), np.sum(~is_complete)))
