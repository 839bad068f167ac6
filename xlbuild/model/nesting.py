"""Which terms are the same, whatever their units, and so which models lie within others."""

from collections.abc import Hashable, Sequence
from itertools import permutations

from xlbuild.model.terms import Term


def identity_of(term: Term) -> Hashable:
    return frozenset(
        (
            factor.place,
            factor.level,
            factor.transform.function,
            factor.transform.shift,
            factor.transform.exponent * factor.degree,
        )
        for factor in term.factors
    )


def nested_pairs(models: Sequence[Sequence[Term]]) -> list[tuple[int, int]]:
    """The smaller model and the larger, by the larger and then the nearest first."""
    terms = [set(map(identity_of, model)) for model in models]
    pairs = (pair for pair in permutations(range(len(terms)), 2) if terms[pair[0]] < terms[pair[1]])
    return sorted(pairs, key=lambda pair: (pair[1], -len(terms[pair[0]])))
