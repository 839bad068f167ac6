"""Figures, names and start values that the build's own check cannot vouch for."""

import json
from pathlib import Path

import numpy as np
import pytest
import statsmodels.formula.api as smf
from openpyxl.formula.tokenizer import Token, Tokenizer
from pytest import approx

import xlbuild
from tests.books import Book, editing
from tests.programs import libreoffice
from tests.samples import simulated
from xlbuild import limits

FRAME = simulated().assign(
    y=lambda frame: (frame.passed == "yes") * 1,
    children=[0, 0, 0, 1, 0, 0, 3, 0] * 10,
    term=[1, 2, 2, 1, 1] * 16,
)
UNNAMED = [["hours"], ["hours*children", "ln(income+1)"], []]


def build(predictors, sheets, lesson=None):
    options = {"outcome": "y", "predictors": predictors, "sheets": sheets, "room": 3}
    return xlbuild.build(lesson, data=FRAME, force=True, **options)


@pytest.mark.parametrize(("sheet", "fit"), [("mle", smf.logit), ("probit", smf.probit)])
def test_the_intercept_only_model_has_its_own_familys_intercept(sheet, fit):
    found = Book(build("hours", sheet).key)[f"{sheet}_1.null_intercept"]
    assert found == approx(fit("y ~ 1", FRAME).fit(disp=0).params.iloc[0])


@pytest.mark.slow
def test_a_crude_fit_that_has_not_settled_shows_no_ratio():
    row = int(FRAME.y.argmax())
    rest = smf.logit("y ~ hours + income", FRAME.drop(row)).fit(disp=0).params * [1, 1, 1_000]
    with editing(build("hours,income", "confounding").key, "edited.xlsx") as book:
        book.all_cells("data.v1")[row].value = 9_999_999
        for at, value in enumerate(rest):
            book[f"mle_1.b{at}"] = value
    book = Book(*libreoffice(["edited.xlsx"]))
    assert book["mle_1.status"].startswith("✔")
    assert book["confounding_1.ratio1"][0] == "–"
    assert book["confounding_1.status"].startswith("► The crude fit has not settled")


def test_a_coarse_epsilon_leaves_the_crude_ratio_alone():
    Path("coarse.toml").write_text("[settings]\nepsilon = 1\n")
    book = Book(build("hours,income", "confounding", "coarse.toml").key)
    slope = smf.logit("y ~ hours", FRAME).fit(disp=0).params.hours
    assert book["confounding_1.ratio1"][0] == approx(np.exp(slope))


@pytest.mark.slow
def test_tabs_call_unnamed_models_what_the_models_sheet_does():
    made = build(UNNAMED, "mle,models")
    names = Book(made.key)["models.model"]
    assert names == ["hours", "Model 2", "Intercept only"]
    assert made.sheets[:6:2] == [f"MLE {name}" for name in names]


@pytest.mark.slow
def test_cases_and_steps_start_whole_where_a_column_is():
    book = Book(build("children,term,hours", "predict,effects").key)
    assert [book[f"predict_1.new{at}"] for at in (1, 2, 3)] == [0, 1, 6.5]
    assert [book[f"effects_1.start{at}"] for at in (1, 2, 3)] == [0, 1, 6.5]
    assert [book[f"effects_1.step{at}"] for at in (1, 2, 3)] == [1, 1, 1]


@pytest.mark.slow
def test_a_folder_without_the_newer_fields_keeps_its_tabs_and_cases():
    FRAME.to_csv("rows.csv", index=False)
    options = {"outcome": "y", "predictors": UNNAMED[:2], "sheets": "mle,predict"}
    xlbuild.build_class(data="rows.csv", students=1, seed=1, output="week", **options)
    room = json.loads(Path("week/class.json").read_text())
    for model in room["study"]["models"]:
        del model["names_its_tabs"]
    for variable in room["study"]["design"]["variables"]:
        del variable["is_whole"]
    Path("week/class.json").write_text(json.dumps(room))
    xlbuild.build_class(data="rows.csv", students=2, output="week", **options)
    late = Book(*Path("week/students").glob("*s002.xlsx"))
    assert "MLE hours children + ln(income+" in late.workbook.sheetnames
    assert late["predict_2.new2"] % 1


def test_the_deepest_formula_stays_within_excels_64_levels():
    formula = "ABS(" * limits.FORMULA_NESTING + "{odds}" + ")" * limits.FORMULA_NESTING
    Path("deep.toml").write_text(f'[[columns]]\nsheet="mle"\nname="deep"\nformula="{formula}"\n')
    cell = Book(build("hours", "mle", "deep.toml").key, formulas=True).all_cells("mle_1.deep")[0]
    calls = [one for one in Tokenizer(cell.value).items if one.type == Token.FUNC]
    assert np.cumsum([1 if one.subtype == Token.OPEN else -1 for one in calls]).max() <= 64


def test_a_templates_own_interval_waits_for_the_maximum():
    Path("own.toml").write_text('[[cells]]\nsheet="mle"\nname="top"\nformula="{or_high.hours}"\n')
    made, fit = build("hours", "mle", "own.toml"), smf.logit("y ~ hours", FRAME).fit(disp=0)
    assert Book(made.key)["mle_1.top"] == approx(np.exp(fit.conf_int()[1].hours))
    assert Book(made.student)["mle_1.top"] == "–"
