"""However cases are counted, sheets, edits and classes treat them as those cases one by one."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx

import xlbuild
from tests.books import Book, editing
from tests.programs import disagreements, libreoffice, recalculated, solve_in_gnumeric
from tests.students import write_formulas

pytestmark = pytest.mark.slow

RANDOM = np.random.default_rng(8)
CASES = pd.DataFrame({"dose": RANDOM.integers(1, 7, 400), "sex": RANDOM.choice([*"fm"], 400)})
CASES["score"] = np.digitize(CASES.dose * 0.5 + RANDOM.logistic(size=400), [1, 2.5])
CASES["y"] = (CASES.score == 2).astype(int)
GROUPS = pd.crosstab([CASES.dose, CASES.sex], CASES.score).set_axis([*"abc"], axis=1).reset_index()
GROUPS = GROUPS.assign(n=GROUPS.a + GROUPS.b + GROUPS.c, rest=GROUPS.a + GROUPS.b)
GROUPS["share"] = (GROUPS.c / GROUPS.n).round(3)
TABLE = CASES.groupby(["dose", "sex"]).score.value_counts().unstack(fill_value=0).stack()
TABLE = TABLE.rename("n").reset_index()
TWO = {
    "weight": {"data": TABLE, "outcome": "score", "event": ">=2", "weight": "n"},
    "failures": {"data": GROUPS, "outcome": "c", "failures": "rest"},
    "share": {"data": GROUPS, "outcome": "share", "trials": "n"},
    "one of three columns": {"data": GROUPS, "outcome": "a,b,c", "event": "c"},
    "comparison": {"data": CASES, "outcome": "score", "event": ">1"},
}
THREE = {
    "three by weight": {"data": TABLE, "outcome": "score", "weight": "n", "sheets": "multinomial"},
    "three columns": {"data": GROUPS, "outcome": "a,b,c"},
}
TERMS = "ln(dose)*sex"
FIT = smf.logit("y ~ np.log(dose)*sex", CASES).fit(disp=0, tol=1e-12)


@pytest.mark.parametrize("way", TWO)
def test_every_sheet_gives_what_the_cases_give(way):
    options = {"predictors": TERMS, "sheets": "mle,irls,ols1,compare,classify,confounding"}
    counted = Book(xlbuild.build(output="counted", **options, **TWO[way]).key)
    single = Book(xlbuild.build(data=CASES, outcome="y", **options).key)
    assert counted["mle_1.bic"] == approx(FIT.bic) and counted["mle_1.cases"] == 400
    names = [
        "mle_1.se",
        "irls_1.se",
        "ols1_1.se",
        "compare_1.lr",
        "classify_1.auc",
        "confounding_1.se1",
    ]
    for name in names + ["classify_1.hl"] * (way == "weight"):
        assert counted[name] == approx(single[name], abs=1e-7)


@pytest.mark.parametrize("way", THREE)
def test_counts_of_three_outcomes(way):
    made = xlbuild.build(predictors=TERMS, **THREE[way])
    fit = smf.mnlogit("score ~ np.log(dose)*sex", CASES).fit(disp=0, tol=1e-12)
    assert sorted(Book(made.key)["multinomial_1.se"]) == approx(sorted(np.ravel(fit.bse)))
    assert disagreements(made.key, recalculated(made.key)[0]) == {}
    solved = solve_in_gnumeric(
        xlbuild.build(predictors="dose", **THREE[way]).student, "Multinomial"
    )
    assert xlbuild.verify(solved).solved


def edited(way, changes):
    made = xlbuild.build(predictors=TERMS, sheets="irls,predict", force=True, **TWO[way])
    with editing(made.key, f"{way}.xlsx") as book:
        for place, row, value in changes:
            book.cells(f"data.v{place}")[row].value = value
    return f"{way}.xlsx"


def test_edited_counts_are_followed():
    paths = libreoffice(
        [edited("weight", [(1, 0, 0), (1, 2, 30)]), edited("failures", [(0, 0, 0), (1, 0, 0)])]
    )
    table = TABLE.assign(n=[0, TABLE.n[1], 30, *TABLE.n[3:]], y=(TABLE.score == 2) * 1)
    rows = table.loc[table.index.repeat(table.n)], CASES[(CASES.dose > 1) | (CASES.sex == "m")]
    for path, cases in zip(paths, rows, strict=True):
        fit = smf.logit("y ~ np.log(dose)*sex", cases).fit(disp=0)
        assert Book(path)["irls_1.log_likelihood"] == approx(fit.llf)
        assert xlbuild.verify(path).sound


def test_an_impossible_edit_is_named_and_withholds_the_figures():
    mistakes = {
        "weight": ((1, 2, 2.5), "Row 8 on the sheet Data needs its cases counted"),
        "share": ((0, 1, 1.2), "Row 7 on the sheet Data needs a share"),
        "failures": ((2, 3, 0), "Cell C9 on the sheet Data must be above 0"),
    }
    paths = libreoffice([edited(way, [change]) for way, (change, _) in mistakes.items()])
    for path, (_, words) in zip(paths, mistakes.values(), strict=True):
        book = Book(path)
        assert words in book["predict_1.status"] and book["irls_1.b1"] == "–"
        assert "#" not in book.text() and not xlbuild.verify(path).sound


@pytest.mark.parametrize("draw", ["resample", "simulate"])
@pytest.mark.parametrize("way", [*TWO, *THREE])
def test_a_class_keeps_its_cases_and_marks_right_work(way, draw):
    Path("lesson.toml").write_text(f"[class]\ndraw = '{draw}'")
    options = {"predictors": TERMS, "level": "formulas", **(TWO | THREE)[way]}
    xlbuild.build_class("lesson.toml", students=1, seed=1, output="week", **options)
    key, page = Book("week/keys/lesson-s001-key.xlsx"), "multinomial_1" if way in THREE else "mle_1"
    assert key[f"{page}.cases"] == 400 and key[f"{page}.log_likelihood"] != approx(FIT.llf)
    Path("in").mkdir()
    with editing("week/students/lesson-s001.xlsx", "in/lesson-s001.xlsx") as book:
        write_formulas(book, page)
        for name in (f"{page}.b{at}" for at in range(4) if f"{page}.b{at}" in book):
            book[name] = key[name]
    assert xlbuild.grade("week", "in", output="marks").grades[0].score == 100
