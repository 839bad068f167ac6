"""Whether an objective takes in every row of its data, and no other."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from xlbuild.audit.areas import hull, moved, overlap
from xlbuild.audit.runs import SHORTEST_COLUMN, FormulaRun
from xlbuild.audit.slips import Slip
from xlbuild.audit.tracing import Trace
from xlbuild.audit.trials import as_numbers
from xlbuild.workbook.area import Area
from xlbuild.workbook.reading.saved import SavedWorkbook

MISSED_BY_A_SLIP = 3


class Coverage:
    """Without `has_cases`, rows may well be left out on purpose, so that is only noted."""

    def __init__(self, workbook: SavedWorkbook, trace: Trace, has_cases: bool) -> None:
        self._workbook, self._trace, self._has_cases = workbook, trace, has_cases
        self._formulas = trace.formulas
        self._columns = [run for run in trace.runs if run.is_column and run in trace.moving]

    def short_ranges(self, summing: list[FormulaRun]) -> Iterator[Slip]:
        whole_of = cache(self._whole)
        # A forecast is scored without the rows in which it warms up, or those that it foretells.
        for run in summing if self._trace.is_whole and not self._trace.is_series else []:
            for area in dict.fromkeys(run.reads()) if run.area.size == 1 else []:
                if area.height > 1 and area.width == 1 and (whole := whole_of(area)) != area:
                    is_fault = self._has_cases or is_small_omission(area, whole)
                    yield report_short_range(run.area, area, whole, is_fault)

    def _whole(self, area: Area) -> Area:
        """A range stretched over adjoining cells that have its formula and that no sum takes."""
        top, bottom = area.cell(0), area.cell(area.height - 1)
        return self._stretched(top, -1).through(self._stretched(bottom, 1))

    def _stretched(self, end: Area, step: int) -> Area:
        own, far = self._formulas.at(end), end
        if own is None or own not in self._trace.moving or own.is_block:
            return end
        while (run := self._formulas.at(beyond := moved(far, step))) and beyond not in self._trace:
            if run.shape.pattern != own.shape.pattern or not self._is_case(beyond):
                break
            far = beyond
        is_meant = far == end or self._is_used_apart(hull(moved(end, step), far))
        return end if is_meant else far

    def _is_case(self, cell: Area) -> bool:
        """Whether its row has data where the rows beside it have, and so is not a spare one."""
        value = self._workbook.value
        if value(cell) == "":
            return False
        beside = (
            run for run in self._columns if overlap(run.area, cell._replace(column=run.area.column))
        )
        areas = (
            run.read_at(source, cell.row)
            for run in beside
            for source in run.shape.core_sources
            if not source[1].first.row_is_fixed
        )
        return all(value(area.cell(0)) is not None for area in areas)

    def _is_used_apart(self, rest: Area) -> bool:
        """Whether these rows have a sum of their own, as when some are held out for testing."""
        return rest.height > 1 and any(
            (area.sheet, area.row, area.height) == (rest.sheet, rest.row, rest.height)
            for area in self._formulas.read_anywhere
        )

    def data_astray(self) -> Iterator[Slip]:
        """Formulas that stop short of the data's last row, or run on past it."""
        if not self._trace.is_whole or self._trace.is_series:
            return
        if not (self._columns or self._has_cases):
            return
        data = list(data_columns(self._workbook, self._trace))
        below = [moved(column.cell(column.height - 1), 1) for column in data]
        if data and all(map(self._goes_on, data, below, strict=True)) and not self._is_filled_on():
            kind = "unfilled" if self._has_cases else "data_left_out"
            yield Slip(kind, below[0], is_fault=self._has_cases)
        elif data and self._is_counted_though_empty(below):
            yield Slip("phantom", below[0], is_fault=self._has_cases)

    def _goes_on(self, column: Area, below: Area) -> bool:
        value = self._workbook.value(below)
        if not isinstance(value, float) or below in self._trace or self._formulas.at(below):
            return False
        if any(overlap(area, below) for area in self._formulas.read_anywhere):
            return False
        above = as_numbers(self._workbook.read(column))
        summaries = [np.nansum(above), np.nanmean(above)]
        is_summary = np.isclose(value, summaries, rtol=1e-3).any() and value not in above
        return not is_summary

    def _is_filled_on(self) -> bool:
        for run in self._columns:
            last = run.area.cell(run.area.height - 1)
            if last not in self._trace and self._workbook.value(last) != "":
                return True
        return False

    def _is_counted_though_empty(self, below: list[Area]) -> bool:
        value, moving = self._workbook.value, self._trace.moving
        if len({(cell.sheet, cell.row) for cell in below}) > 1:
            return False
        if not all(cell in self._trace and value(cell) is None for cell in below):
            return False
        # A range that follows the data leaves out the rows below it, whatever they hold.
        if any("OFFSET" in run.shape.functions for run in moving):
            return False
        totals = (run for run in moving if run.area.size == 1)
        summed = [area for run in totals for area in run.reads() if area.height > 1]
        if any(overlap(area, cell) for area in summed for cell in below):
            return False  # the sum itself may weigh that row by its empty cell
        cells = (overlap(area, below[0]._replace(column=area.column)) for area in summed)
        return any(isinstance(one, float) and one != 0 for one in map(value, filter(None, cells)))


def is_small_omission(area: Area, whole: Area) -> bool:
    """Whether `area` lacks too few of the cells in `whole` to be a deliberate subset."""
    return whole.size - area.size <= MISSED_BY_A_SLIP < area.size / 3


def report_short_range(cell: Area, area: Area, whole: Area, is_fault: bool) -> Slip:
    """The formula in `cell` reads `area`, which is only part of `whole`."""
    if whole.height > 1:
        kind = "short_range" if is_fault else "rows_left_out"
    else:
        kind = "short_row_range" if is_fault else "columns_left_out"
    return Slip(kind, cell, {"range": area.address(), "whole": whole.address()}, is_fault)


def data_columns(workbook: SavedWorkbook, trace: Trace) -> Iterator[Area]:
    """Columns of typed values that a model reads, without the empty cells at their feet."""
    for stretch in trace.stretches():
        if stretch.height < SHORTEST_COLUMN or any(trace.formulas.within(stretch)):
            continue
        values = workbook.read(stretch)
        while values and values[-1] is None:
            values.pop()
        column = stretch._replace(height=len(values))
        numbers = sum(isinstance(value, float) for value in values)
        if numbers >= max(SHORTEST_COLUMN, len(values) / 2) and not trace.holds_changing(column):
            yield column
