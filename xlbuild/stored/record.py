"""The record by which a workbook explains itself to `verify` and `grade`."""

from msgspec import Struct

from xlbuild.stored.roles import Role
from xlbuild.stored.study import Copy, ModelChoice, Study
from xlbuild.workbook.description import Between, Tail

DATA_KEY, QUESTIONS_KEY = "data", "questions"
FAULT, CAPACITY = "fault", "capacity"
"""Under the data's key: what is wrong with it, and how many rows it may grow to, if it may."""
CASES = "cases"
"""What the rows are, in every table that has one row for each row of the data."""
TEST_CASES = "test cases"
"""The same, for rows that are held out."""

Values = dict[str, dict[str, list[float | str]]]
"""By sheet key and field name."""


class StoredField(Struct, frozen=True):
    name: str
    role: Role
    index: int
    corner: tuple[int, int]
    """Its first row and column, from 0, as it was written. A hidden name follows it from there."""
    height: int
    width: int
    rows_are: str
    """Equal for columns whose rows correspond; empty for a single cell."""
    in_use: str
    """A reference to how many of its rows are in use, if that can change."""
    formula: str | tuple[str, ...] | None
    """None for a value, for a cell that the student fills, and for a formula not on record."""
    tail: Tail | None
    array: bool
    bounds: Between | None
    floor: float
    """Values smaller than this are compared as if they had this size."""

    @property
    def fills_at_once(self) -> bool:
        return self.array and isinstance(self.formula, str)

    @property
    def is_by_case(self) -> bool:
        return self.rows_are == CASES


class StoredSheet(Struct, frozen=True):
    key: str
    tab: str
    model: ModelChoice | None
    neighbours: dict[str, str]
    fields: tuple[StoredField, ...]

    def having(self, *roles: Role) -> list[StoredField]:
        return [field for field in self.fields if field.role in roles]


class SharedRecord(Struct, frozen=True):
    """The part that all workbooks of one shape share."""

    study: Study
    sheets: tuple[StoredSheet, ...]


class OwnRecord(Struct, frozen=True):
    copy: Copy
    values: Values
    """The constants, inputs and start values as they were handed out."""


class Record(Struct, frozen=True):
    format: int
    """The format that the workbook was written in."""
    study: Study
    sheets: tuple[StoredSheet, ...]
    copy: Copy
    values: Values


def data_name(place: int) -> str:
    return f"v{place}"


def heading_name(place: int) -> str:
    return f"h{place}"


def answer_name(number: int) -> str:
    return f"answer{number + 1}"
