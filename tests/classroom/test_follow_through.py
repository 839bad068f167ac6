"""An error is charged once, and the feedback names its cause and gives the true answer."""

from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.optimize import minimize

import xlbuild
from tests.books import Book, editing
from tests.programs import libreoffice, solve_in_gnumeric
from tests.samples import simulated, write_lesson
from tests.students import numbered, write_formulas

pytestmark = pytest.mark.slow

BOX_LABEL = "Non-Negative"


def create_class(lesson, **options):
    xlbuild.build_class(lesson, students=1, seed=1, output="week", **options)
    (path,) = Path("week/students").iterdir()
    return path


def load_model(path, rows=slice(None)):
    book = Book(path)
    columns = [book[f"mle_1.x{index}"] for index in numbered(book, "mle_1.x")]
    design = sm.add_constant(np.column_stack(columns))
    return sm.Logit(np.array(book["mle_1.y"])[rows], design[rows])


def submit(path, coefficients=(), answers=(), formulas=None):
    """Save the work through LibreOffice, and return that workbook and its grade."""
    with editing(path, "work-s001.xlsx") as book:
        if formulas is not None:
            write_formulas(book, shows_other="carlberg" in path.name)
            for name, formula in formulas.items():
                book.fill(f"mle_1.{name}", formula)
        for index, value in enumerate(coefficients):
            book[f"mle_1.b{index}"] = float(value)
        for number, answer in enumerate(answers, 1):
            name = f"questions.answer{number}"
            book[name] = book.spell(answer, name) if isinstance(answer, str) else float(answer)
    (saved_path,) = libreoffice(["work-s001.xlsx"])
    (grade,) = xlbuild.grade("week", "resaved", output="out").grades
    return Book(saved_path), grade


def list_lost_items(grade):
    return [mark.item for mark in grade.marks if mark.verdict != "right"]


def get_solver_comments(grade):
    return " ".join(next(mark for mark in grade.marks if mark.item == "mle_1.solver").comments)


@pytest.mark.parametrize(
    ("name", "formula", "row_count", "divisor"),
    [("ll", "=LOG({actual})", 80, np.log(10)), ("log_likelihood", "=SUM({ll:1}:{ll:60})", 60, 1)],
)
def test_figures_that_follow_from_a_wrong_total_earn_their_points(
    name, formula, row_count, divisor
):
    names = ["log_likelihood", "log_likelihood", "deviance", "aic", "aic", "log_likelihood"]
    questions = "".join(f'[[questions]]\ntext = "?"\nanswer = "={{{name}}}"\n' for name in names)
    path = create_class(write_lesson(questions), level="formulas")
    fit = load_model(path, slice(row_count)).fit(disp=0)
    total = fit.llf / divisor
    typed = np.round([total, -2 * total, 6 - 2 * total], 3)
    answers = ["={mle_1.log_likelihood}", *typed, "={mle_1.aic}", total - 1]
    _, grade = submit(path, fit.params, answers, {name: formula})
    assert list_lost_items(grade) == [f"mle_1.{name}", "answer6"]
    for mark in grade.marks[-6:-1]:
        assert "follow-through" in mark.comments[0] and mark.expected in mark.comments[0]
    true_total = load_model(path).fit(disp=0).llf
    assert float(grade.marks[-6].expected) == pytest.approx(true_total)


def test_follow_through_from_reversed_signs_gives_the_true_answer():
    path = create_class("carlberg", level="formulas", draw="same")
    fit = load_model(path).fit(disp=0)
    reversed_outcome = {"actual": "=IF({y}=1,{probability},1-{probability})"}
    true_ratio = np.exp(fit.params[1])
    answers = [round(fit.llf, 3), round(1 / true_ratio, 4)]
    _, grade = submit(path, -fit.params, answers, reversed_outcome)
    total_mark, ratio_mark, _ = grade.marks[-3:]
    assert (total_mark.verdict, total_mark.comments) == ("right", [])
    assert ratio_mark.earned == ratio_mark.points
    feedback = next(Path("out/feedback").glob("*.txt")).read_text("utf-8")
    assert f"follow-through. The true answer is {true_ratio:.4f}" in feedback
    assert f"{fit.params[0]:.6g}" in get_solver_comments(grade)


@pytest.mark.parametrize("level", ["solver", "formulas"])
def test_the_non_negative_box_is_named_though_the_saved_model_has_it_unticked(level):
    path = create_class("carlberg", level=level, draw="same")
    model = load_model(path)
    bounded = minimize(
        lambda b: -model.loglike(b),
        np.zeros(4),
        jac=lambda b: -model.score(b),
        bounds=[(0, None)] * 4,
    ).x
    assert np.sign(bounded).tolist() == [0, 0, 1, 1]
    assert Book(path).workbook["MLE"].defined_names["solver_neg"].attr_text == "2"
    assert BOX_LABEL not in Book(path)["mle_1.status"]
    formulas = {} if level == "formulas" else None
    book, grade = submit(path, bounded, [round(model.loglike(bounded), 3)], formulas)
    assert BOX_LABEL in book["mle_1.status"]
    assert BOX_LABEL in get_solver_comments(grade)
    assert get_solver_comments(grade).lower().count("run solver") == 1
    assert list_lost_items(grade) == ["mle_1.solver", "answer2", "answer3"]


def test_the_status_names_the_box_after_a_real_bounded_run():
    path = create_class("carlberg", draw="same", sheets="mle")
    assert BOX_LABEL in Book(solve_in_gnumeric(path, "MLE", non_negative=True))["mle_1.status"]


def test_typed_coefficients_at_zero_earn_no_follow_through():
    path = create_class("carlberg", draw="same")
    guess = np.array([0, 0, 0.006, 0.05])
    _, grade = submit(path, guess, [round(load_model(path).loglike(guess), 3), 1])
    assert grade.score == 0


@pytest.mark.parametrize(("sign", "is_blocked"), [(-1, True), (1, False)])
def test_the_box_is_named_at_the_start_only_if_it_would_stop_solver_there(sign, is_blocked):
    frame = simulated().assign(hours=lambda rows: sign * rows.hours)
    frame.loc[:25, "passed"] = "yes"
    path = create_class(write_lesson("", frame=frame), predictors="hours", draw="same")
    assert Book(path)["mle_1.b0"] > 0
    book, grade = submit(path)
    assert (BOX_LABEL in book["mle_1.status"]) == is_blocked
    assert (BOX_LABEL in get_solver_comments(grade)) == is_blocked


def test_an_answer_copied_before_running_solver_is_explained():
    path = create_class("carlberg", draw="same")
    start_total = round(Book(path)["mle_1.log_likelihood"], 4)
    _, grade = submit(path, answers=[start_total, 1.0, 0.123])
    assert grade.score == 0
    comments = [mark.comments[0] for mark in grade.marks[-3:]]
    assert ["before Solver" in comment for comment in comments] == [True, True, False]
    assert not any("rounded" in comment for comment in comments)


def test_a_reference_to_a_sheet_that_was_never_solved_earns_nothing():
    models = 'models = [{ predictors = ["hours", "income"] }, { predictors = ["hours"] }]\n'
    question = 'questions = [{ text = "?", answer = "={mle_2.aic}" }]'
    path = create_class(write_lesson(models + question))
    _, grade = submit(path, load_model(path).fit(disp=0).params, ["={mle_2.aic}"])
    assert list_lost_items(grade) == ["mle_2.solver", "answer1"]
