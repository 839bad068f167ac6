"""Who is in the class: from a learning platform's export, or from a table of ids and names."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from xlbuild import limits
from xlbuild.classroom.platforms.exports import Export, ExportRow
from xlbuild.classroom.platforms.known import PLATFORMS
from xlbuild.classroom.platforms.moodle import blind_id
from xlbuild.data.cells import key_of, text_of
from xlbuild.data.grid import Grid, read_text_grid
from xlbuild.data.layout import HEADER_ROWS, is_used
from xlbuild.data.table import read_table
from xlbuild.errors import XlbuildError, clip, suggestion
from xlbuild.lesson.schema import Data
from xlbuild.stored.class_file import Student
from xlbuild.stored.enrolment import Member, Roster
from xlbuild.system.files import read_file, safe_name
from xlbuild.workbook.reading.archive import COMPOUND_FILE

COLUMNS = ("id", "name")
MAX_LATE_STUDENTS = 5
WHAT_IS_TAKEN = (
    "Give Moodle's grading worksheet or list of participants, or the gradebook export of Canvas, "
    'Blackboard or Brightspace; or head one column "id" and one "name".'
)


class RosterFile(NamedTuple):
    path: Path
    roster: Roster
    notes: Sequence[str]
    """How the file was decoded, if that was a guess."""


def read_roster(path: Path, encoding: str | None = None) -> RosterFile:
    content, options = read_file(path), Data(header=True, encoding=encoding or "")
    grids = _read_grids(content, path.name, options.encoding)
    notes = [grid.encoding_note for grid in grids if grid.encoding_note]
    for export in _iter_possible_exports(grids):
        for platform in PLATFORMS.values():
            if roster := platform.read(export):
                return RosterFile(path, roster, notes)
    table = read_table(content, path.name, options, COLUMNS, to_the_end=True)
    try:
        ids, names = (map(text_of, table.cells(table.find(column))) for column in COLUMNS)
    except XlbuildError as error:
        raise XlbuildError(f"{error} {WHAT_IS_TAKEN}") from None
    listed = (
        (ExportRow(number, []), Member(own, name or own))
        for number, own, name in zip(table.row_numbers, ids, names, strict=True)
    )
    return RosterFile(path, Roster("", Export(table.name, [], [], "").members(listed)), notes)


def _read_grids(content: bytes, name: str, encoding: str) -> list[Grid]:
    if not content.startswith((b"PK\x03\x04", COMPOUND_FILE)):
        return [read_text_grid(content, name, encoding)]
    from xlbuild.data.spreadsheets import sheet_grids

    grids = sheet_grids(content, name, Data())
    for index, grid in enumerate(grids):
        if grid.preview_of:
            grids[index] = sheet_grids(content, name, Data(sheet=grid.preview_of))[0]
    return grids


def _iter_possible_exports(grids: list[Grid]) -> Iterator[Export]:
    """Each row near the top may be the headings, if someone has typed a title above them."""
    for grid in grids:
        numbered_rows = enumerate(grid.rows, grid.first_row)
        rows = [ExportRow(at, list(map(text_of, row))) for at, row in numbered_rows if is_used(row)]
        for at, (_, headings) in enumerate(rows[:HEADER_ROWS]):
            if set(COLUMNS) <= set(map(key_of, headings)):
                return
            if sum(map(bool, headings)) > 1 and (below := rows[at + 1 :]):
                yield Export(grid.name, headings, below, grid.separator)


def numbered(count: int) -> Roster:
    limits.enforce(count, limits.STUDENTS, "Students", "Split the class.")
    if count < 1:
        raise XlbuildError("--students needs a number of 1 or more.")
    return Roster("", tuple(Member(f"s{at:03}", f"Student {at}") for at in range(1, count + 1)))


def is_numbered(students: list[Student]) -> bool:
    """Whether `students` are the placeholders that `numbered` gives."""
    placeholders = numbered(len(students)).members if students else ()
    return [student.id for student in students] == [member.id for member in placeholders]


def link(students: Iterable[Student], roster: Roster) -> dict[str, Member]:
    """Each student's line in a roster, by the student's id. Exports may know them by other ids."""
    students = list(students)
    known = {key_of(alias): one.id for one in students for alias in one.aliases}
    known |= {key_of(one.id): one.id for one in students}
    linked: dict[str, Member] = {}
    for member in roster.members:
        keys = (key_of(one) for one in (member.id, *member.aliases, blind_id(member.number)))
        matches = (known[key] for key in keys if key in known)
        if own := next((one for one in matches if one not in linked), ""):
            linked[own] = member
    # A class that was made from a table of the instructor's own has only its names to go by.
    taken, namesakes = set(linked.values()), Counter(key_of(one.name) for one in students)
    namesakes.update(key_of(one.name) for one in roster.members)
    others = {key_of(one.name): one for one in roster.members if one not in taken}
    for student in students if roster.platform else ():
        name = key_of(student.name)
        if (
            student.id not in linked
            and not student.aliases
            and namesakes[name] == 2
            and name in others
        ):
            linked[student.id] = others[name]
    return linked


class UnrelatedRosterError(XlbuildError):
    """A roster seems to be another course's. `add_students` overrides this."""


def require_same_course(students: list[Student], roster: Roster, file_name: str) -> None:
    """Raise unless the roster has half of the class, no newcomer, or just a few late students."""
    common_count = len(link(students, roster))
    new_count = len(roster.members) - common_count
    # A platform's export replaces the stored one, so it is never taken for a list of late students.
    late_allowance = 0 if roster.platform else max(1, min(MAX_LATE_STUDENTS, len(students) // 4))
    if 2 * common_count < len(students) and new_count > late_allowance:
        raise UnrelatedRosterError(
            f"{file_name} lists {common_count:,} of this class's {len(students):,} students and "
            f"{new_count:,} others, so it may be another course's. Nothing was changed. To add "
            "them to this class, give --add-students."
        )


def find_students(students: list[Student], student_ids: Iterable[str]) -> list[Student]:
    by_key = {key_of(alias): student for student in students for alias in student.aliases}
    by_key |= {key_of(student.id): student for student in students}
    found = []
    for student_id in student_ids:
        if key_of(student_id) not in by_key:
            hint = suggestion(student_id, (student.id for student in students))
            raise XlbuildError(f'This class has no student "{clip(student_id)}". {hint}')
        found.append(by_key[key_of(student_id)])
    return found


def enrol(students: list[Student], roster: Roster) -> list[Student]:
    """With a roster's newcomers and its spelling of names. Nobody is ever dropped."""
    linked = link(students, roster)
    known = set(linked.values())
    everyone = [_updated(one, linked[one.id]) if one.id in linked else one for one in students]
    everyone += [_student(member) for member in roster.members if member not in known]
    limits.enforce(len(everyone), limits.STUDENTS, "Students", "Split the class.")
    stems = Counter(key_of(one.stem) for one in everyone)
    if clash := next((one for one in everyone if stems[key_of(one.stem)] > 1), None):
        raise XlbuildError(f'Two students would have the id "{clash.id}". Give each their own.')
    return everyone


def _updated(student: Student, member: Member) -> Student:
    aliases = dict.fromkeys([*student.aliases, member.id, *member.aliases])
    others = tuple(alias for alias in aliases if key_of(alias) != key_of(student.id))
    return replace(student, name=member.name, aliases=others)


def _student(member: Member) -> Student:
    stem = safe_name(member.id)
    if stem != member.id:  # two ids may lose the very characters that told them apart
        stem += "-" + hashlib.sha256(member.id.encode()).hexdigest()[:6]
    return Student(member.id, member.name, stem, aliases=member.aliases)
