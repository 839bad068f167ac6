"""What a class workbook tells its student, as LibreOffice works it out."""

from pathlib import Path

import numpy as np
import pytest

import xlbuild
from tests.books import Book, editing
from tests.live.office import OFFICE
from tests.programs import libreoffice
from tests.samples import simulated, write_lesson
from tests.students import solve, textbook_formulas, write_formulas

STUDENT = Path("week/students/lesson-s001.xlsx")
RIGHT, NOT_YET = "✔ right", "► not yet"
GROUPS = simulated(12).assign(n=9, passed=[2, 7, 1, 8, 3, 4, 6, 5, 5, 1, 7, 4])
EXERCISES = {
    "binary": ("", {}),
    "other": ('settings.probability = "other"', {}),
    "grouped": ("", {"data": GROUPS, "trials": "n", "predictors": "hours"}),
    "multinomial": ("", {"outcome": "group", "predictors": "hours", "sheets": "multinomial"}),
    "intercept": ("", {"predictors": ""}),
    "wide": ("", {"predictors": "hours,income,group"}),
}
HINTS = {
    "logit": "The intercept, plus each slope",
    "odds": "Undo the log",
    "probability": "3 chances in 4",
    "actual": "what really happened",
    "ll": "The natural log of the probability",
}


def make_class(text="", level="formulas", **options):
    lesson = write_lesson(text)
    xlbuild.build_class(lesson, students=1, level=level, seed=1, output="week", **options)


def saved(edits):
    """Each edit of the student's file, by its name, once LibreOffice has saved it."""
    for name, edit in edits.items():
        with editing(STUDENT, f"{name}.xlsx") as book:
            edit(book)
    paths = libreoffice([f"{name}.xlsx" for name in edits])
    return {path.stem: Book(path) for path in paths}


@pytest.mark.slow
@pytest.mark.parametrize("exercise", EXERCISES)
def test_a_tick_shows_only_over_a_right_column_and_green_only_at_the_right_maximum(exercise):
    text, options = EXERCISES[exercise]
    make_class(text, **options)
    blank, sheet = Book(STUDENT), "multinomial_1" if exercise == "multinomial" else "mle_1"
    formulas = textbook_formulas(blank, sheet, exercise == "other")
    columns = [name for name in formulas if name != "log_likelihood"]

    def unsolved(book):
        write_formulas(book, sheet, exercise == "other")

    def solved(book):
        unsolved(book)
        solve(book, blank, sheet)

    def slipped_in(name):
        def slip(book):
            solved(book)
            book.cells(f"{sheet}.{name}")[-1].value += "+0.01"

        return slip

    def half_filled(book):
        solved(book)
        book.cells(f"{sheet}.ll")[-1].value = None

    edits = {"unsolved": unsolved, "solved": solved, "half": half_filled}
    edits["numbers"] = lambda book: solve(book, blank, sheet)
    books = saved(edits | {name: slipped_in(name) for name in formulas})

    def ticks(book):
        return {name: book[f"{sheet}.tick_{name}"] for name in columns}

    assert not any(ticks(blank).values()) and not any(ticks(books["numbers"]).values())
    assert set(ticks(books["solved"]).values()) == {RIGHT}
    unsolved_tick = "intercept is 0" if exercise == "intercept" else RIGHT
    assert set(ticks(books["unsolved"]).values()) == {unsolved_tick}
    assert ticks(books["half"])["ll"] == NOT_YET
    for at, name in enumerate(columns):
        found = list(ticks(books[name]).values())
        assert found[: at + 1] == [RIGHT] * at + [NOT_YET], name
    green = [name for name, book in books.items() if book[f"{sheet}.status"].startswith("✔")]
    assert green == ["solved"]
    assert "Not at the maximum" in books["unsolved"][f"{sheet}.status"]
    for name in columns:
        tick, column = blank.cells(f"{sheet}.tick_{name}")[0], blank.cells(f"{sheet}.{name}")[0]
        assert tick.column == column.column and 0 < column.row - tick.row <= 5
        assert len(blank.header(f"{sheet}.tick_{name}").value) > 20


@pytest.mark.parametrize("predictors", ["", "hours", "hours,income,group"])
def test_each_hint_stands_over_its_column(predictors):
    make_class(predictors=predictors)
    book = Book(STUDENT)
    for name, words in HINTS.items():
        hint = book.header(f"mle_1.tick_{name}")
        assert words in hint.value and hint.column == book.cells(f"mle_1.{name}")[0].column


SWITCHES = {
    "hints": lambda book: "Undo the log" in book.text() or "Hint" in book.text(),
    "ticks": lambda book: "mle_1.tick_odds" in book or RIGHT in book.text(),
    "status": lambda book: "t the maximum" in f"{book['mle_1.status']} {book['mle_1.status2']}",
    "readings": lambda book: "multiplies the odds" in book.text(),
}


@pytest.mark.slow
@pytest.mark.parametrize("switch", SWITCHES)
def test_each_switch_turns_off_what_it_says_and_nothing_else(switch):
    make_class(f"show.{switch} = false")
    book = saved({"done": lambda book: (write_formulas(book), solve(book, Book(STUDENT)))})["done"]
    assert [name for name, shows in SWITCHES.items() if not shows(book)] == [switch]
    assert xlbuild.grade("week", "resaved", output="out").grades[0].score == 100


@pytest.mark.slow
def test_changed_data_is_said_plainly_but_sorted_rows_are_no_change():
    frame = simulated().assign(passed=lambda frame: (frame.passed == "yes") * 1)
    make_class(level="solver", data=frame, predictors="hours,group")
    blank = Book(STUDENT)
    order = np.argsort(blank["data.v1"], kind="stable").tolist()

    def put(name, row, value):
        return lambda book: setattr(book.cells(name)[0].offset(row), "value", value)

    def sort(*names):
        def by_hours(book):
            for name in names:
                book[name] = [blank[name][row] for row in order]

        return by_hours

    def typed_below(book):
        for name in ("data.v0", "data.v1", "data.v2"):
            put(name, 80, blank[name][0])(book)

    books = saved(
        {
            "value": put("data.v1", 5, blank["data.v1"][5] + 0.1),
            "outcome": put("data.v0", 5, 1 - blank["data.v0"][5]),
            "level": put("data.v2", blank["data.v2"].index("west"), "north"),
            "text": put("data.v0", blank["data.v0"].index(0), "0"),
            "emptied": put("data.v0", blank["data.v0"].index(0), None),
            "below": typed_below,
            "alone": sort("data.v1"),
            "whole": sort("data.v0", "data.v1", "data.v2"),
        }
    )
    whole = books.pop("whole")
    assert whole["data.status"].startswith("✔") and "run Solver" in whole["mle_1.status"]
    for name, book in books.items():
        for status in ("data.status", "mle_1.status", "mle_1.status2"):
            assert "Your data was changed" in book[status], (name, status)


@pytest.mark.slow
def test_so_is_a_row_that_was_inserted_or_deleted(tmp_path):
    make_class(level="solver")
    blank = Book(STUDENT)
    top, case = blank.cells("data.v0")[0].row - 1, [blank[f"data.v{at}"][0] for at in range(3)]
    edits = [[("delete", "Data", "Rows", top + row, 1)] for row in (0, 40, 79)]
    edits += [
        [("insert", "Data", "Rows", top + row, 1), ("paste", "Data", top + row, 0, [case])]
        for row in (0, 40)
    ]
    for number, steps in enumerate(edits):
        OFFICE.call("open", str(STUDENT.resolve()))
        for step in steps:
            OFFICE.call(*step)
        Path(f"in{number}").mkdir()
        OFFICE.call("save", str(tmp_path / f"in{number}" / STUDENT.name))
    for number, steps in enumerate(edits):
        book = Book(Path(f"in{number}", STUDENT.name))
        for status in ("data.status", "mle_1.status", "mle_1.status2"):
            assert "Your data was changed" in book[status], (steps, status)
        (grade,) = xlbuild.grade("week", f"in{number}", output=f"out{number}").grades
        # A row above all those that were drawn enters no fit, so it is not held against anyone.
        is_above = steps[0][:4] == ("insert", "Data", "Rows", top)
        assert grade.status == ("graded" if is_above else "changed data"), steps


@pytest.mark.slow
@pytest.mark.parametrize("level", ["solver", "formulas"])
def test_a_blanked_confidence_level_costs_no_marks(level):
    make_class('questions = [{ text = "The AIC?", answer = "={aic}" }]', level)
    answer = Book("week/keys/lesson-s001-key.xlsx")["questions.answer1"]

    def work(book):
        if level == "formulas":
            write_formulas(book)
        solve(book, Book(STUDENT))
        book["questions.answer1"], book["mle_1.confidence"] = answer, None

    def work_by_formula(book):
        work(book)
        book.fill("questions.answer1", "={mle_1.aic}")

    books = saved({"typed": work, "linked": work_by_formula})
    assert "needs a number" in books["typed"]["mle_1.status2"]
    for name in books:
        Path(name).mkdir()
        Path(f"resaved/{name}.xlsx").rename(f"{name}/work.xlsx")
        (grade,) = xlbuild.grade("week", name, output=f"out-{name}").grades
        assert (grade.score, grade.status) == (100, "graded"), name
