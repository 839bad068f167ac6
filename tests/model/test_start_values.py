"""A student's copy never opens at the maximum. All data is simulated."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import xlbuild
from tests.books import Book
from tests.families import OBJECTIVES
from tests.model.submitting import grade_workbook
from tests.typing_in import type_into

WEAK_PREDICTOR = Path(__file__).parent / "cases" / "weak_predictor.csv"
SOLVER_SHEETS = ["mle", "probit", "firth", "ordinal", "multinomial"]


def get_options(sheet):
    """For data in which x has exactly no effect."""
    outcome_count = 3 if sheet in ("ordinal", "multinomial") else 2
    rows = [(y, x) for y in range(outcome_count) for x in range(1, 11)] * 2
    frame = pd.DataFrame(rows, columns=["y", "x"])
    return {"data": frame, "outcome": "y", "predictors": "x", "sheets": sheet}


def grade_untouched():
    return {grade_workbook(path) for path in Path("week/students").iterdir()}


@pytest.mark.slow
def test_a_weak_predictor_earns_marks_only_once_solved():
    options = {"data": WEAK_PREDICTOR, "outcome": "y", "predictors": "x"}
    xlbuild.build_class(**options, students=1, draw="same", output="week")
    assert grade_untouched() == {0}
    frame, (path,) = pd.read_csv(WEAK_PREDICTOR), Path("week/students").iterdir()
    fit = sm.Logit(frame.y, sm.add_constant(frame.x)).fit(disp=0)
    cells = [Book(path).cells(f"mle_1.b{index}")[0] for index in range(2)]
    type_into(path, "solved.xlsx", dict(zip(cells, fit.params.tolist(), strict=True)))
    assert grade_workbook("solved.xlsx") == 100


@pytest.mark.slow
@pytest.mark.parametrize("draw", ["same", "resample", "simulate"])
@pytest.mark.parametrize("sheet", SOLVER_SHEETS)
def test_an_untouched_workbook_earns_nothing(sheet, draw):
    xlbuild.build_class(**get_options(sheet), students=1, draw=draw, seed=1, output="week")
    assert grade_untouched() == {0}


@pytest.mark.parametrize(
    ("sheet", "predictors"), [*((sheet, "x") for sheet in SOLVER_SHEETS), ("mle", "")]
)
def test_a_student_copy_opens_without_a_tick(sheet, predictors):
    built = xlbuild.build(**get_options(sheet) | {"predictors": predictors})
    student, key = Book(built.student), Book(built.key)
    assert "✔" not in student[f"{sheet}_1.status"] and "✔" in key[f"{sheet}_1.status"]
    objective = f"{sheet}_1.{OBJECTIVES.get(sheet, 'log_likelihood')}"
    assert 0.05 <= key[objective] - student[objective] < 5


def test_a_chosen_start_at_the_maximum_is_replaced():
    Path("lesson.toml").write_text('[[models]]\npredictors = ["x"]\nstart = [0, 0]')
    built = xlbuild.build("lesson.toml", data=get_options("mle")["data"], outcome="y", sheets="mle")
    assert Book(built.student)["mle_1.log_likelihood"] < 40 * np.log(0.5) - 0.05
