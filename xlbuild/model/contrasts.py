"""Changes in one raw variable, each with the sum of coefficients that is its log odds ratio."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from typing import Literal, NamedTuple

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.model.terms import Term, partners_of, plain_factors
from xlbuild.model.variables import Variable

MOST_FOR_A_VARIABLE = 12

Where = tuple[tuple[int, float], ...]
"""Variables, each with a number or a level."""


class Change(NamedTuple):
    """Adding and doubling have the same effect wherever they start."""

    kind: Literal["level", "adding", "doubling", "raising"]
    start: float
    end: float


class Contrast(NamedTuple):
    place: int
    change: Change
    where: Where
    """The values of the variables that it interacts with."""
    weights: Floats


@lru_cache(maxsize=256)  # every workbook of a class asks
def contrasts_of(terms: tuple[Term, ...], place: int) -> list[Contrast]:
    changes = changes_in(terms, place)
    return [
        Contrast(place, change, where, weights_of(terms, place, change, where))
        for where in _settings(terms, place, len(changes))
        for change in changes
    ]


def changes_in(terms: Sequence[Term], place: int) -> list[Change]:
    factors = [one for term in terms for one in term.factors if one.place == place]
    variable = factors[0].variable
    if variable.levels:
        levels = (one.level or 0 for one in plain_factors(place, variable))
        return [Change("level", variable.reference, level) for level in levels]
    step = step_of(terms, place)
    if all(one.is_straight for one in factors):
        return [Change("adding", factors[0].origin, factors[0].origin + step)]
    shapes = {(one.transform.shift, one.transform.exponent, one.degree) for one in factors}
    if shapes == {(0, 1, 1)} and all(one.transform.function in ("ln", "log10") for one in factors):
        return [Change("doubling", 1, 2)]
    return [Change("raising", start, start + step) for start in variable.typical]


def step_of(terms: Sequence[Term], place: int) -> float:
    """One round unit of a number. Along a curve it must be small beside the data's spread."""
    factors = [one for term in terms for one in term.factors if one.place == place]
    if all(one.is_straight for one in factors):
        return factors[0].scale
    variable = factors[0].variable
    spread = variable.typical[-1] - variable.typical[0] or (variable.high - variable.low) / 2
    return float(f"1e{math.floor(math.log10(spread / 2))}")


def telling_step(variable: Variable) -> float:
    """A power of ten that is a fair part of a number's range, such as 10 years of age."""
    step = float(f"1e{math.floor(math.log10((variable.high - variable.low) / 2))}")
    return max(step, 1.0) if variable.is_whole else step


def weights_of(terms: Sequence[Term], place: int, change: Change, where: Where) -> Floats:
    case: dict[int, Floats] = {other: np.array(value) for other, value in where}
    case[place] = np.array([change.start, change.end], dtype=float)
    rises = [np.diff(term.values(case))[0] if place in term.places else 0 for term in terms]
    return np.array([0, *(float(f"{rise:.12g}") for rise in rises)])


def stated_values(variable: Variable) -> list[float]:
    """The values to quote it at, the most usual first."""
    if variable.levels:
        return sorted(range(len(variable.levels)), key=lambda level: level != variable.reference)
    middle = variable.typical[len(variable.typical) // 2]
    return sorted(variable.typical, key=lambda value: value != middle)


def _settings(terms: Sequence[Term], place: int, changes: int) -> list[Where]:
    """Every combination of its partners' values or, if those are many, one varied at a time."""
    variables = {one.place: one.variable for term in terms for one in term.factors}
    partners = partners_of(terms, place)
    values = [stated_values(variables[partner]) for partner in partners]
    if changes * math.prod(map(len, values)) <= MOST_FOR_A_VARIABLE:
        chosen = sorted(product(*values))
    else:
        usual = tuple(own[0] for own in values)
        chosen = [usual] + [
            (*usual[:at], value, *usual[at + 1 :])
            for at, own in enumerate(values)
            for value in own[1:]
        ]
    return [tuple(zip(partners, one, strict=True)) for one in chosen]
