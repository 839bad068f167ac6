"""Predictors with a few values 1e3 to 1e9 times the rest. All data is simulated."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import assume, given
from hypothesis import strategies as st
from pytest import approx
from scipy.optimize import brentq
from scipy.special import expit

import xlbuild
from tests.books import Book, editing
from tests.families import ordinal_fit, probit_fit
from tests.programs import libreoffice, recalculated, solve_in_gnumeric
from xlbuild.stats import logistic

pytestmark = pytest.mark.slow

CASES = Path(__file__).parent / "cases"
SLOPES = {"outliers_1e5.csv": 0.811652, "outlier_1e7.csv": 0.779524}


def simulate(seed, exponent, outliers):
    """`outliers` gives the sign of x, and y, in the first rows."""
    random = np.random.default_rng(seed)
    x = random.normal(5, 2, 60).round(1)
    merit = 0.8 * (x - 5) + random.logistic(size=60)
    for row, (sign, y) in enumerate(outliers):
        x[row], merit[row] = sign * random.integers(3, 10) * 10.0**exponent, 4 * y - 2
    return pd.DataFrame({"x": x, "y": (merit > 0) * 1, "grade": np.digitize(merit, [-1, 1]) + 1})


def solve_score_equations(x, y):
    """By bracketing, which no outlier can upset."""

    def get_residuals(intercept, slope):
        logits = intercept + slope * x
        return np.where(y == 1, expit(-logits), -expit(logits))

    def find_intercept(slope):
        return brentq(lambda value: get_residuals(value, slope).sum(), -1e3, 1e3, xtol=1e-14)

    def get_score(slope):
        return get_residuals(find_intercept(slope), slope) @ x

    slope = brentq(get_score, -20, 20, xtol=1e-22, maxiter=500)
    return [find_intercept(slope), slope]


def build(data, **options):
    return xlbuild.build(data=data, **{"outcome": "y", "predictors": "x"} | options)


@pytest.mark.parametrize("name", SLOPES)
def test_the_default_sheets_build_with_the_right_slope(name):
    built = build(CASES / name)
    assert built.models[0].coefficients["x"] == approx(SLOPES[name], abs=1e-6)
    assert Book(built.key)["mle_1.b1"] == approx(SLOPES[name], abs=1e-6)
    assert Book(built.key)["mle_1.status"].startswith("✔")
    verdict = xlbuild.verify(built.key)
    assert (verdict.problems, verdict.solved) == ([], True)


@given(
    st.integers(0, 2**32),
    st.integers(3, 9),
    st.lists(st.tuples(st.sampled_from([-1, 1]), st.integers(0, 1)), min_size=1, max_size=3),
)
def test_the_fit_agrees_with_scipy(seed, exponent, outliers):
    frame = simulate(seed, exponent, outliers)
    x, y = frame.x.to_numpy(), frame.y.to_numpy()
    assume(x[3:][y[3:] == 0].max() > x[3:][y[3:] == 1].min() + 1)
    fit = logistic.fit(sm.add_constant(x), np.eye(2)[y])
    assert fit == approx(solve_score_equations(x, y), rel=1e-6, abs=1e-7 / 10**exponent)


@pytest.mark.parametrize("exponent", [3, 6, 9])
@pytest.mark.parametrize("outliers", [[(1, 1)], [(-1, 0), (1, 1), (1, 1)], [(1, 0)], [(-1, 1)]])
def test_libreoffice_gives_the_key_its_tick(exponent, outliers):
    frame = simulate(exponent, exponent, outliers)
    built = build(frame, sheets="mle,irls,ols1,compare")
    expected = solve_score_equations(frame.x.to_numpy(), frame.y.to_numpy())
    assert list(built.models[0].coefficients.values()) == approx(expected, rel=1e-6, abs=0)
    book = Book(recalculated(built.key)[0])
    assert book["mle_1.status"].startswith("✔") and book["irls_1.status"].startswith("✔")
    assert book["irls_1.se"] == approx(Book(built.key)["mle_1.se"], rel=1e-4)


@pytest.mark.parametrize("exponent", [3, 6, 9])
@pytest.mark.parametrize("sheet", ["probit", "ordinal", "multinomial"])
def test_an_outlier_that_agrees_with_the_fit_changes_nothing(sheet, exponent):
    frame = simulate(1, exponent, [(1, 1)])
    built = build(frame, sheets=sheet, outcome="y" if sheet == "probit" else "grade")
    y, grades = frame.y.to_numpy()[1:], frame.grade.to_numpy()[1:] - 1
    design = sm.add_constant(frame.x.to_numpy()[1:])
    expected = {
        "probit": lambda: probit_fit(y, design).objective,
        "ordinal": lambda: ordinal_fit(grades, design).objective,
        "multinomial": lambda: sm.MNLogit(grades, design).fit(disp=0).llf,
    }[sheet]()
    book = Book(recalculated(built.key)[0])
    assert book[f"{sheet}_1.status"].startswith("✔")
    assert book[f"{sheet}_1.log_likelihood"] == approx(expected)
    assert sum(book[f"{sheet}_1.ll"]) == approx(expected)


@pytest.mark.parametrize("name", SLOPES)
def test_coefficients_to_four_decimals_are_not_reported_as_separation(name):
    built = build(CASES / name)
    key = Book(built.key)
    with editing(built.student, "typed.xlsx") as book:
        for field in ("mle_1.b0", "mle_1.b1"):
            book[field] = round(key[field], 4)
    assert Book(libreoffice(["typed.xlsx"])[0])["mle_1.status"].startswith("✔")


@pytest.mark.parametrize("name", SLOPES)
def test_gnumeric_solves_the_student_copy(name):
    solved = Book(solve_in_gnumeric(build(CASES / name).student, "MLE"))
    assert solved["mle_1.b1"] == approx(SLOPES[name], abs=1e-3)
    assert solved["mle_1.status"].startswith("✔")
