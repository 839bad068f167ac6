"""Maximum likelihood for two or more outcomes.

`design` has a first column of ones. `counts` has one column for each outcome, the base first.
Coefficients run outcome by outcome, the base left out.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from xlbuild.arrays import Floats

LOGIT_LIMIT = 300.0  # beyond this the square of the odds would overflow
MOST_STEPS = 100
SETTLED = 1e-9
SAME_LOGIT = 1e-6
WORST_CONDITION = 1e12
MEDIAN_SAMPLE_SIZE = 1_000


class NoMaximumError(Exception):
    """The steps did not settle, which nearly always means separation."""


class Likelihood(NamedTuple):
    """The model at some coefficients. Matrices have one row for each row of the data."""

    logits: Floats
    odds: Floats
    probabilities: Floats
    by_row: Floats
    slope: Floats
    information: Floats
    penalty: float = 0.0
    """What the objective has besides the rows' log likelihoods."""

    @property
    def total(self) -> float:
        """The objective."""
        return float(self.by_row.sum()) + self.penalty

    def distance(self) -> float:
        """How far the maximum is, in standard errors, going by the slope and the curvature."""
        try:
            with np.errstate(all="ignore"):
                squared = self.slope @ np.linalg.solve(self.information, self.slope)
        except np.linalg.LinAlgError:
            return np.inf
        return float(np.sqrt(squared)) if squared >= 0 else np.inf


def odds_of(logits: Floats) -> Floats:
    return np.exp(np.minimum(np.maximum(logits, -LOGIT_LIMIT), LOGIT_LIMIT))


def compute_joint_odds(logits: Floats) -> Floats:
    """A row's odds against the base. If the largest is capped, the rest keep their ratios to it."""
    if logits.shape[1] == 1 or not logits.max() > LOGIT_LIMIT:
        return odds_of(logits)
    return odds_of(np.minimum(logits, logits - logits.max(axis=1, keepdims=True) + LOGIT_LIMIT))


def probability_of(logits: Floats) -> Floats:
    odds = odds_of(logits)
    return odds / (1 + odds)


def probabilities_of(odds: Floats) -> Floats:
    """Every outcome's probability, from each one's odds against the base."""
    every = np.ones((len(odds), odds.shape[1] + 1))
    every[:, 1:] = odds
    return every / _row_sums(every)[:, None]


def likelihood(design: Floats, counts: Floats, coefficients: Floats) -> Likelihood:
    terms, outcomes = design.shape[1], counts.shape[1] - 1
    logits = design @ coefficients.reshape(outcomes, terms).T
    odds = compute_joint_odds(logits)
    probabilities = probabilities_of(odds)
    trials, p = _row_sums(counts), probabilities[:, 1:]
    # 1 - p rounds to 0 past a logit of 37, where an outlier's row can still dominate the sums.
    rivals = 1 - np.eye(outcomes + 1)[:, 1:]
    complements = probabilities @ rivals
    information = np.empty((outcomes, terms, outcomes, terms))
    for one in range(outcomes):
        for other in range(outcomes):
            weights = trials * p[:, one] * (complements[:, one] if one == other else -p[:, other])
            information[one, :, other, :] = (design.T * weights) @ design
    slope = ((counts[:, 1:] * complements - (counts @ rivals) * p).T @ design).ravel()
    by_row = _row_sums(counts * np.log(probabilities))
    square = information.reshape(len(slope), len(slope))
    return Likelihood(logits, odds, probabilities, by_row, slope, square)


def log_totals(logits: Floats) -> Floats:
    """For each row, the log of one plus all its odds, with no overflow."""
    return np.asarray(np.logaddexp.reduce(logits, axis=1, initial=0.0))


def exact_total(logits: Floats, counts: Floats) -> float:
    """The log likelihood with no limit on the logits."""
    return float(compute_exact_rows(logits, counts).sum())


def compute_exact_rows(logits: Floats, counts: Floats) -> Floats:
    """Each row's log likelihood. Large terms cancel within the row, where it costs no digits."""
    totals = log_totals(logits)
    return np.asarray(_row_sums(counts[:, 1:] * (logits - totals[:, None])) - counts[:, 0] * totals)


def intercept_only(counts: Floats, terms: int) -> Floats:
    totals = counts.sum(axis=0)
    coefficients = np.zeros((len(totals) - 1, terms))
    coefficients[:, 0] = np.log(totals[1:] / totals[0])
    return coefficients.ravel()


def null_log_likelihood(counts: Floats) -> float:
    totals = counts.sum(axis=0)
    return float(totals @ np.log(totals / totals.sum()))


def standardise(design: Floats) -> tuple[Floats, Floats]:
    """The design with predictors of mean 0 and spread 1, and the matrix that does it."""
    transform = np.eye(design.shape[1])
    spread = design[:, 1:].std(axis=0)
    spread[spread == 0] = 1
    transform[1:, 1:] /= spread
    transform[0, 1:] = -design[:, 1:].mean(axis=0) / spread
    return design @ transform, transform


def standardise_robustly(design: Floats) -> tuple[Floats, Floats]:
    """As `standardise`, by medians, so that an outlier costs the other rows no precision."""
    sample = design[:: max(1, len(design) // MEDIAN_SAMPLE_SIZE), 1:]
    centres = np.sort(sample, axis=0)[len(sample) // 2]
    scales = np.array([get_median_magnitude(column) for column in (sample - centres).T])
    transform = np.eye(design.shape[1])
    transform[1:, 1:] /= scales
    transform[0, 1:] = -centres / scales
    return np.column_stack([design[:, 0], (design[:, 1:] - centres) / scales]), transform


def get_median_magnitude(values: Floats) -> float:
    """Of the nonzero `values`; 1 if there are none."""
    magnitudes = np.sort(abs(values[values != 0]))
    return float(magnitudes[(len(magnitudes) - 1) // 2]) if len(magnitudes) else 1.0


def fit(design: Floats, counts: Floats) -> Floats:
    """Iteratively reweighted least squares."""
    if not counts.sum(axis=0).all():
        raise NoMaximumError
    standard, transform = standardise_robustly(design)
    top = climb(partial(likelihood, standard, counts), intercept_only(counts, design.shape[1]))
    return np.asarray(top.reshape(-1, design.shape[1]) @ transform.T).ravel()


def climb(at: Callable[[Floats], Likelihood], coefficients: Floats) -> Floats:
    """Newton's method, for a concave likelihood of standardised predictors."""
    here = at(coefficients)
    for _ in range(MOST_STEPS):
        try:
            step: Floats = np.asarray(np.linalg.solve(here.information, here.slope))
        except np.linalg.LinAlgError:
            break
        previous_logits, target = here.logits, coefficients + step
        is_small = abs(step).max() < SETTLED * (1 + abs(coefficients).max())
        coefficients, here = uphill(at, coefficients, here, step)
        # A small step can still move an outlier's logit by 1, far from the maximum.
        if is_small and np.allclose(here.logits, previous_logits, SAME_LOGIT, SAME_LOGIT):
            if _is_singular(here.information):
                break
            return np.asarray(target)
    raise NoMaximumError


def _is_singular(information: Floats) -> bool:
    """In any units. Under separation the gradient can round to 0, but only as this holds."""
    diagonal = np.diag(information)
    if not (diagonal > 0).all():
        return True
    roots = np.sqrt(diagonal)
    curvatures = np.linalg.eigvalsh(information / np.outer(roots, roots))
    return bool(curvatures[0] * WORST_CONDITION < curvatures[-1])


def uphill(
    at: Callable[[Floats], Likelihood], coefficients: Floats, here: Likelihood, step: Floats
) -> tuple[Floats, Likelihood]:
    """Where a step ends, halved for as long as it goes downhill."""
    floor = here.total - 1e-9 * (1 + abs(here.total))
    for halvings in range(30):
        there = at(moved := coefficients + step / 2**halvings)
        if there.total >= floor:
            break
    return moved, there


def logit_variance(design: Floats, covariance: Floats) -> Floats:
    return _row_sums((design @ covariance) * design)


def _row_sums(matrix: Floats) -> Floats:
    """Several times quicker than sum(axis=1) on a tall, narrow matrix."""
    return np.asarray(matrix @ np.ones(matrix.shape[1]))
