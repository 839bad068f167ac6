"""Freezes format 2, with typed marks and the web app's drafts and uploads.

    python -m tests.frozen.freeze_format2 tests/frozen/format2

It needs the code of that release, dba4b64, on Python 3.13. The data and the students are simulated.
"""

import io
import re
import shutil
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np

import xlbuild
from tests.books import Book, editing
from tests.classroom.work import MarkingWorkbook
from tests.frozen import freeze_format1
from tests.frozen.results import wait_until_idle
from tests.programs import libreoffice
from tests.samples import simulated
from tests.students import solve, write_formulas
from xlbuild.classroom.tables import zip_bytes
from xlbuild.cli import run
from xlbuild.web.app import create_app
from xlbuild.web.desk import open_desk

LESSON = """\
sheets = ["mle", "ols1"]
data = { file = "study.csv", simulated = true }
settings = { room = 5 }
outcome = { column = "passed" }
models = [{ predictors = ["hours", "income"] }]
cells = [{ name = "brier", formula = "=AVERAGE(({y} - {probability})^2)" }]
class.points = { solver = 2 }
questions = [
  { text = "What is the odds ratio for an hour?", answer = "={or.hours}", points = 2 },
  { text = "What is the slope for an hour?", answer = "={b.hours}", decimals = 2 },
  { text = "More hours go with", choices = ["passing", "failing"], answer = '=IF({b1}>0,"A","B")' },
  { text = "Explain it in words.", model_answer = "Each hour multiplies the odds.", points = 4 },
]
"""
PLAIN = 'data = { file = "study.csv", simulated = true }\nsettings = { room = 5 }\n'
BINARY = {"outcome": "passed", "predictors": "hours"}
GROUPED = {"outcome": "seen", "trials": "cases", "predictors": "hours", "sheets": "mle"}
THREE = {"outcome": "group", "predictors": "hours", "sheets": "multinomial,ordinal"}
KEYS = {
    "families": BINARY | {"sheets": "mle,irls,probit,firth"},
    "terms": BINARY
    | {
        "predictors": [["hours", "group"], ["hours^2", "ln(income)"]],
        "sheets": "mle,holdout",
        "holdout": "25%",
    },
    "grouped": GROUPED,
    "three": THREE | {"order": {"group": ["north", "south", "west"]}},
}
WRITTEN_ANSWER = "Each hour multiplies the odds of passing."
CANVAS_EXPORT = """\
Student,ID,SIS User ID,SIS Login ID,Section,Week 5 (77)
    Points Possible,,,,,20.00
"A, Student",101,u1,a1,Statistics,
"B, Student",102,u2,b2,Statistics,
"C, Student",103,u3,c3,Statistics,
"""
# What each student does differently from `solve_workbook`, by field.
CHANGES = {
    "right": {},
    "misread": {"questions.answer1": 17, "questions.answer3": "B", "questions.answer4": None},
    "unsolved": {"mle_1.b1": 0.9},
    "unclear": {"questions.answer1": "1.5 million"},
}
# The tab of the marking workbook, the student, the mark and the comment.
GRADED_MARKS = [("Question 4", "right", 4, "Clear."), ("Question 4", "unsolved", "75%", None)]


def solve_workbook(student_path, key_path, target, level, changes):
    key = Book(key_path)
    with editing(student_path, target) as book:
        if level == "formulas":
            write_formulas(book)
        solve(book, Book(student_path))
        for name in ("questions.answer1", "questions.answer2", "questions.answer3"):
            book[name] = key[name]
        book["questions.answer4"] = WRITTEN_ANSWER
        for name, value in changes.items():
            book[name] = value
    libreoffice([target], "resaved")[0].replace(target)
    shutil.rmtree("resaved")


def freeze_class(name, level, draw, student_ids):
    directory = Path("classes", name)
    rows = "".join(f"{key},Student {index}\n" for index, key in enumerate(student_ids, 1))
    Path("roster.csv").write_text(f"id,name\n{rows}absent,Student 0\n")
    xlbuild.build_class(
        "lesson.toml", roster="roster.csv", seed=7, output="made", level=level, draw=draw
    )
    (directory / "submissions").mkdir(parents=True)
    shutil.copy("made/class.json", directory)
    for student_id in student_ids:
        stem = "lesson" if draw == "same" else f"lesson-{student_id}"
        target = directory / "submissions" / f"lesson-{student_id}.xlsx"
        paths = f"made/students/{stem}.xlsx", f"made/keys/{stem}-key.xlsx"
        solve_workbook(*paths, target, level, CHANGES.get(student_id, {}))
        if student_id == "slipped":
            with editing(target) as book:
                book.fill("mle_1.ll", "=LOG({actual})")
        if student_id == "changed":
            with editing(target) as book:
                book.cells("data.v1")[0].value += 1
    shutil.rmtree("made")
    Path("roster.csv").unlink()


def freeze_typed_marks(name):
    """Some marks have been through `grade`. The others are only in the marking workbook."""
    directory, output_directory = Path("classes", name), Path("marks", name)
    xlbuild.grade(directory, directory / "submissions", output=output_directory)
    workbook = MarkingWorkbook(output_directory / "marking.xlsx")
    for typed_mark in GRADED_MARKS:
        workbook.type(*typed_mark)
    workbook.type("Marked wrong", "unsolved", 1.5, "Nearly there.").save()
    xlbuild.grade(directory, directory / "submissions", output=output_directory)
    workbook = MarkingWorkbook(output_directory / "marking.xlsx")
    workbook.type("Students", "changed", 40).type("Students", "absent", "excused")
    workbook.type("Question 4", "unclear", "1/4").save()


def freeze_written_marks(name, student_ids):
    directory, output_directory = Path("classes", name), Path("marks", name)
    xlbuild.grade(directory, directory / "submissions", output=output_directory)
    workbook = MarkingWorkbook(output_directory / "marking.xlsx")
    for student_id in student_ids:
        workbook.type("Question 4", student_id, 3)
    workbook.save()


def read_upload(path):
    return io.BytesIO(Path(path).read_bytes()), path


def freeze_drafts(client):
    client.post("/", data={"do": "start penguins"})
    fields = {"title": "Penguins, week 5", "variables/body_mass_g/label": "Mass"}
    client.post("/lessons/penguins/look", data=fields)
    client.post("/lessons/penguins/questions", data={"questions/0/keep": "on"})
    client.post("/lessons/penguins/data", data={"data/skip_rows": "7"})
    client.post("/", data={"files": read_upload("study.csv")})
    url = "/lessons/study"
    wait_until_idle(client, f"{url}/model")
    for fields in (
        {"outcome/column": "group"},
        {"outcome/column": "passed"},
        {"do": "add models"},
        {"models/1/predictors": ["hours", "income"], "models/1/terms": "hours^2"},
        {"do": "remove models/0"},
        {"sheets": ["mle"], "settings/room": "5", "data/simulated": "on"},
        {"title": "Study", "variables/hours/label": "Hours of study", "variables/hours/unit": "h"},
        *[{"do": "add questions"}] * 3,
        {"questions/0/text": "Removed"},
        {"questions/1/text": "Odds ratio?", "questions/1/answer": "={ratio:4}"},
        {"questions/2/text": "Slope?", "questions/2/answer": "={mle_1.b.hours}"},
        {"do": "remove questions/0"},
    ):
        client.post(f"{url}/model", data=fields)


def freeze_uploads(client):
    """One mark has been through the marking, and one is only typed."""
    client.post("/", data={"files": [read_upload("lesson.toml"), read_upload("study.csv")]})
    client.post("/lessons/lesson/look", data={"title": "Week 5", "variables/hours/unit": "h"})
    client.post("/lessons/lesson/sheets", data={"sheets": ["mle"]})
    export = CANVAS_EXPORT.encode()
    fields = {"name": "week5", "lesson": "lessons/lesson", "level": "solver", "draw": "resample"}
    client.post("/classes/", data=fields | {"roster": (io.BytesIO(export), "export.csv")})
    client.post("/classes/", data={"do": "make"})
    wait_until_idle(client, "/classes/")
    directory, url, contents = Path("web/classes/week5"), "/classes/week5", {}
    for path in sorted((directory / "students").glob("*.xlsx")):
        key = Book(directory / "keys" / f"{path.stem}-key.xlsx")
        with editing(path, "typed.xlsx") as book:
            solve(book, key)
            for name in ("questions.answer1", "questions.answer2"):
                book[name] = key[name]
            book["questions.answer4"] = WRITTEN_ANSWER
        contents[path.stem] = Path("typed.xlsx").read_bytes()
    first, second, third = contents
    files = {
        f"astudent_101_9001_{first}.xlsx": contents[first],
        f"bstudent_102_9002_{second}.xlsx": contents[second],
    }
    client.post(
        f"{url}/submissions", data={"submissions": (io.BytesIO(zip_bytes(files)), "canvas.zip")}
    )
    loose_file = io.BytesIO(contents[third]), f"{third}.xlsx"
    client.post(f"{url}/submissions", data={"submissions": loose_file})
    client.post(f"{url}/submissions", data={"export": (io.BytesIO(export), "export.csv")})
    client.post(f"{url}/submissions", data={"do": "mark"})
    html = wait_until_idle(client, f"{url}/marking")
    mark_names = re.findall(r'name="(mark/[^"]+)"', html)
    client.post(f"{url}/marking", data={mark_names[0]: "3", "do": "mark"})
    wait_until_idle(client, f"{url}/marking")
    client.post(f"{url}/marking", data={mark_names[1]: "2.5"})
    Path("typed.xlsx").unlink()


def main():
    frame = simulated(40, seed=3)
    frame["cases"] = 4 + np.arange(40) % 3
    frame["seen"] = np.random.default_rng(3).binomial(frame.cases, 0.2 + frame.hours / 20)
    frame.to_csv("study.csv", index=False, lineterminator="\n")
    Path("lesson.toml").write_text(LESSON)
    Path("plain.toml").write_text(PLAIN)
    xlbuild.build("lesson.toml", output="books")
    xlbuild.build("calculator", output="books")
    for name, options in KEYS.items():
        xlbuild.build("plain.toml", output="made", **options).key.rename(f"books/{name}-key.xlsx")
    shutil.rmtree("made")
    freeze_class("solver", "solver", "resample", [*CHANGES, "changed"])
    freeze_class("formulas", "formulas", "simulate", ["right", "slipped", "misread"])
    freeze_class("same", "solver", "same", ["right", "misread"])
    freeze_typed_marks("solver")
    freeze_written_marks("formulas", ["right", "slipped"])
    freeze_written_marks("same", ["right"])
    with open_desk(Path("web")) as state:
        client = create_app(state).test_client()
        freeze_drafts(client)
        freeze_uploads(client)
    run(["export", "wording", "wording.toml"])
    freeze_format1.write_results()


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(exist_ok=True)
    with chdir(sys.argv[1]):
        main()
