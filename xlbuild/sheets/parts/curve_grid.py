"""The cases that curves are drawn through: one predictor varies, and the others are held."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.model.contrasts import Where, stated_values
from xlbuild.model.terms import columns_of
from xlbuild.sheets.page import Page
from xlbuild.sheets.parts.cases import Case, Setting, design_rows, term_cells
from xlbuild.sheets.parts.counting import Counting
from xlbuild.sheets.parts.predictors import Predictors
from xlbuild.sheets.parts.strands import groups_to_draw
from xlbuild.workbook.description import (
    Field,
    Look,
    given,
)

GRID_POINTS = 61


class Strand(NamedTuple):
    """One curve's cases: its terms along the grid, as formulas and as a design matrix."""

    where: Where
    suffix: str
    """Tells its columns from the other strands'."""
    cells: list[str]
    matrix: Floats


class CurveGrid:
    """Other numbers are held at their means, and other categories at their reference levels.

    `rows` is the prefix of the sheet with the rows, and `held` a case to hold them at instead.
    With `alone`, the chart has one method only, and so room for a category that does not interact.
    """

    def __init__(
        self, page: Page, rows: str = "", held: Case | None = None, alone: bool = False
    ) -> None:
        self.page, self._rows, self._alone, model = page, rows, alone, page.model
        self._predictors, self.focus = Predictors(page, rows), page.naming.focus
        self._variable = model.design.variables[self.focus]
        self.by_level = bool(self._variable.levels)
        self.cells: list[Field] = []
        groups = [()] if held else groups_to_draw(model, self.focus, alone)
        self._not_held = {self.focus, *dict(groups[0])}
        self.held = dict(held) if held else {at: self._usual(at) for at in model.predictors}
        self.columns, along = self._level_grid() if self.by_level else self._number_grid()
        self.strands = [self._strand(where, at, along) for at, where in enumerate(groups, 1)]

    @property
    def matrix(self) -> Floats:
        return self.strands[0].matrix

    def position(self, cell_of: Callable[[str], str]) -> tuple[str, Floats]:
        """Where a row stands on the x axis. `cell_of` takes a column's name to that row's cell."""
        if not self.by_level:
            numbers = self._predictors.numbers(self.focus)
            return cell_of(numbers.name), numbers.values
        levels = stated_values(self._variable)
        members = (self._predictors.member(self.focus, int(one), cell_of) for one in levels)
        formula = "+".join(f"{at}*{member}" for at, member in enumerate(members) if at)
        return formula, np.argsort(levels)[self.page.model.sample[self.focus].astype(int)] * 1.0

    def held_terms(self, *places: int) -> tuple[list[str], Floats]:
        """The terms as they are held, and the design's row, with those of some variables at 0."""
        terms = self.page.model.terms
        cells, row = term_cells(terms, self.held), design_rows(terms, self.held)
        for at in (column for place in places for column in columns_of(terms, place)):
            cells[at - 1], row[at] = "0", 0
        return cells, row

    def held_levels(self) -> Where:
        held = {at: one for at, one in self.held.items() if at not in self._not_held}
        return tuple((at, float(one.raw)) for at, one in held.items() if not one.cell)

    def _number_grid(self) -> tuple[list[Field], Setting]:
        page, numbers = self.page, self._predictors.numbers(self.focus)
        low, high = numbers.values.min(), numbers.values.max()
        # The sheet's own arithmetic: beside an outlier, its rounding shows in the last point.
        x = low + np.arange(GRID_POINTS) / (GRID_POINTS - 1) * (high - low)
        self.cells += [
            page.calc("grid_from", f"MIN({numbers.column})", low),
            page.calc("grid_to", f"MAX({numbers.column})", high),
        ]
        share = f"(ROW()-ROW({{grid_x:header}})-1)/{GRID_POINTS - 1}"
        across = f"{{grid_from}}+{share}*({{grid_to}}-{{grid_from}})"
        grid = Field("grid_x", page.naming.axis(self.focus), across, x)
        return [grid], numbers.setting("{grid_x}", x)

    def _level_grid(self) -> tuple[list[Field], Setting]:
        """A category has one point for each level, with the reference level at 0."""
        variable, levels = self._variable, np.array(stated_values(self._variable), dtype=float)
        names = variable.in_cells(levels)
        columns = [
            given("grid_x", self.page.say("plotted"), np.arange(len(levels)), Look.DATA),
            given("grid_level", variable.label, names, Look.DATA, variable.cell_format),
        ]
        return columns, Setting(levels, "{grid_level}")

    def _usual(self, place: int) -> Setting:
        page, variable = self.page, self.page.model.design.variables[place]
        if variable.levels or place in self._not_held:
            return Setting(variable.reference if variable.levels else variable.high)
        numbers = self._predictors.numbers(place)
        mean = Counting(page, self._rows).mean(numbers.column)
        label = page.say("mean_of", term=page.naming.axis(place))
        cell = Field(f"mean{place}", label, mean, page.model.rows.mean(numbers.values))
        self.cells.append(cell)
        return numbers.setting(f"{{{cell.name}}}", cell.number)

    def _strand(self, where: Where, number: int, along: Setting) -> Strand:
        case = self.held | {place: Setting(value) for place, value in where} | {self.focus: along}
        terms, suffix = self.page.model.terms, f"_{number}" if number > 1 else ""
        return Strand(where, suffix, term_cells(terms, case), design_rows(terms, case))
