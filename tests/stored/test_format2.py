"""What an instructor can still do with work from format 2."""

import json
import shutil
from pathlib import Path

import pytest

import xlbuild
from tests.frozen.freeze_format2 import KEYS, solve_workbook
from tests.frozen.test_frozen import FORMAT_2

pytestmark = pytest.mark.slow

RESULTS = json.loads((FORMAT_2 / "results.json").read_bytes())
CLASSES = {
    "solver": {"level": "solver"},
    "formulas": {"level": "formulas", "draw": "simulate"},
    "same": {"draw": "same"},
}


@pytest.fixture(autouse=True)
def templates(in_scratch_folder):
    for name in ("lesson.toml", "plain.toml", "wording.toml", "study.csv"):
        shutil.copy(FORMAT_2 / name, name)


@pytest.mark.parametrize("names_lesson", [False, True])
@pytest.mark.parametrize("name", CLASSES)
def test_a_class_takes_a_late_student_and_keeps_its_scores_and_typed_marks(name, names_lesson):
    shutil.copytree(FORMAT_2 / "classes" / name, "week")
    shutil.copytree(FORMAT_2 / "marks" / name, "marks")
    Path("roster.csv").write_text("id,name\nlate,Student 9\n")
    options = {"lesson": "lesson.toml", **CLASSES[name]} if names_lesson else {}
    level = xlbuild.build_class(roster="roster.csv", output="week", **options).level
    stem = "lesson" if name == "same" else "lesson-late"
    paths = f"week/students/{stem}.xlsx", f"week/keys/{stem}-key.xlsx"
    target = Path("week/submissions/lesson-late.xlsx")
    solve_workbook(*paths, target, level, {"questions.answer4": None})
    *earlier, late = xlbuild.grade("week", "week/submissions", output="marks").grades
    assert [mark.step for mark in late.marks if mark.verdict != "right"] == ["Question 4"]
    for grade in earlier:
        expected = RESULTS[f"classes/{name}: {grade.id}"]
        assert (grade.score, grade.status) == (expected["score"], expected["status"])


@pytest.mark.parametrize("name", KEYS)
def test_the_templates_still_build_with_the_wording_that_was_exported(name):
    Path("both.toml").write_text('extends = ["plain.toml", "wording.toml"]')
    verdict = xlbuild.verify(xlbuild.build("both.toml", **KEYS[name]).key)
    frozen_models = xlbuild.verify(FORMAT_2 / "books" / f"{name}-key.xlsx").models
    assert verdict.solved
    for model, frozen in zip(verdict.models, frozen_models, strict=True):
        assert model.coefficients == pytest.approx(frozen.coefficients)
