"""A question tells work from none, and asks nothing that a student cannot see."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import xlbuild
from tests.books import Book, editing
from tests.classroom.work import fit_of, worked
from tests.samples import refusal, simulated, write_lesson
from tests.students import solve, write_formulas

PER_DOLLAR = '[[questions]]\ntext = "Odds ratio for one dollar?"\nanswer = "={or.income}"\n'


def per_dollar(decimals):
    return lambda fit: round(float(np.exp(fit.params[2] / 1000)), decimals)


@pytest.mark.slow
def test_an_odds_ratio_near_1_takes_only_an_answer_that_says_something():
    answers = [per_dollar(7), per_dollar(5), 1, 1.0004, 0.99, 1]
    xlbuild.build_class(write_lesson(PER_DOLLAR), students=6, seed=1, output="week")
    for number, answer in enumerate(answers, 1):
        b = [] if number == 6 else "best"  # an untouched sheet's odds ratio is 1
        worked(f"week/students/lesson-s00{number}.xlsx", [answer], b, f"in/{number}.xlsx")
    grades = xlbuild.grade("week", "in", output="out").grades
    assert [one.marks[1].verdict for one in grades] == ["right"] * 2 + ["wrong"] * 4
    assert "rounded too far" in grades[2].marks[1].comments[0]


@pytest.mark.slow
def test_a_display_of_1_counts_only_from_a_solved_sheet():
    frame = simulated().assign(income=lambda rows: rows.income * 10)
    lesson = write_lesson(f"settings.rescale = false\n{PER_DOLLAR}", frame=frame)
    xlbuild.build_class(lesson, students=2, seed=1, output="week")
    for own in ("s001", "s002"):
        path = f"week/students/lesson-{own}.xlsx"
        b = fit_of(path).params / [1, 1, 1000] if own == "s001" else []
        worked(path, [1], b, f"in/{own}.xlsx")
    assert [one.score for one in xlbuild.grade("week", "in", output="out").grades] == [100, 0]


@pytest.mark.parametrize(
    ("precision", "advice"),
    [("decimals = 3", "decimals = 6"), ("tolerance = 0.01", "tolerance = 0.000001")],
)
def test_a_stated_precision_that_says_nothing_is_refused(precision, advice):
    options = {"students": 3, "seed": 1, "output": "week"}
    assert advice in refusal(xlbuild.build_class, write_lesson(PER_DOLLAR + precision), **options)
    assert not Path("week/class.json").exists()
    xlbuild.build_class(write_lesson(PER_DOLLAR + advice), **options)


def asked():
    stored = json.loads(Path("week/class.json").read_text())
    return [question["text"] for question in stored["template"]["questions"]]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("lesson", "options", "count"),
    [
        ("medicine", {"level": "formulas"}, 4),
        ("medicine", {"sheets": "mle,effects"}, 5),
        ("marketing", {"level": "formulas"}, 0),
        ("penguins", {"sheets": "irls"}, 4),
    ],
)
def test_a_built_in_question_about_a_sheet_that_students_lack_is_not_asked(lesson, options, count):
    xlbuild.build_class(lesson, students=1, seed=1, output="week", **options)
    assert len(asked()) == count
    assert Book(f"week/students/{lesson}-s001.xlsx").text().count("Your answer") == count
    assert xlbuild.build_class(lesson, students=1, output="week", **options).written == 0


def test_an_instructors_own_question_about_such_a_sheet_stays():
    lesson = write_lesson('[[questions]]\ntext = "AUC?"\nanswer = "={classify.auc}"\n')
    options = {"sheets": "mle,classify", "level": "formulas"}
    made = xlbuild.build_class(lesson, students=1, output="week", **options)
    assert asked() == ["AUC?"] and any("by hand: 1" in note for note in made.notes)


@pytest.mark.slow
def test_a_folder_from_before_a_lesson_had_questions_takes_a_late_student():
    Path("penguins.toml").write_text('extends = "penguins"\nquestions = []')
    xlbuild.build_class("penguins.toml", sheets="mle", students=1, output="week")
    made = xlbuild.build_class("penguins", sheets="mle", students=2, output="week")
    assert (made.written, asked()) == (1, [])


def test_what_was_handed_out_is_not_refused_later():
    frame = simulated()
    frame.loc[3, ["hours", "passed"]] = 999, "yes"
    question = '[[questions]]\ntext = "Slope?"\nanswer = "=%s"\n'
    lesson = write_lesson(question % "{b.income}", frame=frame)
    xlbuild.build_class(lesson, missing="none", students=1, seed=1, output="week")
    stored = Path("week/class.json")
    stored.write_text(stored.read_text().replace("{b.income}", "{b2}"))
    lesson = write_lesson(question % "{b2}", frame=frame)
    assert "missing value" in refusal(xlbuild.build_class, lesson, students=1, output="new")
    assert xlbuild.build_class(lesson, students=2, output="week").students == 2


def tallied():
    frame = simulated(400).assign(hours=lambda rows: rows.hours // 3 * 3)
    return pd.crosstab(frame.passed, frame.hours).stack().rename("n").reset_index()


KINDS = {
    "holdout": {"holdout": "25%"},
    "weight": {"data": tallied(), "weight": "n", "predictors": "hours"},
    "terms": {"predictors": "hours,ln(income),hours:group"},
}
DEVIANCE = '[[questions]]\ntext = "Deviance?"\nanswer = "={deviance}"\n'


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sheets", "level", "draw"),
    [
        ("mle", "solver", "resample"),
        ("mle", "formulas", "simulate"),
        ("mle", "formulas", "same"),
        ("irls", "solver", "resample"),
    ],
)
@pytest.mark.parametrize("kind", KINDS)
def test_holdouts_weights_and_terms_are_marked(kind, sheets, level, draw):
    lesson = write_lesson(DEVIANCE, frame=simulated(160))
    options = {"sheets": sheets, "level": level, "draw": draw, **KINDS[kind]}
    xlbuild.build_class(lesson, students=2, seed=1, output="week", **options)
    handed_out = sorted(Path("week/students").iterdir())
    Path("in").mkdir()
    Path("in/lesson-s002.xlsx").write_bytes(handed_out[-1].read_bytes())
    deviance = Book(min(Path("week/keys").iterdir()))[f"{sheets}_1.deviance"]
    with editing(handed_out[0], "in/lesson-s001.xlsx") as book:
        if level == "formulas":
            write_formulas(book)
        if sheets == "mle":
            solve(book, Book(handed_out[0]))
        book["questions.answer1"] = round(deviance, 3)
    grades = xlbuild.grade("week", "in", output="out").grades
    assert [one.score for one in grades] == [100, 0], grades[0]
