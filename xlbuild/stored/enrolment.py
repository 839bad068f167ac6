"""What a class folder keeps of a learning platform's export: only what the way back needs."""

from msgspec import Struct


class GradeColumn(Struct, frozen=True):
    heading: str
    """As the upload must have it."""
    title: str
    maximum: float | None = None


class Member(Struct, frozen=True):
    id: str
    name: str
    aliases: tuple[str, ...] = ()
    """Other ids that stay the same from one export to the next."""
    number: str = ""
    """What stands for them in the names of the platform's files."""
    cells: tuple[str, ...] = ()
    """What the upload repeats, under the roster's `headings`."""
    marked_in: tuple[int, ...] = ()
    excused_from: tuple[int, ...] = ()
    locked_in: tuple[int, ...] = ()
    """Each of these three lists places among the roster's `columns`."""
    is_late: bool = False
    has_handed_in: bool = False
    """Whether the export says so."""


class Roster(Struct, frozen=True):
    platform: str
    """Empty for a plain table of ids and names."""
    members: tuple[Member, ...]
    headings: tuple[str, ...] = ()
    columns: tuple[GradeColumn, ...] = ()
    comment_heading: str = ""
    separator: str = ","
    decimal_mark: str = "."
    not_students: tuple[str, ...] = ()
    """The numbers of test accounts."""
