"""Stacks blocks downward in a run of columns.

Every row below the first two has the same height, because stacks that stand side by side share
their rows. Long text gets its room by merging.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from xlbuild.workbook.area import Area
from xlbuild.workbook.description import Block, Chart, Field, Line, Look, Sheet, Table
from xlbuild.workbook.writing.measure import text_width, wrapped_lines

COLUMN_WIDTH = 10.3
INDENT = 1.3
SMALL_PRINT = 0.8  # the size of a hint's letters
LINE_HEIGHT = 15.0
CHART_ROWS = 17
LONGEST_LABEL_SPAN = 4


class Placed(NamedTuple):
    field: Field
    area: Area
    rows_are: str = ""
    """Equal for columns whose rows correspond; empty for a single cell."""
    in_use: str = ""
    spare: int = 0


class Caption(NamedTuple):
    area: Area
    text: str
    look: Look
    link: str = ""


@dataclass
class Layout:
    sheet: Sheet
    index: int
    placed: list[Placed] = field(default_factory=list)
    captions: list[Caption] = field(default_factory=list)
    merged: list[Area] = field(default_factory=list)
    charts: list[tuple[Chart, Area]] = field(default_factory=list)
    tables: list[tuple[Table, Area]] = field(default_factory=list)
    widths: list[float] = field(default_factory=list)
    heights: dict[int, float] = field(default_factory=dict)
    printed: Area = Area(0, 0, 0)  # noqa: RUF009
    header: Area | None = None
    """The header of the long table, which each printed page repeats."""
    folded: range = range(0)
    """The columns of the workings."""

    @property
    def extent(self) -> Area:
        areas = [one.area for one in self.placed] + [one.area for one in self.captions]
        bottom = max(area.row + area.height for area in areas)
        return Area(self.index, 0, 0, bottom, len(self.widths))

    def lines_for(self, text: str | int, area: Area, bold: bool = False) -> int:
        room = sum(self.widths[area.column : area.column + area.width]) + 0.7 * (area.width - 1)
        room -= 0 if bold else INDENT
        return wrapped_lines(text, room, bold)

    def caption(self, area: Area, text: str, look: Look, link: str = "") -> None:
        self.captions.append(Caption(area, text, look, link))
        self.merge(area)

    def cell(self, area: Area, cell: Field) -> None:
        self.placed.append(Placed(cell, area.cell(0)))
        self.merge(area)

    def merge(self, area: Area) -> None:
        if area.size > 1:
            self.merged.append(area)


class Stack:
    def __init__(self, layout: Layout, left: int, width: int, row: int, label_span: int) -> None:
        self._layout, self.left, self.width, self.row = layout, left, width, row
        self._label_span = label_span
        self._previous: Block | None = None

    def area(self, column: int = 0, height: int = 1, width: int = 0) -> Area:
        """At the stack's foot. A width of 0 runs to its right edge."""
        width = width or self.width - column
        return Area(self._layout.index, self.row, self.left + column, height, width)

    def leave_gap_for(self, block: Block, is_wanted: bool = True) -> None:
        if is_wanted and self._previous is not None and _wants_gap(self._previous, block):
            self.row += 1
        self._previous = None

    def add(self, block: Block, chart_rows: int = CHART_ROWS) -> None:
        self.leave_gap_for(block)
        if isinstance(block, Table):
            self._table(block)
        elif isinstance(block, Chart):
            self._layout.charts.append((block, self.area(height=chart_rows)))
            self.row += chart_rows
        else:
            self._line(block)
        self._previous = block

    def header_height(self, table: Table) -> int:
        headers = self._headers(table) if table.header else []
        lines = (self._header_rows(*header) for header in headers)
        return max(lines, default=0)

    def _header_rows(self, label: str, area: Area, look: Look) -> int:
        if look is not Look.HINT:
            return self._layout.lines_for(label, area, bold=True)
        room = self._layout.widths[area.column] / SMALL_PRINT
        return math.ceil(wrapped_lines(label, room) * SMALL_PRINT)

    def _line(self, line: Line) -> None:
        layout, cell = self._layout, line.cell
        span = self._label_span if line.text else 0
        text_area = self.area(width=span if cell else 0)
        height = layout.lines_for(line.text, text_area, bold=line.look is Look.HEADING)
        if cell:
            cell_area = self.area(span, width=0 if cell.prose else 1)
            if cell.prose:
                texts = cell.prose, cell.value if isinstance(cell.value, str) else ""
                bold = cell.look is Look.LEAD
                height = max(height, *(layout.lines_for(text, cell_area, bold) for text in texts))
            # Excel does not let an array formula be entered in merged cells.
            layout.cell(cell_area._replace(height=1 if cell.array or cell.origin else height), cell)
        if line.text:
            layout.caption(text_area._replace(height=height), line.text, line.look, line.link)
        self.row += height

    def _headers(self, table: Table) -> list[tuple[str, Area, Look]]:
        headers, at = [], 0
        for column in table.columns:
            for label in labels_of(column):
                area = self.area(at, width=span_of(column, table))
                headers.append((label or " ", area, column.label_look))
                at += area.width
        return headers

    def _table(self, table: Table) -> None:
        layout = self._layout
        if height := self.header_height(table):
            for label, area, look in self._headers(table):
                layout.caption(area._replace(height=height), label, look)
            self.row += height
        at, rows_are = 0, table.rows_are or f"{layout.index}:{self.left}:{self.row}"
        for column in table.columns:
            area, span = self.area(at, table.height, column.width), span_of(column, table)
            layout.placed.append(Placed(column, area, rows_are, table.in_use, table.spare))
            for row in range(table.height if span > 1 else 0):
                layout.merge(area.rows(row, 1)._replace(width=span))
            at += column.width * span
        layout.tables.append((table, self.area(0, table.height, at)))
        self.row += table.height


def labels_of(column: Field) -> list[str]:
    return [column.label] if isinstance(column.label, str) else list(column.label)


def span_of(column: Field, table: Table) -> int:
    """A table's first column runs across several of the sheet's if it holds long labels."""
    if column.look is not Look.LABEL or column is not table.columns[0]:
        return 1
    if column.formula is not None or column.prose:
        longest = float(column.prose)
    else:
        longest = max(text_width(cell) if isinstance(cell, str) else 0 for cell in column.cells())
    return min(LONGEST_LABEL_SPAN, 1 + int((longest + INDENT) / (COLUMN_WIDTH + 0.7)))


def width_of(block: Block) -> int:
    if not isinstance(block, Table):
        return 1
    return sum(column.width * span_of(column, block) for column in block.columns)


def is_heading(block: Block) -> bool:
    return isinstance(block, Line) and Look.HEADING in (block.look, block.cell and block.cell.look)


def _wants_gap(previous: Block, block: Block) -> bool:
    if is_heading(previous) or (isinstance(previous, Line) and previous.look is Look.STEPS):
        return False
    if isinstance(block, Line):
        return is_heading(block) or isinstance(previous, Table)
    return isinstance(block, Chart) or block.header
