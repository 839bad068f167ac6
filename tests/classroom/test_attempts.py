"""A student's latest readable attempt counts, and no file or typed mark is lost on the way."""

import shutil
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import xlbuild
from tests.books import editing
from tests.classroom import layouts
from tests.classroom.test_regrading import ESSAY, LESSON, row, rows, scores, standings
from tests.classroom.work import MarkingWorkbook, odds_ratio, rows_of, worked, zipped
from tests.frozen.test_frozen import FORMAT_2
from tests.samples import refusal, write_lesson

BROKEN = b"PK cut short"
UNSOLVED = (0.0, 0.1, 0.0)


def build_week(**options):
    """Solver has 2 points, the written answer 4 and the odds ratio 2."""
    options = options or {"students": 2}
    xlbuild.build_class(write_lesson(LESSON), seed=1, output="week", **options)


def fill_workbook(student_id, essay=None, ratio=odds_ratio, b="best"):
    name = "lesson" if student_id is None else f"lesson-{student_id}"
    return worked(f"week/students/{name}.xlsx", [essay, ratio], b)


def write_set(name, files):
    for label, content in files.items():
        Path(name, label).parent.mkdir(parents=True, exist_ok=True)
        Path(name, label).write_bytes(content)
    return name


def grade_sets(*sources, marks=(), **options):
    return xlbuild.grade("week", sources, output="out", marks=marks, **options)


def get_written_answers(grading):
    return [marking_row.work for marking_row in rows(grading, ESSAY)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("first_label", "second_label"),
    [
        ("astudent_301_91_lesson.xlsx", "astudent_301_95_lesson-1.xlsx"),
        ("astudent_301_91_lesson.xlsx", "by e-mail.xlsx"),
        ("lesson-u1x.xlsx", "lesson-u1x v2.xlsx"),
        ("Student A_4_assignsubmission_file/lesson-u1x.xlsx", "lesson-u1x.xlsx"),
    ],
)
def test_a_rewritten_answer_is_marked_whatever_its_file_is_called(first_label, second_label):
    build_week(roster=layouts.canvas())
    first = write_set("first", {first_label: fill_workbook("u1x", "Poor.")})
    second = write_set("second", {second_label: fill_workbook("u1x", "Better.", ratio=17)})
    # The platform's second download holds the first file again.
    for sources in ([first, second], [first, second, first]):
        grading = grade_sets(*sources, column="Week 5")
        assert grading.grades[0].file == second_label
        assert get_written_answers(grading) == ["Better."]
        assert [(entry.step, entry.status) for entry in rows(grading, "Attempts")] == [
            ("Attempt 1, in set 1 (first)", "not counted"),
            ("Attempt 2, in set 2 (second)", "counts"),
        ]
    assert list(grading.skipped) == [first_label]
    assert "Question 1: Poor." in rows(grading, "Attempts")[0].why
    assert "scores more than the one that does, for u1x" in " ".join(grading.notes)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("export", "earlier_label", "later_label"),
    [
        (layouts.canvas, "astudent_301_99_x.xlsx", "astudent_301_100_x-1.xlsx"),
        (layouts.canvas, "astudent_301_99_x.xlsx", "astudent_LATE_301_100_a.xlsx"),
        (
            layouts.blackboard,
            "Week_5_u1x_attempt_2027-03-01-09-15-00_z.xlsx",
            "Week_5_u1x_attempt_2027-03-01-10-15-00_a.xlsx",
        ),
        (
            layouts.brightspace,
            "51-600 - Student A - Mar 9, 2027 915 AM/x.xlsx",
            "51-600 - Student A - Mar 10, 2027 915 AM/x.xlsx",
        ),
    ],
)
def test_within_one_set_the_platform_orders_attempts(export, earlier_label, later_label):
    build_week(roster=export())
    files = {later_label: fill_workbook("u1x", ratio=17), earlier_label: fill_workbook("u1x")}
    title = "Week_5" if export is layouts.blackboard else "Week 5"
    grade = grade_sets(zipped(files), column=title).grades[0]
    assert (grade.file, grade.score, len(grade.attempts)) == (later_label, 25, 2)


@pytest.mark.slow
def test_the_best_counts_among_the_workbooks_of_one_attempt():
    build_week(roster=layouts.canvas())
    files = {
        "astudent_301_91_final.xlsx": fill_workbook("u1x"),
        "astudent_301_92_draft.xlsx": fill_workbook("u1x", ratio=17),
    }
    grade = grade_sets(zipped(files), column="Week 5").grades[0]
    assert (grade.score, grade.status, len(grade.attempts)) == (50, "duplicate", 1)


@pytest.mark.slow
@pytest.mark.parametrize("label", ["s001.xlsx", "s001.pdf"])
def test_the_instructor_is_told_when_the_latest_attempt_is_unreadable(cli, label):
    build_week()
    write_set("first", {"s001.xlsx": fill_workbook("s001")})
    write_set("second", {label: BROKEN})
    _, printed = cli("grade", "week", "first", "second", "-o", "out")
    assert "The latest attempt cannot be marked, so an earlier one counts, for s001" in printed
    assert rows_of("out/grades.csv")[1][2:4] == ["50", "graded"]
    assert f"Their latest attempt cannot be marked: {label}" in rows_of("out/grades.csv")[1][-1]
    feedback = Path("out/feedback/lesson-s001.txt").read_text(encoding="utf-8")
    assert ("hand it in again" in feedback) == label.endswith(".xlsx")


@pytest.mark.slow
@pytest.mark.parametrize("directory", ["first", "second"])
def test_feedback_does_not_ask_for_a_file_that_has_arrived(directory):
    build_week()
    write_set("first", {"s001.xlsx": BROKEN})
    write_set(directory, {"again.xlsx": fill_workbook("s001")})
    grade = grade_sets(*dict.fromkeys(["first", directory])).grades[0]
    assert (grade.score, grade.remarks) == (50, [])


@pytest.mark.slow
def test_the_instructor_may_choose_a_workbook_until_another_arrives():
    build_week()
    write_set("first", {"a.xlsx": fill_workbook("s001")})
    write_set("second", {"b.xlsx": fill_workbook("s001", ratio=17)})
    write_set("third", {"c.xlsx": fill_workbook("s001", ratio=18)})
    assert scores(grade_sets("first", "second"))[0] == 25
    workbook = MarkingWorkbook()
    for cells in workbook.rows("Attempts"):
        cells["Mark"].value = "Use"
    workbook.save()
    assert "beside two workbooks" in refusal(grade_sets, "first", "second")
    workbook.rows("Attempts")[1]["Mark"].value = None
    workbook.rows("Attempts")[1]["Comment"].value = "Too late."
    workbook.save()
    grade = grade_sets("first", "second").grades[0]
    assert (grade.score, grade.file) == (50, "a.xlsx")
    assert "your instructor chose a.xlsx" in grade.remarks[0] and "Too late." in grade.remarks[1]
    grading = grade_sets("first", "second", "third")
    assert standings(grading)[0] == (None, "review")
    ruling = row(grading, "Review", "s001", mark="ok")
    assert scores(grade_sets("first", "second", "third", marks=[ruling]))[0] == 25


def test_a_typed_mark_stays_while_its_step_is_unchanged_and_else_awaits_review():
    build_week()
    files = {
        "s001.xlsx": fill_workbook("s001", ratio=17, b=UNSOLVED),
        "s002.xlsx": fill_workbook("s002", ratio=17),
    }
    grading = grade_sets(write_set("first", files))
    solver_row = next(entry for entry in rows(grading, "Marked wrong") if "Solver" in entry.step)
    MarkingWorkbook().type(ESSAY, "s002", 4).save()
    marks = [replace(solver_row, mark="1.5")]
    assert scores(grade_sets("first", marks=marks)) == [18.8, 75]
    files = {"s001.xlsx": fill_workbook("s001", b=UNSOLVED), "s002.xlsx": fill_workbook("s002")}
    grading = grade_sets("first", write_set("second", files))
    assert standings(grading) == [(43.8, "graded"), (100, "graded")]
    files = {"s001.xlsx": fill_workbook("s001"), "s002.xlsx": fill_workbook("s002", "Words.")}
    grading = grade_sets("first", "second", write_set("third", files))
    assert standings(grading) == [(None, "review")] * 2
    review_row = row(grading, "Review", "s001", mark="2")
    assert "would give 2" in review_row.why and review_row.earlier == "You gave 1.5."
    assert scores(grade_sets("first", "second", "third", marks=[review_row]))[0] == 50


@pytest.mark.slow
def test_a_typed_mark_for_a_broken_formula_does_not_pass_to_another():
    build_week()
    for name, field in (("first", "mle_1.odds"), ("second", "mle_1.ll")):
        write_set(name, {"s001.xlsx": fill_workbook("s001")})
        with editing(f"{name}/s001.xlsx") as book:
            book.cells(field)[2].value = 0.5
    grade_sets("first", marks=[row(grade_sets("first"), "Marked wrong", "s001", mark="1")])
    assert standings(grade_sets("first", "second"))[0] == (None, "review")


@pytest.mark.slow
def test_a_mark_of_the_first_stored_format_survives_a_correction():
    shutil.copytree(FORMAT_2 / "classes" / "solver", "week")
    shutil.copytree(FORMAT_2 / "marks" / "solver", "out")
    Path("late").mkdir()
    with editing("week/submissions/lesson-unsolved.xlsx", "late/again.xlsx") as book:
        book["questions.answer3"] = "B"
    grades = {grade.id: grade for grade in grade_sets("week/submissions", "late").grades}
    assert (grades["unsolved"].score, grades["unsolved"].marks[0].given) == (75, 1.5)


@pytest.mark.slow
def test_loose_files_of_one_name_are_each_accounted_for(cli):
    build_week(students=2, draw="same")
    write_set("first", {"homework.xlsx": fill_workbook(None, "One.")})
    write_set("second", {"homework.xlsx": fill_workbook(None, "Two.")})
    grading = grade_sets("first", "second")
    assert list(grading.unmatched) == [
        "homework.xlsx, in set 1 (first)",
        "homework.xlsx, in set 2 (second)",
    ]
    assert standings(grading) == [(None, "review")] * 2
    assert "Files that belong to nobody, and are in no score: 2." in grading.next_steps[1]


@pytest.mark.slow
def test_a_file_added_on_the_platform_joins_the_workbook_that_was_there():
    build_week(roster=layouts.moodle())
    final = {layouts.in_moodle("A", "final.xlsx"): fill_workbook("u1x")}
    draft = {layouts.in_moodle("A", "draft.xlsx"): fill_workbook("u1x", ratio=17)}
    grading = grade_sets(write_set("first", final), write_set("second", final | draft))
    assert standings(grading)[0] == (50, "duplicate")


@pytest.mark.slow
def test_different_written_answers_in_one_attempt_await_a_choice():
    build_week()
    files = {
        "a.xlsx": fill_workbook("s001", "Poor."),
        "v2.xlsx": fill_workbook("s001", "Good.", 17),
    }
    grading = grade_sets(write_set("first", files))
    grading = grade_sets("first", marks=[row(grading, ESSAY, "s001", mark="1")])
    assert "Choose one under Attempts" in grading.grades[0].waiting_because[0]
    grading = grade_sets("first", marks=[replace(rows(grading, "Attempts")[1], mark="use")])
    assert get_written_answers(grading) == ["Good."]


@pytest.mark.slow
@pytest.mark.parametrize("ruling", ["80", "excused"])
def test_a_ruling_does_not_lapse_with_its_doubt(ruling):
    build_week()
    workbooks = {name: fill_workbook("s001") for name in ("a.xlsx", "b.xlsx")}
    write_set("first", {"all.zip": Path(zipped(workbooks)).read_bytes()})
    grade_sets("first", marks=[row(grade_sets("first"), "Review", "s002", mark=ruling)])
    Path("first/all.zip").rename("first/s001.zip")
    assert standings(grade_sets("first"))[1] == (None, "review")


@pytest.mark.slow
def test_an_accepted_doubt_does_not_cover_a_later_one():
    build_week()
    workbooks = {name: fill_workbook("s001") for name in ("a.xlsx", "b.xlsx")}
    write_set("first", {"all.zip": Path(zipped(workbooks)).read_bytes()})
    grading = grade_sets("first", marks=[row(grade_sets("first"), "Review", "s002", mark="ok")])
    assert standings(grading)[1] == (0, "missing")
    write_set("second", {"other.zip": Path(zipped(workbooks)).read_bytes()})
    assert standings(grade_sets("first", "second"))[1] == (None, "review")


VERSIONS = st.tuples(st.sampled_from([None, "One.", "Two."]), st.booleans(), st.booleans())
FILES = st.tuples(
    st.sampled_from(["s001", "s002"]),
    st.sampled_from(["{}.xlsx", "{} v2.xlsx", "homework.xlsx"]),
    VERSIONS | VERSIONS | st.none(),
)
SETS = st.lists(st.lists(FILES, min_size=1, max_size=3), min_size=2, max_size=3)


@pytest.mark.slow
def test_no_file_and_no_typed_mark_is_lost_over_any_sets_of_attempts():
    build_week()
    example_numbers = count()

    @cache
    def get_content(student_id, version):
        if version is None:
            return BROKEN
        essay, has_ratio, is_solved = version
        ratio, b = odds_ratio if has_ratio else 17, "best" if is_solved else UNSOLVED
        return fill_workbook(student_id, essay, ratio, b)

    @settings(max_examples=25)
    @given(SETS, st.randoms(use_true_random=False))
    def check_history(sets, random):
        root, sources, file_count, typed = Path(f"run{next(example_numbers)}"), [], 0, {}
        for index, specifications in enumerate(sets):
            files = {
                pattern.format(student_id): get_content(student_id, version)
                for student_id, pattern, version in specifications
            }
            sources.append(write_set(root / f"set{index}", files))
            file_count += len(files)
            grading = xlbuild.grade("week", sources, output=root / "out")
            assert_files_are_accounted_for(grading, file_count)
            assert_typed_marks_hold(grading, typed)
            typed |= type_random_marks(grading, random)

    check_history()


def assert_files_are_accounted_for(grading, file_count):
    attempts = [attempt for grade in grading.grades for attempt in grade.attempts]
    attempt_file_count = sum(len(attempt.files) for attempt in attempts)
    assert attempt_file_count + len(grading.unmatched) + len(grading.skipped) == file_count
    for grade in grading.grades:
        readable = [
            attempt for attempt in grade.attempts if any(f.score is not None for f in attempt.files)
        ]
        assert not readable or any(file.is_counted for file in readable[-1].files)


def assert_typed_marks_hold(grading, typed):
    """`typed` maps a student's name, a step and the work that was shown to the points given."""
    for grade in grading.grades:
        for mark in grade.marks:
            marked_work = {
                work: points
                for (name, step, work), points in typed.items()
                if (name, step) == (grade.name, mark.step)
            }
            if mark.found in marked_work:
                assert mark.given == marked_work[mark.found]
            elif marked_work:
                assert (grade.score, grade.status) == (None, "review")


def type_random_marks(grading, random):
    workbook, typed = MarkingWorkbook(grading.marking), {}
    listed = (entry for entry in grading.marking_lists if entry.kind in ("question", "wrong"))
    for marking_list in listed:
        for marking_row, cells in zip(
            marking_list.rows, workbook.rows(marking_list.name), strict=True
        ):
            if random.random() < 0.6:
                cells["Mark"].value = random.choice([0.5, 1, 1.5])
                name = marking_row.student.partition(" (")[0]
                step = marking_row.step.partition(": Odds")[0]
                typed[name, step, marking_row.work] = cells["Mark"].value
    workbook.save()
    return typed
