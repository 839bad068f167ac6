"""Work that was handed out does not depend on the sheets staying as they were."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

import xlbuild
from tests.books import Book, editing
from tests.samples import write_lesson
from tests.students import BINARY, TOTAL, solve
from xlbuild.sheets.catalogue import KINDS
from xlbuild.sheets.page import Page
from xlbuild.sheets.parts import rows
from xlbuild.stored.roles import Role
from xlbuild.workbook.description import lines

pytestmark = pytest.mark.slow

LESSON = """
sheets = ["mle", "ols1"]
questions = [{ text = "What is the odds ratio?", answer = "=EXP({b1})", points = 2 }]
"""


def one_more_cell(patch):
    kind = KINDS["mle"]

    def describe(page):
        sheets = kind.describe(page)
        doubled = page.calc("doubled", "2*{b0}", 2 * page.fit.coefficients[0], label="Doubled")
        sheets[0].results += lines(doubled)
        return sheets

    patch.setitem(KINDS, "mle", kind._replace(describe=describe))


def change_steps(patch, change):
    real = rows.likelihood_columns

    def changed(page, state, *arguments):
        columns = real(page, state, *arguments)
        change(page, state, columns)
        return columns

    patch.setattr(rows, "likelihood_columns", changed)


def renamed_field(patch):
    def rename(page, state, columns):
        for column in columns:
            column.name = {"actual": "happened"}.get(column.name, column.name)
            column.formula = column.formula.replace("{actual}", "{happened}")

    change_steps(patch, rename)


def another_step(patch):
    def add(page, state, columns):
        other = page.calc("complement", "1-{probability}", state.probabilities[:, 0])
        columns.insert(3, other.tagged(Role.PROBABILITY, 0).falling_back_to(None))

    change_steps(patch, add)


def changed_default(patch):
    """As if a release showed the other outcome's probability, and nudged by more."""
    usual = {"probability": "other", "nudge": 0.01}
    changed = property(lambda page: replace(page.book.template.settings, **usual))
    patch.setattr(Page, "settings", changed)


NEW_FORMULAS = {
    one_more_cell: {},
    renamed_field: {"actual": None, "happened": BINARY["actual"], "ll": "=LN({happened})"},
    another_step: {"complement": "=1/(1+{odds})"},
}


def hand_in(student, slip=False, **changes):
    path = Path(f"week/students/lesson-{student}.xlsx")
    formulas = {"logit": "={b0}+{b1}*{x1}+{b2}*{x2}"} | BINARY | TOTAL | changes
    Path("in").mkdir(exist_ok=True)
    with editing(path, Path("in", path.name)) as book:
        for name, formula in formulas.items():
            if formula:
                book.fill(f"mle_1.{name}", formula)
        solve(book, Book(path))
        book["questions.answer1"] = float(np.exp(book["mle_1.b1"]))
        if slip:
            book.cells("mle_1.ll")[3].value = -0.5


def grades():
    shutil.rmtree("out", ignore_errors=True)
    return xlbuild.grade("week", "in", output="out").grades


@pytest.fixture
def made():
    xlbuild.build_class(write_lesson(LESSON), students=2, level="formulas", seed=1, output="week")
    hand_in("s001")
    hand_in("s002", slip=True)
    return xlbuild.build("lesson.toml")


@pytest.mark.parametrize("change", [*NEW_FORMULAS, changed_default])
def test_verdicts_and_grades_stay_the_same(made, monkeypatch, change):
    paths = [made.student, made.key, *sorted(Path("in").iterdir())]
    verdicts, before = [xlbuild.verify(path) for path in paths], grades()
    assert [one.sound for one in verdicts] == [True, True, True, False]
    assert [one.score for one in before] == [100, 90]
    change(monkeypatch)
    rebuilt = xlbuild.build("lesson.toml", output="changed").key
    assert Book(rebuilt).everything() != Book(made.key).everything()
    assert xlbuild.verify(rebuilt).solved
    assert [xlbuild.verify(path) for path in paths] == verdicts
    assert grades() == before


@pytest.mark.parametrize("change", NEW_FORMULAS)
def test_a_late_student_gets_the_new_sheets_and_everyone_is_graded_rightly(
    made, monkeypatch, change
):
    before = grades()
    change(monkeypatch)
    assert xlbuild.build_class(students=4, output="week").written == 2
    early, late = (Book(f"week/students/lesson-s00{number}.xlsx") for number in (1, 3))
    assert set(late.workbook.defined_names) - set(early.workbook.defined_names)
    hand_in("s003", **NEW_FORMULAS[change])
    hand_in("s004", slip=True, **NEW_FORMULAS[change])
    after, points = grades(), 11 if change is another_step else 10
    assert after[:2] == before
    assert [one.score for one in after[2:]] == [100, round(100 - 100 / points, 1)]
