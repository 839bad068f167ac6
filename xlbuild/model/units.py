"""Round units for a model's terms, and the way back to the original ones.

Subtracting an origin inside a power or a product brings in the terms of lower order. So it is done
only where the model has those terms, and is then the same model.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from xlbuild.arrays import Floats
from xlbuild.model.terms import Factor, Term
from xlbuild.model.variables import USABLE_SPREAD, Sample, round_origin, round_units

# Further than this many standard deviations from 0, a power or a product all but follows its parts.
FAR_FOR_A_POWER, FAR_FOR_A_PRODUCT = 1.0, 3.0
FAR_FOR_A_FUNCTION = 10.0  # a logarithm then all but follows the intercept

Monomial = frozenset[Factor]
Units = Mapping[Factor, tuple[float, float]]
"""An origin and a scale for each base."""


class Stated(NamedTuple):
    """The units that a lesson chose for a variable, if it chose any."""

    origin: float | None = None
    scale: float | None = None


def in_round_units(
    terms: Sequence[Term], sample: Sample, stated: Mapping[int, Stated], rescale: bool
) -> tuple[Term, ...]:
    """`terms` are in the original units."""
    terms = _with_lone_powers_whole(terms)
    bases = dict.fromkeys(base for term in terms for base in _numbers_in(term))
    own = {one: stated[one.place] if one.is_straight else Stated() for one in bases}
    chosen = {one: _origin_and_scale(one, terms, sample, own[one], rescale) for one in bases}
    may_scale = {one for one in bases if rescale and own[one].scale is None}
    for term in terms:
        is_steep = sum(one.degree for one in term.factors if one.level is None) > 1
        if is_steep and not _is_usable(_in_units(term, chosen), sample):
            for base in may_scale.intersection(_numbers_in(term)):
                origin, _ = chosen[base]
                chosen[base] = origin, _scale_near_1(base, origin, sample)
    present = {frozenset(), *map(_monomial, terms)}
    rounded = []
    for term in terms:
        units = dict(chosen)
        for base in _numbers_in(term):
            if _may_centre(term, base, units, present):
                continue
            _, scale = chosen[base]
            units[base] = 0.0, scale
            if base in may_scale and not _is_usable(_in_units(term, units), sample):
                units[base] = 0.0, _scale_near_1(base, 0.0, sample)
        rounded.append(_in_units(term, units))
    return tuple(rounded)


def conversion(terms: Sequence[Term]) -> Floats:
    """The matrix that takes coefficients, the intercept first, to the original units."""
    rows = {_monomial(term): at for at, term in enumerate([Term(()), *terms])}
    matrix = np.eye(len(rows))
    for column, term in enumerate(terms, 1):
        for monomial, weight in _multiplied_out(term):
            matrix[rows[monomial], column] = weight
    return matrix


def _numbers_in(term: Term) -> list[Factor]:
    """The base of each factor that is not a level."""
    return [factor.base for factor in term.factors if factor.level is None]


def _origin_and_scale(
    base: Factor, terms: Sequence[Term], sample: Sample, stated: Stated, rescale: bool
) -> tuple[float, float]:
    holding = [(term, one) for term in terms for one in term.factors if one.base == base]
    if base.is_straight and all(term.is_plain for term, _ in holding):
        return base.variable.origin, base.variable.scale
    values = base.values(sample[base.place])
    origin, scale = round_units(values) if rescale else (0.0, 1.0)
    far = FAR_FOR_A_FUNCTION
    if any(factor.degree > 1 for _, factor in holding):
        far = FAR_FOR_A_POWER
    elif any(len(term.factors) > 1 for term, _ in holding):
        far = FAR_FOR_A_PRODUCT
    if rescale and 0 < far * values.std() < abs(values.mean()):
        origin = round_origin(float(values.mean()), float(values.std()))
    if stated.origin is not None:
        origin = stated.origin
    return origin, stated.scale or scale


def _may_centre(term: Term, base: Factor, units: Units, present: set[Monomial]) -> bool:
    """Given the origins of the factors before it."""
    bases = [factor.base for factor in term.factors]
    so_far = {one: units[one] for one in bases[: bases.index(base) + 1] if one in units}
    return all(lower in present for lower, _ in _multiplied_out(_in_units(term, so_far)))


def _with_lone_powers_whole(terms: Sequence[Term]) -> list[Term]:
    """A power without the powers below it gets its units as a whole, as a logarithm does."""
    present = {factor for term in terms for factor in term.factors}

    def whole(factor: Factor) -> Factor:
        below = (factor._replace(degree=degree) for degree in range(1, factor.degree))
        if present.issuperset(below):
            return factor
        exponent = factor.transform.exponent * factor.degree
        return factor._replace(transform=replace(factor.transform, exponent=exponent), degree=1)

    return [term._replace(factors=tuple(map(whole, term.factors))) for term in terms]


def _in_units(term: Term, units: Units) -> Term:
    def rescaled(factor: Factor) -> Factor:
        origin, scale = units.get(factor.base, (0.0, 1.0))
        return factor._replace(origin=origin, scale=scale)

    return term._replace(factors=tuple(map(rescaled, term.factors)))


def _is_usable(term: Term, sample: Sample) -> bool:
    return USABLE_SPREAD[0] <= float(term.values(sample).std()) < USABLE_SPREAD[1]


def _scale_near_1(base: Factor, origin: float, sample: Sample) -> float:
    """The power of ten that brings its usual size between 0.5 and 5."""
    apart = base.values(sample[base.place]) - origin
    size = float(np.sqrt(np.mean(apart**2)))
    return float(f"1e{math.floor(math.log10(2 * size))}") if size > 1e-100 else 1.0


def _monomial(term: Term) -> Monomial:
    return frozenset(factor._replace(origin=0.0, scale=1.0) for factor in term.factors)


def _multiplied_out(term: Term) -> Iterator[tuple[Monomial, float]]:
    """The term as a sum of terms in the original units."""
    degrees = (range(0 if one.origin else one.degree, one.degree + 1) for one in term.factors)
    for kept in product(*degrees):
        weight, parts = 1.0, []
        for factor, degree in zip(term.factors, kept, strict=True):
            lost = factor.degree - degree
            weight *= math.comb(factor.degree, degree) * (-factor.origin) ** lost
            weight /= factor.scale**factor.degree
            if degree:
                parts.append(factor.base._replace(degree=degree))
        yield frozenset(parts), weight
