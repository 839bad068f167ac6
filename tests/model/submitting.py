"""Grades one workbook for the only student of the class in the directory "week"."""

import json
import shutil
import tempfile
from pathlib import Path

import xlbuild


def grade_workbook(path):
    (student,) = json.loads(Path("week/class.json").read_text(encoding="utf-8"))["students"]
    directory = Path(tempfile.mkdtemp(dir="."))
    (directory / "in").mkdir()
    shutil.copy(path, directory / "in" / f"{student['id']}.xlsx")
    (grade,) = xlbuild.grade("week", directory / "in", output=directory / "out").grades
    return grade.score
