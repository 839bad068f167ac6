"""The sheets tell students to try other inputs, and let them sort. Neither may cost marks."""

from pathlib import Path

import numpy as np
import pytest

import xlbuild
from tests.books import Book, editing
from tests.classroom.work import fit_of, worked
from tests.samples import write_lesson

pytestmark = pytest.mark.slow

LESSON = """
sheets = ["mle", "classify", "predict", "diagnostics"]
questions = [{ text = "?", answer = "=%s" }]
"""


def students(answer, count):
    xlbuild.build_class(write_lesson(LESSON % answer), students=count, seed=1, output="week")
    for path in sorted(Path("week/students").iterdir()):
        worked(path, target=f"in/{path.name}")
        with editing(f"in/{path.name}") as book:
            yield book, path


def verdicts():
    return [one.marks[-1].verdict for one in xlbuild.grade("week", "in", output="out").grades]


def accuracy(path, cutoff):
    fit = fit_of(path)
    return round(float(np.mean((fit.predict() >= cutoff) == fit.model.endog)), 4)


def test_an_answer_is_not_lost_to_a_cutoff_that_was_tried():
    for at, (book, path) in enumerate(students("{classify.accuracy}", 4)):
        assert abs(accuracy(path, 0.5) - accuracy(path, 0.95)) > 0.02
        pointer = "=" + book.where("classify_1.accuracy")
        book["classify_1.cutoff"] = 0.95
        book["questions.answer1"] = [pointer, accuracy(path, 0.5), accuracy(path, 0.95), 0.111][at]
    assert verdicts() == ["right", "right", "review", "wrong"]


def test_a_formula_that_points_to_a_case_which_was_changed_again_goes_to_review():
    for at, (book, _) in enumerate(students("{p(hours=1, income=30000)}", 3)):
        if at < 2:
            book["predict_1.new1"], book["predict_1.new2"] = 1 + at, 30000
        book["questions.answer1"] = "=" + book.where("predict_1.probability")
    assert verdicts() == ["right", "review", "wrong"]


def test_a_row_number_is_not_lost_to_sorting():
    for at, (book, path) in enumerate(students("{diagnostics.top_data_row:1}", 3)):
        for name in ("data.v0", "data.v1", "data.v2"):
            book[name] = book[name][::-1]
        cooks = fit_of(path).get_influence().cooks_distance[0][::-1]
        row = Book(path).cells("data.v0")[int(cooks.round(9).argmax())].row
        pointer = "=" + book.where("diagnostics_1.top_data_row")
        book["questions.answer1"] = [pointer, row, 9999][at]
    assert verdicts() == ["right", "review", "wrong"]
