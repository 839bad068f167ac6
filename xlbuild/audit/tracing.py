"""The cells that some others depend on, and which of them move with the changing cells."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from functools import cached_property

from xlbuild.audit.areas import columns_within, moved, overlap
from xlbuild.audit.runs import FormulaRun, FormulaRuns
from xlbuild.workbook.area import Area

UNREACHED, REACHED = 0, 1


class Trace:
    def __init__(self, runs: FormulaRuns, roots: Iterable[Area], changing: Iterable[Area]) -> None:
        self.formulas, self.changing = runs, frozenset(changing)
        # A whole column counts only as far as the first empty cell below its last.
        self._heights = {place: height + 1 for place, height in runs.heights.items()}
        for sheet, row, column, _, _ in self.changing:
            self._heights[sheet, column] = max(self._heights.get((sheet, column), 0), row + 1)
        self._places = sorted(self._heights)
        self._marks: dict[tuple[int, int], bytearray] = {}
        reached: dict[FormulaRun, None] = {}
        waiting = deque(roots)  # in turn, so that a range comes before a long chain through it
        while waiting:
            for fresh in self._mark(waiting.popleft()):
                for run in runs.within(fresh):
                    part = overlap(run.area, fresh)
                    if part not in self.changing:  # Solver writes over a formula there
                        reached[run] = None
                        waiting += run.reads(part)
        self.runs = sorted(reached, key=lambda run: run.area)

    def _mark(self, area: Area) -> Iterator[Area]:
        """Marks an area as reached, and gives the pieces of columns that were not so before."""
        for place in columns_within(self._places, area):
            if place not in self._marks:
                self._marks[place] = bytearray(self._heights[place])
            marks = self._marks[place]
            for top, end in _stretches(marks, UNREACHED, area.row, area.row + area.height):
                marks[top:end] = bytes([REACHED]) * (end - top)
                yield Area(place[0], top, place[1], end - top)

    def __contains__(self, cell: Area) -> bool:
        marks = self._marks.get((cell.sheet, cell.column), b"")
        return 0 <= cell.row < len(marks) and marks[cell.row] == REACHED

    def touches_column(self, area: Area) -> bool:
        return not self._marks.keys().isdisjoint(columns_within(self._places, area))

    def stretches(self) -> Iterator[Area]:
        """Every unbroken piece of a column that is reached."""
        for (sheet, column), marks in sorted(self._marks.items()):
            for top, end in _stretches(marks, REACHED, 0, len(marks)):
                yield Area(sheet, top, column, end - top)

    @cached_property
    def is_whole(self) -> bool:
        """Whether nothing else can matter."""
        return all(run.shape.is_traceable for run in self.runs)

    @cached_property
    def moving(self) -> set[FormulaRun]:
        """The runs that depend on a changing cell, or may."""
        readers: dict[Area, list[FormulaRun]] = defaultdict(list)
        for run in self.runs:
            for area in run.reads():
                readers[area].append(run)
        read_through: dict[FormulaRun, list[Area]] = defaultdict(list)
        for area in readers:
            for run in self.formulas.within(area):
                read_through[run].append(area)
        found = {run for run in self.runs if not run.shape.is_traceable}
        waiting = [area for area in readers if self.holds_changing(area)]
        waiting += [area for run in found for area in read_through[run]]
        while waiting:
            for run in readers.pop(waiting.pop(), []):
                if run not in found:
                    found.add(run)
                    waiting += read_through[run]
        return found

    def holds_changing(self, area: Area) -> bool:
        if area.size == 1:
            return area in self.changing
        return any(overlap(area, cell) for cell in self.changing)

    def moves(self, area: Area) -> bool:
        return self.holds_changing(area) or not self.moving.isdisjoint(self.formulas.within(area))

    @cached_property
    def is_series(self) -> bool:
        """Whether rows follow from one another, as in a forecast, and are not separate cases."""
        columns = (run for run in self.moving if run.is_column and not _is_running_total(run))
        return any(map(self.looks_along, columns))

    def looks_along(self, run: FormulaRun) -> bool:
        """Whether it reads earlier or later rows of a column that runs beside it."""
        middle = run.area.row + run.area.height // 2
        for source in run.shape.core_sources if run.lags else []:
            area, follows = run.read_at(source, middle), not source[1].last.row_is_fixed
            is_other_row = area.sheet == run.area.sheet and (area.row, area.height) != (middle, 1)
            beside = area._replace(row=run.area.row, height=run.area.height)
            if follows and is_other_row and overlap(beside, area) and self._is_filled(area):
                return True
        return False

    def _is_filled(self, area: Area) -> bool:
        return area.row < self.formulas.heights.get((area.sheet, area.column), 0)


def _is_running_total(run: FormulaRun) -> bool:
    """Such as =F2+E3 in F3."""
    texts = [token.text for token in run.shape.tokens]
    above = moved(run.area.cell(0), -1)
    return len(texts) == 3 and texts[1] == "+" and above in run.reads(run.area.cell(0))


def _stretches(marks: bytearray, mark: int, start: int, stop: int) -> Iterator[tuple[int, int]]:
    stop = min(stop, len(marks))
    while (top := marks.find(mark, max(0, start), stop)) >= 0:
        start = marks.find(1 - mark, top, stop)
        start = stop if start < 0 else start
        yield top, start
