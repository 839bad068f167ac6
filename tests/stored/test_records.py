"""The record in a workbook and the class file: their sizes, their damage, and their secrets."""

import base64
import json
import re
import shutil
import zlib
from pathlib import Path

import numpy as np
import pytest
from openpyxl.workbook.defined_name import DefinedName

import xlbuild
from tests.books import Book, editing, parts_of
from tests.frozen.test_frozen import FORMAT_1
from tests.samples import build_simulated, write_lesson
from tests.students import best_coefficients, write_formulas
from xlbuild.stored import hidden_sheet

QUESTION = 'questions = [{ text = "Odds ratio?", answer = "=EXP({b1})+7654" }]\n'
STUDENT, KEY = Path("week/students/lesson-s001.xlsx"), Path("week/keys/lesson-s001-key.xlsx")
KINDS_OF_CLASS = {
    "mle_1": {"sheets": "mle,irls,compare,classify,predict"},
    "multinomial_1": {"outcome": "group", "predictors": "hours", "sheets": "multinomial"},
}


def make_class(text="", **options):
    xlbuild.build_class(write_lesson(text), students=1, seed=1, output="week", **options)


def decoded_record(path):
    parts = "".join(Book(path)["record.text"][1:]).split(".")
    return [json.loads(zlib.decompress(base64.b64decode(part))) for part in parts]


def answers_in(text, sheet="mle_1"):
    """The numbers in a text that are, to four digits, a coefficient or the best log likelihood."""
    best = np.ravel(list(best_coefficients(Book(STUDENT), sheet).values()))
    answers = [*best, Book(KEY)[f"{sheet}.log_likelihood"]]
    numbers = map(float, re.findall(r"\d+\.\d+(?:[eE]-?\d+)?", text))
    return [one for one in numbers if np.isclose(one, np.abs(answers), rtol=1e-4, atol=0).any()]


@pytest.mark.slow
@pytest.mark.parametrize("over", [-1, 0, 1, 2, 7])
def test_a_record_just_over_a_cells_length_verifies(monkeypatch, over):
    length = len("".join(Book(build_simulated().key)["record.text"][1:]))
    monkeypatch.setattr(hidden_sheet, "USUAL_CHUNK", length - over)
    made = build_simulated()
    assert over < 1 or len(Book(made.key)["record.text"]) == 3
    assert xlbuild.verify(made.key).solved and xlbuild.verify(made.student).sound


def another_seed_text(stored):
    stored["students"][0]["draw"] += "0"


def another_pool(stored):
    stored["pool"][1] = [value + 1 for value in stored["pool"][1]]


def shorter_pool(stored):
    stored["pool"][1].pop()


def no_pool(stored):
    stored["pool"] = []


@pytest.mark.parametrize("damage", [another_seed_text, another_pool, shorter_pool, no_pool])
def test_a_class_file_that_draws_other_rows_stops_the_grading(cli, damage):
    make_class()
    stored = json.loads(Path("week/class.json").read_text())
    damage(stored)
    Path("week/class.json").write_text(json.dumps(stored))
    status, printed = cli("grade", "week", "week/students", "-o", "out")
    assert status == 2 and "from a backup" in printed, printed
    assert not Path("out").exists()


@pytest.mark.parametrize("change", [{"seed": 8}, "pool"])
def test_so_does_one_of_format_1(cli, change):
    shutil.copytree(FORMAT_1 / "classes" / "solver", "week")
    stored = json.loads(Path("week/class.json").read_text())
    another_pool(stored) if change == "pool" else stored.update(change)
    Path("week/class.json").write_text(json.dumps(stored))
    status, printed = cli("grade", "week", "week/submissions", "-o", "out")
    assert status == 2 and "from a backup" in printed, printed
    assert not Path("out").exists()


@pytest.mark.slow
@pytest.mark.parametrize("level", ["solver", "formulas"])
@pytest.mark.parametrize("sheet", KINDS_OF_CLASS)
def test_verify_and_check_give_away_no_answer(cli, sheet, level):
    make_class(level=level, **KINDS_OF_CLASS[sheet])
    with editing(STUDENT, "begun.xlsx") as book:
        if level == "formulas":
            write_formulas(book, sheet)
        names = book.cells(f"{sheet}.logit1" if "multi" in sheet else "mle_1.logit")[0].parent
        names.defined_names["solver_neg"] = DefinedName("solver_neg", attr_text="1")
    for command in ("verify", "check"):
        assert answers_in(cli(command, KEY, "--json")[1], sheet)
        for path in (STUDENT, "begun.xlsx"):
            printed = cli(command, path)[1] + cli(command, path, "--json")[1]
            assert answers_in(printed, sheet) == [], printed
    (diagnosis,) = xlbuild.check("begun.xlsx").sheets
    assert diagnosis.best is None and diagnosis.at_optimum is False
    assert {finding.kind for finding in diagnosis.findings} == {"non_negative", "not_optimal"}


def test_check_gives_none_away_from_format_1_or_without_the_hidden_sheet():
    make_class()
    with editing(STUDENT, "bare.xlsx") as book:
        book["record.text"] = None
    untouched = FORMAT_1 / "classes" / "solver" / "submissions" / "lesson-untouched.xlsx"
    for path in ("bare.xlsx", untouched):
        (diagnosis,) = xlbuild.check(path).sheets
        assert diagnosis.best is None and "do better" in diagnosis.findings[0].message


@pytest.mark.slow
@pytest.mark.parametrize("level", ["solver", "formulas"])
@pytest.mark.parametrize("sheet", KINDS_OF_CLASS)
def test_a_students_file_holds_no_answer_even_in_its_record(sheet, level):
    make_class(QUESTION if sheet == "mle_1" else "", level=level, **KINDS_OF_CLASS[sheet])
    everything = json.dumps(decoded_record(STUDENT)) + b"".join(parts_of(STUDENT).values()).decode()
    assert answers_in(json.dumps(decoded_record(STUDENT)), sheet) == []
    assert not re.search(r"\+7654\b", everything)
    shown = [value for value in Book(STUDENT).everything().values() if isinstance(value, float)]
    assert answers_in(" ".join(f"{value:.9f}" for value in shown), sheet) == []


@pytest.mark.slow
@pytest.mark.parametrize("sheet", KINDS_OF_CLASS)
def test_an_exercise_holds_none_of_the_formulas_that_it_asks_for(sheet):
    make_class(level="formulas", **KINDS_OF_CLASS[sheet])
    (rubric,) = next(iter(json.loads(Path("week/class.json").read_text())["rubrics"].values()))
    steps = {step["name"]: step["formula"] for step in rubric["steps"]}
    assert len(steps) >= 6
    key, record = (json.dumps(decoded_record(path)) for path in (KEY, STUDENT))
    assert all(formula in key for formula in steps.values())
    assert [formula for formula in steps.values() if formula in record] == []
    student = Book(STUDENT, formulas=True)
    cells = " ".join(str(getattr(one, "text", one)) for one in student.everything().values())
    for name, formula in steps.items():
        spelled = student.spell(formula.replace("{ll}", "{ll:all}"), f"{sheet}.{name}")
        assert spelled not in cells, name
