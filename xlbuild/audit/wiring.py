"""Slips in how the formulas behind a model were written and filled down."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from xlbuild.audit.areas import moved, overlap
from xlbuild.audit.runs import SHORTEST_COLUMN, FormulaRun
from xlbuild.audit.shapes import FormulaShape, Source
from xlbuild.audit.slips import Slip
from xlbuild.audit.tracing import Trace
from xlbuild.errors import clip
from xlbuild.workbook.area import Area
from xlbuild.workbook.reading.addresses import read_address
from xlbuild.workbook.reading.loading import as_written
from xlbuild.workbook.reading.saved import SavedWorkbook

MAJORITY = 0.6
LONG_COLUMN = 8
MOSTLY_EMPTY = 0.7


class _Piece(NamedTuple):
    """Some rows of a run, or one cell that holds no formula."""

    area: Area
    run: FormulaRun | None


class Wiring:
    """With `has_cases`, each row is known to be a case like any other, so more can be said."""

    def __init__(self, workbook: SavedWorkbook, trace: Trace, has_cases: bool) -> None:
        self._workbook, self._trace, self._has_cases = workbook, trace, has_cases
        self._formulas = trace.formulas
        self._tallest = max((run.area.height for run in trace.moving), default=0)

    def _is_of_cases(self, length: int) -> bool:
        """A short column beside long ones is rather a list of coefficients."""
        return self._has_cases and 2 * length > self._tallest

    def out_of_step(self) -> Iterator[Slip]:
        for stretch in self._trace.stretches():
            for column in self._columns(stretch):
                yield from self._odd_ones(column)

    def _columns(self, stretch: Area) -> Iterator[list[_Piece]]:
        """Its unbroken parts, without headings, changing cells, or a total at the foot."""
        if stretch.height < SHORTEST_COLUMN or not any(self._formulas.within(stretch)):
            return
        column: list[_Piece] = []
        for piece in self._pieces(stretch):
            if self._is_apart(piece):
                yield column
                column = []
            else:
                column.append(piece)
        yield column

    def _pieces(self, stretch: Area) -> Iterator[_Piece]:
        row, end = stretch.row, stretch.row + stretch.height
        for run in self._formulas.within(stretch):
            part = overlap(run.area, stretch) or stretch
            yield from (
                _Piece(stretch._replace(row=r, height=1), None) for r in range(row, part.row)
            )
            yield _Piece(part, run)
            row = part.row + part.height
        yield from (_Piece(stretch._replace(row=r, height=1), None) for r in range(row, end))

    def _is_apart(self, piece: _Piece) -> bool:
        area, run = piece
        if area in self._trace.changing:
            return True
        if run is None:
            return isinstance(self._workbook.value(area), str)
        own_column = area._replace(row=0, height=area.row + area.height)
        is_total = any(one.height > 1 and overlap(one, own_column) for one in run.reads(area))
        return run.is_block or (is_total and area.height == 1)

    def _odd_ones(self, column: list[_Piece]) -> Iterator[Slip]:
        while column and not column[-1].run and self._workbook.value(column[-1].area) is None:
            column.pop()
        length = sum(piece.area.height for piece in column)
        filled = [(area, run) for area, run in column if run]
        patterns: Counter[object] = Counter()
        forms: Counter[object] = Counter()
        for area, one in filled:
            patterns[one.shape.pattern] += area.height
            forms[_form(one.shape)] += area.height
        is_of_cases = self._is_of_cases(length)
        if length < (SHORTEST_COLUMN if is_of_cases else LONG_COLUMN) or not filled:
            return
        usual, count = patterns.most_common(1)[0]
        if count < MAJORITY * length:
            return
        alike = [(area, run) for area, run in filled if run.shape.pattern == usual]
        place, model = max(alike, key=lambda piece: (forms[_form(piece[1].shape)], -piece[0].row))
        tests_agree = forms[_form(model.shape)] >= MAJORITY * length
        first, last = alike[0][0].row, alike[-1][0].corners[2]
        # A series has to start, or end, with something else.
        lags = model.lags if self._trace.looks_along(model) else set()
        is_moving = model in self._trace.moving
        for area, run in column:
            is_inside = first < area.row < last
            if area.row < first and any(lag > 0 for lag in lags):
                continue
            if area.row > last and lags:
                continue
            if run and _has_same_core(run.shape, model.shape, area.row):
                is_odd = tests_agree and _has_other_test(run.shape, model.shape)
                is_odd = is_odd and forms[_form(run.shape)] == 1
            elif run:
                # A formula that two rows share is a second rule, such as one for each outcome.
                is_alone = patterns[run.shape.pattern] == 1
                reads_other_rows = is_inside and run.shape.pattern[0] == model.shape.pattern[0]
                is_odd = is_alone and (reads_other_rows or (is_of_cases and is_moving))
            elif self._workbook.value(area) is None:
                is_odd = is_of_cases and is_moving and is_inside and self._has_data(model, area.row)
            else:
                is_odd = is_moving and (is_of_cases or is_inside)
            if is_odd:
                found = as_written(f"={run.original.formula}") if run else self._typed_in(area)
                details = {"found": clip(found, 120), "neighbour": place.cell(0).address()}
                yield Slip("out_of_step", area.cell(0), details)

    def _typed_in(self, cell: Area) -> str:
        value = self._workbook.value(cell)
        return "nothing" if value is None else str(value).removesuffix(".0")

    def _has_data(self, model: FormulaRun, row: int) -> bool:
        """Whether the row is a case at all, and no gap between two groups."""
        cells = [model.read_at(source, row) for source in model.shape.sources if _follows(source)]
        return all(self._workbook.value(area.cell(0)) is not None for area in cells)

    def slid(self) -> Iterator[Slip]:
        """An address without $ signs slides off its cell as the formula is filled down."""
        for run in self._trace.runs:
            if run.area.height < 3 or run.is_block:
                continue
            top, _, bottom, _ = run.area.corners
            for source in filter(_follows, run.shape.core_sources):
                start, end = (run.read_at(source, row) for row in (top, bottom))
                if start.size == end.size and self._has_slid(run, source, start, end):
                    details = {"empty": end.address(), "changing": start.address()}
                    yield Slip("slid", run.area.cell(run.area.height - 1), details)
                    break

    def _has_slid(self, run: FormulaRun, source: Source, start: Area, end: Area) -> bool:
        changing, read = self._trace.changing, self._workbook.read
        if start.size > len(changing) or self._trace.holds_changing(end):
            return False
        is_changing = changing.issuperset(start.cells())
        is_in_its_row = self._is_in_its_row(run, start)
        if start.size > 1:
            below = start._replace(row=start.row + start.height).through(end)
            if not is_changing or is_in_its_row or self._trace.moves(below):
                return False
            return start.height == 1 or set(read(end)) == {None}
        if not run.is_column or self._workbook.value(end) is not None:
            return False
        values = read(start.through(end))
        if values[1:].count(None) < MOSTLY_EMPTY * (len(values) - len(changing) * is_changing - 1):
            return False
        # A column of payments or of 1s may rightly be empty below its first row.
        is_added = _is_only_added(run.shape, source)
        if is_changing:
            # So may a column of decisions, where the last periods are too late to decide on.
            decisions = sum(cell in changing for cell in start.through(end).cells())
            is_a_decision_a_row = not self._has_cases and 2 * decisions > len(values)
            return not (is_in_its_row and (is_added or is_a_decision_a_row))
        return isinstance(values[0], float) and not is_in_its_row and not is_added

    def _is_in_its_row(self, run: FormulaRun, start: Area) -> bool:
        """Whether it is in the formula's own row, or in line with other data that it reads."""
        if start.row == run.area.row:
            return True
        top, _, bottom, _ = run.area.corners
        for source in filter(_follows, run.shape.core_sources):
            other = run.read_at(source, top)
            is_in_line = other != start and (other.sheet, other.row) == (start.sheet, start.row)
            foot = run.read_at(source, bottom).cell(0)
            if is_in_line and self._workbook.value(foot) is not None:
                return True
        return False

    def anchored(self) -> Iterator[Slip]:
        """A $ sign too many makes every row read the first row's figure."""
        for run in self._trace.runs:
            for source in run.shape.core_sources if run.is_column else []:
                cell = run.read_at(source, run.area.row)
                if _follows(source) or cell.size > 1 or cell.row != run.area.row:
                    continue
                if self._is_first_of_workings(run, cell) or self._is_first_of_data(run, cell):
                    details = {"fixed": cell.address(), "own": moved(cell, 1).address()}
                    yield Slip("anchored", run.area.cell(1), details)
                    break

    def _is_first_of_workings(self, run: FormulaRun, cell: Area) -> bool:
        beside = self._formulas.at(cell)
        if beside is None or beside is run or beside not in self._trace.moving:
            return False
        if (beside.area.row, beside.area.height) != (run.area.row, run.area.height):
            return False
        # Elsewhere the first row may be a base, with which the others are compared.
        return self._is_of_cases(run.area.height) or not self._is_read(moved(cell, 1))

    def _is_first_of_data(self, run: FormulaRun, cell: Area) -> bool:
        """Whether it heads a number for each case, and the model uses none of the others."""
        if not self._is_of_cases(run.area.height) or self._trace.moves(cell):
            return False
        if any(other in self._trace for other in cell.rows(1, run.area.height - 1).cells()):
            return False
        values = self._workbook.read(cell.rows(0, run.area.height))
        return all(isinstance(value, float) for value in values) and len(set(values)) > 1

    def _is_read(self, cell: Area) -> bool:
        return any(overlap(area, cell) for area in self._formulas.read_anywhere)


def _follows(source: Source) -> bool:
    _, address = source
    return not (address.first.row_is_fixed or address.last.row_is_fixed)


def _form(shape: FormulaShape) -> object:
    return shape.pattern, shape.blanking_tests


def _is_only_added(shape: FormulaShape, source: Source) -> bool:
    texts = ["+", *(token.text for token in shape.tokens), "+"]
    return all(
        {texts[at - 1], texts[at + 1]} <= {"+", "-", "(", ")"}
        for at, text in enumerate(texts)
        if read_address(text) == source[1]
    )


def _has_same_core(shape: FormulaShape, model: FormulaShape, row: int) -> bool:
    """A formula that lacks $ signs is still in step if it reads what a copy would read."""
    if shape.pattern == model.pattern:
        return True
    own, copied = (one.core.filled_to(row).replace("$", "") for one in (shape, model))
    return own == copied


def _has_other_test(shape: FormulaShape, model: FormulaShape) -> bool:
    """One blanking test more or less is in step. Another in the usual one's place is not."""
    own, usual = shape.blanking_tests, model.blanking_tests
    return len(own) == len(usual) and own != usual
