"""Data that is edited until the model has no fit, and coefficients that are far from one."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import log_softmax

import xlbuild
from tests.books import Book, editing
from tests.live import lessons
from tests.live.expectations import (
    TICK,
    assert_errors_only_in_rows,
    assert_fit_withheld,
    assert_follows,
    assert_no_errors,
    assert_verify_names,
    assert_withheld,
    assert_withheld_at_wild_coefficients,
    close_to,
)
from tests.live.lessons import MULTINOMIAL, PLAIN, SEVERAL
from tests.programs import solve_in_gnumeric

pytestmark = pytest.mark.slow

NO_MAXIMUM = "No maximum exists"


def yes_or_no(flags):
    return np.where(flags, "yes", "no")


# Each lesson, the column to replace, its new values, and what the sheets and `verify` then say.
NO_FIT = {
    "one outcome": (PLAIN, "won", lambda rows: rows.won * 0, "no longer occurs", "lacks one"),
    "an outcome of three vanishes": (
        MULTINOMIAL,
        "travel",
        lambda rows: rows.travel.replace("car", "bus"),
        "no longer occurs",
        "lacks one",
    ),
    "a level vanishes": (
        lessons.CATEGORY,
        "group",
        lambda rows: rows.group.replace("west", "south"),
        'No row has the value "west"',
        'No row has the value "west"',
    ),
    "the reference level vanishes": (
        SEVERAL,
        "group",
        lambda rows: rows.group.replace("north", "south"),
        'No row has the value "north"',
        'No row has the value "north"',
    ),
    "constant": (PLAIN, "hours", lambda rows: rows.hours * 0 + 3, "same value", "same value"),
    "collinear": (
        SEVERAL,
        "income",
        lambda rows: 1_234.5 * rows.hours + 30_000,
        "follows from the others",
        "collinear",
    ),
    "one predictor separates": (
        lessons.NUMBER,
        "won",
        lambda rows: (rows.hours > 6) * 1,
        "hours now separates",
        "separates",
    ),
    "groups separate": (
        replace(lessons.GROUPED, sheets="mle"),
        "hits",
        lambda rows: (rows.hours > 6) * rows.tries,
        "hours now separates",
        "separates",
    ),
    "the reference level separates": (
        SEVERAL,
        "passed",
        lambda rows: rows.passed.where(rows.group != "north", "no"),
        "north now separates",
        "separates",
    ),
    "an outcome of three separates": (
        MULTINOMIAL,
        "travel",
        lambda rows: rows.travel.replace("car", "bus").where(rows.hours < 9, "car"),
        "hours now separates",
        "separate",
    ),
}


@pytest.mark.parametrize("name", NO_FIT)
def test_data_with_no_fit_is_named_before_solver_and_after(opened, name):
    lesson, column, change, on_the_sheets, by_verify = NO_FIT[name]
    book = opened(lesson)
    book.type_column(column, change(lesson.table()))
    assert_withheld(book, on_the_sheets)
    assert_verify_names(book, by_verify)
    book.set_coefficients(lesson.fit(lesson.table()).params * 200)
    assert_withheld_at_wild_coefficients(book, on_the_sheets)


def test_long_data_is_judged_by_all_its_rows_and_not_by_the_first(opened):
    lesson = replace(PLAIN, rows=2_100)
    book, rows = opened(lesson), lesson.table()
    is_early, by_hours = rows.index < 600, (rows.hours > 6) * 1
    book.type_column("won", by_hours.where(is_early, rows.won))
    assert "run Solver" in book.values()["mle_1.status"]
    book.type_column("won", by_hours)
    assert_withheld(book, "hours now separates")
    book.type_column("hours", rows.hours.where(~is_early, 3))
    assert "run Solver" in book.values()["mle_1.status"]
    book.type_column("hours", rows.hours * 0 + 3)
    assert_withheld(book, "same value")


def with_margin_of_1(matrix, direction):
    return np.array(direction) / abs(matrix @ direction).min()


def separate_together(book):
    """Returns the direction in which the coefficients run away."""
    matrix = book.lesson.matrix(book.lesson.table())
    direction = with_margin_of_1(matrix, [-12.013, 2, 0.5, 0, 0])
    book.type_column("passed", yes_or_no(matrix @ direction > 0))
    return direction


def test_predictors_that_separate_together(opened):
    book = opened(lessons.MIXED)
    direction = separate_together(book)
    assert_no_errors(book)
    before = book.values()
    statuses = before.statuses()
    assert [tab for tab in statuses if TICK in statuses[tab]] == ["Data", "OLS1"]
    assert NO_MAXIMUM in statuses["IRLS"]
    assert_verify_names(book, "together separate")
    for distance in (5, 30, 10_000):
        book.set_coefficients(direction * distance)
        readers = statuses.keys() - {"Data", "OLS1", "MLE", "IRLS"}
        assert_fit_withheld(book, NO_MAXIMUM, readers, before)
        assert NO_MAXIMUM in book.values()["mle_1.status"]


def solved_in_gnumeric(book, tab):
    """Gnumeric's coefficients for the edited rows. It needs the names of the built file."""
    rows = book.typed_rows()
    with editing(book.layout.path, "retyped.xlsx") as copy:
        for place, column in enumerate(rows):
            copy[f"data.v{place}"] = rows[column].tolist()
    return Book(solve_in_gnumeric("retyped.xlsx", tab))


def test_a_real_solver_on_separated_data_earns_no_tick(opened):
    book = opened(SEVERAL, "student")
    separate_together(book)
    before, solved = book.values(), solved_in_gnumeric(book, "MLE")
    assert NO_MAXIMUM in solved["mle_1.status"]
    book.set_coefficients([solved[f"mle_1.b{at}"] for at in range(5)])
    assert_fit_withheld(book, NO_MAXIMUM, ["Results"], before)


def test_outcomes_of_three_that_separate_together(opened):
    lesson = replace(MULTINOMIAL, predictors=("hours", "income"))
    book, rows = opened(lesson), lesson.table()
    direction = with_margin_of_1(lesson.matrix(rows), [-16.013, 2, 0.5])
    by_car = lesson.matrix(rows) @ direction > 0
    rows["travel"] = rows.travel.replace("car", "bus").where(~by_car, "car")
    book.type_column("travel", rows.travel)
    before = book.values()
    assert TICK not in before["multinomial_1.status"]
    bus = replace(lesson, sheets="mle").fit(rows[~by_car]).params
    for distance in (30, 3_000):
        book.set_coefficients(np.column_stack([bus, direction * distance]))
        results = book.layout.corner("multinomial_1.se")[0]
        assert_fit_withheld(book, NO_MAXIMUM, [results], before)
    assert_verify_names(book, "separate")


@pytest.mark.parametrize("lesson", [lessons.NUMBER, lessons.GROUPED, MULTINOMIAL])
def test_wild_coefficients_leave_the_objective_exact(opened, lesson):
    book = opened(lesson)
    outcome, matrix = lesson.cases(lesson.table())
    key = lesson.key
    # The sheet changes its way of summing where the largest logit passes 15.
    edge = 15 / matrix[:, 1].max()
    for slope in (edge - 1e-9, edge + 1e-9, 5, -70, 1e6, -1e99):
        b = np.array([[0, 0], [slope, -slope / 2]]) if lesson.is_multinomial else [0, slope]
        book.set_coefficients(b)
        logits = np.column_stack([np.zeros(len(matrix)), matrix @ b])
        exact = log_softmax(logits, axis=1)[np.arange(len(matrix)), outcome].sum()
        values = book.values()
        assert values[f"{key}.log_likelihood"] == pytest.approx(exact, rel=1e-9)
        assert TICK not in values[f"{key}.status"]
        assert NO_MAXIMUM not in values[f"{key}.status"]
        assert_errors_only_in_rows(book)


def test_an_outlier_that_defies_the_fit_is_typed_solved_and_deleted(opened):
    book = opened(lessons.NUMBER)
    row = int(PLAIN.table().won.argmin())
    book.type(row, "hours", 9999)
    assert_errors_only_in_rows(book)
    assert TICK not in book.values()["mle_1.status"]
    assert_follows(book, 40)
    book.delete_rows(row)
    assert_follows(book, 39)


def test_an_outlier_that_agrees_with_the_fit_overflows_only_its_own_row(opened):
    book = opened(lessons.NUMBER)
    book.type(int(PLAIN.table().won.argmax()), "hours", 9999)
    rows = book.typed_rows()
    fit = PLAIN.fit(rows[rows.hours < 9999])  # at that fit, the outlier's likelihood is 1
    book.set_coefficients(fit.params)
    assert_errors_only_in_rows(book)
    values = book.values()
    assert values["mle_1.ll"].count(None) == 1
    assert values["mle_1.status"].startswith(f"{TICK} At the maximum. Some rows overflow")
    assert values["mle_1.se"] == close_to(fit.bse)
    assert [values["mle_1.log_likelihood"]] == close_to(fit.llf)
    verdict = xlbuild.verify(book.save())
    assert (verdict.problems, verdict.solved) == ([], True)
