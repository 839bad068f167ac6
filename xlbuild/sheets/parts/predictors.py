"""Where a sheet finds each predictor's own values, one for each row."""

from collections.abc import Callable
from typing import NamedTuple

from xlbuild.arrays import Floats
from xlbuild.model.terms import Factor, Term, columns_of, stands_alone
from xlbuild.sheets.page import Page
from xlbuild.sheets.parts.axes import drawn_as
from xlbuild.sheets.parts.cases import Setting


class Numbers(NamedTuple):
    """A number's column, in the units that charts draw it in."""

    name: str
    values: Floats
    factor: Factor
    is_term: bool

    @property
    def column(self) -> str:
        return f"{{{self.name}}}"

    def setting(self, cell: str, values: Floats | float) -> Setting:
        """For a cell in the column's units."""
        return Setting(values * self.factor.scale + self.factor.origin, cell, self.is_term)


class Predictors:
    """The sheet's own terms serve where they can. `rows` is the prefix of the sheet with those."""

    def __init__(self, page: Page, rows: str = "") -> None:
        self._page, self._model, self._rows = page, page.model, rows

    def numbers(self, place: int) -> Numbers:
        model, factor = self._model, drawn_as(self._model, place)
        name = self._term(factor) or self._page.copy_of(place)
        values = factor.values(model.sample[place])
        return Numbers(name, values, factor, stands_alone(model.terms, place))

    def member(
        self, place: int, level: int, cell_of: Callable[[str], str] = "{{{}}}".format
    ) -> str:
        """A formula that is 1 in a level's rows, and 0 in the others."""
        variable = self._model.design.variables[place]
        dummies = [self._term(Factor(place, variable, at)) for at in range(len(variable.levels))]
        if dummies[level]:
            return cell_of(dummies[level])
        if dummies.count("") == 1:
            return f"(1-{'-'.join(map(cell_of, filter(None, dummies)))})"
        return f"(({Factor(place, variable, level).test(cell_of(self._page.copy_of(place)))})*1)"

    def _term(self, factor: Factor) -> str:
        terms = self._model.terms
        own = (at for at in columns_of(terms, factor.place) if _is_only(factor, terms[at - 1]))
        return next((f"{self._rows}x{at}" for at in own), "")


def _is_only(factor: Factor, term: Term) -> bool:
    return term.factors == (factor,)
