"""Goes through one of our workbooks: its data, its structure, and then its values."""

import numpy as np

from xlbuild.arrays import Integers
from xlbuild.errors import XlbuildError
from xlbuild.model.cache import Models
from xlbuild.model.existence import require_maximum
from xlbuild.model.regression import Model
from xlbuild.stored.locating import Problem, RecordedWorkbook
from xlbuild.stored.record import StoredSheet
from xlbuild.stored.roles import STEPS, Role
from xlbuild.verification import structure
from xlbuild.verification.values import ValueCheck
from xlbuild.workbook.area import Area
from xlbuild.workbook.values import numbers_in


class Inspection:
    """Ask for `data_problems` first, and `sheet_problems` last: that one alters the engine.

    A cell may hold any number. One that overflows shows as a problem, so NumPy need not warn.
    """

    def __init__(self, book: RecordedWorkbook) -> None:
        self._book, workbook = book, book.workbook
        self._study, self._copy = book.record.study, book.record.copy
        self._cached = {area: numbers_in(workbook.read(area)) for _, _, area in book.located}
        if self._copy.is_exercise:
            workbook.recalculate()
        else:  # our own formulas need no mending, and a long workbook has a million of them
            workbook.evaluate()
        self.models, self.rows = Models(None, []), 0

    @np.errstate(all="ignore")
    def data_problems(self) -> list[Problem]:
        workbook, design = self._book.workbook, self._study.design
        if design is None:
            return []
        areas = self._book.data_areas()
        if areas is None:
            return [Problem("The data's cells", structure.RESHAPED)]
        sample, problems = self._book.read_sample(areas)
        for area in areas:
            if stray := self._first_below(area):
                problems.append(Problem(workbook.where(stray), self._out_of_reach()))
        for place, floor in self._study.floors().items():
            if (excluded := floor.excludes(sample[place])).any():
                cell = workbook.where(areas[place].cell(int(excluded.argmax())))
                problems.append(Problem(cell, "is too low for the model's function of it."))
        complete = np.flatnonzero(~np.isnan(np.array(sample)).any(axis=0))
        self.models, self.rows = Models(design, [one[complete] for one in sample]), len(complete)
        return problems or self._fit_problems(areas, complete[~design.is_test(self.models.table)])

    @np.errstate(all="ignore")
    def solved_sheets(self) -> dict[str, bool]:
        """Whether each Solver sheet stands at its maximum, by its tab."""
        solved = {}
        for sheet, areas in self._solver_sheets():
            b = self._book.read_numbers(areas)
            is_near = np.isfinite(b).all() and self._model(sheet).is_at_maximum(b)
            tab = self._book.workbook.tab(areas[0].sheet)
            solved[tab] = bool(is_near and self._has_begun())
        return solved

    @np.errstate(all="ignore")
    def sheet_problems(self) -> list[Problem]:
        book, has_begun = self._book, self._has_begun()
        inputs = structure.wrong_inputs(book)
        problems = (
            inputs + structure.missing_formulas(book, has_begun) + structure.solver_faults(book)
        )
        withheld = structure.withheld_figures(book)
        problems += withheld
        if not (inputs or withheld):
            values = ValueCheck(book, self.models, self._cached, has_begun)
            # While the slopes are 0, a formula that reads the wrong row gives the right value.
            maxima = [(areas, self._model(sheet).maximum) for sheet, areas in self._solver_sheets()]
            problems += values.problems(None if all(self.solved_sheets().values()) else maxima)
        first: dict[str, Problem] = {}
        for problem in problems:
            first.setdefault(problem.cell, problem)
        return list(first.values())

    def _out_of_reach(self) -> str:
        if capacity := self._book.capacity:
            return f"is below the data's room of {capacity:,} rows, so no sheet uses it."
        return "is below the data, so no sheet uses it."

    def _first_below(self, area: Area) -> Area | None:
        workbook = self._book.workbook
        _, last_row, _, _ = workbook.model.get_sheet_dimensions(area.sheet)
        below = area.rows(area.height, max(1, last_row - area.row - area.height))
        filled = (at for at, cell in enumerate(workbook.read(below)) if cell not in (None, ""))
        return next(map(below.cell, filled), None)

    def _model(self, sheet: StoredSheet) -> Model:
        assert sheet.model is not None
        return self._study.model(self.models, sheet.model)

    def _solver_sheets(self) -> list[tuple[StoredSheet, list[Area]]]:
        found = []
        for sheet in self._book.record.sheets:
            names = [field.name for field in sheet.having(Role.COEFFICIENT)]
            if areas := self._book.areas(sheet.key, names):
                found.append((sheet, areas))
        return found

    def _has_begun(self) -> bool:
        """False only for an exercise whose steps are all still empty."""
        if not self._copy.is_exercise:
            return True
        steps = (area for _, field, area in self._book.located if field.role in STEPS)
        return any(cell is not None for area in steps for cell in self._book.workbook.read(area))

    def _fit_problems(self, areas: list[Area], used: Integers) -> list[Problem]:
        workbook, first = self._book.workbook, areas[0]
        sheets = [sheet for sheet in self._book.record.sheets if sheet.model]
        for model in dict.fromkeys(map(self._model, sheets)):
            counts = model.rows.counts
            if (impossible := ((counts < 0) | (counts % 1 > 0)).any(axis=1)).any():
                row = int(used[impossible.argmax()])
                cell = workbook.where(areas[model.design.weight or 0].cell(row))
                message = "must be a whole number, from 0 to that row's number of cases."
                return [Problem(cell, message)]
            try:
                require_maximum(model, (used + first.row + 1).tolist())
            except XlbuildError as error:
                return [Problem(workbook.where(first.through(areas[-1])), f"has no fit: {error}")]
        return []
