"""Finds sums that feed only a constraint, and stop just short of the cells that they add up.

The objective often reads the omitted cell, so `Coverage` sees no gap. A constraint may also sum a
subset on purpose, so an omission counts only if it is small and no other sum takes the cell.
"""

from collections.abc import Iterator
from typing import NamedTuple

from xlbuild.audit.areas import hull, overlap
from xlbuild.audit.coverage import MISSED_BY_A_SLIP, is_small_omission, report_short_range
from xlbuild.audit.runs import FormulaRun
from xlbuild.audit.slips import Slip
from xlbuild.audit.solver_model import MOST_CHANGING_CELLS
from xlbuild.audit.tracing import Trace
from xlbuild.workbook.area import Area
from xlbuild.workbook.reading.saved import SavedWorkbook

SUM_FUNCTIONS = frozenset(["SUM", "SUMPRODUCT"])
MIN_PARALLEL_SUMS = 2


class _SummedRange(NamedTuple):
    run: FormulaRun
    cell: Area
    """The cell that holds the sum."""
    area: Area
    """Part of one row, or of one column."""


class ConstraintSums:
    def __init__(
        self, workbook: SavedWorkbook, objective_trace: Trace, constraint_trace: Trace
    ) -> None:
        self._workbook, self._trace = workbook, constraint_trace
        self._objective_trace = objective_trace
        runs = {*objective_trace.runs, *constraint_trace.runs}
        self._read_areas = {area for run in runs for area in run.reads() if area.size > 1}
        self._sums = [
            _SummedRange(run, cell, area)
            for run in constraint_trace.runs
            if run.shape.functions
            and run.shape.functions <= SUM_FUNCTIONS
            and run.area.size <= MOST_CHANGING_CELLS
            for cell in run.area.cells()
            if cell in constraint_trace and cell not in objective_trace
            for area in dict.fromkeys(run.reads(cell))
            if area.size > 1 and 1 in (area.height, area.width)
        ]

    def find_short_ranges(self) -> Iterator[Slip]:
        if not (self._trace.is_whole and self._objective_trace.is_whole):
            return
        for summed in self._sums:
            area = summed.area
            omitted = [*self._find_omitted_cells(area, -1), *self._find_omitted_cells(area, 1)]
            if not omitted:
                continue
            whole = hull(hull(area, min(omitted)), max(omitted))
            is_small = is_small_omission(area, whole)
            if not (is_small or len(omitted) == 1):
                continue
            if not any(overlap(other, whole) == whole for other in self._read_areas):
                continue  # nothing shows that these cells belong together
            if any(self._is_added_separately(summed, cell) for cell in omitted):
                continue
            if self._has_unread_weight(summed, omitted[0]):
                yield report_short_range(summed.cell, area, whole, is_fault=True)
            elif not any(self._is_in_another_sum(area, cell) for cell in omitted):
                is_fault = is_small or self._count_parallel_sums(whole) >= MIN_PARALLEL_SUMS
                yield report_short_range(summed.cell, area, whole, is_fault)

    def _find_omitted_cells(self, area: Area, direction: int) -> Iterator[Area]:
        """Yield the cells that continue `area` before it (`direction` -1) or after it (1)."""
        end = area.cell(0 if direction < 0 else area.size - 1)
        row_step, column_step = (direction, 0) if area.height > 1 else (0, direction)
        for distance in range(1, MISSED_BY_A_SLIP + 2):
            cell = _offset_area(end, distance * row_step, distance * column_step)
            if not self._is_same_kind(end, cell):
                return
            yield cell

    def _is_same_kind(self, end: Area, cell: Area) -> bool:
        """Whether both are changing cells, or copies of one formula that depends on them."""
        if end in self._trace.changing:
            return cell in self._trace.changing
        end_run, run = self._trace.formulas.at(end), self._trace.formulas.at(cell)
        if end_run is None or run is None or end_run not in self._trace.moving:
            return False
        return run.shape.pattern == end_run.shape.pattern and self._workbook.value(cell) != ""

    def _is_added_separately(self, summed: _SummedRange, omitted: Area) -> bool:
        """As in =SUM(B2:B9)+2*B10, or in a formula that reads both that sum and B10."""
        if any(overlap(area, omitted) for area in summed.run.reads(summed.cell)):
            return True
        return any(
            all(any(overlap(area, cell) for area in run.reads()) for cell in (summed.cell, omitted))
            for run in self._trace.runs
        )

    def _has_unread_weight(self, summed: _SummedRange, omitted: Area) -> bool:
        """Whether a SUMPRODUCT's other range stops just before a number that nothing reads."""
        area = summed.area
        if "SUMPRODUCT" not in summed.run.shape.functions:
            return False
        for weights in summed.run.reads(summed.cell):
            if weights != area and (weights.height, weights.width) == (area.height, area.width):
                cell = _offset_area(
                    weights.cell(0), omitted.row - area.row, omitted.column - area.column
                )
                is_unread = cell not in self._trace and cell not in self._objective_trace
                if is_unread and min(cell.row, cell.column) >= 0:
                    value = self._workbook.value(cell)
                    return isinstance(value, float) and value != 0
        return False

    def _is_in_another_sum(self, area: Area, omitted: Area) -> bool:
        """Whether another constraint sums `omitted` along the same row or column as `area`."""
        return any(
            (other.area.height > 1) == (area.height > 1) and overlap(other.area, omitted)
            for other in self._sums
        )

    def _count_parallel_sums(self, whole: Area) -> int:
        """Count the other rows, or columns, that constraints sum over the full span of `whole`."""
        return len(
            {other.area for other in self._sums if _get_span(other.area) == _get_span(whole)}
        )


def _get_span(area: Area) -> Area:
    """Drop the index that differs between parallel rows, or between parallel columns."""
    return area._replace(column=0) if area.height > 1 else area._replace(row=0)


def _offset_area(area: Area, row_offset: int, column_offset: int) -> Area:
    return area._replace(row=area.row + row_offset, column=area.column + column_offset)
