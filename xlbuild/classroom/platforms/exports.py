"""A platform's export as rows of text, and the rules that every roster must meet."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from xlbuild import limits
from xlbuild.data.cells import key_of, reading_of, text_of
from xlbuild.errors import XlbuildError, clip
from xlbuild.stored.enrolment import Member

LONGEST_ID, LONGEST_NAME = 60, 120
EXCUSED = frozenset(["ex", "excused", "exempt", "exempted"])


class ExportRow(NamedTuple):
    number: int
    """In the file."""
    cells: list[str]

    def at(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""

    def under(self, columns: Iterable[int]) -> tuple[str, ...]:
        return tuple(map(self.at, columns))

    def marked_in(self, columns: Sequence[int]) -> tuple[int, ...]:
        return tuple(at for at, column in enumerate(columns) if reading_of(self.at(column)))

    def saying(self, words: Iterable[str], columns: Sequence[int]) -> tuple[int, ...]:
        return tuple(at for at, column in enumerate(columns) if key_of(self.at(column)) in words)


class Export(NamedTuple):
    name: str
    headings: list[str]
    rows: list[ExportRow]
    separator: str

    def find(self, *headings: str) -> int | None:
        """The column of the first of these that is there."""
        keys = list(map(key_of, self.headings))
        return next((keys.index(key) for key in map(key_of, headings) if key in keys), None)

    def find_each(self, *headings: str) -> list[int]:
        return [column for column in map(self.find, headings) if column is not None]

    def headings_of(self, columns: Iterable[int]) -> tuple[str, ...]:
        return tuple(self.headings[column] for column in columns)

    def members(self, listed: Iterable[tuple[ExportRow, Member]]) -> tuple[Member, ...]:
        members, ids, numbers = [], set[str](), set[str]()
        for row, member in listed:
            problem = _problem(member, ids, numbers)
            if self.separator and any(row.cells[len(self.headings) :]):
                problem = "has more cells than there are headings. Export the file again."
            if problem:
                who = clip(member.id or member.name)
                raise XlbuildError(f'{self.name}, row {row.number}: "{who}" {problem}')
            members.append(member)
            ids.add(key_of(member.id))
            numbers.add(member.number)
        limits.enforce(len(members), limits.STUDENTS, "Students", "Split the class.")
        if not members:
            raise XlbuildError(f"{self.name} lists no students. Export it again with everyone.")
        return tuple(members)


def _problem(member: Member, ids: set[str], numbers: set[str]) -> str:
    if not member.id:
        return "has no id. Give one, or delete the row."
    if key_of(member.id) in ids or (member.number and member.number in numbers):
        return "is there twice. Every student needs an id of their own."
    for what, text, most in (
        ("an id", member.id, LONGEST_ID),
        ("a name", member.name, LONGEST_NAME),
    ):
        if len(text) > most:
            return f"has {what} longer than {most} characters. Shorten it."
    return ""


def short_ids(emails: Sequence[str]) -> list[str]:
    """What stands before the @, unless two addresses share that."""
    heads = [email.partition("@")[0] for email in emails]
    uses = Counter(map(key_of, heads))
    return [
        head if uses[key_of(head)] == 1 else email
        for head, email in zip(heads, emails, strict=True)
    ]


def maximum_in(text: str) -> float | None:
    reading = reading_of(text)
    maximum = reading.preferring("point") if reading else None
    return maximum if maximum and maximum > 0 else None


def full_name(first: str, last: str) -> str:
    return text_of(f"{first} {last}")


def present(*ids: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, ids)))
