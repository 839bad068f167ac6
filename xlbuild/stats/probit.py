"""The probit model: a row's probability is the normal curve's area below its score."""

import math

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.stats.logistic import Likelihood

SCORE_LIMIT = 30.0  # the tail beyond underflows soon after
LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)


def area_below(scores: Floats) -> Floats:
    """Of scores kept within the limit. SciPy has this, but takes longer to import than to build."""
    halves = np.clip(scores, -SCORE_LIMIT, SCORE_LIMIT).ravel() / -math.sqrt(2)
    doubled = np.fromiter(map(math.erfc, halves.tolist()), float)
    return np.asarray(doubled.reshape(scores.shape) / 2)


def log_area_below(scores: Floats) -> Floats:
    """Past the limit, by the tail's asymptotic series."""
    far = np.maximum(-scores, SCORE_LIMIT)
    series = 1 - (1 - (3 - 15 / far**2) / far**2) / far**2
    tail = np.log(series / far) - far**2 / 2 - LOG_ROOT_TWO_PI
    return np.where(scores > -SCORE_LIMIT, np.log(area_below(scores)), tail)


def likelihood(design: Floats, counts: Floats, coefficients: Floats) -> Likelihood:
    """With the observed information. `logits` holds the scores."""
    scores = design @ coefficients
    towards = np.column_stack([-scores, scores])
    logs = log_area_below(towards)
    with np.errstate(over="ignore", invalid="ignore"):
        pulls = np.exp(-(towards**2) / 2 - LOG_ROOT_TWO_PI - logs)
        slope = ((counts * pulls) @ [-1, 1]) @ design
        information = (design.T * (counts * pulls * (pulls + towards)).sum(axis=1)) @ design
    probabilities = area_below(towards)
    odds = probabilities[:, 1:] / probabilities[:, :1]
    by_row = (counts * logs).sum(axis=1)
    return Likelihood(scores[:, None], odds, probabilities, by_row, slope, information)
