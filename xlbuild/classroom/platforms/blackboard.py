"""Blackboard: the grade center's download and upload, and an assignment's zip."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from xlbuild.classroom.platforms.exports import EXCUSED, Export, full_name, maximum_in, present
from xlbuild.classroom.platforms.platform import Outgoing, Platform, Receipt
from xlbuild.stored.enrolment import GradeColumn, Member, Roster

COLUMN = re.compile(r"(?P<title>.*?) *(?:\[(?P<about>[^][]*)\])? *\|[0-9]+")
POINTS = re.compile(r": *(?P<calculated>up to +)?(?P<maximum>[0-9][0-9.,]*)")
FILE_NAME = re.compile(r"(?P<sender>.+)_attempt_(?P<when>[0-9]{4}(?:-[0-9]{2}){5})(?P<rest>[_.].*)")
PREVIEW_USER = "_previewuser"
FEEDBACK_HEADINGS = ["Grading Notes", "Notes Format", "Feedback to Learner", "Feedback Format"]


class Blackboard(Platform):
    key, title = "blackboard", "Blackboard"
    dates_files = True
    takes_feedback = takes_new_columns = False

    def read(self, export: Export) -> Roster | None:
        username, last, first = map(export.find, ("Username", "Last Name", "First Name"))
        headed = {at: COLUMN.fullmatch(heading) for at, heading in enumerate(export.headings)}
        is_known = any(headed.values()) or export.find("Last Access", "Availability") is not None
        if username is None and any(headed.values()) and not any(map(headed.get, range(3))):
            last, first, username = range(3)  # in another language
        if username is None or not is_known:
            return None
        columns = {at: one for at, match in headed.items() if match and (one := _column(match))}
        listed, previews = [], []
        for row in export.rows:
            is_unavailable = row.saying(["no"], export.find_each("Availability"))
            member = Member(
                id=row.at(username),
                name=full_name(row.at(first), row.at(last)) or row.at(username),
                aliases=present(row.at(export.find("Student ID"))),
                number=row.at(username).casefold(),
                cells=(row.at(username),),
                marked_in=row.marked_in(list(columns)),
                excused_from=row.saying(EXCUSED, list(columns)),
                locked_in=tuple(range(len(columns))) if is_unavailable else (),
            )
            if member.number.endswith(PREVIEW_USER):
                previews.append(member.number)
            else:
                listed.append((row, member))
        members, headings = export.members(listed), export.headings_of([username])
        return Roster(self.key, members, headings, (*columns.values(),), not_students=(*previews,))

    def receipt(self, parts: Sequence[str]) -> Receipt | None:
        named, when = FILE_NAME.fullmatch(parts[-1]), None
        if not named:
            return None
        with suppress(ValueError):
            when = datetime.strptime(named["when"], "%Y-%m-%d-%H-%M-%S")
        return Receipt(named["sender"].casefold(), when=when)

    def numbers_in(self, receipt: Receipt) -> list[str]:
        """Both the title and the username may hold underscores."""
        pieces = receipt.number.split("_")
        return ["_".join(pieces[at:]) for at in range(1, len(pieces))]

    def upload(self, roster: Roster, column: GradeColumn, lines: list[Outgoing]) -> list[list[str]]:
        feedback = [
            FEEDBACK_HEADINGS,
            *(["", "", one.comment_as_html, "SMART_TEXT"] for one in lines),
        ]
        rows = super().upload(roster, column, lines)
        return [[*row, *more] for row, more in zip(rows, feedback, strict=True)]

    def upload_advice(self, upload: Path, column: GradeColumn) -> str:
        return (
            "In the gradebook, choose Upload (in the Original view, Work Offline > Upload) and "
            f'give {upload}. It fills "{column.title}", with each student\'s feedback as a comment.'
        )


def _column(heading: re.Match[str]) -> GradeColumn | None:
    """None for a total, which cannot be uploaded."""
    points = POINTS.search(heading["about"] or "")
    if points and points["calculated"]:
        return None
    return GradeColumn(
        heading[0], heading["title"], maximum_in(points["maximum"] if points else "")
    )
