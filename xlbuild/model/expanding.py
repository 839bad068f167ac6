"""From terms as they were written to a model's columns, in the original units."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import combinations, product
from typing import NamedTuple

from msgspec.structs import replace

from xlbuild import limits
from xlbuild.model.terms import Factor, Term, plain_factors
from xlbuild.model.transforms import AS_IT_IS, Transform
from xlbuild.model.variables import Design


class Atom(NamedTuple):
    """A variable, or a function of one. A category stands for all its levels, unless it has one."""

    place: int
    transform: Transform = AS_IT_IS
    level: int | None = None


class Product(NamedTuple):
    atoms: tuple[Atom, ...]
    column: str = ""
    """The column of the data that held it ready made, if one did."""


def expand(design: Design, products: Iterable[Product]) -> tuple[Term, ...]:
    """Each term once, where it was first asked for."""
    terms: dict[frozenset[Factor], Term] = {}
    for atoms, column in products:
        for factors in _columns(design, atoms):
            terms.setdefault(frozenset(factors), Term(factors, column))
            advice = "Use fewer predictors or terms, or merge categories."
            limits.enforce(len(terms) + 1, limits.MOST_TERMS, "Terms in one model", advice)
    return tuple(terms.values())


def _columns(design: Design, atoms: tuple[Atom, ...]) -> Iterator[tuple[Factor, ...]]:
    """As in R, a product covers a category's reference level too, by the product without it."""
    choices = [_factors(design, atom) for atom in atoms]
    categories = [at for at, atom in enumerate(atoms) if _is_whole_category(design, atom)]
    for count in range(len(categories), -1, -1):
        for left_out in combinations(categories, count):
            kept = [one for at, one in enumerate(choices) if at not in left_out]
            for factors in product(*kept):
                if merged := _merged(factors):
                    yield merged


def _is_whole_category(design: Design, atom: Atom) -> bool:
    variable = design.variables[atom.place]
    return bool(variable.levels) and not variable.is_flag and atom.level is None


def _factors(design: Design, atom: Atom) -> list[Factor]:
    variable, exponent = design.variables[atom.place], atom.transform.exponent
    if variable.levels and atom.level is None:
        return plain_factors(atom.place, variable)
    if exponent > 1 and exponent % 1 == 0:
        transform = replace(atom.transform, exponent=1.0)
        return [Factor(atom.place, variable, None, transform, int(exponent))]
    return [Factor(atom.place, variable, atom.level, atom.transform)]


def _merged(factors: tuple[Factor, ...]) -> tuple[Factor, ...]:
    """A number times itself is a power. Two levels of one category leave nothing."""
    degrees: Counter[Factor] = Counter()
    for factor in factors:
        degrees[factor.base] += factor.degree
    with_levels = [base.place for base in degrees if base.level is not None]
    if len(set(with_levels)) < len(with_levels):
        return ()
    return tuple(
        base._replace(degree=degree) if base.level is None else base
        for base, degree in degrees.items()
    )
