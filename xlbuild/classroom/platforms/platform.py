"""What each learning platform must say for itself."""

import html
from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from xlbuild.classroom.platforms.exports import Export
from xlbuild.stored.enrolment import GradeColumn, Member, Roster

SHARED_FOLDER = (
    "put the files of {students} in one folder that the class can open, and have each student take "
    "the one with their id. Classmates can open each other's, which hold no answers. To post just "
    "one file, make the class with --draw same."
)


class Receipt(NamedTuple):
    """What the name of a file in a platform's download says."""

    number: str = ""
    name: str = ""
    is_late: bool = False
    when: datetime | None = None
    stem: str = ""
    """What a file that goes back must be called, or start with."""
    is_platforms_own: bool = False
    """Such as an index, which no student handed in."""
    upload_number: int = 0
    """Rises with each file that is uploaded, where the platform gives no time."""
    original_name: str = ""
    """Given with `upload_number`: the student's own name for the file."""


class Outgoing(NamedTuple):
    """One student's line in an upload."""

    member: Member
    points: str
    comment: list[str]

    @property
    def comment_as_html(self) -> str:
        lines = (line for text in self.comment for line in text.splitlines())
        return "<br>".join(map(html.escape, lines))


class Platform(ABC):
    key: str
    title: str
    has_one_assignment = False
    """Whether an export belongs to one assignment, and not to the whole course."""
    lists_teachers = False
    dates_files = False
    """Whether its file names say when work came, and not whether that was late."""
    takes_feedback = True
    takes_new_columns = True

    @abstractmethod
    def read(self, export: Export) -> Roster | None:
        """None if the export is not this platform's."""

    @abstractmethod
    def receipt(self, parts: Sequence[str]) -> Receipt | None:
        """From the folders and the name of a file. None if this platform did not name it."""

    @abstractmethod
    def upload_advice(self, upload: Path, column: GradeColumn) -> str: ...

    def numbers_in(self, receipt: Receipt) -> list[str]:
        """Those that may be its sender's, the likeliest first."""
        return [receipt.number]

    def new_column(self, title: str) -> GradeColumn:
        return GradeColumn(title, title)

    def upload(self, roster: Roster, column: GradeColumn, lines: list[Outgoing]) -> list[list[str]]:
        rows = [[*line.member.cells, line.points] for line in lines]
        return [[*roster.headings, column.heading], *rows]

    def handout_name(self, member: Member, file: str) -> str | None:
        """A workbook's name in the zip that hands it out, where the platform takes one."""
        return None

    def handout_advice(self, place: Path, lesson: str) -> str:
        """`place` is the zip if there is one, and else the folder of workbooks."""
        route = SHARED_FOLDER.format(students=place)
        return f"{self.title} has no upload that gives each student a file. So {route}"

    def feedback_name(self, member: Member, receipts: list[Receipt], file: str) -> str | None:
        """Its name in the zip that returns it. The receipt of the marked file comes first."""
        return None

    def feedback_advice(self, place: Path) -> str:
        """`place` is the zip if there is one, and else the folder of feedback."""
        return f"{self.title} takes no zip of feedback. Each student's is in {place}."
