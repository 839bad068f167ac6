"""Text keeps its letters in a Windows code page, or else the message names the encoding."""

import csv
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import xlbuild
from tests.classroom.work import rows_of
from tests.data.reading import table_of
from tests.samples import refusal, simulated, write_lesson
from tests.system.processes import environment
from xlbuild.system.decoding import decode_text

CASES = Path(__file__).parent / "encodings"  # each name starts with the file's code page
ROSTER = CASES / "cp1250_roster.csv"
WORDS = {
    "cp1252": ["Réussi", "Âge", "Élève", "Français", "Noël"],
    "cp1251": ["сдал", "часы", "доход"],
    "cp1253": ["Ηλικία", "Φύλο", "όχι"],
    "cp1255": ["גיל", "מין", "כן"],
    "cp1256": ["العمر", "الجنس", "نعم"],
    "cp874": ["อายุ", "เพศ", "ชาย"],
    "cp932": ["年齢", "性別", "はい"],
    "cp949": ["나이", "성별", "남자", "합격"],
    "cp950": ["年齡", "性別", "通過", "學生"],
    "gbk": ["年龄", "性别", "通过"],
    "iso2022_jp": ["年齢", "性別", "男性"],
}


def read_expected_rows(path):
    lines = path.read_text(encoding=path.name.partition("_")[0]).splitlines()
    return list(csv.reader(lines, delimiter=";" if ";" in lines[0] else ","))


def write_roster(encoding, name="Student Иванов"):
    Path("roster.csv").write_text(f"id,name\ns1,{name}\n", encoding=encoding)
    return "roster.csv"


@pytest.mark.parametrize("path", sorted(CASES.iterdir()), ids=lambda path: path.stem)
def test_every_cell_is_unchanged_and_a_note_names_the_encoding(path):
    table = table_of(path, header=True)
    assert [table.headers, *table.rows] == read_expected_rows(path)
    assert f"was read as windows-{path.name[2:6]}" in table.notes[0]


@pytest.mark.parametrize("encoding", WORDS)
def test_a_few_words_among_many_digits_identify_the_code_page(encoding):
    words = WORDS[encoding]
    text = "".join(f"{index % 2};{words[index % len(words)]};{index}\r\n" for index in range(500))
    assert decode_text(text.encode(encoding), "data.csv").text == text


@given(st.text(st.characters(codec="utf-8", exclude_categories=["Cc", "Cf"])))
def test_unicode_is_never_guessed_at(text):
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        for option in ("", "windows-1250"):
            assert decode_text(text.encode(encoding), "data.csv", option) == (text, "")


def test_an_error_about_a_guessed_file_names_the_encoding():
    message = refusal(xlbuild.build, data=CASES / "cp1254_sex.csv", outcome="y", predictors="h")
    assert "cp1254_sex.csv is not UTF-8, and was read as windows-1254" in message


@pytest.mark.parametrize("encoding", ["klingon", "zip", "utf-8"])
def test_an_unusable_encoding_is_named(encoding):
    message = refusal(table_of, CASES / "cp1254_sex.csv", encoding=encoding)
    assert f"cannot be read as {encoding} text" in message


def test_a_roster_keeps_its_students_names():
    class_set = xlbuild.build_class(write_lesson(""), roster=ROSTER, output="week")
    names = [row[:2] for row in rows_of(class_set.answers)]
    assert names == read_expected_rows(ROSTER)
    assert "was read as windows-1250" in class_set.notes[0]


@pytest.mark.slow
def test_the_option_reaches_every_roster_and_leaves_utf8_data_alone(cli):
    frame = simulated().assign(passed=lambda frame: frame.passed.map({"yes": "sí", "no": "no"}))
    lesson = write_lesson('outcome.event = "sí"', frame=frame)
    options = "--encoding", "koi8-r", "--roster", write_roster("koi8-r")
    assert cli("class", lesson, *options, "-o", "week")[0] == 0
    assert rows_of("week/answers.csv")[1][1] == "Student Иванов"
    write_roster("koi8-r", "Student Петров")
    assert cli("class", *options, "-o", "week")[0] == 0
    assert rows_of("week/answers.csv")[1][1] == "Student Петров"
    xlbuild.build_class(lesson, draw="same", output="same")
    assert cli("grade", "same", "same/students", *options, "-o", "marks")[0] == 0
    assert rows_of("marks/grades.csv")[1][1] == "Student Петров"


def test_a_utf8_file_does_not_wait_for_the_detector():
    simulated().rename(columns={"hours": "Größe"}).to_csv("data.csv", index=False)
    script = (
        "import sys, xlbuild; xlbuild.build(data='data.csv', outcome='passed', predictors='income')"
        "; sys.exit('chardet' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], env=environment()).returncode == 0
