"""Grading again, with more sets of submissions and with marks that are given as rows."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

import xlbuild
from tests.classroom.test_class_sets import table
from tests.classroom.work import MarkingWorkbook, odds_ratio, worked, zipped
from tests.samples import refusal, write_lesson

pytestmark = pytest.mark.slow

LESSON = """
questions = [
  { text = "Explain.", points = 4 },
  { text = "Odds ratio?", answer = "=EXP({b1})", points = 2 },
]
"""
ESSAY = "Question 1"


@pytest.fixture(autouse=True)
def week(in_scratch_folder):
    """Solver has 2 points of 8."""
    xlbuild.build_class(write_lesson(LESSON), students=3, seed=1, output="week")


def hand_in(own, target, essay=None, ratio=odds_ratio):
    return worked(f"week/students/lesson-{own}.xlsx", [essay, ratio], target=target)


def grade(sources="in", marks=()):
    return xlbuild.grade("week", sources, output="out", marks=marks)


def scores(done):
    return [one.score for one in done.grades]


def standings(done):
    return [(one.score, one.status) for one in done.grades]


def rows(done, name):
    return next(one.rows for one in done.marking_lists if one.name == name)


def row(done, name, own, **typed):
    (found,) = (one for one in rows(done, name) if f"({own})" in one.student)
    return replace(found, **typed)


def waiting(done):
    every = (one for listed in done.marking_lists for one in listed.rows)
    return [one.student[-5:-1] for one in every if one.is_needed and not one.mark]


def test_a_later_file_replaces_the_students_own_of_the_same_name(cli):
    hand_in("s001", "in/s001.xlsx", ratio=17)
    hand_in("s002", "in/s002.xlsx")
    hand_in("s003", "s003.xlsx")
    late = {"s001.xlsx": hand_in("s001", "a.xlsx"), "s002.xlsx": hand_in("s002", "b.xlsx", ratio=9)}
    status, printed = cli("grade", "week", "in", zipped(late), "s003.xlsx", "-o", "out", "--json")
    found = [(one["score"], one["status"]) for one in json.loads(printed)["grades"]]
    assert (status, found) == (0, [(50, "graded"), (25, "graded"), (50, "graded")])
    assert scores(grade([Path("submissions.zip"), "s003.xlsx", "in"])) == [25, 50, 50]


def test_a_later_file_of_another_name_counts_and_a_repeated_set_changes_nothing():
    hand_in("s001", "in/s001.xlsx")
    hand_in("s001", "late/s001 again.xlsx", ratio=17)
    Path("in/s002.xlsx").write_bytes(b"PK cut short")
    assert standings(grade(["in", "late"]))[0] == (25, "graded")
    assert grade(["in", "in"]).grades == grade("in").grades


def test_classmates_may_give_their_files_one_name():
    for own in ("s001", "s002", "s003"):
        hand_in(own, f"{own}/homework.xlsx")
    assert standings(grade(["s001", "s002", "s003"])) == [(50, "graded")] * 3


def test_only_work_that_can_be_marked_replaces_work():
    hand_in("s001", "in/s001.xlsx")
    hand_in("s002", "late/s002.xlsx")
    for broken in ("late/s001.xlsx", "in/s002.xlsx"):
        Path(broken).write_bytes(b"PK cut short")
    done = grade(["in", "late"])
    assert standings(done)[:2] == [(50, "graded")] * 2
    assert "could not be opened" in done.grades[0].remarks[0] and not done.grades[1].remarks


@pytest.mark.parametrize(
    ("sources", "words"),
    [([], "Give the folder or zip"), (["in", "empty"], "empty holds no"), (["in", "out"], "-o")],
)
def test_every_set_of_submissions_is_checked(sources, words):
    hand_in("s001", "in/s001.xlsx")
    Path("empty").mkdir()
    assert words in refusal(grade, sources) and not Path("out").exists()


@pytest.mark.parametrize(("name", "expected"), [("s001", [None, 50, 0]), ("all", [None, 50, None])])
def test_a_zip_of_several_workbooks_waits_and_does_not_score_0(name, expected):
    hand_in("s002", "in/s002.xlsx")
    zipped({one: hand_in("s001", one) for one in ("draft.xlsx", "final.xlsx")}, f"in/{name}.zip")
    assert scores(grade()) == expected


@pytest.fixture
def first():
    hand_in("s001", "in/s001.xlsx", "First.")
    hand_in("s002", "in/s002.xlsx", "Second.", 17)
    hand_in("s003", "in/s003.xlsx", "Third.", "ask me")
    return grade()


def test_the_result_says_what_was_missed_and_what_waits(first):
    tallies = [(one.step, one.marked, one.right, one.missed, one.to_review) for one in first.steps]
    assert tallies == [
        ("Question 2", 2, 1, 1, 1),
        ("MLE: Solver", 3, 3, 0, 0),
        ("Question 1", 0, 0, 0, 3),
    ]
    book = MarkingWorkbook()
    assert [one.name for one in first.marking_lists] == book.book.sheetnames
    for listed in first.marking_lists:
        keys = [cells["Key"].value for cells in book.rows(listed.name)]
        assert keys == [one.key for one in listed.rows]
    assert [one.work for one in rows(first, ESSAY)] == ["First.", "Second.", "Third."]
    assert waiting(first) == ["s001", "s002", "s003", "s003"]


def test_the_table_of_grades_says_why_a_score_waits(first):
    Path("in/s002.xlsx").unlink()
    done = grade(marks=[row(first, ESSAY, "s001", mark="4")])
    notes = [one["notes"] for one in table(done.table)]
    assert notes[0] == "" and "is not among these files" in notes[1]
    assert notes[2] == "Waits for your mark: Question 1; Question 2."


def test_nothing_is_needed_of_a_student_who_has_a_whole_score_or_is_excused(first):
    Path("in/s002.xlsx").unlink()
    done = grade(marks=[row(first, "Students", "s003", mark="70")])
    assert waiting(done) == ["s001", "s002"]
    assert waiting(grade(marks=[row(done, "Students", "s002", mark="excused")])) == ["s001"]


@pytest.mark.parametrize("mark", ["3", " 3/4 ", "75%", 3, 3.0])
def test_a_rows_mark_is_kept_and_may_be_taken_back(first, mark):
    comment = "=Good\r\n<b>_x0041_"
    grade(marks=[row(first, ESSAY, "s001", mark=mark, comment=comment)])
    assert MarkingWorkbook().row(ESSAY, "s001")["Mark"].value == str(mark).strip().removesuffix(
        ".0"
    )
    done = grade()
    assert scores(done) == [87.5, None, None]
    assert done.grades[0].marks[1].instructor_says == "=Good\n<b>_x0041_"
    grade(marks=[row(done, ESSAY, "s001", mark="")])
    assert scores(grade()) == [None] * 3


def test_a_row_changes_only_what_was_filled_in_on_it(first):
    book = MarkingWorkbook().type(ESSAY, "s001", 4).type(ESSAY, "s002", 1, "Typed in Excel.")
    book.type(ESSAY, "s003", 0).save()
    given = [
        row(first, ESSAY, "s001", comment="Well put."),
        row(first, ESSAY, "s002", mark=2),
        row(first, ESSAY, "s003"),
        row(first, "Review", "s003", mark=0),
    ]
    done = grade(marks=given)
    assert scores(done) == scores(grade()) == [100, 50, 25]
    assert [one.comment for one in rows(done, ESSAY)] == ["Well put.", "Typed in Excel.", ""]


def test_rows_hold_against_a_workbook_that_was_open(first):
    MarkingWorkbook().type(ESSAY, "s001", 4).type(ESSAY, "s002", 4).save()
    done, lock = grade(), Path("out/~$marking.xlsx")
    before = done.marking.read_bytes()
    lock.touch()
    given = [row(done, ESSAY, own, mark=mark) for own, mark in (("s001", 2), ("s002", ""))]
    done = grade(marks=[*given, row(done, ESSAY, "s003", mark=4)])
    assert scores(done) == scores(grade()) == [75, None, None]
    assert "is open" in done.notes[0] and done.marking.read_bytes() == before
    MarkingWorkbook().type("Review", "s003", 2).save()
    lock.unlink()
    assert scores(grade()) == scores(grade()) == [75, None, 100]


def test_a_row_marks_only_the_work_that_it_showed(first):
    hand_in("s001", "late/s001.xlsx", "Other words.")
    hand_in("s002", "late/s002.xlsx", "Second.")
    done = grade(["in", "late"], [row(first, ESSAY, own, mark=3) for own in ("s001", "s002")])
    assert scores(done) == [None, 87.5, None]
    assert row(done, ESSAY, "s001").earlier == "You gave 3."
    assert row(done, "Set aside", "s001").work == "First."


@pytest.mark.parametrize(
    ("typed", "words"),
    [({"mark": "5"}, '"5" is not a mark from 0 to 4'), ({"key": "1", "mark": "1"}, "its key")],
)
def test_a_faulty_row_changes_nothing(first, typed, words):
    before = first.marking.read_bytes()
    message = refusal(grade, marks=[row(first, ESSAY, "s001", **typed)])
    assert message.startswith("Student 1 (s001), Question 1: ") and words in message
    assert first.marking.read_bytes() == before and scores(grade()) == [None] * 3
