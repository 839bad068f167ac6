"""Grading again merges what the instructor typed, and never loses it."""

from pathlib import Path

import pytest

import xlbuild
from tests.books import Book, editing
from tests.classroom.work import MarkingWorkbook, worked
from tests.programs import libreoffice
from tests.samples import refusal, write_lesson

pytestmark = pytest.mark.slow

LESSON = """
questions = [
  { text = "Explain.", points = 4, model_answer = "The odds are multiplied." },
  { text = "Odds ratio?", answer = "=EXP({b1})", points = 2 },
]
"""
ESSAYS = {"s001": "=1+1", "s002": "Two\nlines _x0041_ <b>", "s003": "Third."}
TAB = "Question 1"


def hand_in(own, *answers, name=None):
    worked(f"week/students/lesson-{own}.xlsx", answers, target=f"in/{name or own}.xlsx")


def scores():
    return [one.score for one in xlbuild.grade("week", "in", output="out").grades]


@pytest.fixture(autouse=True)
def marked_once(in_scratch_folder):
    """Solver has 2 points of 8, and everyone gets the odds ratio wrong."""
    xlbuild.build_class(write_lesson(LESSON), students=3, seed=1, output="week")
    for own, essay in ESSAYS.items():
        hand_in(own, essay.replace("_x", "_x005F_x"), "ask me" if own == "s003" else 17)
    assert scores() == [None] * 3
    MarkingWorkbook().type(TAB, "s001", 4).type(TAB, "s002", "2,0", "-2 for the units").save()


def test_marks_and_comments_reach_the_scores_and_the_feedback():
    assert "multiplied" not in Book("week/students/lesson-s001.xlsx").text()
    assert scores() == scores() == [75, 50, None]
    book = MarkingWorkbook()
    first = book.row(TAB, "s001")["What they wrote"]
    assert (first.value, first.data_type) == ("=1+1", "s") and "multiplied" in book.book[TAB][
        "A3"
    ].value
    book.type(TAB, "s003", 0).type("Review", "s003", 2).type("Marked wrong", "s002", 1)
    book.type("Students", "s001", 60, "Late.").save()
    assert scores() == [60, 62.5, 50]
    feedback = Book("out/feedback/lesson-s002.xlsx").text()
    for words in ("partly right", "-2 for the units", "The odds are multiplied.", "Two\nlines"):
        assert words in feedback
    MarkingWorkbook().type("Students", "s001", None).type("Students", "s003", "Excused").save()
    assert scores() == [75, 62.5, None]


def test_rows_may_be_sorted_or_deleted_and_other_notes_are_kept_too():
    book = MarkingWorkbook()
    rows = book.rows(TAB)
    values = [[cell.value for cell in row.values()] for row in rows]
    for row, moved in zip(rows, reversed(values), strict=True):
        for cell, value in zip(row.values(), moved, strict=True):
            cell.value = value
    book.book[TAB]["K1"] = "A note to myself"
    book.save()
    assert scores() == [75, 50, None]
    assert "A note to myself" in Book("out/marking-backups/marking-1.xlsx").text()
    book = MarkingWorkbook()
    del book.book[TAB]
    book.save()
    assert scores() == [75, 50, None]
    Path("out/marking.xlsx").unlink()
    assert scores() == [75, 50, None]


@pytest.mark.parametrize("kind", ["xlsx", "ods"])
def test_another_program_may_save_it(kind):
    (saved,) = libreoffice(["out/marking.xlsx"], kind=kind)
    Path("out/marking.xlsx").unlink()
    saved.rename(f"out/{saved.name}")
    assert scores() == [75, 50, None]
    MarkingWorkbook().type(TAB, "s001", 0).save()
    assert scores() == scores() == [25, 50, None]


def test_while_it_is_open_it_is_read_and_left_alone():
    Path("out/~$marking.xlsx").touch()
    before = Path("out/marking.xlsx").read_bytes()
    done = xlbuild.grade("week", "in", output="out", force=True)
    assert [one.score for one in done.grades] == [75, 50, None] and "is open" in done.notes[0]
    assert Path("out/marking.xlsx").read_bytes() == before


def test_a_mark_holds_for_the_same_words_in_a_later_file_and_waits_for_other_words():
    hand_in("s001", ESSAYS["s001"], 18)
    earlier = Path("in/s002.xlsx").read_bytes()
    hand_in("s002", "Better words.", 17)
    assert scores() == [75, None, None]
    book = MarkingWorkbook()
    assert "-2 for the units" in book.row(TAB, "s002")["For their earlier work"].value
    assert book.row("Set aside", "s002")["Comment"].value == "-2 for the units"
    Path("in/s002.xlsx").write_bytes(earlier)
    assert scores() == [75, 50, None]


@pytest.mark.parametrize(
    ("heading", "value", "words"),
    [
        ("Mark", 5, 'cell C7: "5" is not a mark from 0 to 4'),
        ("Mark", "3/5", "not a mark"),
        ("Mark", "good", "not a mark"),
        ("Key", None, 'lost its "Key"'),
    ],
)
def test_what_cannot_be_merged_stops_the_grading_and_stays(heading, value, words):
    book = MarkingWorkbook()
    book.row(TAB, "s001")[heading].value = value
    book.save()
    before = Path("out/marking.xlsx").read_bytes()
    assert words in refusal(xlbuild.grade, "week", "in", output="out", force=True)
    assert Path("out/marking.xlsx").read_bytes() == before


@pytest.mark.parametrize(
    "typed", ["3", " 3,0 ", "3/4", "3 / 4", "75%", "\N{FULLWIDTH DIGIT THREE}"]
)
def test_a_mark_may_be_typed_in_the_usual_ways(typed):
    book = MarkingWorkbook().type(TAB, "s001", typed)
    assert book.row(TAB, "s001")["Mark"].number_format == "@"  # or Excel would make 3/4 a date
    book.save()
    assert scores()[0] == 62.5


def test_a_long_answer_has_a_row_to_match():
    hand_in("s003", "Many words. " * 50, 17)
    scores()
    book = MarkingWorkbook()
    rows = (book.row(TAB, own)["Mark"].row for own in ("s001", "s003"))
    short, long = (book.book[TAB].row_dimensions[row].height for row in rows)
    assert long > 5 * short


def test_a_typed_score_waits_when_the_files_change_and_an_excusal_holds():
    MarkingWorkbook().type("Students", "s001", 60).type("Students", "s002", "excused").save()
    assert scores() == [60, None, None]
    hand_in("s001", ESSAYS["s001"], 18)
    hand_in("s002", None, 18)
    assert scores() == scores() == [None] * 3
    book = MarkingWorkbook()
    assert 'You gave "60"' in book.row("Review", "s001")["Why"].value
    assert book.row("Students", "s002")["Mark"].value == "excused"
    book.type("Review", "s001", "ok").type("Students", "s002", None).save()
    assert scores() == [75, None, None]  # the answer that had 2 points is now blank
    MarkingWorkbook().type(TAB, "s002", 0).save()
    assert scores() == scores() == [75, 25, None]


def test_a_classmate_who_hands_in_a_students_workbook_undoes_none_of_their_marks():
    MarkingWorkbook().type("Students", "s001", 60).save()
    hand_in("s001", "Other words.", 3, name="s003 again")
    assert scores() == [60, 50, None]


def test_grading_only_a_late_file_gives_nobody_else_0():
    essay = ESSAYS["s002"].replace("_x", "_x005F_x")
    worked("week/students/lesson-s002.xlsx", [essay, 18], target="late/s002.xlsx")
    for _ in range(2):
        grades = xlbuild.grade("week", "late", output="out").grades
        assert [one.score for one in grades] == [None, 50, None]
    MarkingWorkbook().type("Review", "s003", "ok").save()
    assert xlbuild.grade("week", "late", output="out").grades[2].score == 0
    assert scores() == [75, 50, None]


def test_feedback_under_a_typed_score_promises_no_further_look():
    MarkingWorkbook().type("Students", "s003", 70).save()
    assert scores()[2] == 70
    feedback = Path("out/feedback/lesson-s003.txt").read_text("utf-8")
    assert "Question 1: not marked" in feedback and "will look" not in feedback
    MarkingWorkbook().type("Students", "s003", None).save()
    assert scores()[2] is None


def test_words_that_excel_took_for_a_formula_are_not_passed_off_as_the_whole_answer():
    with editing("in/s003.xlsx") as book:
        book["questions.answer1"] = "=-the odds go up"
    scores()
    shown = {own: MarkingWorkbook().row(TAB, own)["What they wrote"].value for own in ESSAYS}
    assert "s003.xlsx" in shown["s003"] and shown["s001"] == "=1+1"
