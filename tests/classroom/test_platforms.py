"""From each platform's export, through submissions in its zip, to its upload file."""

import zipfile
from pathlib import Path

import pytest

import xlbuild
from tests.books import editing, parts_of
from tests.classroom import layouts
from tests.classroom.layouts import MODIFIED, login
from tests.classroom.work import MarkingWorkbook, odds_ratio, rows_of, text_in, worked, zipped
from tests.programs import validation_errors
from tests.samples import refusal, shared, write_lesson
from xlbuild.classroom.roster import read_roster

LESSON = """
[[questions]]
text = "What is the odds ratio for one more hour?"
answer = "=EXP({b1})"
[[questions]]
text = "Explain it."
points = 3
"""
PLATFORMS = {
    "moodle": (layouts.moodle, layouts.in_moodle, []),
    "participants": (layouts.participants, layouts.in_moodle, ["--out-of", 20]),
    "canvas": (layouts.canvas, layouts.in_canvas, ["--column", "week 5"]),
    "blackboard": (layouts.blackboard, layouts.in_blackboard, ["--due", "2027-03-01"]),
    "brightspace": (layouts.brightspace, layouts.in_brightspace, ["--due", "2027-03-01 09:15"]),
}
# Solver has 2 points of 6, the odds ratio 1 and the essay 3. A earns 6 and B 2 + 1.5. C hands in
# A's file, D's essay is not marked, E hands in nothing, and the platform takes no mark for F.
UPLOADS = {
    "moodle": [
        ["Identifier", "Full name", "Last modified (grade)", "Grade"],
        ["Participant 4", "Student A", MODIFIED, "20"],
        ["Participant 1", "Student B", MODIFIED, "11.67"],
        ["Participant 3", "Student C", MODIFIED, "0"],
        ["Participant 2", "Student E", MODIFIED, "0"],
    ],
    "participants": [
        ["Email address", "Grade"],
        ["u1x@example.invalid", "20"],
        ["u2x@example.invalid", "11.67"],
        ["u3x@example.invalid", "0"],
    ],
    "canvas": [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Week 5 (71)"],
        ["A, Student", "301", "001", "u1x", "S1", "20"],
        ["B, Student", "302", "002", "u2x", "S1", "11.67"],
        ["C, Student", "303", "003", "u3x", "S1", "0"],
        ["E, Student", "305", "005", "u5x", "S1", "0"],
    ],
    "blackboard": [
        ["Username", "Week_5 [Total Pts: 20 Score] |801"],
        *(["u1x", "20"], ["u2x", "11.67"], ["u3x", "0"], ["u5x", "0"]),
    ],
    "brightspace": [
        ["OrgDefinedId", "Username", "Week 5 Points Grade", "End-of-Line Indicator"],
        ["#001", "#u1x", "20", "#"],
        ["#002", "#u2x", "11.67", "#"],
        ["#003", "#u3x", "0", "#"],
        ["#005", "#u5x", "0", "#"],
    ],
}


def hand_in(named):
    def work(letter, *answers):
        return worked(f"week/students/lesson-{login(letter)}.xlsx", answers)

    first = work("A", odds_ratio, "Each hour multiplies the odds.")
    return {
        named("A", "mine.xlsx"): first,
        named("B", "lesson-u2x.xlsx"): work("B", "<b>17", "It rises."),
        named("C", "lesson-u1x.xlsx"): first,
        named("D", "lesson-u4x.xlsx"): work("D", odds_ratio, "=Not yet read"),
    }


@pytest.mark.slow
@pytest.mark.parametrize("platform", PLATFORMS)
def test_from_the_export_to_an_upload_with_exactly_the_deserved_marks(cli, platform):
    export, named, options = PLATFORMS[platform]
    status, printed = cli(
        "class", write_lesson(LESSON), "--roster", export(), "--seed", 1, "-o", "week"
    )
    assert status == 0 and "Students: 6," in printed and "xlbuild grade week" in printed
    files = hand_in(named)
    if platform == "canvas":
        files["studenttest_399_99_lesson-u5x.xlsx"] = Path(
            "week/students/lesson-u5x.xlsx"
        ).read_bytes()
    command = ["grade", "week", zipped(files), "-o", "out", *options]
    assert "marking.xlsx, save it" in cli(*command)[1]
    (upload,) = Path("out").glob("upload-*.csv")
    assert {row[len(UPLOADS[platform][0]) - 1] for row in rows_of(upload)[1:]} <= {"0", "#"}
    book = MarkingWorkbook().type("Question 2", "u1x", 3).type("Review", "u2x", 0)
    book.type("Question 2", "u2x", 1.5, "Say <how much> & why.\nTry again.").save()
    status, printed = cli(*command)
    assert status == 0 and f"give {upload}" in printed and "Not tied" not in printed
    expected, rows = UPLOADS[platform], rows_of(upload)
    assert [row[: len(expected[0])] for row in rows] == expected
    assert ("Late, with nothing taken off: u2x\n" in printed) == (platform != "participants")
    assert ("Allow updating records" in printed) == (platform == "moodle")
    if platform in ("moodle", "participants", "blackboard"):
        comment = max(rows[2], key=len)
        assert "Say &lt;how much&gt; &amp; why.<br>Try again." in comment
        assert "u1x" not in "".join(rows[3][1:])
    if platform != "blackboard":
        returned = {
            name: text_in(content) for name, content in parts_of("out/feedback.zip").items()
        }
        for letter in "ABC":
            prefix = named(letter, "").replace("_file/", "_file_/")  # as Moodle before 4.1 needs
            (name,) = (name for name in returned if name.startswith(prefix))
            assert f"Student {letter}" in returned[name] and name.endswith(".xlsx")
            assert letter == "A" or not ("u1x" in returned[name] or "Student A" in returned[name])
            assert platform != "canvas" or name in files
        assert len(returned) == (4 if platform == "moodle" else 3)


@pytest.mark.slow
def test_work_that_moodle_lists_but_the_zip_lacks_is_not_uploaded_as_0():
    xlbuild.build_class(write_lesson(LESSON), roster=layouts.moodle(), output="week")
    files = hand_in(layouts.in_moodle)
    del files[layouts.in_moodle("B", "lesson-u2x.xlsx")]
    done = xlbuild.grade("week", zipped(files), output="out")
    statuses = {grade.id: grade.status for grade in done.grades}
    assert (statuses["u2x"], statuses["u5x"]) == ("review", "missing")
    assert [row[1] for row in rows_of(done.upload)[1:]] == ["Student C", "Student E"]


def test_moodles_zip_hands_each_student_their_own_workbook_also_after_a_late_one():
    whole = Path(layouts.moodle()).read_text("utf-8-sig").replace("Student A", "Stu_dent/A")
    layouts.write(whole.splitlines()[:3])
    xlbuild.build_class(write_lesson(""), roster="export.csv", output="week")
    layouts.write(whole.splitlines())
    made = xlbuild.build_class(roster="export.csv", output="week")
    files = parts_of(made.handout)
    assert (made.written, len(files)) == (4, 6) and str(made.handout) in made.next_steps[0]
    for name, own in (("Stu dent A_4", "u1x"), ("Student F_5", "u6x")):
        content = files[f"{name}_assignsubmission_file_/lesson-{own}.xlsx"]
        assert content == Path(f"week/students/lesson-{own}.xlsx").read_bytes()


@pytest.mark.slow
def test_one_file_for_everyone_is_matched_by_the_platforms_names_and_may_be_decorated():
    made = xlbuild.build_class(write_lesson(LESSON), draw="same", output="week")
    assert list(Path("week/students").iterdir()) == [made.handout]
    with editing(made.handout) as book:
        book.workbook["Questions"]["A1"] = "Homework 5"
        book.workbook.create_sheet("MLE notes", 0)["A1"] = "Read this first."
    assert xlbuild.build_class(students=1, output="week").written == 0
    right, wrong = worked(made.handout, [odds_ratio]), worked(made.handout, [17])
    zipped(
        {
            layouts.in_canvas(one, "x.xlsx"): file
            for one, file in zip("ABC", (right, wrong, wrong), strict=True)
        }
    )
    options = {"roster": layouts.canvas(";"), "column": "Week 5", "output": "out"}
    done = xlbuild.grade("week", "submissions.zip", **options)
    assert [row[-1] for row in rows_of(done.upload, ";")[1:]] == ["10", "6,67", "6,67", "0", "0"]
    assert not any(one.evidence for one in done.grades) and done.grades[-1].status == "excused"
    for path in (done.marking, done.feedback / "lesson-u2x.xlsx"):
        assert validation_errors(path) == []
    with zipfile.ZipFile("submissions.zip", "a") as archive:
        archive.writestr("anon_aB3dE_77_x.xlsx", right)
    done = xlbuild.grade("week", "submissions.zip", **options)
    assert len(rows_of(done.upload, ";")) == 4 and list(done.unmatched) == ["anon_aB3dE_77_x.xlsx"]


def test_a_worksheet_in_another_language_is_echoed():
    headings = (
        "ID,Person,E-Mail,Status,Bewertung,Bestwertung,Änderbar,Am (Abgabe),Am (Bewertung),Text"
    )
    roster = read_roster(Path(layouts.moodle(headings, "Teilnehmer/in"))).roster
    assert (roster.headings, roster.comment_heading) == (("ID", "Person", "Am (Bewertung)"), "Text")
    assert (roster.columns[0].heading, roster.columns[0].maximum) == ("Bewertung", 20)
    assert roster.members[0].cells == ("Teilnehmer/in4", "Student A", MODIFIED)


@pytest.mark.parametrize(
    ("export", "options", "words"),
    [
        (layouts.canvas, {}, '--column: "Week 4", "Week 5"'),
        (layouts.canvas, {"column": "Weak 5"}, 'Did you mean "Week 5"?'),
        (layouts.canvas, {"column": "Week 5", "out_of": 10}, "out of 20, not 10"),
        (layouts.participants, {}, "--out-of"),
        (layouts.blackboard, {"column": "Week 6", "out_of": 5}, "newer export"),
        (layouts.brightspace, {"due": "Monday"}, "--due needs"),
        (
            lambda: layouts.moodle(numbers=dict(zip("BACDEF", range(1, 7), strict=True))),
            {},
            "different assignments",
        ),
    ],
)
def test_marks_never_go_to_a_guessed_place(export, options, words):
    xlbuild.build_class(write_lesson(""), roster=export(), draw="same", output="week")
    zipped({layouts.in_moodle("A", "x.xlsx"): Path("week/students/lesson.xlsx").read_bytes()})
    assert words in refusal(xlbuild.grade, "week", "submissions.zip", output="out", **options)
    assert not Path("out").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    "sample",
    [
        *("moodle/worksheet-before-handout.csv", "moodle/worksheet-graded.csv"),
        *("moodle/participants.csv", "canvas/gradebook-export.csv"),
        *("canvas/gradebook-export-semicolon-bom.csv", "blackboard/grades-comma.csv"),
        *("blackboard/grades-tab-utf16.xls", "brightspace/grades-export.csv"),
    ],
)
def test_the_reference_exports_and_zips_say_who_handed_in_what(sample):
    path = shared(f"platforms/{sample}")
    xlbuild.build_class(write_lesson(""), roster=path, draw="same", output="week")
    content = worked("week/students/lesson.xlsx")
    for archive in (one for one in path.parent.glob("submissions*") if "anon" not in one.name):
        names = list(parts_of(archive))
        zipped({name: content if name.endswith(".xlsx") else b"text" for name in names})
        done = xlbuild.grade("week", "submissions.zip", output=archive.stem, out_of=20)
        assert [one.id for one in done.grades if one.id != "t1"] == ["a101", "a102", "a103", "a104"]
        assert done.unmatched == {} and done.grades[0].score == 100 and not done.grades[3].score
        assert (done.grades[1].score == 100) == any("a102" in name for name in names)


def test_a_worksheet_whose_columns_were_moved_gives_the_same_students():
    plain = read_roster(Path(layouts.moodle()))
    layouts.write(",".join(f'"{cell}"' for cell in reversed(row)) for row in rows_of("export.csv"))
    assert read_roster(Path("export.csv")) == plain
