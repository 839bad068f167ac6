"""D2L Brightspace: the grades' export and import, and an assignment's download."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from xlbuild.classroom.platforms.exports import EXCUSED, Export, full_name, maximum_in, present
from xlbuild.classroom.platforms.platform import SHARED_FOLDER, Outgoing, Platform, Receipt
from xlbuild.stored.enrolment import GradeColumn, Member, Roster

END_OF_LINE = "End-of-Line Indicator"
COLUMN = re.compile(r"(?i)(?P<heading>(?P<title>.+) Points Grade)(?: *<(?P<about>.*)>)?")
MAXIMUM = re.compile(r"(?i)MaxPoints: *([0-9][0-9.,]*)")
FILE_NAME = re.compile(
    r"(?P<stem>[0-9]+-[0-9]+ - (?P<name>.+?) - (?P<day>[^-]*?[0-9]{4}(?:-[0-9]+-[0-9]+)?),? "
    r"(?P<time>[0-9]{3,4})(?P<half> [AP]M)?)(?P<file> - .+)?"
)
DAYS = ("%b %d, %Y", "%B %d, %Y", "%d %b %Y", "%d %B %Y", "%d %B, %Y", "%Y-%m-%d")


class Brightspace(Platform):
    key, title = "brightspace", "Brightspace"
    dates_files = True

    def read(self, export: Export) -> Roster | None:
        keys = export.find_each("OrgDefinedId", "Username")
        if not keys or export.find("OrgDefinedId", END_OF_LINE) is None:
            return None
        headed = {at: COLUMN.fullmatch(heading) for at, heading in enumerate(export.headings)}
        columns = {at: _column(match) for at, match in headed.items() if match}
        first, last, email = map(export.find, ("First Name", "Last Name", "Email"))
        listed = []
        for row in export.rows:
            ids = present(*(cell.removeprefix("#") for cell in reversed(row.under(keys))))
            member = Member(
                id=ids[0] if ids else "",
                name=full_name(row.at(first), row.at(last)) or "".join(ids[:1]),
                aliases=present(*ids[1:], row.at(email)),
                cells=row.under(keys),
                marked_in=row.marked_in(list(columns)),
                excused_from=row.saying(EXCUSED, list(columns)),
            )
            listed.append((row, member))
        members = export.members(listed)
        return Roster(self.key, members, export.headings_of(keys), tuple(columns.values()))

    def receipt(self, parts: Sequence[str]) -> Receipt | None:
        named = next(filter(None, map(FILE_NAME.fullmatch, parts)), None)
        if not named:
            return Receipt(is_platforms_own=True) if parts[-1] == "index.html" else None
        stem = named["stem"] + (" - " if named["file"] else "/")
        return Receipt(name=named["name"], when=_when(named), stem=stem)

    def new_column(self, title: str) -> GradeColumn:
        return GradeColumn(f"{title} Points Grade", title)

    def upload(self, roster: Roster, column: GradeColumn, lines: list[Outgoing]) -> list[list[str]]:
        headings, *rows = super().upload(roster, column, lines)
        return [[*headings, END_OF_LINE], *([*row, "#"] for row in rows)]

    def upload_advice(self, upload: Path, column: GradeColumn) -> str:
        return (
            f"In Grades > Enter Grades, choose Import and give {upload}. It fills "
            f'"{column.title}", and students see marks for a linked assignment at once.'
        )

    def handout_advice(self, place: Path, lesson: str) -> str:
        return (
            f"In Course Admin > Manage Files, upload the files of {place}, and post one link to "
            f"{lesson}-{{UserName}}.xlsx there. Try it as a student first. If it does not work, "
            + SHARED_FOLDER.format(students=place)
        )

    def feedback_name(self, member: Member, receipts: list[Receipt], file: str) -> str | None:
        return receipts[0].stem + file if receipts else None

    def feedback_advice(self, place: Path) -> str:
        return f'In the assignment\'s submissions, choose "Add Feedback Files" and give {place}.'


def _column(heading: re.Match[str]) -> GradeColumn:
    maximum = MAXIMUM.search(heading["about"] or "")
    return GradeColumn(
        heading["heading"], heading["title"], maximum_in(maximum[1] if maximum else "")
    )


def _when(named: re.Match[str]) -> datetime | None:
    text = f"{named['day']} {named['time']:0>4}{named['half'] or ''}"
    for day in DAYS:
        with suppress(ValueError):
            return datetime.strptime(text, f"{day} %I%M %p" if named["half"] else f"{day} %H%M")
    return None
