"""Rectangles of cells and their A1 addresses."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ironcalc import column_name_from_number

LAST_ROW = 1_048_576
LAST_COLUMN = 16_384
ADDRESS = re.compile(
    r"(?:(?P<sheet>'(?:[^']|'')+'|[^\W\d][\w.]*)!)?"
    r"(?:(?P<first>\$?[A-Z]{1,3}\$?[0-9]{1,7})(?::(?P<last>\$?[A-Z]{1,3}\$?[0-9]{1,7}))?"
    r"|(?P<columns>\$?[A-Z]{1,3}:\$?[A-Z]{1,3}))(?![\w(.!])"
)


class Area(NamedTuple):
    """A rectangle on a sheet. Everything counts from 0."""

    sheet: int
    row: int
    column: int
    height: int = 1
    width: int = 1

    @property
    def size(self) -> int:
        return self.height * self.width

    @property
    def corners(self) -> tuple[int, int, int, int]:
        return self.row, self.column, self.row + self.height - 1, self.column + self.width - 1

    def cell(self, index: int) -> Area:
        """The cell at a place in reading order."""
        down, across = divmod(index, self.width)
        return Area(self.sheet, self.row + down, self.column + across)

    def cells(self) -> Iterator[Area]:
        return map(self.cell, range(self.size))

    def rows(self, first: int, count: int) -> Area:
        return Area(self.sheet, self.row + first, self.column, count, self.width)

    def through(self, other: Area) -> Area:
        _, _, bottom, right = other.corners
        return self._replace(height=bottom - self.row + 1, width=right - self.column + 1)

    def address(self, fixed: bool = False) -> str:
        lock = "$" if fixed else ""
        top, left, bottom, right = self.corners
        first = f"{lock}{letters(left)}{lock}{top + 1}"
        return first if self.size == 1 else f"{first}:{lock}{letters(right)}{lock}{bottom + 1}"


def letters(column: int) -> str:
    return column_name_from_number(column + 1)


def sheet_prefix(name: str) -> str:
    """Excel needs quotes unless the name is a plain word that cannot be read as a cell."""
    is_word = re.fullmatch(r"[A-Za-z]{3}|[A-Za-z]{4,}[0-9]*", name)
    if is_word and name.upper() not in ("TRUE", "FALSE"):
        return f"{name}!"
    return "'" + name.replace("'", "''") + "'!"


def matched_area(match: re.Match[str], sheet: int) -> Area:
    """The area of an ADDRESS match, on a sheet that the caller has worked out."""
    if match["columns"]:
        left, right = match["columns"].split(":")
        ends = [f"{left}1", f"{right}{LAST_ROW}"]
    else:
        ends = [match["first"], match["last"] or match["first"]]
    (top, left), (bottom, right) = map(_place, ends)
    height, width = abs(bottom - top) + 1, abs(right - left) + 1
    return Area(sheet, min(top, bottom), min(left, right), height, width)


def _place(cell: str) -> tuple[int, int]:
    column = cell.rstrip("0123456789")
    return int(cell[len(column) :]) - 1, column_number(column)


@cache
def column_number(column: str) -> int:
    """From 0. The engine's own raises past XFD, and a name can look like such a column."""
    number = 0
    for letter in column.strip("$"):
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1
