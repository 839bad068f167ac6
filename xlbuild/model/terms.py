"""The columns of a design matrix: each term is a product of factors over raw variables."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.model.transforms import AS_IT_IS, Floor, Transform, power_rule
from xlbuild.model.variables import Design, Sample, Variable
from xlbuild.workbook.text import literal, numeral, plus


class Factor(NamedTuple):
    """((transform(raw) - origin) / scale) ^ degree; or 1 where the variable has the level."""

    place: int
    variable: Variable
    level: int | None = None
    transform: Transform = AS_IT_IS
    degree: int = 1
    origin: float = 0.0
    scale: float = 1.0

    @property
    def name(self) -> str:
        """In the original units."""
        if self.level is None:
            name = self.transform.spelled(self.variable.name)
            return name if self.degree == 1 else f"{name}^{self.degree}"
        if self.variable.is_flag and self.level == 1:
            return self.variable.name
        return f"{self.variable.name} = {self.variable.levels[self.level]}"

    @property
    def is_straight(self) -> bool:
        """Whether it is a number, changed in nothing but its units."""
        return self.level is None and self.transform == AS_IT_IS and self.degree == 1

    @property
    def is_rescaled(self) -> bool:
        return (self.origin, self.scale) != (0, 1)

    @property
    def base(self) -> Factor:
        """What it is a power of, in the original units."""
        return self._replace(degree=1, origin=0.0, scale=1.0)

    def values(self, raw: Floats) -> Floats:
        if self.level is not None:
            return np.asarray(raw == self.level, dtype=float)
        values = (self.transform.values(raw) - self.origin) / self.scale
        return values if self.degree == 1 else values**self.degree

    def formula(self, cell: str) -> str:
        """The same as `values`, for a cell that holds the raw value."""
        if self.level is not None:
            return f"IF({self.test(cell)},1,0)"
        formula = self.transform.formula(cell)
        if self.origin:
            formula = f"({plus(formula, -self.origin)})"
        if self.scale != 1:
            formula = f"{formula}/{numeral(self.scale)}"
        if self.degree == 1:
            return formula
        return f"({formula})^{self.degree}" if self.scale != 1 else f"{formula}^{self.degree}"

    def slopes(self, raw: Floats) -> Floats:
        """A number's derivative by its raw value."""
        outer = self.degree * self._replace(degree=1).values(raw) ** (self.degree - 1)
        return outer * self.transform.slopes(raw) / self.scale

    def slope_formula(self, cell: str) -> str:
        outer = power_rule(self._replace(degree=1).formula(cell), self.degree)
        formula = "*".join([*outer, *self.transform.slope_factors(cell)]) or "1"
        return formula if self.scale == 1 else f"{formula}/{numeral(self.scale)}"

    def test(self, cell: str) -> str:
        """A formula that is true if a cell holds its level."""
        assert self.level is not None
        level = self.variable.levels[self.level]
        return f"{cell}={level.upper() if self.variable.coded else literal(level)}"


class Term(NamedTuple):
    factors: tuple[Factor, ...]
    column: str = ""
    """The column of the data that held this term ready made, if one did."""

    @property
    def name(self) -> str:
        return self.column or " × ".join(factor.name for factor in self.factors)

    @property
    def places(self) -> tuple[int, ...]:
        return tuple(dict.fromkeys(factor.place for factor in self.factors))

    @property
    def is_plain(self) -> bool:
        """Whether it is one number as it stands, or one level."""
        first, *others = self.factors
        return not others and (first.is_straight or first.level is not None)

    def values(self, sample: Sample | Mapping[int, Floats]) -> Floats:
        return np.asarray(math.prod(one.values(sample[one.place]) for one in self.factors))

    def formula(self, cell_of: Callable[[int], str]) -> str:
        """`cell_of` gives the cell that holds a variable's raw value."""
        return "*".join(one.formula(cell_of(one.place)) for one in self.factors)

    def slopes(self, place: int, sample: Sample) -> Floats:
        """Its derivative by one raw number, by the product rule."""
        slopes = np.zeros(len(sample[place]))
        for factor, rest in self._splits(place):
            slopes += factor.slopes(sample[place]) * rest.values(sample)
        return slopes

    def slope_formula(self, place: int, cell_of: Callable[[int], str]) -> str:
        products = (
            (factor.slope_formula(cell_of(place)), rest.formula(cell_of))
            for factor, rest in self._splits(place)
        )
        return "+".join("*".join(filter(None, product)) for product in products)

    def _splits(self, place: int) -> list[tuple[Factor, Term]]:
        """Each of a variable's factors, with the product of all the other factors."""
        return [
            (factor, Term(self.factors[:at] + self.factors[at + 1 :]))
            for at, factor in enumerate(self.factors)
            if factor.place == place
        ]


def plain_factors(place: int, variable: Variable) -> list[Factor]:
    """A number in its round units, or each level but the reference."""
    if not variable.levels:
        return [Factor(place, variable, origin=variable.origin, scale=variable.scale)]
    levels = (at for at in range(len(variable.levels)) if at != variable.reference)
    return [Factor(place, variable, level) for level in levels]


def main_effects(design: Design, places: Iterable[int]) -> tuple[Term, ...]:
    factors = (one for place in places for one in plain_factors(place, design.variables[place]))
    return tuple(Term((factor,)) for factor in factors)


def places_in(terms: Iterable[Term]) -> tuple[int, ...]:
    """The variables behind some terms, in order."""
    return tuple(dict.fromkeys(place for term in terms for place in term.places))


def columns_of(terms: Sequence[Term], place: int) -> list[int]:
    """The columns that a variable enters. The intercept's is 0."""
    return [at for at, term in enumerate(terms, 1) if place in term.places]


def stands_alone(terms: Iterable[Term], place: int) -> bool:
    """Whether a variable enters as it is and nowhere else, so that exp(b) is its odds ratio."""
    return all(term.is_plain for term in terms if place in term.places)


def partners_of(terms: Iterable[Term], place: int) -> list[int]:
    """The variables that it interacts with."""
    return [one for one in places_in(t for t in terms if place in t.places) if one != place]


def floors_of(terms: Iterable[Term]) -> dict[int, Floor]:
    """For each variable that a logarithm, a root or a power limits, the tightest limit."""
    floors: dict[int, Floor] = {}
    for factor in (factor for term in terms for factor in term.factors):
        if floor := factor.transform.floor:
            floors[factor.place] = max(floor, floors.get(factor.place, floor))
    return floors
