"""Running a class and checking a workbook, in Chromium."""

import zipfile
from pathlib import Path

import pytest

import xlbuild
from tests.classroom.layouts import canvas, in_moodle, login, moodle
from tests.classroom.work import MarkingWorkbook, odds_ratio, rows_of, worked, zipped
from tests.samples import ROOT, write_lesson

pytestmark = pytest.mark.slow

QUESTIONS = """
[[questions]]
text = "What is the odds ratio for an hour?"
answer = "={or.hours}"

[[questions]]
text = "Say what it means."
points = 2
"""
CLASS = Path("desk/classes/week5")
MARKS = Path("desk/classes/week5-marks")
CASES = ROOT / "tests/audit/cases"


def work_of(letter, answers, **options):
    return worked(CLASS / f"students/lesson-{login(letter)}.xlsx", answers, **options)


def uploaded_marks(path):
    headings, *rows = rows_of(path)
    return {row[headings.index("Full name")]: row[headings.index("Grade")] for row in rows}


def open_class(visit, tab="Submissions"):
    visit.go("Run a class")
    visit.go("week5")
    visit.go(tab)


def test_from_a_roster_to_the_upload(visit, served, cli):
    visit.drop("Drop your data", write_lesson(QUESTIONS), "base.toml", "study.csv", to="data")
    visit.go("Download")
    visit.press("Run a class with this lesson", to="classes/")
    visit.drop("Drop the roster", moodle())
    assert "lists 6 students, from Moodle" in visit.text()
    visit.press("Make the class")
    assert "Give the class a name" in visit.error_at("Name")
    visit.type("Name", "week5")
    visit.press("Make the class", to="week5/")
    assert str(CLASS.resolve()) in visit.text()
    assert len(zipfile.ZipFile(visit.download("Download handout.zip")).namelist()) == 6

    served.stop()
    served.start()
    visit.open(served.address)
    open_class(visit)
    files = {
        in_moodle("A", "mine.xlsx"): work_of("A", [odds_ratio, "Odds <b>rise</b>."]),
        in_moodle("B", "mine.xlsx"): work_of("B", [99, "No idea"], b=[0, 0, 0]),
    }
    visit.drop("Drop the submissions", zipped(files))
    visit.press("Mark the submissions", to="marks")
    assert "1 of 2" in visit.text("aside") and "\tWaits for your mark: Question 2." in visit.text()
    visit.go("Student B")
    assert "Run Solver" in visit.text()
    assert visit.download("Download this feedback").name == "lesson-u2x.xlsx"
    visit.go("To mark")
    assert "Odds <b>rise</b>." in visit.text()
    visit.type("Mark for Student A (u1x)", "1")
    visit.type("Comment for Student A (u1x)", "By how much?")
    visit.type("Mark for Student B (u2x)", "3")
    assert "not a mark from 0 to 2" in visit.error_at("Mark for Student B (u2x)")
    visit.go("Upload")
    assert "out of date" in visit.text() and "Download" not in visit.text()
    visit.go("To mark")
    assert visit.field("Comment for Student A (u1x)").input_value() == "By how much?"
    visit.type("Mark for Student B (u2x)", "0")
    visit.go("Review")
    visit.type("Mark for Student C (u3x)", "50")
    visit.press("Update the results")
    visit.go("Upload")
    upload = visit.download("Download upload-moodle.csv")
    # A has 2 + 1 + 1 of 5 points, and the assignment is out of 20.
    expected = {"Student A": "16", "Student B": "0", "Student C": "10", "Student E": "0"}
    assert uploaded_marks(upload) == expected
    assert "By how much?" in upload.read_text(encoding="utf-8")

    link = visit.page.get_by_role("link", name="Download upload").evaluate("link => link.href")
    visit.go("To mark")
    visit.type("Mark for Student A (u1x)", "0")
    assert "out of date" in visit.page.request.get(link).text()  # as an older tab would ask

    assert cli("grade", CLASS, "submissions.zip", "-o", MARKS)[0] == 0
    assert uploaded_marks(MARKS / upload.name) == expected


def test_a_class_of_the_commands_takes_late_work_and_marks_from_excel(visit):
    xlbuild.build_class(write_lesson(QUESTIONS), roster=moodle(), output=CLASS)
    open_class(visit, "Marks")
    assert "Nothing has been marked" in visit.text()
    visit.go("Submissions")
    visit.press("Mark the submissions")
    assert "Drop the submissions first" in visit.text("#submissions-error")
    Path("broken.zip").write_bytes(b"PK")
    visit.drop("Drop the submissions", "broken.zip")
    assert "broken.zip is neither" in visit.text("#submissions-error")
    first = {in_moodle("A", "a.xlsx"): work_of("A", [odds_ratio, "They rise."])}
    visit.drop("Drop the submissions", zipped(first))
    visit.press("Mark the submissions", to="marks")
    marking = MarkingWorkbook(MARKS / "marking.xlsx")
    marking.type("Question 2", "u1x", 2)
    marking.save()
    visit.go("Submissions")
    work_of("B", [odds_ratio], target="late.xlsx")
    visit.drop("Drop the submissions", "late.xlsx")
    for folder in (CLASS / "uploads/submissions").iterdir():
        (folder / ".DS_Store").touch()
    visit.go("Marks")
    visit.press("Update the results")
    rows = visit.page.locator("section tbody tr").all_inner_texts()
    assert [row.split("\t")[1] for row in rows[:2]] == ["100", "60"]

    visit.go("Hand out")
    Path("late.csv").write_text("id,name\nu7x,Student G\n")
    visit.drop("Drop a newer roster", "late.csv")
    assert "For 7 students" in visit.text()


def test_the_assignment_is_asked_for_beside_its_control(visit):
    xlbuild.build_class(write_lesson(""), roster=canvas(), output=CLASS)
    open_class(visit)
    visit.drop("Drop the submissions", *sorted((CLASS / "students").iterdir())[:2])
    visit.press("Mark the submissions")
    assert "several assignments" in visit.error_at("Assignment")
    visit.type("Assignment", visit.page.locator("datalist option").last.get_attribute("value"))
    visit.press("Mark the submissions", to="marks")
    visit.go("Upload")
    assert rows_of(visit.download("Download upload-canvas.csv"))


def test_long_work_shows_progress_and_a_cancelled_class_leaves_nothing(visit):
    visit.go("Run a class")
    visit.type("Name", "week5")
    visit.type("Number of students", "5000")
    visit.page.get_by_role("button", name="Make the class").click()
    visit.page.locator("#work progress[value]").wait_for()
    visit.press("Cancel")
    assert "Cancelled" in visit.text() and not CLASS.exists()
    visit.type("Number of students", "2")
    visit.press("Make the class", to="week5/")
    assert len(zipfile.ZipFile(visit.download("Download week5-students.zip")).namelist()) == 2
    visit.go("Run a class")
    visit.type("Name", "week5")
    visit.press("Make the class")
    assert "is taken" in visit.error_at("Name")


def test_checking_gives_the_commands_verdicts(visit):
    built = xlbuild.build("carlberg")
    visit.go("Check a workbook")
    for book, verdict in [
        (built.key, "Sound, and solved"),
        (built.student, "Solver is still to run on MLE"),
        (CASES / "transport.xlsx", "No faults found"),
        (CASES / "text_as_zero.xlsx", "Something is wrong"),
        (ROOT / "README.md", "not an .xlsx workbook"),
    ]:
        visit.drop("Drop a workbook", book)
        assert verdict in visit.text()
    book = CASES / "no_model_slip.xlsx"
    visit.drop("Drop a workbook", book)
    offer = visit.error_at("Objective").splitlines()[-1].strip()
    objective, changing = offer.removeprefix("objective ").split(", with changing cells ")
    visit.type("Objective", objective)
    visit.type("Changing cells", changing)
    visit.press("Check with these")
    (finding, *_) = xlbuild.check(book, objective=objective, changing=changing).sheets[0].findings
    assert finding.message in visit.text()
