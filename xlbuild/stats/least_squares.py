"""Least squares, and the reweighted steps that lead from it to the maximum."""

from typing import NamedTuple

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.stats.logistic import likelihood, odds_of

EXTREME_VALUE = 1e4


class LeastSquares(NamedTuple):
    coefficients: Floats
    errors: Floats
    r_squared: float


def weighted_fit(design: Floats, response: Floats, weights: Floats) -> Floats:
    root = np.sqrt(weights)
    return np.asarray(np.linalg.lstsq(design * root[:, None], response * root)[0], dtype=float)


def fit_two_values(design: Floats, counts: Floats, low: float, high: float) -> LeastSquares:
    """Regress a response that is `high` for each event and `low` for each other case."""
    trials, values = counts.sum(axis=1), np.array([low, high])
    coefficients = weighted_fit(design, counts @ values / np.maximum(1, trials), trials)
    residual = float((counts * (values - (design @ coefficients)[:, None]) ** 2).sum())
    total = float((counts * (values - (counts @ values).sum() / trials.sum()) ** 2).sum())
    variance = residual / (trials.sum() - design.shape[1])
    errors = np.sqrt(variance * np.diag(np.linalg.inv((design.T * trials) @ design)))
    return LeastSquares(coefficients, errors, 1 - residual / total)


def reweighted_steps(design: Floats, counts: Floats, epsilon: float, most: int) -> list[Floats]:
    """Coefficients after each step, from least squares until they change by less than epsilon."""
    trials = counts.sum(axis=1)
    path = [4 * weighted_fit(design, counts[:, 1] / np.maximum(1, trials) - 0.5, trials)]
    for _ in range(most):
        here = likelihood(design, counts, path[-1])
        step = np.linalg.solve(here.information, here.slope)
        path.append(path[-1] + step)
        if measure_change(design, *path[-2:]) < epsilon:
            break
    return path


def has_extreme_values(design: Floats) -> bool:
    """Whether a tiny change in a coefficient can be a large one in a row's logit."""
    return bool(abs(design).max() > EXTREME_VALUE)


def measure_change(design: Floats, before: Floats, after: Floats) -> float:
    """The largest change in a coefficient; with extreme values, in a capped logit too."""
    change = float(abs(after - before).max())
    if not has_extreme_values(design):
        return change
    ratios = odds_of(design @ after) / odds_of(design @ before)
    return max(change, float(abs(np.log(ratios)).max()))
