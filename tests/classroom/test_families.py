"""A class set of the lesson beyond, whose students solve a probit, Firth and an ordinal model."""

from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit, ndtr

import xlbuild
from tests import students
from tests.books import Book, editing
from tests.families import fit_to_sheet, textbook_formulas
from tests.programs import libreoffice

pytestmark = pytest.mark.slow

KEYS = ("probit_1", "firth_2", "ordinal_3")


def make_class(size=1, level="solver", rules="rows = 80"):
    Path("lesson.toml").write_text(f'extends = "beyond"\n[class]\n{rules}')
    xlbuild.build_class("lesson.toml", students=size, level=level, seed=1, output="week")
    Path("in").mkdir()
    return sorted(Path("week/students").iterdir())


def answers_from(b):
    probit = [b[f"probit_1.b{at}"] for at in range(3)]
    rise = 25 * b["ordinal_3.b1"] + 50 * b["ordinal_3.b2"]
    return [
        b["mle_1.b1"] / probit[1],
        ndtr(np.dot(probit, [1, 25, 50])),
        np.exp(b["firth_2.b2"]),
        np.exp(5 * b["ordinal_3.b1"]),
        expit(b["ordinal_3.cut3"] - rise) - expit(b["ordinal_3.cut2"] - rise),
    ]


def hand_in(path, level="solver", slip=lambda book: None):
    values = Book(path)
    b = {f"mle_1.{name}": one for name, one in students.best_coefficients(values, "mle_1").items()}
    for key in KEYS:
        b |= fit_to_sheet(values, key)
    with editing(path, Path("in", path.name)) as book:
        if level == "formulas":
            students.write_formulas(book)
            for key in KEYS:
                for name, formula in textbook_formulas(book, key).items():
                    book.fill(f"{key}.{name}", formula)
        for name, value in b.items():
            book[name] = value
        for number, answer in enumerate(answers_from(b), 1):
            book[f"questions.answer{number}"] = float(f"{answer:.3g}")
        slip(book)
    return Path("in", path.name)


def lost_marks():
    (grade,) = xlbuild.grade("week", "in", output="out").grades
    return [mark.step for mark in grade.marks if mark.verdict != "right"]


def test_a_class_of_five_earns_full_marks():
    for path in make_class(5, rules=""):
        hand_in(path)
    grades = xlbuild.grade("week", "in", output="out").grades
    assert [(grade.score, grade.status) for grade in grades] == [(100, "graded")] * 5


def test_the_textbooks_formulas_earn_every_tick_and_mark():
    (path,) = make_class(level="formulas")
    blank = Book(path)
    assert not any(blank[f"{key}.all_right"] for key in KEYS)
    (saved,) = libreoffice([hand_in(path, "formulas")])
    book = Book(saved)
    assert [book[f"{key}.status"][0] for key in KEYS] == ["✔"] * 3
    assert xlbuild.verify(saved).solved
    assert lost_marks() == []


def test_an_untouched_workbook_earns_nothing():
    make_class()
    (grade,) = xlbuild.grade("week", "week/students", output="out").grades
    assert grade.score == 0


@pytest.mark.parametrize(
    ("name", "formula", "tab"),
    [
        ("probit_1.probability", "=1/(1+EXP(-{score}))", "Probit"),
        ("firth_2.penalised_log_likelihood", "=SUM({ll:all})", "Firth"),
        ("ordinal_3.logit2", "={cut2}+{b1}*{x1}+{b2}*{x2}", "Ordinal"),
    ],
)
def test_a_slip_is_charged_once_and_gets_no_tick(name, formula, tab):
    (path,) = make_class(level="formulas")
    handed_in = hand_in(path, "formulas", lambda book: book.fill(name, formula))
    (lost,) = lost_marks()
    assert lost.startswith(f"{tab}: ")
    (saved,) = libreoffice([handed_in])
    assert Book(saved)[f"{name.partition('.')[0]}.all_right"] is False


@pytest.mark.parametrize(
    ("key", "tab"), list(zip(KEYS, ["Probit", "Firth", "Ordinal"], strict=True))
)
def test_coefficients_short_of_the_maximum_lose_that_sheets_marks(key, tab):
    (path,) = make_class()
    with editing(hand_in(path)) as book:
        book[f"{key}.b1"] = 0.01
    (lost,) = lost_marks()
    assert lost.startswith(f"{tab}: ")


def test_simulated_outcomes_follow_the_ordinal_model():
    (path,) = make_class(rules='draw = "simulate"')
    hand_in(path)
    assert lost_marks() == []
    assert fit_to_sheet(Book(path), "ordinal_3")["ordinal_3.b1"] == pytest.approx(-0.066, abs=0.05)
