"""The ticks that LibreOffice calculates agree with the grader's verdicts."""

from pathlib import Path

import pytest

import xlbuild
from tests.books import Book, editing
from tests.programs import libreoffice
from tests.samples import simulated, write_lesson
from tests.students import solve, write_formulas

COLUMNS = ["logit", "odds", "probability", "actual", "ll"]
RIGHT_FORMULAS = [
    ("logit", "={b0}+SUMPRODUCT({b1..b2},{x1..x2})"),
    ("odds", "=2.718^{logit}"),
    ("odds", "=2.72^{logit}"),
    ("odds", "=POWER(2.71828,{logit})"),
    ("odds", "=ROUND(EXP({logit}),4)"),
    ("probability", "=1/(1+2.718^(-{logit}))"),
    ("probability", "=ROUND({odds}/(1+{odds}),4)"),
    ("actual", "={probability}^{y}*(1-{probability})^(1-{y})"),
    ("ll", "=LOG({actual},2.718)"),
    ("ll", "=2.303*LOG({actual})"),
    ("log_likelihood", "=SUMPRODUCT(LN({actual:all}))"),
]
WRONG_FORMULAS = [
    ("logit", "={b0}+{b1}*{x1}"),
    ("logit", "={b1}*{x1}+{b2}*{x2}"),
    ("odds", "=2.7^{logit}"),
    ("odds", "=10^{logit}"),
    ("odds", "=ROUND(EXP({logit}),1)"),
    ("odds", None),  # the right values, pasted as constants
    ("probability", "=1/(1+{odds})"),
    ("actual", "={probability}"),
    ("ll", "=LOG({actual})"),
    ("log_likelihood", "=SUM({ll:1}:{ll:60})"),
    ("log_likelihood", "=ROUND(SUM({ll:all}),1)"),
    ("log_likelihood", None),
]


@pytest.mark.slow
@pytest.mark.parametrize("is_solved", [False, True])
def test_ticks_and_marks_agree_on_right_and_wrong_formulas(is_solved):
    cases = [*RIGHT_FORMULAS, *WRONG_FORMULAS]
    frame = simulated()
    frame.loc[0, ["hours", "passed"]] = 40, "yes"  # a large logit magnifies the error of 2.718
    lesson = write_lesson("", frame=frame)
    options = {"students": len(cases), "draw": "same", "level": "formulas"}
    xlbuild.build_class(lesson, output="week", **options)
    (handout,) = Path("week/students").iterdir()
    with editing(handout, "textbook.xlsx") as book:
        write_formulas(book)
        if is_solved:
            solve(book, Book(handout))
    textbook = Book(libreoffice(["textbook.xlsx"], "calculated")[0])
    paths = [f"lesson-s{number:03}.xlsx" for number in range(1, len(cases) + 1)]
    for path, (name, formula) in zip(paths, cases, strict=True):
        with editing("textbook.xlsx", path) as book:
            if formula:
                book.fill(f"mle_1.{name}", formula)
            else:
                book[f"mle_1.{name}"] = textbook[f"mle_1.{name}"]
    saved_paths = libreoffice(paths)
    grades = xlbuild.grade("week", "resaved", output="out").grades
    for case, path, grade in zip(cases, saved_paths, grades, strict=True):
        book, is_right = Book(path), case in RIGHT_FORMULAS
        verdicts = {mark.item.removeprefix("mle_1."): mark.verdict for mark in grade.marks[:-1]}
        charged = [name for name, verdict in verdicts.items() if verdict != "right"]
        assert charged == ([] if is_right else [case[0]]), case
        for name in COLUMNS:
            tick = book[f"mle_1.tick_{name}"]
            assert (tick == "► not yet") == (name in charged), (case, name)
            assert tick == "✔ right" or not is_right, (case, name)
        assert book["mle_1.all_right"] is is_right, case
        assert book["mle_1.status"].startswith("✔") == (is_right and is_solved), case
