"""The probit, Firth and ordinal sheets follow their rows, and survive any coefficients."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.special import log_ndtr

import xlbuild
from tests.families import OBJECTIVES
from tests.live.expectations import (
    TICK,
    assert_errors_only_in_rows,
    assert_like_a_fresh_build,
    assert_no_errors,
    assert_spare_rows_show_nothing,
    assert_verify_names,
    assert_withheld,
)
from tests.live.lessons import FIRTH, GROUPED, ORDINAL, PROBIT

FAMILIES = {"probit": PROBIT, "firth": FIRTH, "ordinal": ORDINAL}
FAMILIES |= {f"grouped {kind}": replace(GROUPED, sheets=kind) for kind in ("probit", "firth")}


def status_of(book):
    return book.values()[f"{book.lesson.key}.status"]


def assert_solves(book):
    lesson, frame = book.lesson, book.typed_rows().dropna().infer_objects()
    fit = lesson.fit(frame)
    book.set_coefficients(fit.params)
    if lesson.sheets == "probit":
        for at, value in enumerate(replace(lesson, sheets="mle").fit(frame).params):
            book.set(f"mle_1.b{at}", float(value))
    assert_no_errors(book)
    values = book.values()
    may_have_higher_peak = lesson.sheets == "firth" and values["firth_1.max_variance"] > 2
    for tab, status in values.statuses().items():
        is_unconfirmed = may_have_higher_peak and tab.startswith("Firth")
        assert ("may have a higher" if is_unconfirmed else TICK) in status
    assert values[f"{lesson.key}.{OBJECTIVES[lesson.sheets]}"] == approx(fit.objective)
    assert values[f"{lesson.key}.se"] == approx(fit.bse.tolist(), rel=1e-4)
    assert_spare_rows_show_nothing(values, len(frame))
    verdict = xlbuild.verify(book.save())
    assert (verdict.problems, verdict.solved, verdict.rows) == ([], True, len(frame))
    return frame


@pytest.mark.slow
@pytest.mark.parametrize("name", FAMILIES)
def test_rows_come_and_go(opened, name):
    lesson = FAMILIES[name]
    book = opened(lesson)
    book.delete_rows(0, 3)
    book.insert_rows(4, lesson.table(1, seed=7))
    book.empty(6, "hours")
    book.paste(lesson.rows, lesson.table(9, seed=7))
    assert_no_errors(book)
    assert TICK not in status_of(book)
    assert_like_a_fresh_build(book, assert_solves(book), left_out=1)


@pytest.mark.slow
@pytest.mark.parametrize("lesson", [PROBIT, FIRTH, ORDINAL])
def test_fewer_rows_than_at_first(opened, lesson):
    book = opened(lesson, "student")
    book.delete_rows(30, 6)
    assert_no_errors(book)
    assert_solves(book)


@pytest.mark.parametrize("lesson", [PROBIT, FIRTH, ORDINAL])
def test_a_word_among_the_numbers_withholds_every_figure(opened, lesson):
    book = opened(lesson)
    book.type(3, "hours", "many")
    assert_withheld(book, book.address(3, "hours"))


@pytest.mark.slow
def test_firth_goes_on_where_the_logit_stops(opened):
    book = opened(FIRTH)
    book.type_column("passed", np.where(FIRTH.table().hours > 6, "yes", "no"))
    assert_solves(book)
    assert "no maximum" in book.values()["firth_1.along_reading"]


@pytest.mark.slow
def test_a_logit_that_separates_points_to_firth(opened):
    book = opened(replace(FIRTH, sheets="mle,firth"))
    book.type_column("passed", np.where(FIRTH.table().hours > 6, "yes", "no"))
    assert_withheld(book, "See the sheet Firth", ["MLE", "Results"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("lesson", "change", "cause"),
    [
        (PROBIT, lambda rows: np.where(rows.hours > 6, "yes", "no"), "hours now separates"),
        (ORDINAL, lambda rows: np.digitize(rows.hours, [3, 6, 9]) + 1, "hours now separates"),
        (ORDINAL, lambda rows: rows.stars.where(rows.group != "north", 1), "north now separates"),
        (ORDINAL, lambda rows: rows.stars.replace(2, 3), "no longer occurs"),
    ],
)
def test_data_with_no_maximum_is_named(opened, lesson, change, cause):
    book = opened(lesson)
    book.type_column(lesson.outcome, change(lesson.table()))
    assert_withheld(book, cause)
    assert_verify_names(book)


@pytest.mark.slow
@pytest.mark.parametrize("lesson", [PROBIT, ORDINAL])
def test_predictors_that_separate_together_never_earn_a_tick(opened, lesson):
    lesson = replace(lesson, predictors=("hours", "income"))
    book, matrix = opened(lesson), lesson.matrix(lesson.table())
    rise = matrix[:, 1:] @ [2, 0.5]
    ranked = np.sort(rise)
    cuts = np.array([ranked[at - 1 : at + 1].mean() for at in (10, 20, 30)])
    is_ordinal = lesson.sheets == "ordinal"
    outcome = np.digitize(rise, cuts) + 1 if is_ordinal else np.where(rise > cuts[1], "yes", "no")
    book.type_column(lesson.outcome, outcome)
    direction = np.append(cuts if is_ordinal else -cuts[1], [2, 0.5])
    for distance in (1, 4, 8, 30, 1_000):
        book.set_coefficients(direction / abs(rise[:, None] - cuts).min() * distance)
        assert TICK not in status_of(book)
    assert "No maximum exists" in status_of(book)


@pytest.mark.slow
def test_wild_coefficients_leave_the_probits_objective_exact(opened):
    book = opened(PROBIT)
    y, matrix = PROBIT.cases(PROBIT.table())
    for slope in (0.1, 0.5, 3, -70, 1e6):
        book.set_coefficients([0, slope, 0, 0])
        exact = log_ndtr((2 * y - 1) * slope * matrix[:, 1]).sum()
        assert book.values()["probit_1.log_likelihood"] == approx(exact, rel=1e-8)
        assert TICK not in status_of(book)
        assert_errors_only_in_rows(book)


@pytest.mark.slow
@pytest.mark.parametrize("lesson", [FIRTH, ORDINAL])
def test_wild_coefficients_lower_the_objective_and_never_spoil_it(opened, lesson):
    book, best = opened(lesson), lesson.fit(lesson.table())
    for factor in (3, -1, 60, -400, 1e6):
        book.set_coefficients(best.params * factor)
        assert book.values()[f"{lesson.key}.{OBJECTIVES[lesson.sheets]}"] < best.objective
        assert TICK not in status_of(book)
        assert_errors_only_in_rows(book)


def test_thresholds_that_cross_are_named(opened):
    book = opened(ORDINAL)
    book.set("ordinal_1.cut1", 9)
    assert "must rise" in status_of(book)
