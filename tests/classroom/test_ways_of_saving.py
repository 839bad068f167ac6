"""Valid workbooks are graded and verified, however they were saved, and broken work is not."""

import re
from pathlib import Path

import numpy as np
import pytest
from openpyxl.worksheet.formula import ArrayFormula, DataTableFormula

import xlbuild
from tests.books import Book, editing, rewrite
from tests.classroom.test_grading import Work
from tests.live.office import OFFICE
from tests.programs import libreoffice
from tests.samples import write_lesson

pytestmark = pytest.mark.slow

LESSON = 'questions = [{ text = "Odds ratio?", answer = "=EXP({b1})", points = 2 }]'
BLANK, WORK = "week/students/lesson-s001.xlsx", "lesson-s001.xlsx"
STRICT = {
    b"schemas.openxmlformats.org/%s/2006/%s" % pair: b"purl.oclc.org/ooxml/%s/%s" % pair
    for pair in ((b"spreadsheetml", b"main"), (b"officeDocument", b"relationships"))
}


@pytest.fixture(autouse=True)
def week(in_scratch_folder):
    xlbuild.build_class(write_lesson(LESSON), students=1, level="formulas", seed=1, output="week")


def do(change=Work.do):
    with editing(BLANK, WORK) as book:
        change(Work(book))
    return WORK


def graded(path):
    (grade,) = xlbuild.grade("week", path, output="out").grades
    return grade


def changed(change):
    return rewrite(do(), "lesson-s001 again.xlsx", change)


def data_table(work):
    work.do()
    work.book.workbook.create_sheet("What if")["B2"] = DataTableFormula("B2:B3", r1="A1")


def spilled(work):
    work.do(logit=None, odds=None, probability=None)
    formulas = {
        "logit": "={b0}+{b1}*{x1:all}+{b2}*{x2:all}",
        "odds": "=2.718281828^_xlfn.ANCHORARRAY({logit})",
        "probability": "=_xlfn.ANCHORARRAY({odds})/(1+_xlfn.ANCHORARRAY({odds}))",
    }
    for name, formula in formulas.items():
        cells = work.spell(f"{{{name}:all}}").replace("$", "")
        work.put(name, 0, ArrayFormula(cells, work.spell(formula)))


def strict(_, xml):
    for usual, other in STRICT.items():
        xml = xml.replace(usual, other)
    return xml


def renamed(old, new):
    def change(_, xml):
        xml = xml.replace(b'name="%s"' % old, b'name="%s"' % new)
        return re.sub(rb"'?%s'?!" % old, b"'%s'!" % new, xml)

    return change


def without_names(_, xml):
    return re.sub(rb"<definedNames>.*</definedNames>", b"", xml)


def with_blank_row(tab):
    OFFICE.call("open", str(Path(do()).resolve()))
    OFFICE.call("insert", tab, "Rows", 30, 1)
    OFFICE.call("save", str(Path("gap.xlsx").resolve()))
    return "gap.xlsx"


WAYS = {
    "data table": lambda: do(data_table),
    "strict": lambda: changed(strict),
    "! in a name": lambda: changed(renamed(b"MLE", b"Done!")),
    "questions renamed": lambda: changed(renamed(b"Questions", b"My answers")),
    "names lost": lambda: changed(without_names),
    "both": lambda: changed(
        lambda _, xml: without_names(_, renamed(b"Questions", b"Mine")(_, xml))
    ),
    "ods": lambda: libreoffice([do()], kind="ods")[0],
    "spilled": lambda: do(spilled),
    "blank row in the data": lambda: with_blank_row("Data"),
}


@pytest.mark.parametrize("way", WAYS)
def test_it_earns_full_marks_and_verifies(way):
    path = WAYS[way]()
    grade, verdict = graded(path), xlbuild.verify(path)
    assert (grade.score, grade.status) == (100, "graded"), grade
    assert verdict.solved, verdict.problems


@pytest.mark.parametrize(
    ("odds", "score"),
    [
        ("=2.71828^{logit}", 100),
        ("=2.7^{logit}", 90),
        ("=EXPP({logit})", 90),
        ("=_xludf.EXPP({logit})", 90),
    ],
)
def test_a_rounded_e_is_right_and_a_misspelt_function_is_wrong(odds, score):
    assert graded(do(lambda work: work.do(odds=odds))).score == score


def test_the_sheets_own_ticks_take_a_rounded_e_too():
    (saved,) = libreoffice([do(lambda work: work.do(odds="=2.71828^{logit}"))])
    assert Book(saved)["mle_1.status"].startswith("✔")


def test_room_made_on_the_questions_sheet_leaves_a_blank_answer_blank():
    OFFICE.call("open", str(Path(do(lambda work: work.do(answer=""))).resolve()))
    OFFICE.call("insert", "Questions", "Rows", 2, 4)
    OFFICE.call("insert", "Questions", "Columns", 0, 1)
    OFFICE.call("save", str(Path("roomy.xlsx").resolve()))
    assert graded("roomy.xlsx").score == 80


def test_a_slip_in_one_spill_is_charged_once():
    def slip(work):
        spilled(work)
        work.book.cells("mle_1.logit")[0].value.text += "+0.5"

    assert [one.step for one in graded(do(slip)).marks if one.verdict != "right"] == ["MLE: Logit"]


def test_a_runaway_on_a_wrong_formula_earns_nothing_for_following_through():
    b = np.array([25.0, 0.3, 0.1])
    grade = graded(do(lambda work: work.do(b, float(np.exp(b[1])), ll="={probability}")))
    assert grade.score == 50 and "ran away" in grade.marks[6].comments[-1]


@pytest.mark.parametrize(
    "change",
    [
        lambda name, xml: xml.replace(b'<c r="A1"', b'<c r="nowhere"'),
        lambda name, xml: re.sub(rb'<sheet [^>]*name="xlbuild"[^>]*>', b"", xml),
    ],
    ids=["the engine refuses it", "the hidden sheet is lost"],
)
def test_what_only_we_cannot_read_goes_to_review(change):
    grade = graded(changed(change))
    assert (grade.score, grade.status) == (None, "review")
