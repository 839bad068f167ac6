"""Another course's roster is refused, and a student can be taken out of a class."""

import zipfile
from pathlib import Path

import pytest

import xlbuild
from tests.classroom import layouts
from tests.classroom.work import rows_of
from tests.samples import refusal, write_lesson


def write_other_course(shared_student_count=0):
    """The same Moodle worksheet, with other people in all but its first rows."""
    heading, *lines = Path(layouts.moodle()).read_text(encoding="utf-8-sig").splitlines()
    others = [line.replace("Student ", "Learner ").replace("x@", "y@") for line in lines]
    lines[shared_student_count:] = others[shared_student_count:]
    return layouts.write([heading, *lines], name="other.csv")


def write_table(student_count):
    lines = (f"t{index},Learner {index}" for index in range(student_count))
    return layouts.write(["id,name", *lines], name="other.csv")


def build_week(**options):
    return xlbuild.build_class(write_lesson(""), roster=layouts.moodle(), output="week", **options)


def read_files(directory):
    return {path: path.read_bytes() for path in Path(directory).rglob("*") if path.is_file()}


@pytest.mark.slow
@pytest.mark.parametrize(
    "write_roster", [write_other_course, lambda: write_other_course(1), lambda: write_table(6)]
)
def test_another_courses_roster_changes_nothing_until_it_is_confirmed(cli, write_roster):
    build_week()
    before, roster = read_files("week"), write_roster()
    status, printed = cli("class", "--roster", roster, "-o", "week")
    assert status == 2 and "may be another course's" in printed and "--add-students" in printed
    assert read_files("week") == before
    assert cli("class", "--roster", roster, "--add-students", "-o", "week")[0] == 0
    assert len(rows_of("week/answers.csv")) > 11


def test_a_short_table_of_late_students_needs_no_confirmation():
    build_week()
    assert xlbuild.build_class(roster=write_table(1), output="week").students == 7


@pytest.mark.slow
def test_grade_does_not_give_another_course_zeros():
    build_week(draw="same")
    arguments = {"output": "out", "roster": write_other_course()}
    assert "another course's" in refusal(xlbuild.grade, "week", "week/students", **arguments)
    assert len(xlbuild.grade("week", "week/students", add_students=True, **arguments).grades) == 12


@pytest.mark.slow
def test_a_removed_student_leaves_every_file_and_may_come_back_with_the_same_data(cli):
    build_week()
    before = read_files("week/students")
    assert cli("class", "--remove", "U2X", "--remove", "u3x@example.invalid", "-o", "week")[0] == 0
    assert [row[0] for row in rows_of("week/answers.csv")[1:]] == ["u1x", "u4x", "u5x", "u6x"]
    assert len(read_files("week/students")) == len(read_files("week/keys")) == 4
    assert len(zipfile.ZipFile("week/handout.zip").namelist()) == 4
    grading = xlbuild.grade("week", "week/students", output="out")
    assert len(grading.grades) == 4 and "u2x" not in " ".join(grading.notes)
    xlbuild.build_class(roster=layouts.moodle(), output="week")
    assert read_files("week/students") == before


def test_only_a_known_student_can_be_removed_and_not_the_last():
    xlbuild.build_class(write_lesson(""), students=1, output="week")
    assert 'Did you mean "s001"?' in refusal(xlbuild.build_class, output="week", remove="s01")
    assert "delete its folder" in refusal(xlbuild.build_class, output="week", remove="s001")
    assert Path("week/students/lesson-s001.xlsx").exists()
