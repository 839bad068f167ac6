"""A workbook's formulas as runs, each filled down from its first cell.

A long workbook has a million formulas but few runs, so the audit works on these.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

import ironcalc

from xlbuild.audit.areas import columns_within, hull
from xlbuild.audit.shapes import FormulaShape, Source, describe
from xlbuild.workbook.area import Area
from xlbuild.workbook.reading.copies import Original, as_original
from xlbuild.workbook.reading.saved import SavedWorkbook

SHORTEST_COLUMN = 4


class FormulaRun:
    def __init__(
        self, workbook: SavedWorkbook, area: Area, original: Original, is_block: bool
    ) -> None:
        self._workbook, self.area, self.original = workbook, area, original
        self.is_block = is_block
        """Whether it is one array formula over several cells, and not a formula in each."""

    @cached_property
    def shape(self) -> FormulaShape:
        return describe(self._workbook, self.area.sheet, self.original)

    @property
    def is_column(self) -> bool:
        return self.area.height >= SHORTEST_COLUMN and not self.is_block

    def read_at(self, source: Source, row: int) -> Area:
        sheet, address = source
        return address.area(sheet, 0 if self.is_block else row - self.area.row)

    def reads(self, part: Area | None = None) -> list[Area]:
        """For each address in the formula, all that it covers from some of the run's rows."""
        top, _, bottom, _ = (part or self.area).corners
        if top == bottom:
            return [self.read_at(source, top) for source in self.shape.sources]
        return [
            hull(self.read_at(source, top), self.read_at(source, bottom))
            for source in self.shape.sources
        ]

    @cached_property
    def lags(self) -> set[int]:
        """How many rows up it looks, on its own sheet, as a series does. Negative for down."""
        return {
            self.area.row + 1 - corner.row
            for sheet, address in self.shape.core_sources
            for corner in (address.first, address.last)
            if sheet == self.area.sheet and not corner.row_is_fixed
        } - {0}


class FormulaRuns:
    """As they stood when this was made."""

    def __init__(self, workbook: SavedWorkbook) -> None:
        self._workbook = workbook
        self.all: list[FormulaRun] = []
        self._by_column: dict[tuple[int, int], list[FormulaRun]] = defaultdict(list)
        self.heights: dict[tuple[int, int], int] = {}
        """For each sheet and column that is in use, the rows down to its last cell."""
        rows: dict[tuple[int, int], list[int]] = defaultdict(list)
        for sheet, row, column in workbook.model.get_all_cells():
            rows[sheet, column - 1].append(row - 1)
        structure = ironcalc.UserModel.from_bytes(workbook.model.to_bytes())
        for place in sorted(rows):
            self.heights[place] = max(rows[place]) + 1
            self.all += self._runs_down(*place, sorted(rows[place]), structure)
        for run in self.all:
            sheet, top, left, height, width = run.area
            for place in ((sheet, column) for column in range(left, left + width)):
                self._by_column[place].append(run)
                self.heights[place] = max(self.heights.get(place, 0), top + height)
        for runs in self._by_column.values():
            runs.sort(key=_top)
        self._places = sorted(self._by_column)

    def _runs_down(
        self, sheet: int, column: int, rows: list[int], structure: ironcalc.UserModel
    ) -> Iterator[FormulaRun]:
        formula_at = self._workbook.model.get_cell_formula
        original, end = None, 0
        for row in rows:
            if not (formula := formula_at(sheet, row + 1, column + 1)):
                continue
            width, height = _extent(structure.get_cell_array_structure(sheet, row + 1, column + 1))
            is_block = width * height > 1
            if original and row == end and not is_block and original.gives(formula[1:], row):
                end += 1
                continue
            if original:
                yield self._run(sheet, column, original, end)
            original, end = as_original(formula[1:], row), row + 1
            if is_block:
                yield FormulaRun(
                    self._workbook, Area(sheet, row, column, height, width), original, True
                )
                original = None
        if original:
            yield self._run(sheet, column, original, end)

    def _run(self, sheet: int, column: int, original: Original, end: int) -> FormulaRun:
        area = Area(sheet, original.row, column, end - original.row)
        return FormulaRun(self._workbook, area, original, False)

    def at(self, cell: Area) -> FormulaRun | None:
        return next(self._down((cell.sheet, cell.column), cell.row, cell.row), None)

    def within(self, area: Area) -> Iterator[FormulaRun]:
        """Those that have a cell in the area. A block comes once for each of its columns."""
        top, _, bottom, _ = area.corners
        for place in columns_within(self._places, area):
            yield from self._down(place, top, bottom)

    def _down(self, place: tuple[int, int], top: int, bottom: int) -> Iterator[FormulaRun]:
        runs = self._by_column.get(place, [])
        first = max(0, bisect_right(runs, top, key=_top) - 1)
        for at in range(first, bisect_right(runs, bottom, key=_top)):
            if runs[at].area.row + runs[at].area.height > top:
                yield runs[at]

    @cached_property
    def read_anywhere(self) -> set[Area]:
        return {area for run in self.all for area in run.reads()}


def _top(run: FormulaRun) -> int:
    return run.area.row


def _extent(structure: object) -> tuple[int, int]:
    """The width and height that a formula fills."""
    if isinstance(structure, dict):
        return structure.get("ArrayAnchor") or structure.get("DynamicAnchor") or (1, 1)
    return 1, 1
