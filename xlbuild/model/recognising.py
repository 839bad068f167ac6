"""Finds the columns that someone made by squaring or multiplying other predictors."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.model.expanding import Atom, Product
from xlbuild.model.variables import Sample, Variable, half_last_decimal

FIRST_ROWS = 40  # nearly every guess fails on these already
COARSEST_ROUNDING = 0.02  # of a column's spread
EXACT, TELLING = 1e-7, 1e-3
FEWEST_TO_SHOW_A_CURVE = 6
MOST_TO_SEARCH_CLOSELY = 12


class _Part(NamedTuple):
    atom: Atom
    values: Floats


def ready_made(
    variables: Sequence[Variable], sample: Sample, places: Sequence[int]
) -> dict[int, Product]:
    """Among a model's plain predictors, each that is a product of the others."""
    parts = [part for place in places for part in _parts(place, variables[place], sample[place])]
    suspects = {
        at: sample[at] for at in places if variables[at].is_flag or not variables[at].levels
    }
    found: dict[int, Product] = {}
    if len(places) < 2 or not suspects:
        return found
    for place, atoms in _equal_to_a_product(suspects, parts):
        is_circular = any(atom.place == place for atom in _spelled_out(atoms, found))
        if place not in found and not is_circular:
            found[place] = Product(atoms, variables[place].name)
    if len(places) <= MOST_TO_SEARCH_CLOSELY:
        numbers = [one for one in parts if one.atom.level is None and one.atom.place not in found]
        for place, atoms in _centred_or_scaled(numbers):
            ingredients = {atom.place for product in found.values() for atom in product.atoms}
            if place not in ingredients and found.keys().isdisjoint(one.place for one in atoms):
                found.setdefault(place, Product(atoms))
    return {at: one._replace(atoms=_spelled_out(one.atoms, found)) for at, one in found.items()}


def _spelled_out(atoms: tuple[Atom, ...], found: Mapping[int, Product]) -> tuple[Atom, ...]:
    """In variables that are not made from others."""
    parts: list[Atom] = []
    for atom in atoms:
        made = found.get(atom.place)
        parts += _spelled_out(made.atoms, found) if made else [atom]
    return tuple(parts)


def _parts(place: int, variable: Variable, values: Floats) -> list[_Part]:
    if not variable.levels:
        return [_Part(Atom(place), values)]
    levels = [1] if variable.is_flag else range(len(variable.levels))
    return [_Part(Atom(place, level=level), (values == level) * 1.0) for level in levels]


def _products(parts: Sequence[_Part]) -> Iterator[tuple[_Part, ...]]:
    for one, other in combinations_with_replacement(parts, 2):
        if one.atom.place != other.atom.place or one.atom.level is None:
            yield one, other
    yield from ((part,) * 3 for part in parts if part.atom.level is None)


def _equal_to_a_product(
    suspects: Mapping[int, Floats], parts: Sequence[_Part]
) -> Iterator[tuple[int, tuple[Atom, ...]]]:
    places = list(suspects)
    tops = np.array([values[:FIRST_ROWS] for values in suspects.values()])
    room = np.array([_rounding(values) for values in suspects.values()])
    for factors in _products(parts):
        misses = abs(tops - np.prod([part.values[:FIRST_ROWS] for part in factors], axis=0))
        for at in np.flatnonzero(misses.max(axis=1) <= room).tolist():
            place, whole = places[at], np.prod([part.values for part in factors], axis=0)
            is_other = all(part.atom.place != place for part in factors)
            is_new = not any(np.array_equal(whole, part.values) for part in factors)
            if is_other and is_new and abs(suspects[place] - whole).max() <= room[at]:
                yield place, tuple(part.atom for part in factors)


def _rounding(values: Floats) -> float:
    """How far its values may be from a product that they were made from."""
    spread, half = float(values.std()), half_last_decimal(values)
    return EXACT * spread + (half if half < COARSEST_ROUNDING * spread else 0)


def _centred_or_scaled(numbers: Sequence[_Part]) -> Iterator[tuple[int, tuple[Atom, ...]]]:
    """Such as (age - 25)^2 or age^2 / 100, which beside age give the same model as age^2."""
    tops = [part._replace(values=part.values[:FIRST_ROWS]) for part in numbers]
    for one, other in combinations_with_replacement(range(len(numbers)), 2):
        for at in set(range(len(numbers))) - {one, other}:
            if all(_follows(own[at], own[one], own[other]) for own in (tops, numbers)):
                yield numbers[at].atom.place, (numbers[one].atom, numbers[other].atom)


def _follows(made: _Part, one: _Part, other: _Part) -> bool:
    spreads = [float(part.values.std()) for part in (made, one, other)]
    if min(spreads) == 0 or len(set(made.values[:1000].tolist())) < FEWEST_TO_SHOW_A_CURVE:
        return False
    y, a, b = (
        (part.values - part.values.mean()) / spread
        for part, spread in zip((made, one, other), spreads, strict=True)
    )
    design = np.column_stack([np.ones(len(y)), a, b, a * b])
    weights = np.linalg.lstsq(design, y)[0]
    return bool(abs(weights[-1]) > TELLING and abs(design @ weights - y).max() < EXACT)
