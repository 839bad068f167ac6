"""Freezes workbooks and class folders of format 1, with their verdicts and scores.

    python -m tests.frozen.freeze_format1 tests/frozen/format1

It needs the code of that release, e1f7313. All the data is simulated.
"""

import json
import re
import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np

import xlbuild
from tests.books import Book, editing
from tests.frozen.results import collect_results
from tests.programs import libreoffice
from tests.samples import EVERY_BINARY_SHEET, simulated
from xlbuild.cli import run

LESSON = """\
sheets = ["mle", "ols1", "compare", "classify", "confounding", "predict"]
data = { file = "study.csv", simulated = true }
outcome = { column = "passed" }
models = [{ predictors = ["hours", "income"] }]
columns = [{ name = "miss", formula = "={y} - {probability}" }]
cells = [{ name = "brier", formula = "=AVERAGE({miss}^2)" }]
charts = [{ title = "Misses", x = "{hours}", y = ["{miss}"] }]
questions = [
  { text = "What is the odds ratio for an hour?", answer = "=EXP({b1})", points = 2 },
  { text = "What is the logit at the mean hours?", answer = "={b0}+{b1}*AVERAGE({hours})" },
  { text = "What is the AUC?", answer = "={classify.auc}" },
  { text = "Explain it in words." },
]
"""
PLAIN = """\
data = { file = "study.csv", simulated = true }
settings = { probability = "other" }
class = { draw = "simulate" }
"""
BINARY = {"outcome": "passed", "predictors": "hours"}
GROUPED = {"outcome": "seen", "trials": "cases", "predictors": "hours"}
THREE = {"outcome": "group", "predictors": "hours", "sheets": "multinomial"}
BOOKS = {
    "lesson": ("lesson.toml", {}),
    "every": ("plain.toml", BINARY | {"sheets": f"{EVERY_BINARY_SHEET},playground,likelihood"}),
    "grouped": ("plain.toml", GROUPED),
    "three": ("plain.toml", THREE),
}
CLASSES = {
    "solver": ("lesson.toml", {"level": "solver"}),
    "formulas": ("lesson.toml", {"level": "formulas"}),
    "other": ("plain.toml", BINARY | {"sheets": "mle", "level": "formulas"}),
    "grouped": ("plain.toml", GROUPED | {"sheets": "mle", "level": "formulas"}),
    "three": ("plain.toml", THREE | {"level": "formulas"}),
}
STEPS = ("logit", "odds", "probability", "actual", "complement", "ll", "log_likelihood")


def names_in(book, kinds):
    names = (name.removeprefix("xlbuild_") for name in book.workbook.defined_names)
    own = [name for name in names if name.startswith(("mle_1_", "multinomial_1_"))]
    return [name for name in own if name.partition("_1_")[2].rstrip("0123456789") in kinds]


def as_students_write(content):
    if isinstance(content, str):
        return re.sub(r"MEDIAN\(-[^,]+,([^,]+),[^)]+\)", r"\1", content)
    return content


def right(book, key):
    formulas, values = Book(key, formulas=True), Book(key)
    for name in names_in(book, ("b", *STEPS)):
        book[name] = [as_students_write(cell.value) for cell in formulas.cells(name)]
    if "Questions" in book.workbook:
        for name in (f"questions.answer{number}" for number in (1, 2, 3)):
            book[name] = values[name]


def slipped(book, key):
    """One row of the log likelihood is typed over."""
    right(book, key)
    book.cells(names_in(book, ["ll"])[0])[3].value = -0.5


def followed(book, key):
    """The logit's sign is reversed, Solver is run on that, and the answers follow from it."""
    right(book, key)
    for cell in book.cells("mle_1.logit"):
        cell.value = f"=-({cell.value[1:]})"
    for name in names_in(book, ["b"]):
        book[name] = -book[name]
    book["questions.answer1"] = 1 / book["questions.answer1"]
    book["questions.answer2"] = -book["questions.answer2"]


def misread(book, key):
    right(book, key)
    book["questions.answer1"], book["questions.answer3"] = 17, None


def changed(book, key):
    right(book, key)
    book.cells("data.v1")[0].value += 1


def untouched(book, key):
    pass


def freeze_class(name, lesson, options):
    ways = [right, slipped, untouched]
    if lesson == "lesson.toml":
        ways += [followed, misread, changed]
    roster = "".join(f"{way.__name__},Student {at}\n" for at, way in enumerate(ways, 1))
    Path("roster.csv").write_text(f"id,name\n{roster}")
    folder = Path("classes", name)
    xlbuild.build_class(lesson, roster="roster.csv", seed=7, output="made", **options)
    (folder / "submissions").mkdir(parents=True)
    for way in ways:
        stem = f"{Path(lesson).stem}-{way.__name__}"
        handed_in = folder / "submissions" / f"{stem}.xlsx"
        shutil.copy(f"made/students/{stem}.xlsx", handed_in)
        if way is not untouched:
            with editing(handed_in) as book:
                way(book, f"made/keys/{stem}-key.xlsx")
            libreoffice([handed_in], "made")[0].replace(handed_in)
    shutil.copy("made/class.json", folder)
    shutil.rmtree("made")
    Path("roster.csv").unlink()


def write_results():
    with tempfile.TemporaryDirectory() as scratch_directory:
        results = collect_results(Path(), Path(scratch_directory, "copy"))
    Path("results.json").write_text(json.dumps(results, indent=1) + "\n")


def main():
    frame = simulated(40, seed=3)
    frame["cases"] = 4 + np.arange(40) % 3
    frame["seen"] = np.random.default_rng(3).binomial(frame.cases, 0.2 + frame.hours / 20)
    frame.to_csv("study.csv", index=False, lineterminator="\n")
    Path("lesson.toml").write_text(LESSON)
    Path("plain.toml").write_text(PLAIN)
    Path("books").mkdir()
    for name, (lesson, options) in BOOKS.items():
        made = xlbuild.build(lesson, output="books/new", **options)
        made.student.rename(f"books/{name}.xlsx")
        made.key.rename(f"books/{name}-key.xlsx")
    shutil.rmtree("books/new")
    for name, (lesson, options) in CLASSES.items():
        freeze_class(name, lesson, options)
    run(["export", "wording", "wording.toml"])
    write_results()


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(exist_ok=True)
    with chdir(sys.argv[1]):
        main()
