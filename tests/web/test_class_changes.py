"""Choosing an attempt, confirming a roster, and removing a student or a class."""

import io
import re
from pathlib import Path

import pytest

import xlbuild
from tests.classroom import layouts
from tests.classroom.test_membership import write_other_course
from tests.classroom.test_regrading import LESSON
from tests.classroom.work import odds_ratio, rows_of, worked
from tests.frozen.results import wait_until_idle
from tests.samples import write_lesson

URL, DIRECTORY = "/classes/week", Path("desk/classes/week")


@pytest.fixture
def week(client):
    xlbuild.build_class(write_lesson(LESSON), roster=layouts.moodle(), seed=1, output=DIRECTORY)


def post_and_wait(client, url, **fields):
    assert client.post(url, data=fields).status_code == 200
    return wait_until_idle(client, url)


def read_upload(path):
    return io.BytesIO(Path(path).read_bytes()), Path(path).name


def list_student_names():
    return [row[1] for row in rows_of(DIRECTORY / "answers.csv")[1:]]


def test_each_drop_is_an_attempt_and_an_earlier_one_can_be_chosen(client, week):
    for name, ratio in (("first.xlsx", odds_ratio), ("second.xlsx", 17)):
        worked(DIRECTORY / "students/lesson-u1x.xlsx", [None, ratio], target=name)
        client.post(f"{URL}/submissions", data={"submissions": read_upload(name)})
    client.post(f"{URL}/submissions", data={"submissions": (io.BytesIO(b"?"), "notes.pdf")})
    html = post_and_wait(client, f"{URL}/upload", do="mark")
    assert "Files that belong to nobody, and are in no score: 1." in html
    assert rows_of("desk/classes/week-marks/grades.csv")[1][2] == "25"
    html = client.get(f"{URL}/marking/Attempts").text
    first_box, _ = re.findall(r'type="checkbox" id="(mark/[^"]+)"', html)
    post_and_wait(client, f"{URL}/marking/Attempts", do="mark", **{first_box: "use"})
    assert rows_of("desk/classes/week-marks/grades.csv")[1][2] == "50"
    assert "first.xlsx (counts)" in client.get(f"{URL}/students/0").text


@pytest.mark.slow
def test_another_courses_roster_needs_a_confirmation(client, week):
    html = post_and_wait(client, f"{URL}/", roster=read_upload(write_other_course()))
    assert "press “Add them anyway”" in html and 'data-do="confirm"' in html
    assert len(list_student_names()) == 6
    post_and_wait(client, f"{URL}/", do="confirm")
    assert len(list_student_names()) == 12


@pytest.mark.slow
def test_a_student_and_then_the_class_can_be_removed(client, week):
    post_and_wait(client, f"{URL}/", do="remove u2x")
    assert list_student_names() == [f"Student {letter}" for letter in "ACDEF"]
    xlbuild.grade(DIRECTORY, DIRECTORY / "keys", output="desk/classes/week-marks")
    assert client.post(f"{URL}/", data={"do": "delete"}).json["go"] == "/classes/"
    assert list(Path("desk/classes").iterdir()) == []


@pytest.mark.slow
def test_a_new_classs_roster_takes_an_encoding(client):
    roster = io.BytesIO("id,name\ns1,Student Иванов\n".encode("koi8-r")), "roster.csv"
    html = post_and_wait(client, "/classes/", name="week", lesson="carlberg", roster=roster)
    assert 'name="encoding"' in html and "is not UTF-8, and was read as" in html
    post_and_wait(client, "/classes/", encoding="koi8-r", do="make")
    assert list_student_names() == ["Student Иванов"]
