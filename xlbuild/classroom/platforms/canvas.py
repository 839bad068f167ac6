"""Canvas: the gradebook's export and import, and an assignment's download and re-upload."""

import re
from collections.abc import Sequence
from pathlib import Path

from xlbuild.classroom.platforms.exports import (
    EXCUSED,
    Export,
    ExportRow,
    full_name,
    maximum_in,
    present,
)
from xlbuild.classroom.platforms.platform import Platform, Receipt
from xlbuild.data.cells import key_of
from xlbuild.errors import XlbuildError
from xlbuild.stored.enrolment import GradeColumn, Member, Roster

ASSIGNMENT = re.compile(r"(.+) \([0-9]+\)")
FILE_NAME = re.compile(
    r"(?:(?P<anonymous>(?:LATE_)?anon_[^_]+)|.*?_(?P<late>LATE_)?(?P<number>[0-9]+))"
    r"_(?:(?P<attachment>[0-9]+)_(?P<original>.+)|text\.html|link\.html)"
)
REPEAT_SUFFIX = re.compile(r"-(?:[0-9]{1,3}|[0-9a-f-]{36})(?=\.\w+$)")  # on a name used before
TEST_LOGIN = re.compile("[0-9a-f]{40}")
POINTS_ROW, READ_ONLY = "points possible", "(read only)"


class Canvas(Platform):
    key, title = "canvas", "Canvas"

    def read(self, export: Export) -> Roster | None:
        points = next(
            (row for row in export.rows if POINTS_ROW in map(key_of, row.cells[:3])), None
        )
        number, section = export.find("ID"), export.find("Section")
        has_names = export.find("Student", "LastName") is not None
        if number is None or not (points or (has_names and section is not None)):
            return None
        points = points or ExportRow(0, [])
        titles = {
            at: titled[1]
            for at, heading in enumerate(export.headings)
            if (titled := ASSIGNMENT.fullmatch(heading)) and points.at(at) != READ_ONLY
        }
        if section is None:  # in another language
            filled = (at for at in range(number, len(export.headings)) if points.at(at))
            section = min([*titles, *filled], default=len(export.headings)) - 1
        identity = [at for at in range(section + 1) if at not in titles]
        rows = [row for row in export.rows if row is not points and _is_a_person(row, number)]
        listed = [(row, _member(export, row, identity, list(titles))) for row in rows]
        tests = {member.number for row, member in listed if _is_test_student(export, row, member)}
        return Roster(
            self.key,
            export.members(pair for pair in listed if pair[1].number not in tests),
            export.headings_of(identity),
            tuple(
                GradeColumn(export.headings[at], title, maximum_in(points.at(at)))
                for at, title in titles.items()
            ),
            separator=";" if export.separator == ";" else ",",
            decimal_mark="," if any(re.search(",[0-9]{2}$", one) for one in points.cells) else ".",
            not_students=tuple(sorted(tests)),
        )

    def receipt(self, parts: Sequence[str]) -> Receipt | None:
        named = FILE_NAME.fullmatch(parts[-1])
        if not named:
            return None
        is_late = bool(named["late"]) or (named["anonymous"] or "").startswith("LATE")
        return Receipt(
            named["number"] or "",
            is_late=is_late,
            stem=parts[-1],
            upload_number=int(named["attachment"] or 0),
            original_name=REPEAT_SUFFIX.sub("", named["original"] or ""),
        )

    def upload_advice(self, upload: Path, column: GradeColumn) -> str:
        return f'In Grades, choose Import and give {upload}. It fills "{column.title}".'

    def feedback_name(self, member: Member, receipts: list[Receipt], file: str) -> str | None:
        """It arrives under the name of what was handed in, so that must be an .xlsx too."""
        return next((one.stem for one in receipts if one.stem.lower().endswith(".xlsx")), None)

    def feedback_advice(self, place: Path) -> str:
        return f'On the assignment\'s page, choose "Re-Upload Submissions" and give {place}.'


def _is_a_person(row: ExportRow, number: int) -> bool:
    """The row that says how marks are posted has neither a name nor an id."""
    return any(row.under(range(number + 1)))


def _member(export: Export, row: ExportRow, identity: list[int], marks: list[int]) -> Member:
    last, _, first = row.at(export.find("Student", "LastName") or identity[0]).partition(",")
    name = full_name(row.at(export.find("FirstName")) or first, last)
    number = row.at(export.find("ID"))
    if not number.isdecimal():
        raise XlbuildError(
            f'{export.name}, row {row.number}: "{name}" lacks Canvas\'s number under ID. Delete '
            "the row, or export the gradebook again."
        )
    ids = present(*row.under(export.find_each("SIS Login ID", "SIS User ID")))
    return Member(
        id=ids[0] if ids else number,
        name=name,
        aliases=(*ids[1:], f"canvas {number}"),
        number=number,
        cells=row.under(identity),
        marked_in=row.marked_in(marks),
        excused_from=row.saying(EXCUSED, marks),
        locked_in=row.saying(["n/a"], marks),
    )


def _is_test_student(export: Export, row: ExportRow, member: Member) -> bool:
    looks_so = key_of(member.name) == "test student" or any(map(TEST_LOGIN.fullmatch, member.cells))
    return looks_so and not row.at(export.find("SIS User ID"))
