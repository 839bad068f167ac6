"""A class of 30 works in right and wrong ways, saves through LibreOffice, and is graded."""

import os
import shutil
import time
import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import statsmodels.api as sm
from lxml import etree
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.formula import ArrayFormula
from scipy.optimize import minimize

import xlbuild
from tests.books import Book, editing, rewrite
from tests.classroom.test_class_sets import table
from tests.programs import libreoffice, validation_errors
from tests.samples import refusal, write_lesson
from tests.students import BINARY, TOTAL
from xlbuild.classroom.attribution import Register
from xlbuild.stored.class_file import Student
from xlbuild.system.workers import share_out

LESSON = """
[[questions]]
text = "What is the odds ratio for one more hour?"
answer = "=EXP({b1})"
tolerance = 0.01
points = 2
[[questions]]
text = "Explain it in words."
points = 0
"""
# Six formulas at 1 point, Solver at 2 and the question at 2: each point is worth 10.
RIGHT = {"logit": "={b0}+{b1}*{x1}+{b2}*{x2}"} | BINARY | TOTAL


class Work:
    """A student's workbook, filled in rightly unless told otherwise."""

    def __init__(self, book):
        self.book, self.sheet = book, book.workbook["MLE"]
        self.y = (np.array(book["data.v0"]) == "yes") * 1.0
        self.x = sm.add_constant(
            np.column_stack([book["data.v1"], np.array(book["data.v2"]) / 1000])
        )
        self.best = self.fit()

    def fit(self, rows=slice(None), y=None):
        return sm.Logit((self.y if y is None else y)[rows], self.x[rows]).fit(disp=0).params

    def do(self, b=None, answer="=EXP({mle_1.b1})", **formulas):
        for name, formula in (RIGHT | formulas).items():
            self.book.fill(f"mle_1.{name}", formula) if formula else None
        for at, value in enumerate(self.best if b is None else b):
            self.book[f"mle_1.b{at}"] = float(value)
        is_formula = isinstance(answer, str)
        name = "questions.answer1"
        self.book[name] = self.book.spell(answer, name) if is_formula else answer

    def spell(self, text, row=0):
        return self.book.spell(text, "mle_1.logit", row)

    def put(self, name, row, content):
        self.book.cells(f"mle_1.{name}")[row].value = content


def typed_column(work):
    work.do()
    work.book["mle_1.odds"] = np.exp(work.x @ work.best).tolist()


def one_row_astray(work):
    work.do()
    work.put("actual", 34, work.spell("=IF({y}=1,{probability:next},1-{probability:next})", 34))


def changed_datum(work):
    row = int(np.argmin(work.y))
    work.book.cells("data.v1")[row].value = work.x[row, 1] = 99
    work.do(work.fit())


def changed_link(work):
    work.do()
    work.put("y", 3, 1 - work.y[3])


def sorted_rows(work):
    work.do()
    for name in ("data.v0", "data.v1", "data.v2"):
        work.book[name] = work.book[name][::-1]


def non_negative(work):
    held = minimize(
        lambda b: -sm.Logit(work.y, work.x).loglike(b), [0, 0, 0], bounds=[(0, None)] * 3
    )
    work.sheet.defined_names["solver_neg"] = DefinedName("solver_neg", attr_text="1")
    work.do(held.x)


def array_logit(work):
    work.do(logit=None)
    cells, formula = work.spell("{logit:all}"), work.spell("={b0}+{b1}*{x1:all}+{b2}*{x2:all}")
    work.put("logit", 0, ArrayFormula(cells.replace("$", ""), formula))


def unsolved(work):
    work.do([work.book[f"mle_1.b{at}"] for at in range(3)])


CASES = {
    "right": (Work.do, 100, "graded", []),
    "equivalent": (
        lambda w: w.do(
            logit="={b0}+SUMPRODUCT({b1..b2},{x1..x2})",
            probability="=1/(1+EXP(-{logit}))",
            actual="={probability}^{y}*(1-{probability})^(1-{y})",
            log_likelihood="=SUMPRODUCT(LN({actual:all}))",
        ),
        100,
        "graded",
        [],
    ),
    "array": (array_logit, 100, "graded", []),
    "roughly": (lambda w: w.do(w.best * 1.001, round(np.exp(w.best[1]), 2)), 100, "graded", []),
    "sorted": (sorted_rows, 100, "graded", []),
    "renamed": (Work.do, 100, "graded", []),
    "zipped": (Work.do, 100, "graded", []),
    "untouched": (lambda w: None, 0, "graded", ["MLE!{logit} is empty", RIGHT["logit"]]),
    "unsolved": (unsolved, 60, "graded", ["MLE!{b0..b2} still holds the start values"]),
    "numbers": (
        lambda w: w.do(answer=None, **dict.fromkeys(RIGHT)),
        0,
        "graded",
        ["working total in MLE!{log_likelihood}"],
    ),
    "typed": (typed_column, 90, "graded", ["MLE!{odds} holds a typed value", "=EXP({logit})"]),
    "constant": (
        lambda w: w.do(logit="={}+{}*{{x1}}+{}*{{x2}}".format(*w.best)),
        90,
        "graded",
        ["MLE!{logit} holds"],
    ),
    "astray": (
        one_row_astray,
        90,
        "graded",
        ["MLE!{actual:35} holds", "=IF({y:35}=0,1-{probability:35},{probability:35})"],
    ),
    "log10": (
        lambda w: w.do(ll="=LOG10({actual})"),
        90,
        "graded",
        ["MLE!{ll} holds =LOG10({actual})", "=LN({actual})"],
    ),
    "swapped": (
        lambda w: w.do(-w.best, actual="=IF({y}=0,{probability},1-{probability})"),
        90,
        "graded",
        ["MLE!{actual} holds", "this step earns its marks"],
    ),
    "short": (
        lambda w: w.do(w.fit(slice(60)), log_likelihood="=SUM({ll:1}:{ll:60})"),
        90,
        "graded",
        ["MLE!{log_likelihood} uses {ll:1}:{ll:60}, but that column runs {ll:all}"],
    ),
    "negative": (non_negative, 80, "graded", ["MLE!{b0} cannot go below 0", "Untick"]),
    "misread": (lambda w: w.do(answer=17), 80, "graded", ["says 17. The answer is"]),
    "datum": (changed_datum, 60, "changed data", ["Data!B", "is 99, but your data has"]),
    "link": (changed_link, 80, "changed data", ["MLE!{y:4} is"]),
    "exotic": (
        lambda w: w.do(odds="=EXP(_xlfn.AGGREGATE(9,4,{logit}))"),
        None,
        "review",
        ["MLE!{odds}", "cannot work out"],
    ),
    "twice": (Work.do, 100, "duplicate", ["More than one workbook"]),
    "absent": (None, 0, "missing", ["No workbook"]),
    "broken": (None, 0, "corrupt", ["could not be opened"]),
    "locked": (None, 0, "password-protected", ["password"]),
    "bloated": (None, 0, "oversized", ["far larger"]),
    "copier": (None, 0, "someone else's", ["not the workbook that was made for you"]),
    "keyholder": (None, 0, "wrong file", ["not the workbook"]),
    "opendoc": (None, 0, "graded", ["MLE!{logit} is empty"]),
    "forger": (unsolved, 60, "graded", ["still holds the start values"]),
}


def forge(path, key):
    """A copy with the same formulas, whose cached results are those of the key."""
    honest, solved = Book(path), Book(key)
    names = ("mle_1.log_likelihood", "mle_1.status", "questions.answer1")
    forged = {}
    for name in names:
        (cell,) = honest.cells(name)
        part = f"xl/worksheets/sheet{honest.workbook.index(cell.parent) + 1}.xml"
        forged.setdefault(part, {})[cell.coordinate] = solved[name]

    def change(part, xml):
        if part not in forged:
            return xml
        sheet = etree.fromstring(xml)
        for address, value in forged[part].items():
            sheet.find(f".//{{*}}c[@r='{address}']/{{*}}v").text = str(value)
        return etree.tostring(sheet)

    fake = rewrite(path, "fake.xlsx", change)
    for name in names:
        assert Book(fake)[name] == solved[name] != honest[name]
        assert Book(fake, formulas=True)[name] == Book(path, formulas=True)[name]
    return fake


def hand_in(folder):
    """The work, saved through LibreOffice, as a learning platform would export it."""
    Path("done").mkdir()
    for case, (work, *_) in CASES.items():
        if work:
            with editing(f"week/students/lesson-{case}.xlsx", f"done/lesson-{case}.xlsx") as book:
                work(Work(book))
    files = {
        path.stem[7:]: path.read_bytes() for path in libreoffice(sorted(Path("done").iterdir()))
    }
    fake = forge("resaved/lesson-forger.xlsx", "week/keys/lesson-forger-key.xlsx")
    with zipfile.ZipFile("inner.zip", "w") as inner:
        inner.writestr("my work.xlsx", files.pop("zipped"))
    handed = {
        f"Learner {case}_81_file/lesson-{case}.xlsx": content for case, content in files.items()
    }
    handed["../../final (2).dat"] = handed.pop("Learner renamed_81_file/lesson-renamed.xlsx")
    handed |= {
        "Learner forger_81_file/lesson-forger.xlsx": Path(fake).read_bytes(),
        "Learner zipped_81_file/work.zip": Path("inner.zip").read_bytes(),
        "Learner twice_81_file/draft.xlsx": Path("week/students/lesson-twice.xlsx").read_bytes(),
        "brokenlearner_81_lesson.xlsx": files["right"][:4_000],
        "lesson-locked.xlsx": bytes.fromhex("d0cf11e0a1b11ae1")
        + "EncryptedPackage".encode("utf-16-le"),
        "lesson-bloated.xlsx": bytes(26_000_000),
        "copierlearner_81_lesson-right.xlsx": files["right"],
        "Learner keyholder/work.xlsx": Path("week/keys/lesson-keyholder-key.xlsx").read_bytes(),
        "lesson-opendoc.ods": libreoffice(["week/students/lesson-opendoc.xlsx"], kind="ods")[
            0
        ].read_bytes(),
        "index.html": b"<html></html>",
        "__MACOSX/._lesson-right.xlsx": b"clutter",
    }
    with zipfile.ZipFile(folder, "w", zipfile.ZIP_DEFLATED) as export:
        for name, content in handed.items():
            export.writestr(name, content)


@pytest.mark.slow
def test_a_class_of_30_gets_exactly_the_marks_and_feedback_that_each_deserves(cli):
    assert len(CASES) == 30
    Path("roster.csv").write_text(
        "id,name\n" + "".join(f"{case},Learner {case}\n" for case in CASES)
    )
    cli(
        "class",
        write_lesson(LESSON),
        "--roster",
        "roster.csv",
        "--level",
        "formulas",
        "--seed",
        3,
        "-o",
        "week",
    )
    hand_in("export.zip")
    before = Path("export.zip").read_bytes()
    status, printed = cli("grade", "week", "export.zip", "-o", "out")
    assert status == 0 and "index.html (not a workbook)" in printed
    grades = {
        row["id"]: (float(row["score"]) if row["score"] else None, row["status"])
        for row in table("out/grades.csv")
    }
    assert grades == {case: (score, status) for case, (_, score, status, _) in CASES.items()}
    blank = Book("week/students/lesson-right.xlsx")
    for case, (_, score, status, phrases) in CASES.items():
        feedback = Path(f"out/feedback/lesson-{case}.txt").read_text(encoding="utf-8")
        for phrase in phrases:
            spelled = blank.spell(phrase, "mle_1.logit")
            # Only a formula keeps its $ signs.
            assert spelled in feedback or spelled.replace("$", "") in feedback, feedback
        assert feedback.lower().count("run solver") <= 1, feedback
        assert ("not yet right" in feedback) == (
            status in ("graded", "changed data") and score < 100
        )
    offered = blank.spell(RIGHT["logit"], "mle_1.logit")
    assert offered in Path("out/feedback/lesson-untouched.txt").read_text(encoding="utf-8")
    gradebook = Book("out/gradebook.xlsx")
    most_missed = gradebook.cells("steps.missed")[0]
    step = most_missed.parent.cell(most_missed.row, 1)
    assert (step.value, most_missed.value) == ("MLE: Solver", 8)
    assert validation_errors("out/gradebook.xlsx") == []
    assert Path("export.zip").read_bytes() == before and not list(Path("../..").glob("final*"))


@pytest.mark.slow
def test_at_level_solver_only_running_solver_on_intact_formulas_earns_marks():
    xlbuild.build_class(write_lesson(""), students=5, seed=1, output="week")
    shutil.copytree("week/students", "in")
    for number in (2, 3, 4, 5):
        with editing(f"in/lesson-s00{number}.xlsx") as book:
            work = Work(book)
            for at, value in enumerate(work.best * (0.8 if number == 4 else 1)):
                book[f"mle_1.b{at}"] = float(value)
            if number == 3:
                work.put("ll", 1, -0.01)
    Path("in/lesson-s005.xlsx").rename("in/lesson-s001 (1).xlsx")
    grades = xlbuild.grade("week", "in", output="in/out").grades
    assert [(one.score, one.status) for one in grades] == [
        (0, "graded"),
        (100, "graded"),
        (0, "graded"),
        (0, "graded"),
        (None, "review"),
    ]
    assert f"{book.where('mle_1.ll', 1)} holds a typed value" in grades[2].marks[0].comments[0]
    (advice,) = grades[3].marks[0].comments
    assert "Run Solver, and keep" in advice
    assert len(xlbuild.grade("week", "in", output="in/out").unmatched) == 0
    Path("in/out/grades.csv").write_text("my own changes")
    assert "--force" in refusal(xlbuild.grade, "week", "in", output="in/out")


def test_a_workbook_from_another_class_set_is_not_graded():
    for folder, seed in (("week", 1), ("last-year", 2)):
        xlbuild.build_class(write_lesson(""), students=1, seed=seed, output=folder)
    assert (
        xlbuild.grade("week", "last-year/students", output="out").grades[0].status == "wrong file"
    )


def risky(task):
    if task == "crash":
        os._exit(1)
    time.sleep(60 * (task == "hang"))
    print("noise")
    return task.upper()


@pytest.mark.slow
@pytest.mark.parametrize("processes", [1, 2])
def test_a_task_that_crashes_or_hangs_stops_no_other(processes):
    tasks = ["a", "crash", "b", "hang", "c"]
    results = share_out(risky, tasks, processes, seconds=1, if_lost=lambda task, _: len(task))
    assert results == ["A", 5, "B", 4, "C"]


def grade_one(change):
    xlbuild.build_class(write_lesson(LESSON), students=1, level="formulas", seed=1, output="week")
    with editing("week/students/lesson-s001.xlsx", "lesson-s001.xlsx") as book:
        change(Work(book))
    libreoffice(["lesson-s001.xlsx"])
    (grade,) = xlbuild.grade("week", "resaved", output="out").grades
    return grade.score, grade.status


def named_cells(work):
    for name, cells in {"α": "{b0}", "β_1": "{b1}", "Hours": "{x1:all}"}.items():
        address = work.spell("MLE!" + cells)
        work.book.workbook.defined_names[name] = DefinedName(name, attr_text=address)
    work.do(logit="=α+β_1*Hours+{b2}*{x2}")


def on_a_copy(work):
    work.do()
    work.book.workbook.copy_worksheet(work.sheet)
    work.book["mle_1.b1"] = 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (named_cells, (100, "graded")),
        (lambda work: work.do(odds="=EXPP({logit})"), (90, "graded")),
        (lambda work: work.do([0, 1e-6, 0], answer=1), (60, "graded")),
        (on_a_copy, (None, "review")),
    ],
    ids=["named cells", "misspelt function", "nudged and not solved", "copied sheet"],
)
def test_other_ways_of_working(change, expected):
    assert grade_one(change) == expected


@pytest.mark.parametrize(
    ("label", "owner", "expected"),
    [
        ("First Second Third_7_file/week-id-b.xlsx", "id-b", ["id-a"]),
        ("Second Third_7_file/week-id-b.xlsx", "id-b", ["id-b"]),
        ("ofourthfifth_55_week-id-b.xlsx", "id-b", ["id-c"]),
        ("samename_55_week-20453.xlsx", None, ["20453"]),
        ("work (2).xlsx", "id-a", []),
    ],
)
def test_whose_name_a_path_carries(label, owner, expected):
    names = {
        "id-a": "First Second Third",
        "id-b": "Second Third",
        "id-c": "O'Fourth, Fifth P.",
        "20453": "Same Name",
        "2": "Same Name",
    }
    students = {key: Student(key, name, key) for key, name in names.items()}
    register = Register(SimpleNamespace(name="week", students=students.values()))
    assert [one.id for one in register.named_in(label, students.get(owner))] == expected
