"""class.json: all that grading needs, weeks later and on another machine."""

from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from xlbuild.errors import XlbuildError
from xlbuild.lesson.load import Lesson
from xlbuild.lesson.mistakes import validate
from xlbuild.stored.enrolment import Roster
from xlbuild.stored.rubric import QuestionRubric, SheetRubric
from xlbuild.stored.study import FORMAT, Copy, Level, Provenance, Study
from xlbuild.system.files import read_file

FILE = "class.json"


class Student(Struct, frozen=True):
    id: str
    name: str
    stem: str
    """The id as it stands in file names."""
    draw: str = ""
    """The text that this student's rows are drawn from; empty until they have a workbook."""
    digest: str = ""
    """Of those rows, so that a draw that came out otherwise could never be marked against."""
    answers: dict[str, float | str | bool | None] = {}
    aliases: tuple[str, ...] = ()
    """Their other ids on the learning platform."""


class Classroom(Struct, frozen=True):
    format: int
    class_id: str
    seed: int
    level: Level
    name: str
    study: Study
    provenance: Provenance
    template: dict[str, Any]
    """The lesson, every key spelled out, to make late students' workbooks from."""
    origins: dict[str, str]
    logo: bytes | None
    pool: list[list[float]]
    """The lesson's own sample, which the students' rows are drawn from."""
    chances: list[list[float]]
    """For each row of the pool, each outcome's probability; empty if rows are drawn whole."""
    rubrics: dict[str, tuple[SheetRubric, ...]]
    """One for each version of the sheets that was ever handed out. A workbook names its own."""
    questions: tuple[QuestionRubric, ...]
    students: list[Student]
    marks_words: bool = False
    """False for a class that was handed out when written answers had no points. It stays so."""
    points: dict[str, float] = {}
    """By kind of step, where the template sets them."""
    formats: dict[str, dict[str, str]] = {}
    """The number format of each figure in view, by sheet key and field name."""
    everyone: Student | None = None
    """If all have the same data: the one workbook, which has no id and no name."""
    roster: Roster | None = None

    def __post_init__(self) -> None:
        columns = len(self.study.design.variables) if self.study.design else 0
        lengths = {len(column) for column in self.pool}
        if len(self.pool) != columns or len(lengths) != 1 or 0 in lengths:
            raise ValueError("its pool is not a whole table")
        if len(self.chances) not in (0, *lengths):
            raise ValueError("its chances do not match its pool")

    @property
    def owners(self) -> list[Student]:
        """One for each workbook that is handed out."""
        return [self.everyone] if self.everyone else self.students

    def lesson(self) -> Lesson:
        return Lesson(self.name, validate(self.template, FILE), self.origins)

    def copy_for(self, student: Student, is_key: bool, rubric: str) -> Copy:
        return Copy(is_key, self.level, self.class_id, rubric, student.id, student.name)

    def workbook_name(self, student: Student, is_key: bool) -> str:
        stem = self.name if self.everyone else f"{self.name}-{student.stem}"
        return f"keys/{stem}-key.xlsx" if is_key else f"students/{stem}.xlsx"


class _Version(Struct):
    format: int


def read_classroom(folder: Path) -> Classroom:
    path = folder / FILE
    if not path.is_file():
        raise XlbuildError(f"{folder} has no {FILE}. Give the folder that xlbuild class wrote.")
    content = read_file(path)
    try:
        version = msgspec.json.decode(content, type=_Version).format
        if version > FORMAT:
            raise XlbuildError(f"{path} was written by a newer xlbuild. Upgrade xlbuild.")
        if version == 1:
            from xlbuild.stored.format1 import migrate_class

            return migrate_class(msgspec.json.decode(content))
        return msgspec.json.decode(content, type=Classroom)
    except ValueError as error:
        raise XlbuildError(f"{path} is damaged ({error}). Restore it from a backup.") from None
