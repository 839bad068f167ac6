"""Effects on the probability, row by row, and the gradient of their mean by the coefficients."""

from typing import NamedTuple

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.stats.logistic import probability_of


class RowEffects(NamedTuple):
    effects: Floats
    gradient: Floats


def slopes(design: Floats, derivative: Floats, cases: Floats, b: Floats) -> RowEffects:
    """`derivative` is that of the design by one variable."""
    p, steepness = probability_of(design @ b), _steepness(design @ b)
    effects = steepness * (derivative @ b)
    gradient = (cases * effects * (1 - 2 * p)) @ design + (cases * steepness) @ derivative
    return RowEffects(effects, gradient / cases.sum())


def changes(before: Floats, after: Floats, cases: Floats, b: Floats) -> RowEffects:
    """From one design to another."""
    start, end = ((cases * _steepness(design @ b)) @ design for design in (before, after))
    effects = probability_of(after @ b) - probability_of(before @ b)
    return RowEffects(effects, (end - start) / cases.sum())


def _steepness(logits: Floats) -> Floats:
    return np.asarray(probability_of(logits) * probability_of(-logits))
