import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx

import xlbuild
from tests.books import Book, editing, parts_of
from tests.programs import disagreements, recalculated, validation_errors
from tests.samples import refusal, shared, simulated, write_lesson
from tests.students import solve, write_formulas

QUESTION = '[[questions]]\ntext = "Odds ratio?"\nanswer = "=EXP({b1})+7654"\n'


def table(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def files_in(folder):
    return {path.name: path.read_bytes() for path in Path(folder).rglob("*.xlsx")}


@pytest.mark.slow
def test_each_student_has_data_of_their_own_and_the_table_has_their_answers(cli):
    status, printed = cli(
        "class", write_lesson(QUESTION), "--students", 20, "--seed", 1, "-o", "week"
    )
    assert status == 0 and "Written now: 20." in printed
    answers = table("week/answers.csv")
    assert (
        len({row["MLE: Intercept (a)"] for row in answers}) == len(files_in("week/students")) == 20
    )
    for row in answers[::7]:
        book = Book(f"week/students/lesson-{row['id']}.xlsx")
        x = sm.add_constant(np.column_stack([book["data.v1"], book["data.v2"]]))
        fit = sm.Logit(np.array(book["data.v0"]) == "yes", x).fit(disp=0)
        assert float(row["MLE: Total log likelihood"]) == approx(fit.llf)
        assert float(row["answer1"]) == approx(np.exp(fit.params[1]) + 7654)


def test_a_late_student_changes_nobody_elses_files():
    lesson = write_lesson("")
    Path("early.csv").write_text("ID;Name\n007;Student A\nb;Student B\n")
    Path("late.csv").write_text("id,name\nc,Student C\n007,Student A\n")
    first = xlbuild.build_class(lesson, roster="early.csv", output="week")
    before = files_in("week")
    Path("study.csv").rename("gone.csv")
    again = xlbuild.build_class(roster="late.csv", output="week")
    assert (again.students, again.written) == (3, 1)
    assert before.items() < files_in("week").items()
    Path("gone.csv").rename("study.csv")
    xlbuild.build_class(lesson, roster="late.csv", output="fresh", seed=first.seed)
    assert files_in("fresh").items() < files_in("week").items()
    assert xlbuild.build_class(lesson, roster="late.csv", output="other").seed != first.seed


@pytest.mark.parametrize(
    "change",
    [{"seed": 2}, {"level": "formulas"}, {"predictors": "hours"}, {"data": simulated(seed=9)}],
)
def test_a_rerun_that_would_invalidate_work_is_refused(change):
    options = {"students": 2, "output": "week", "seed": 1, "force": True}
    xlbuild.build_class(write_lesson(""), **options)
    before = files_in("week")
    assert "handed out" in refusal(xlbuild.build_class, "lesson.toml", **options | change)
    assert files_in("week") == before


@pytest.mark.slow
@pytest.mark.parametrize("level", ["solver", "formulas"])
def test_a_students_file_holds_no_answer_and_nobody_elses_details(level):
    lesson = write_lesson(
        f'sheets = ["mle", "irls", "compare", "confounding", "predict"]\n{QUESTION}'
    )
    Path("roster.csv").write_text(
        "id,name,email\nid-one,Student One,one@example\nid-two,Student Two,two@example\n"
    )
    made = xlbuild.build_class(
        lesson, roster="roster.csv", output="week", level=level, seed=90210731
    )
    student, key = (
        Path("week/students/lesson-id-one.xlsx"),
        Path("week/keys/lesson-id-one-key.xlsx"),
    )
    everything = b"".join(parts_of(student).values()).decode()
    for secret in (str(made.seed), "id-two", "Student Two", "@example", "+7654"):
        assert secret not in everything
    numbers = np.array([v for v in Book(student).everything().values() if isinstance(v, float)])
    solved = Book(key)
    for answer in [
        *solved["mle_1.estimate"],
        solved["mle_1.log_likelihood"],
        solved["questions.answer1"],
    ]:
        assert not np.isclose(numbers, answer, rtol=1e-5, atol=0).any()
    only_in_key = set(solved.workbook.sheetnames) - set(Book(student).workbook.sheetnames)
    assert only_in_key >= {"IRLS", "Confounding"}
    assert "Student One" in Book(student).text()
    assert validation_errors(student) == [] and xlbuild.verify(student).sound
    assert disagreements(student, recalculated(student)[0]) == {}


@pytest.mark.slow
def test_level_formulas_leaves_the_steps_empty_with_hints_and_no_errors():
    xlbuild.build_class("carlberg", students=1, level="formulas", output="week")
    book = Book("week/students/carlberg-s001.xlsx")
    for step in ("logit", "odds", "probability", "actual", "ll"):
        assert set(book[f"mle_1.{step}"]) == {None}
    assert book["mle_1.log_likelihood"] is None and "Fill in" in book["mle_1.status"]
    assert "Undo the log" in book.text() and "\n#" not in book.text()


@pytest.mark.slow
@pytest.mark.parametrize("draw", ["resample", "simulate"])
@pytest.mark.parametrize("level", ["solver", "formulas"])
@pytest.mark.parametrize("kind", ["small", "grouped", "multinomial", "rest"])
def test_every_draw_has_a_maximum_and_textbook_work_earns_full_marks(kind, level, draw):
    options = {
        "small": {
            "data": shared("challenger.csv"),
            "outcome": "any_damage",
            "predictors": "temperature",
        },
        "grouped": {
            "data": shared("lowry_grouped.csv"),
            "outcome": "breastfed",
            "trials": "n",
            "predictors": "weeks",
        },
        "multinomial": {"outcome": "group", "predictors": "hours", "sheets": "multinomial"},
        "rest": {"outcome": "group", "event": "south", "against_rest": True},
    }[kind]
    xlbuild.build_class(
        write_lesson(f'class.draw = "{draw}"'),
        students=6,
        level=level,
        seed=4,
        output="week",
        **options,
    )
    Path("in").mkdir()
    sheet = "multinomial_1" if kind == "multinomial" else "mle_1"
    for path in Path("week/students").iterdir():
        with editing(path, Path("in", path.name)) as book:
            if level == "formulas":
                write_formulas(book, sheet)
            solve(book, Book(path), sheet)
    assert [one.score for one in xlbuild.grade("week", "in", output="out").grades] == [100] * 6
    assert ("simulated" in book.text()) == (draw == "simulate")


@pytest.mark.slow
def test_simulated_outcomes_follow_the_lessons_model():
    lesson = write_lesson('class = { draw = "simulate", rows = 8000 }')
    xlbuild.build_class(lesson, students=1, seed=1, output="week")
    truth, drawn = (
        xlbuild.build(lesson).models[0],
        xlbuild.verify("week/keys/lesson-s001-key.xlsx").models[0],
    )
    for name, value in truth.coefficients.items():
        assert drawn.coefficients[name] == approx(value, abs=3.5 * drawn.standard_errors[name])


@pytest.mark.slow
def test_ids_and_names_stay_text_and_inside_their_folder():
    Path("roster.csv").write_text(
        'id,name\n../../up,=1+1\na/b,"Zoë, ""Z"""\na:b,@x\n', encoding="utf-8"
    )
    xlbuild.build_class(write_lesson(""), roster="roster.csv", output="week")
    assert (
        len(list(Path("week/students").iterdir()))
        == len(list(Path().rglob("lesson-*.xlsx"))) / 2
        == 3
    )
    assert [row["name"] for row in table("week/answers.csv")] == ["'=1+1", 'Zoë, "Z"', "'@x"]
    done = xlbuild.grade("week", "week/students", output="out")
    assert [row["name"] for row in table(done.table)] == ["'=1+1", 'Zoë, "Z"', "'@x"]
    assert Book(done.gradebook, formulas=True).cells("students.name")[0].data_type == "s"


@pytest.mark.parametrize(
    ("roster", "words"),
    [
        ("id,name\na,x\nA,y", "row 3"),
        ("id,name\na,x\n,y", "has no id"),
        ("number,name\n1,x", 'no column "id"'),
    ],
)
def test_a_faulty_roster_is_refused(roster, words):
    Path("roster.csv").write_text(roster)
    assert words in refusal(xlbuild.build_class, "penguins", roster="roster.csv", output="week")


@pytest.mark.slow
def test_the_folder_works_when_moved_and_knows_its_format():
    xlbuild.build_class(write_lesson(""), students=1, output="week")
    Path("elsewhere").mkdir()
    shutil.copy("week/class.json", "elsewhere")
    Path("study.csv").unlink()
    assert xlbuild.grade("elsewhere", "week/students", output="out").grades[0].status == "graded"
    stored = json.loads(Path("week/class.json").read_text())
    Path("week/class.json").write_text(json.dumps(stored | {"format": stored["format"] + 1}))
    assert "newer" in refusal(xlbuild.grade, "week", "week/students", output="out")
