"""The columns behind average marginal effects: each row's effect, and the delta method's gradient.

The page's rows must have y, x1, x2 and so on, and a probability.
"""

from typing import NamedTuple

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.model.contrasts import changes_in
from xlbuild.model.terms import Term, columns_of, floors_of
from xlbuild.sheets.page import Page
from xlbuild.sheets.parts import rows
from xlbuild.sheets.parts.cases import Setting, design_rows, term_cells
from xlbuild.sheets.parts.counting import Counting
from xlbuild.stats import margins
from xlbuild.stats.logistic import probability_of
from xlbuild.workbook.description import Field


class Margin(NamedTuple):
    place: int
    level: int | None
    """None for a number."""
    by_row: Field
    gradient: Field
    exists: str = "TRUE"
    """A test that every case has a slope."""
    does_exist: bool = True


class _Scenario(NamedTuple):
    """Every case, given one level."""

    design: Floats
    probability: str
    sums: list[str]
    """For each coefficient, the derivative of the sum of the probabilities."""


class Margins:
    def __init__(self, page: Page) -> None:
        self._page, self._model, self._b = page, page.model, page.fit.coefficients
        self._times = [] if page.model.rows.count_once else ["{trials}"]
        self._cells = rows.coefficient_cells(page, "fit.")
        self._terms = ["1", *(f"{{x{at}}}" for at in range(1, page.model.size))]
        self.helpers: list[Field] = []
        """Further columns for the rows."""
        self.each: list[Margin] = []
        variables = page.model.design.variables
        for place in page.model.predictors:
            if variables[place].levels:
                self._add_levels(place)
            else:
                self._add_number(place)

    def _add_number(self, place: int) -> None:
        model = self._model
        upright, is_upright = self._has_no_slope(place)
        derivative, cells = np.zeros_like(model.matrix), ["0"] * model.size
        for at in columns_of(model.terms, place):
            term = model.terms[at - 1]
            derivative[:, at] = np.where(is_upright, 0, term.slopes(place, model.sample))
            cells[at] = self._slope_of(term, place, at, upright, derivative[:, at])
        found = margins.slopes(model.matrix, derivative, model.rows.trials, self._b)
        slope = f"{{probability}}*(1-{{probability}})*({self._logit_of(cells)})"
        bend = [f"{{effect{len(self.each) + 1}}}", "1-2*{probability}"]
        sums = [
            f"{self._sum_of(bend, term)}+{self._sum_of(_steepness('{probability}'), cell)}"
            for term, cell in zip(self._terms, cells, strict=True)
        ]
        margin = self._margin(place, None, slope, sums, found)
        if upright:
            margin.by_row.formula = f"IF({upright},{self._page.dash},{slope})"
            margin.by_row.expect = np.where(is_upright, np.nan, found.effects)
            exists = f"{Counting(self._page).total(f'--({upright})')}=0"
            margin = margin._replace(exists=exists, does_exist=not model.rows.trials @ is_upright)
        self.each.append(margin)

    def _has_no_slope(self, place: int) -> tuple[str, np.ndarray]:
        """Where a root stands upright: a test, which is empty if none can; and the rows."""
        model = self._model
        factors = (one for term in model.terms for one in term.factors if one.place == place)
        if not any(factor.transform.starts_upright for factor in factors):
            return "", np.zeros(len(model.rows), dtype=bool)
        floor = floors_of(model.terms)[place]._replace(is_strict=True)
        return floor.test(self._raw(place)), floor.excludes(model.sample[place])

    def _slope_of(self, term: Term, place: int, at: int, upright: str, values: Floats) -> str:
        if term.is_plain and not upright:
            return term.factors[0].slope_formula("")
        formula = term.slope_formula(place, self._raw)
        return self._helper(
            f"slope{place}_{at}", f"IF({upright},0,{formula})" if upright else formula, values
        )

    def _add_levels(self, place: int) -> None:
        model = self._model
        own = columns_of(model.terms, place)
        cells = [term if at in own else "0" for at, term in enumerate(self._terms)]
        values = np.delete(model.matrix, own, axis=1) @ np.delete(self._b, own)
        rest = self._helper(f"rest{place}", f"{{fit.logit}}-({self._logit_of(cells)})", values)
        before = self._scenario(place, model.design.variables[place].reference, rest)
        for change in changes_in(model.terms, place):
            after = self._scenario(place, int(change.end), rest)
            found = margins.changes(before.design, after.design, model.rows.trials, self._b)
            sums = [f"{new}-{old}" for new, old in zip(after.sums, before.sums, strict=True)]
            formula = f"{after.probability}-{before.probability}"
            self.each.append(self._margin(place, int(change.end), formula, sums, found))

    def _scenario(self, place: int, level: int, rest: str) -> _Scenario:
        model, name = self._model, f"{place}_{level}"
        case = {one: Setting(model.sample[one]) for one in model.predictors}
        case[place] = Setting(np.full(len(model.rows), level))
        design, own = design_rows(model.terms, case), ["0"] * model.size
        terms = list(self._terms)
        for at in columns_of(model.terms, place):
            term = model.terms[at - 1]
            varying = {one: Setting(0, self._raw(one)) for one in term.places if one != place}
            (cell,) = term_cells([term], {**varying, place: Setting(level)})
            if varying and cell != "0":
                cell = self._helper(f"term{name}_{at}", cell, design[:, at])
            own[at] = terms[at] = cell
        formula = rows.probability_formula(f"{rest}+{self._logit_of(own)}")
        probability = self._helper(f"given{name}", formula, probability_of(design @ self._b))
        sums = [self._sum_of(_steepness(probability), term) for term in terms]
        return _Scenario(design, probability, sums)

    def _sum_of(self, factors: list[str], cell: str) -> str:
        """Over the cases. `cell` is a column, or else a number.

        The products get no column, since each of Solver's trials would have to visit it.
        """
        product = ",".join([*factors, *self._times])
        if cell.startswith("{"):
            return f"SUMPRODUCT({product},{cell})"
        return "0" if cell == "0" else f"SUMPRODUCT({product})*{cell}".removesuffix("*1")

    def _margin(
        self,
        place: int,
        level: int | None,
        formula: str,
        sums: list[str],
        found: margins.RowEffects,
    ) -> Margin:
        page, number = self._page, len(self.each) + 1
        name = self._model.design.variables[place].label
        label = page.say("by_row", name=name if level is None else page.naming.value(place, level))
        means = [f"({total})/{{cases}}" for total in sums]
        gradient = Field(
            f"gradient{number}", page.say("gradient_of", label=label), means, found.gradient
        )
        return Margin(
            place, level, Field(f"effect{number}", label, formula, found.effects), gradient
        )

    def _logit_of(self, cells: list[str]) -> str:
        """These cells, each times its coefficient. The intercept's is left out."""
        return rows.logit_formula(["0", *self._cells[1:]], cells[1:]).removeprefix("0+")

    def _raw(self, place: int) -> str:
        return f"{{{self._page.copy_of(place)}}}"

    def _helper(self, name: str, formula: str, values: Floats) -> str:
        label = self._page.say(f"helper_{name.rstrip('0123456789_')}")
        self.helpers.append(Field(name, label, formula, values))
        return f"{{{name}}}"


def _steepness(probability: str) -> list[str]:
    return [probability, f"1-{probability}"]
