"""Tries values in the changing cells, on a copy that works out only what they can alter."""

from collections.abc import Callable, Iterable
from copy import copy

import ironcalc
import numpy as np

from xlbuild.arrays import Floats
from xlbuild.audit.runs import FormulaRun
from xlbuild.audit.tracing import Trace
from xlbuild.workbook.area import Area
from xlbuild.workbook.engine import ERRORS, Engine, Value


class Trials:
    def __init__(
        self,
        workbook: Engine,
        trace: Trace,
        changing: list[Area],
        on_trial: Callable[[], None] | None,
    ) -> None:
        self._changing, self._on_trial = changing, on_trial
        self.start = as_numbers(map(workbook.value, changing), otherwise=0.0)
        self.engine = copy_of(workbook)
        if trace.is_whole:
            reached = set(trace.runs)
            clear(self.engine, (run for run in trace.formulas.all if run not in reached))
            for run in reached - trace.moving:
                _freeze(self.engine, run.area, workbook.read(run.area))
        self._point: Floats | None = None

    def move_to(self, point: Floats) -> None:
        if self._point is None or not np.array_equal(point, self._point):
            set_cells(self.engine, self._changing, point)
            self._point = point.copy()
            if self._on_trial:
                self._on_trial()


def set_cells(engine: Engine, cells: list[Area], point: Floats) -> None:
    """And recalculates."""
    write = engine.model.update_cell_with_number
    for cell, number in zip(cells, point.tolist(), strict=True):
        write(cell.sheet, cell.row + 1, cell.column + 1, number)
    engine.evaluate()


def as_numbers(values: Iterable[Value], otherwise: float = np.nan) -> Floats:
    return np.array([value if isinstance(value, float) else otherwise for value in values])


def copy_of(workbook: Engine) -> Engine:
    twin = copy(workbook)
    twin.model = ironcalc.load_from_bytes(workbook.model.to_bytes())
    return twin


def clear(engine: Engine, runs: Iterable[FormulaRun]) -> None:
    for run in runs:
        _clear(engine, run.area)


def _clear(engine: Engine, area: Area) -> None:
    engine.model.range_clear_contents(area.sheet, *(corner + 1 for corner in area.corners))


def _freeze(engine: Engine, area: Area, values: list[Value]) -> None:
    """Puts values in the place of formulas. An error cannot be written, so its formulas stay."""
    if ERRORS.isdisjoint(values):
        _clear(engine, area)
        engine.write(area, values)
        for at in (at for at, value in enumerate(values) if isinstance(value, bool)):
            sheet, row, column, _, _ = area.cell(at)
            engine.model.update_cell_with_bool(sheet, row + 1, column + 1, bool(values[at]))
