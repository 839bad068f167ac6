"""What an instructor can still do with work from format 1."""

import json
import shutil
from pathlib import Path

import pytest
from openpyxl.workbook.defined_name import DefinedName

import xlbuild
from tests.books import Book, editing
from tests.frozen.freeze_format1 import BOOKS, CLASSES
from tests.frozen.test_frozen import FORMAT_1
from tests.students import solve, write_formulas

pytestmark = pytest.mark.slow

RESULTS = json.loads((FORMAT_1 / "results.json").read_text())


@pytest.fixture(autouse=True)
def templates(in_scratch_folder):
    for name in ("lesson.toml", "plain.toml", "wording.toml", "study.csv"):
        shutil.copy(FORMAT_1 / name, name)


@pytest.mark.parametrize("names_lesson", [False, True])
@pytest.mark.parametrize("name", CLASSES)
def test_a_folder_takes_a_late_student_and_grades_old_and_new_work(name, names_lesson):
    lesson, options = CLASSES[name]
    shutil.copytree(FORMAT_1 / "classes" / name, "week")
    Path("roster.csv").write_text("id,name\nlate,Student 9\n")
    again = {"lesson": lesson, **options} if names_lesson else {}
    xlbuild.build_class(roster="roster.csv", output="week", **again)
    stem, sheet = f"{Path(lesson).stem}-late", "multinomial_1" if name == "three" else "mle_1"
    blank, key = Path(f"week/students/{stem}.xlsx"), Book(f"week/keys/{stem}-key.xlsx")
    with editing(blank, f"week/submissions/{stem}.xlsx") as book:
        if options["level"] == "formulas":
            write_formulas(book, sheet, shows_other=name == "other")
        solve(book, Book(blank), sheet)
        for answer in (f"questions.answer{number}" for number in (1, 2, 3)):
            if answer in book:
                book[answer] = key[answer]
    Path("alone").mkdir()
    shutil.copy("week/class.json", "alone")
    *early, late = xlbuild.grade("alone", "week/submissions", output="out").grades
    assert (late.id, late.score, late.status) == ("late", 100, "graded")
    assert len(early) >= 3
    for grade in early:
        frozen = RESULTS[f"classes/{name}: {grade.id}"]
        marks = [f"{mark.step}: {mark.verdict} of {mark.points:g}" for mark in grade.marks]
        assert {"score": grade.score, "status": grade.status, "marks": marks} == frozen


@pytest.mark.parametrize("name", BOOKS)
def test_the_templates_still_build_with_the_wording_that_was_exported(name):
    lesson, options = BOOKS[name]
    Path("both.toml").write_text(f'extends = ["{lesson}", "wording.toml"]')
    (frozen,) = xlbuild.verify(FORMAT_1 / "books" / f"{name}-key.xlsx").models
    for template in (lesson, "both.toml"):
        verdict = xlbuild.verify(xlbuild.build(template, **options).key)
        assert verdict.solved
        assert verdict.models[0].coefficients == pytest.approx(frozen.coefficients)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("mle_1.odds", 0.5, "typed value"),
        ("mle_1.odds", "=EXP({logit:next})", "should give"),
        ("ols1_1.log_odds", "=LN({nudged:next}/(1-{nudged:next}))", "out of step"),
    ],
)
def test_a_tampered_key_is_not_sound(name, content, words):
    with editing(FORMAT_1 / "books" / "every-key.xlsx", "tampered.xlsx") as book:
        book.cells(name)[7].value = book.spell(content, name, 7) if content != 0.5 else content
    verdict = xlbuild.verify("tampered.xlsx")
    assert not verdict.sound
    assert verdict.problems[0].cell.replace("'", "") == book.where(name, 7)
    assert words in verdict.problems[0].message


@pytest.mark.parametrize("name", ["cutoff", "nudge", "epsilon", "b7", "trials"])
def test_a_templates_own_cell_may_have_a_name_that_other_sheets_use(name):
    with editing(FORMAT_1 / "books" / "lesson-key.xlsx", "renamed.xlsx") as book:
        names, own = book.workbook.defined_names, f"xlbuild_mle_1_{name}"
        book["mle_1.brier"] = "=2+3"
        names[own] = DefinedName(own, attr_text=names.pop("xlbuild_mle_1_brier").attr_text)
    assert xlbuild.verify("renamed.xlsx").solved
