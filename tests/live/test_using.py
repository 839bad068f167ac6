"""The sheets that use a fitted model follow edits, and so does the list of new cases."""

import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import xlbuild
from tests.books import Book
from tests.live.expectations import (
    TICK,
    assert_awaits_solver,
    assert_fits,
    assert_follows,
    assert_no_errors,
    assert_withheld,
)
from tests.live.lessons import Lesson
from tests.sheets import using
from tests.sheets.using import USING, fit_of, near

pytestmark = pytest.mark.slow

NAMES = ["hours", "income", "group"]
MIXED = Lesson("won", tuple(NAMES), f"mle,{USING}", rows=110)
GROUPED = Lesson("hits", ("hours",), f"mle,{USING}", rows=14, trials="tries")
LIST = Lesson("won", tuple(NAMES), "mle,predict")
FORMULA = "hours+income+group"
TAB, TOP = "New cases", 5


def scores(book):
    """The rows of the list that are not blank: the note, the probability and its interval."""
    values = book.values()
    names = "note", "probability", "probability_low", "probability_high"
    rows = zip(*(values[f"predict_1.list_{name}"] for name in names), strict=True)
    return [list(row) for row in rows if set(row) != {""}]


def assert_scored(rows, cases):
    predicted = fit_of(FORMULA, LIST.table()).get_prediction(cases).summary_frame()
    expected = predicted[["mean", "mean_ci_lower", "mean_ci_upper"]]
    assert [figure for row in rows for figure in row[1:]] == near(expected.to_numpy())


def paste(book, row, cases):
    book.office.call("paste", TAB, TOP + row, 0, cases.to_numpy(object).tolist())


def test_a_long_table_with_ties_is_counted_alike(opened):
    lesson = Lesson("won", ("hours",), "mle,classify,decide", rows=450)
    book = opened(lesson)
    book.delete_rows(3, 2)
    book.paste(448, lesson.table(5, seed=7))
    assert_follows(book, 453)


def test_the_long_auc_ranks_outliers_however_far_they_lie(opened):
    lesson = Lesson("won", ("hours",), "mle,classify", rows=450)
    book = opened(lesson)
    book.paste(450, pd.DataFrame({"won": [1, 1], "hours": [3e7, 3e7]}))
    won, hours = book.typed_rows().to_numpy(float).T
    pairs = stats.mannwhitneyu(hours[won == 1], hours[won == 0]).statistic
    assert book.values()["classify_1.auc"] == approx(pairs / won.sum() / (1 - won).sum())


def test_rows_come_and_go(opened):
    book = opened(MIXED)
    book.delete_rows(0, 2)
    book.insert_rows(20, MIXED.table(6, seed=7))
    book.empty(3, "hours")
    assert_awaits_solver(book)
    frame = assert_fits(book, 113, left_out=1)
    values, fit = book.values(), fit_of(FORMULA, frame)
    using.assert_decisions(values, fit.fittedvalues, frame.won)
    using.assert_average_effects(values, fit, frame, NAMES)
    using.assert_influence(values, fit, frame.index + TOP + 1)
    using.assert_bins_and_inflation(values, fit)
    assert xlbuild.verify(book.save()).sound
    book.type(5, "hours", "many")
    assert_withheld(book, "number")


def test_groups_come_and_go_as_in_a_fresh_build(opened):
    book = opened(GROUPED)
    book.delete_rows(0)
    book.paste(13, GROUPED.table(2, seed=7))
    fresh = Book(GROUPED.build("defaults", book.typed_rows().infer_objects()).key)
    for name in ("diagnostics_1.bins", "effects_1.start2"):
        book.set(name, fresh[name])
    assert_follows(book, 15)


def test_typed_payoffs_steps_and_bins(opened):
    book, frame = opened(MIXED), MIXED.table()
    worth = {"true_positive": 9.5, "false_positive": -4, "false_negative": -1, "true_negative": 0.3}
    for name, value in worth.items():
        book.set(f"decide_1.{name}", value)
    typed = {
        "start1": 2,
        "start2": 40_000,
        "start3": "west",
        "step2": -2_500,
        "pick": "income + step",
    }
    for name, value in typed.items():
        book.set(f"effects_1.{name}", value)
    book.set("diagnostics_1.bins", 7)
    values, fit = book.values(), fit_of(FORMULA, frame)
    using.assert_decisions(values, fit.fittedvalues, frame.won, tuple(worth.values()))
    using.assert_bins_and_inflation(values, fit)
    before = pd.DataFrame([[2, 40_000, "west"]], columns=NAMES)
    using.assert_step(values, 1, fit, before, before.assign(income=37_500))
    using.assert_step(values, 2, fit, before.assign(group="north"), before.assign(group="south"))
    assert values["effects_1.picked_ratio"] == approx(values["effects_1.odds_ratio"][1])
    for step in (0, 1e9, -1e9):
        book.set("effects_1.step1", step)
        assert_no_errors(book)
    book.set("effects_1.step1", "ten")
    assert_withheld(book, '"Step in hours"', ["Effects", "Steps", "Risks"])


def test_a_pasted_list_survives_deleting_and_inserting_rows(opened):
    book, cases = opened(LIST), LIST.table(200, seed=3)[NAMES]
    paste(book, 0, cases)
    assert_scored(scores(book), cases)
    for row in (199, 50, 0):
        book.office.call("delete", TAB, "Rows", TOP + row, 1)
    book.office.call("insert", TAB, "Rows", TOP, 2)
    paste(book, 0, cases[:1])
    assert_scored(scores(book), cases.drop([50, 199]))
    assert book.values()["predict_1.status3"].startswith(TICK)
    assert xlbuild.verify(book.save()).problems == []
    book.office.call("delete", TAB, "Rows", TOP, 300)
    assert scores(book) == []
    paste(book, 0, LIST.table(201, seed=4)[NAMES])
    assert_no_errors(book)
    assert len(scores(book)) == 200 and "runs past" in book.values()["predict_1.status2"]


def test_a_bad_cell_is_named_in_its_row_and_stops_no_other(opened):
    book, cases = opened(LIST), LIST.table()[NAMES][:8].astype(object)
    typed = cases.copy()
    typed.loc[1, "hours"], typed.loc[2, "group"], typed.loc[3, "income"] = "six", "*", ""
    typed.loc[5, "hours"] = cases.loc[5, "hours"] = 40
    typed.loc[6, "group"] = f" {cases.group[6].upper()} "
    paste(book, 0, typed)
    book.office.call("enter", TAB, TOP + 4, 1, "=1/0")
    assert_no_errors(book, but_on=[TAB])
    rows = scores(book)
    notes = [
        "Row 6",
        "A7: hours needs",
        "C8: group must be",
        "B9: income is empty",
        "B10: income needs",
        "A11: careful",
    ]
    assert [row[0][: len(note)] for row, note in zip(rows, notes, strict=False)] == notes
    assert {figure for row in rows[1:5] for figure in row[1:]} == {"–"}
    assert_scored([rows[0], *rows[5:]], cases.drop([1, 2, 3, 4]).infer_objects())
    assert "cannot be scored: 4" in book.values()["predict_1.status3"]
    assert xlbuild.verify(book.save()).problems == []


@pytest.mark.parametrize(
    "edit",
    [
        ("paste", TAB, TOP - 1, 0, [["income", "hours"], [50_000, 6]]),
        ("delete", TAB, "Rows", TOP - 1, 1),
        ("delete", TAB, "Columns", 1, 1),
    ],
)
def test_nothing_is_scored_under_the_wrong_headings(opened, edit):
    book = opened(LIST)
    book.office.call(*edit)
    assert_no_errors(book)
    assert scores(book) == [] and "lost its heading" in book.values()["predict_1.status3"]
    assert book.values()["predict_1.status"].startswith(TICK)
