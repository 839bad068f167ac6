"""Firth's penalised likelihood: the log likelihood plus half the log of det(information).

`design` has a first column of ones, and `counts` the other cases and then the events.
"""

from collections.abc import Iterator

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.stats import logistic
from xlbuild.stats.logistic import Likelihood, NoMaximumError

LOWEST_PENALTY = -345.0  # that of a determinant of 1e-300, near the smallest number there is
LONGEST_STEP = 3.0  # in standard errors, or with many cases a logit of about 1
TOUCHING = 1e-8
"""Outcomes that overlap by less than this share of the range lie apart."""


def weights_at(logits: Floats, counts: Floats) -> Floats:
    small = np.exp(-abs(logits))
    return np.asarray(counts.sum(axis=1) * small / (1 + small) ** 2)


def penalty_of(information: Floats) -> float:
    sign, log = np.linalg.slogdet(information)
    return max(LOWEST_PENALTY, float(log) / 2) if sign > 0 else LOWEST_PENALTY


def likelihood(design: Floats, counts: Floats, coefficients: Floats) -> Likelihood:
    """The slope is the penalised likelihood's, and the information the plain one's."""
    plain = logistic.likelihood(design, counts, coefficients)
    logits, (other, event) = plain.logits[:, 0], plain.probabilities.T
    weights = weights_at(logits, counts)
    information = (design.T * weights) @ design
    try:
        leverages = compute_leverages(design, weights, information)
    except np.linalg.LinAlgError:
        leverages = np.full(len(design), np.nan)
    return plain._replace(
        by_row=logistic.compute_exact_rows(plain.logits, counts),
        slope=plain.slope + (leverages * (other - event) / 2) @ design,
        information=information,
        penalty=penalty_of(information),
    )


def runaway_slopes(design: Floats, counts: Floats) -> Floats | None:
    """Slopes along which the plain likelihood rises for ever. The weightiest is 1."""
    standard, transform = logistic.standardise(design)
    for alone in np.eye(design.shape[1] - 1):
        if _lie_apart(design[:, 1:] @ alone, counts):
            return np.asarray(alone)
    # Under separation, Newton's steps come to point the way that the coefficients run.
    for _, step in iterate_plain_steps(standard, counts):
        weightiest = int(abs(step[1:]).argmax())
        slopes = (transform @ step)[1:] * (abs(step[1:]) > 1e-5 * abs(step[1 + weightiest]))
        for digits in (2, 10) if slopes[weightiest] else ():
            rounded = np.array([float(f"{one:.{digits}g}") for one in slopes / slopes[weightiest]])
            if _lie_apart(design[:, 1:] @ rounded, counts):
                return rounded
    return None


def ranges_by_outcome(values: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """The lowest value of each outcome, and the highest."""
    own = [values[column > 0] for column in counts.T]
    return np.array([one.min() for one in own]), np.array([one.max() for one in own])


def compute_leverages(design: Floats, weights: Floats, information: Floats) -> Floats:
    covariance = np.linalg.inv(information).astype(np.float64)
    return np.asarray(weights * logistic.logit_variance(design, covariance))


def _lie_apart(values: Floats, counts: Floats) -> bool:
    lows, highs = ranges_by_outcome(values, counts)
    return bool(highs.min() - lows.max() < TOUCHING * (highs.max() - lows.min()))


def iterate_plain_steps(design: Floats, counts: Floats) -> Iterator[tuple[Floats, Floats]]:
    """Towards the plain maximum, whether or not there is one: each step's start, and the step."""
    b = logistic.intercept_only(counts, design.shape[1])
    here = logistic.likelihood(design, counts, b)
    for _ in range(logistic.MOST_STEPS // 2):
        step = np.linalg.lstsq(here.information, here.slope)[0].astype(np.float64)
        yield b, step
        if here.slope @ step < 1e-12:
            return
        b, here = logistic.uphill(lambda b: logistic.likelihood(design, counts, b), b, here, step)


def find_local_peak(design: Floats, counts: Floats, b: Floats) -> Floats:
    """Newton's method, uphill even where the surface bends upward."""
    here = likelihood(design, counts, b)
    for _ in range(logistic.MOST_STEPS):
        try:
            root = np.linalg.inv(np.linalg.cholesky(here.information)).T
            bends, axes = np.linalg.eigh(_curvature(design @ root, counts, here))
        except np.linalg.LinAlgError:
            break
        move = axes @ (here.slope @ root @ axes / np.maximum(abs(bends), 1e-6))
        length = float(np.linalg.norm(move))
        if not np.isfinite(length):
            break
        if length < logistic.SETTLED:
            return np.asarray(b + root @ move)
        longest = max(LONGEST_STEP, np.sqrt(here.information[0, 0]))
        step = root @ move * min(1, longest / length)
        b, here = logistic.uphill(lambda b: likelihood(design, counts, b), b, here, step)
    raise NoMaximumError


def _curvature(design: Floats, counts: Floats, here: Likelihood) -> Floats:
    """Minus the penalised likelihood's second derivatives, where the information is an identity."""
    other, event = here.probabilities.T
    weights = weights_at(here.logits[:, 0], counts)
    leverages = weights * (design**2).sum(axis=1)
    changes = np.array([((design.T * (weights * (other - event) * x)) @ design) for x in design.T])
    flat = changes.reshape(len(changes), -1)
    own = (design.T * (weights - leverages * (1 - 6 * other * event) / 2)) @ design
    return np.asarray(own + flat @ flat.T / 2)
