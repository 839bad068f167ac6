"""Moodle: an assignment's grading worksheet, or a course's list of participants."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from xlbuild.classroom.platforms.exports import (
    Export,
    ExportRow,
    full_name,
    maximum_in,
    present,
    short_ids,
)
from xlbuild.classroom.platforms.platform import SHARED_FOLDER, Outgoing, Platform, Receipt
from xlbuild.errors import XlbuildError
from xlbuild.stored.enrolment import GradeColumn, Member, Roster

IDENTIFIER = re.compile(r"\D+?([0-9]+)")
FILE_NAME = re.compile(r"(?P<name>.*?)_(?P<number>[0-9]+)_assignsubmission_[a-z]+(?:_.*)?")
NOT_IN_A_NAME = re.compile(r'[_/\\:*?"<>|]')
OTHER_IDS = ("Username", "ID number")
ZIP_ACTION = 'In the assignment\'s Submissions, choose "Upload multiple feedback files in a zip"'


def blind_id(number: str) -> str:
    return f"participant-{number}"


class _Columns(NamedTuple):
    identifier: int
    name: int | None
    grade: int
    maximum: int | None
    modified: int
    comments: int | None


class MoodleWorksheet(Platform):
    key, title = "moodle", "Moodle"
    has_one_assignment = True

    def read(self, export: Export) -> Roster | None:
        columns = _english_columns(export) or _columns_by_place(export)
        if columns is None:
            return None
        email = export.find("Email address")
        if email is None:
            email = next((at for at in range(columns.grade) if _holds_emails(export, at)), None)
        emails = [row.at(email) for row in export.rows]
        names = Counter(row.at(columns.name) for row in export.rows)
        repeated = [
            at for at in (columns.identifier, columns.name, columns.modified) if at is not None
        ]
        listed = []
        for row, short_id in zip(export.rows, short_ids(emails), strict=True):
            number, name = _number_in(export, row, columns.identifier), row.at(columns.name)
            ids = present(short_id, row.at(email), *row.under(export.find_each(*OTHER_IDS)))
            status = row.at(export.find("Status")).lower().split()
            member = Member(
                id=ids[0] if ids else name if name and names[name] == 1 else blind_id(number),
                name=name or row.at(columns.identifier),
                aliases=ids[1:],
                number=number,
                cells=row.under(repeated),
                marked_in=row.marked_in([columns.grade]),
                locked_in=row.saying(["no"], export.find_each("Grade can be changed")),
                is_late="late" in status,
                has_handed_in=status[:1] == ["submitted"],
            )
            listed.append((row, member))
        members, heading = export.members(listed), export.headings[columns.grade]
        maxima = (maximum_in(row.at(columns.maximum)) for row in export.rows)
        return Roster(
            self.key,
            members,
            export.headings_of(repeated),
            (GradeColumn(heading, heading, next(filter(None, maxima), None)),),
            "" if columns.comments is None else export.headings[columns.comments],
        )

    def receipt(self, parts: Sequence[str]) -> Receipt | None:
        named = next(filter(None, map(FILE_NAME.fullmatch, parts)), None)
        return Receipt(named["number"], named["name"]) if named else None

    def upload(self, roster: Roster, column: GradeColumn, lines: list[Outgoing]) -> list[list[str]]:
        rows = super().upload(roster, column, lines)
        if roster.comment_heading:
            comments = [roster.comment_heading, *(line.comment_as_html for line in lines)]
            rows = [[*row, comment] for row, comment in zip(rows, comments, strict=True)]
        return rows

    def upload_advice(self, upload: Path, column: GradeColumn) -> str:
        return (
            f'In the assignment\'s Submissions, choose "Upload grading worksheet" and give '
            f'{upload}. Tick "Allow updating records that have been modified more recently in '
            'Moodle than in the spreadsheet": without it Moodle imports nothing, and does not '
            "say so."
        )

    def handout_name(self, member: Member, file: str) -> str | None:
        return _in_folder(member.name, member.number, file)

    def handout_advice(self, place: Path, lesson: str) -> str:
        return (
            f"{ZIP_ACTION} and give {place}. Each student then finds their own workbook under "
            'Feedback. "Feedback files" must be on in the assignment\'s settings, and its grades '
            "must not be hidden."
        )

    def feedback_name(self, member: Member, receipts: list[Receipt], file: str) -> str | None:
        numbers = present(member.number, *(receipt.number for receipt in receipts))
        return _in_folder(member.name, numbers[0], file) if numbers else None

    def feedback_advice(self, place: Path) -> str:
        return f"{ZIP_ACTION} and give {place}."


class MoodleParticipants(MoodleWorksheet):
    """It lacks the numbers by which an assignment knows its students."""

    key = "moodle participants"
    has_one_assignment, lists_teachers = False, True

    def read(self, export: Export) -> Roster | None:
        first, last = export.find("First name"), export.find("Last name", "Surname")
        email = export.find("Email address")
        if first is None or last is None or email is None:
            return None
        ids, listed = short_ids([row.at(email) for row in export.rows]), []
        for row, own in zip(export.rows, ids, strict=True):
            aliases = present(row.at(email), *row.under(export.find_each(*OTHER_IDS)))
            name = full_name(row.at(first), row.at(last))
            listed.append((row, Member(own, name, aliases, cells=(row.at(email),))))
        column = GradeColumn("Grade", "Grade")
        headings = export.headings_of([email])
        return Roster(self.key, export.members(listed), headings, (column,), "Feedback")

    def upload_advice(self, upload: Path, column: GradeColumn) -> str:
        return (
            f'In Grades > Import > CSV file, give {upload}. Map "Email address" to the user\'s '
            f'email, "{column.heading}" to the assignment, and "Feedback" to its feedback. Marks '
            "imported so block any later grading in the assignment; to avoid that, grade with "
            "--roster and the assignment's grading worksheet."
        )

    def handout_name(self, member: Member, file: str) -> str | None:
        return None

    def handout_advice(self, place: Path, lesson: str) -> str:
        return (
            "For a zip with which Moodle gives each student their own workbook, run this again "
            "with the assignment's grading worksheet as --roster. Otherwise "
            + SHARED_FOLDER.format(students=place)
        )


def _english_columns(export: Export) -> _Columns | None:
    identifier, grade = export.find("Identifier"), export.find("Grade")
    modified = export.find("Last modified (grade)")
    if identifier is None or grade is None or modified is None:
        return None
    if export.find("Scale") is not None:
        raise XlbuildError(
            f"{export.name} is for an assignment that is graded on a scale. In its settings, set "
            "the grade's type to Point, and download the worksheet again."
        )
    name, maximum, comments = map(export.find, ("Full name", "Maximum grade", "Feedback comments"))
    return _Columns(identifier, name, grade, maximum, modified, comments)


def _columns_by_place(export: Export) -> _Columns | None:
    """In another language. The two dates are the only headings that end in a bracket."""
    dates = [at for at, heading in enumerate(export.headings) if heading.endswith((")", "）"))]
    if len(dates) != 2 or not all(IDENTIFIER.fullmatch(row.at(0)) for row in export.rows):
        return None
    for maximum in range(dates[0] - 2, 2, -1):
        values = {row.at(maximum) for row in export.rows}
        if len(values) == 1 and maximum_in(values.pop()):
            name = 1 if maximum > 3 else None  # blind marking leaves the names out
            comments = dates[1] + 1 if dates[1] + 1 < len(export.headings) else None
            return _Columns(0, name, maximum - 1, maximum, dates[1], comments)
    return None


def _holds_emails(export: Export, column: int) -> bool:
    cells = [row.at(column) for row in export.rows]
    return 2 * sum("@" in cell and " " not in cell for cell in cells) > len(cells)


def _number_in(export: Export, row: ExportRow, column: int) -> str:
    if identifier := IDENTIFIER.fullmatch(row.at(column)):
        return identifier[1]
    raise XlbuildError(
        f'{export.name}, row {row.number}: "{row.at(column)}" is no identifier such as '
        '"Participant 4". Delete the row, or download the worksheet again.'
    )


def _in_folder(name: str, number: str, file: str) -> str:
    """Moodle cuts the folder's name at underscores, and drops one with too many in silence."""
    plain = NOT_IN_A_NAME.sub(" ", name).strip(". ") or "Participant"
    return f"{plain}_{number}_assignsubmission_file_/{file}"  # Moodle before 4.1 needs the last _
