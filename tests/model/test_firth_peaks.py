"""Firth's penalised likelihood with several peaks, against SciPy. All data is simulated."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.optimize import minimize
from scipy.special import expit

import xlbuild
from tests.books import Book, editing
from tests.model.submitting import grade_workbook
from tests.programs import libreoffice, solve_in_gnumeric
from tests.typing_in import type_into
from xlbuild.model.families import FirthModel
from xlbuild.stats import firth_peaks

CASES = Path(__file__).parent / "cases"
HIGHEST_PEAKS = {
    "firth_two_peaks.csv": [-1.940668, 0.077100, 0.412242],
    "firth_lower_peak.csv": [-3.536296, 0.520592, 0.151969],
}
OPTIONS = {"outcome": "y", "predictors": "a,b", "sheets": "firth"}


def compute_loss(coefficients, design, y):
    """Minus the penalised log likelihood, and its gradient."""
    logits = design @ coefficients
    p, weights = expit(logits), expit(logits) * expit(-logits)
    basis, triangle = np.linalg.qr(design * np.sqrt(weights + 1e-300)[:, None])
    penalty = np.log(abs(np.diag(triangle)) + 1e-300).sum()
    gradient = (y - p + (basis**2).sum(axis=1) * (0.5 - p)) @ design
    return -(y @ logits - np.logaddexp(0, logits).sum() + penalty), -gradient


def run_bfgs(start, design, y):
    return minimize(compute_loss, start, (design, y), jac=True, tol=1e-9)


def run_multistart(design, y, start_count=40):
    """The distinct local maxima, the highest first."""
    random, scales = np.random.default_rng(0), np.median(abs(design), axis=0) + 0.1
    sizes = 10 ** random.uniform(-1.5, 0.5, (start_count, 1))
    starts = sizes * random.normal(size=(start_count, len(scales))) / scales
    results = (run_bfgs(start, design, y) for start in starts)
    peaks = {round(result.fun, 4): result for result in results if abs(result.jac).max() < 1e-4}
    return [peaks[loss] for loss in sorted(peaks)]


def get_arrays(frame):
    return np.column_stack([np.ones(len(frame)), frame.a, frame.b]), frame.y.to_numpy()


def find_lower_peak():
    peak = run_bfgs(np.zeros(3), *get_arrays(pd.read_csv(CASES / "firth_lower_peak.csv"))).x
    assert peak[2] == approx(-0.066, abs=1e-3)
    return peak


def save_with_coefficients(path, coefficients, target="solved.xlsx"):
    book = Book(path)
    cells = [book.cells(f"firth_1.b{index}")[0] for index in range(3)]
    return type_into(path, target, dict(zip(cells, map(float, coefficients), strict=True)))


def get_coefficients(path):
    book = Book(path)
    return [book[f"firth_1.b{index}"] for index in range(3)]


def grade_coefficients(path, coefficients):
    return grade_workbook(save_with_coefficients(path, coefficients))


def build_class(name="firth_lower_peak.csv", **options):
    xlbuild.build_class(data=CASES / name, output="week", seed=1, **OPTIONS | options)
    return sorted(Path("week/students").iterdir())


@pytest.mark.slow
@pytest.mark.parametrize("name", HIGHEST_PEAKS)
def test_the_key_is_on_the_highest_peak_and_bfgs_reaches_it_from_the_start(name):
    built = xlbuild.build(data=CASES / name, **OPTIONS)
    assert get_coefficients(built.key) == approx(HIGHEST_PEAKS[name], abs=1e-6)
    assert Book(built.key)["firth_1.status"].startswith("✔")
    result = run_bfgs(get_coefficients(built.student), *get_arrays(pd.read_csv(CASES / name)))
    assert result.x == approx(HIGHEST_PEAKS[name], abs=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize(
    "seed", [*range(3), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(3, 40))]
)
def test_no_multistart_finds_a_higher_peak_in_skewed_data(seed):
    random = np.random.default_rng(seed)
    row_count, predictor_count = random.integers(12, 35), random.integers(1, 4)
    x = np.exp(random.normal(1, 1.6, (row_count, predictor_count))).round(1)
    merit = np.log(x + 0.1).sum(axis=1) + random.logistic(size=row_count)
    design, y = np.column_stack([np.ones(row_count), x]), (merit > np.median(merit)) * 1
    highest = firth_peaks.find_peaks(design, np.eye(2)[y])[0]
    assert compute_loss(highest, design, y)[0] <= run_multistart(design, y)[0].fun + 1e-7


def test_large_ordinary_data_needs_no_search(monkeypatch):
    random = np.random.default_rng(1)
    design = np.column_stack([np.ones(5_000), random.normal(size=(5_000, 4))])
    y = (design[:, 1] + random.logistic(size=5_000) > 0) * 1
    monkeypatch.delattr(firth_peaks, "_generate_starts")
    (peak,) = firth_peaks.find_peaks(design, np.eye(2)[y])
    assert peak == approx(run_bfgs(np.zeros(5), design, y).x, abs=1e-6)


@pytest.mark.slow
def test_a_lower_peak_gets_no_tick_and_the_advice_leads_to_the_highest():
    built = xlbuild.build(data=CASES / "firth_lower_peak.csv", **OPTIONS)
    (path,) = libreoffice([save_with_coefficients(built.student, find_lower_peak())])
    book, verdict = Book(path), xlbuild.verify(path)
    assert "✔" not in book["firth_1.status"] + book["firth_1.status2"]
    assert (verdict.problems, verdict.solved) == ([], False)
    advised = [float(text) for text in book["firth_1.status"].rpartition(":")[2].split(";")]
    solved = solve_in_gnumeric(save_with_coefficients(built.student, advised), "Firth")
    assert get_coefficients(solved) == approx(HIGHEST_PEAKS["firth_lower_peak.csv"], abs=1e-3)
    assert Book(solved)["firth_1.status"].startswith("✔") and xlbuild.verify(solved).solved


@pytest.mark.slow
def test_edited_skewed_rows_get_figures_but_no_tick():
    frame = pd.read_csv(CASES / "firth_lower_peak.csv")
    built = xlbuild.build(data=frame, **OPTIONS)
    frame.loc[0, "a"] = 0.9
    with editing(built.key, "edited.xlsx") as book:
        book["data.v1"] = frame.a.tolist() + [None] * (len(book.cells("data.v1")) - len(frame))
        for index, value in enumerate(run_multistart(*get_arrays(frame))[0].x):
            book[f"firth_1.b{index}"] = float(value)
    (path,) = libreoffice(["edited.xlsx"])
    book = Book(path)
    for status in (book["firth_1.status"], book["firth_1.status2"]):
        assert "may have a higher" in status and "✔" not in status
    assert all(isinstance(error, float) for error in book["firth_1.se"])
    assert xlbuild.verify(path).solved


def test_a_chosen_start_below_a_lower_peak_is_replaced():
    Path("lesson.toml").write_text('[[models]]\npredictors = ["a", "b"]\nstart = [0, 0, 0]')
    path = CASES / "firth_lower_peak.csv"
    built = xlbuild.build("lesson.toml", data=path, outcome="y", sheets="firth")
    result = run_bfgs(get_coefficients(built.student), *get_arrays(pd.read_csv(path)))
    assert result.x == approx(HIGHEST_PEAKS[path.name], abs=1e-5)


@pytest.mark.slow
def test_only_the_highest_peak_earns_marks():
    (path,) = build_class(students=1, draw="same")
    assert grade_coefficients(path, get_coefficients(path)) == 0
    assert grade_coefficients(path, find_lower_peak()) == 0
    assert grade_coefficients(path, HIGHEST_PEAKS["firth_lower_peak.csv"]) == 100


@pytest.mark.slow
def test_a_lower_peak_earns_marks_if_the_start_that_was_handed_out_lay_below_it(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(FirthModel, "start", FirthModel.get_default_start)
        (path,) = build_class(students=1, draw="same")
    assert grade_coefficients(path, find_lower_peak()) == 100


@pytest.mark.slow
def test_a_class_draws_again_where_there_are_several_peaks():
    for path in build_class(students=6, draw="resample"):
        book = Book(path)
        design = np.column_stack([np.ones(26), book["firth_1.x1"], book["firth_1.x2"]])
        assert len(run_multistart(design, np.array(book["firth_1.y"]))) == 1
