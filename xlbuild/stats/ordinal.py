"""Proportional odds: the log odds of outcome j or lower are threshold j minus the slopes' sum.

`design` has a first column of ones, which the thresholds replace. `counts` has the outcomes in
rising order. The coefficients are the thresholds and then the slopes.
"""

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.stats.logistic import Likelihood, odds_of, probability_of

NARROWEST_GAP = 1e-6
CROSSING_COST = 2
"""For each case and each logit by which thresholds cross. At most 1 can be gained by crossing."""


def likelihood(design: Floats, counts: Floats, coefficients: Floats) -> Likelihood:
    """With the observed information, and a finite total even where thresholds cross.

    An outcome's probability is a product: of lying below its upper threshold, of lying above its
    lower one, and of 1 - exp(-gap). So no digits are lost in a difference.
    """
    cuts, x = counts.shape[1] - 1, design[:, 1:]
    logits = coefficients[:cuts] - (x @ coefficients[cuts:])[:, None]
    below, above = counts[:, :-1], counts[:, 1:]
    gaps = np.diff(coefficients[:cuts])
    open_gaps = np.maximum(gaps, NARROWEST_GAP)
    by_row = counts[:, 1:-1] @ np.log(-np.expm1(-open_gaps))
    by_row -= (below * np.logaddexp(0, -logits) + above * np.logaddexp(0, logits)).sum(axis=1)
    penalty = CROSSING_COST * counts.sum() * float((gaps - open_gaps).sum())

    lower, higher = probability_of(logits), probability_of(-logits)
    pulls, weights = below * higher - above * lower, (below + above) * lower * higher
    between, odds = counts[:, 1:-1].sum(axis=0), np.exp(-open_gaps) / -np.expm1(-open_gaps)
    widen = np.diff(np.eye(cuts), axis=0)
    slope = np.append(pulls.sum(axis=0) + (between * odds) @ widen, -pulls.sum(axis=1) @ x)
    of_cuts = np.diag(weights.sum(axis=0)) + (widen.T * between * odds * (1 + odds)) @ widen
    mixed = -weights.T @ x
    information = np.block([[of_cuts, mixed], [mixed.T, (x.T * weights.sum(axis=1)) @ x]])

    probabilities = np.ones(counts.shape)
    probabilities[:, :-1] *= lower
    probabilities[:, 1:] *= higher
    probabilities[:, 1:-1] *= 1 - odds_of(-gaps)
    return Likelihood(logits, odds_of(logits), probabilities, by_row, slope, information, penalty)


def thresholds_only(counts: Floats, slopes: int) -> Floats:
    so_far = counts.sum(axis=0).cumsum()
    return np.append(np.log(so_far[:-1] / (so_far[-1] - so_far[:-1])), np.zeros(slopes))


def spread_over_thresholds(matrix: Floats, cuts: int) -> Floats:
    """A change of units for an intercept and slopes, made one for thresholds and slopes."""
    slopes = len(matrix) - 1
    moved = np.tile(-matrix[0, 1:], (cuts, 1))
    return np.block([[np.eye(cuts), moved], [np.zeros((slopes, cuts)), matrix[1:, 1:]]])


def margins(design: Floats, counts: Floats) -> Floats:
    """How each coefficient moves each case away from a threshold that borders its outcome."""
    cuts = counts.shape[1] - 1
    rows = []
    for cut, own in enumerate(np.eye(cuts)):
        logits = np.column_stack([np.tile(own, (len(design), 1)), -design[:, 1:]])
        rows += [logits[counts[:, cut] > 0], -logits[counts[:, cut + 1] > 0]]
    return np.vstack(rows)
