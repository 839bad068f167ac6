"""How each row sits with a fit of two outcomes. `counts` holds the other cases, then the events."""

import numpy as np

from xlbuild.arrays import Floats


def row_weights(counts: Floats, probabilities: Floats) -> Floats:
    """The variance of each row's count of events."""
    return np.asarray(counts.sum(axis=1) * probabilities.prod(axis=1))


def misses(counts: Floats, probabilities: Floats) -> Floats:
    """Observed minus expected events."""
    return np.asarray(counts[:, 1] * probabilities[:, 0] - counts[:, 0] * probabilities[:, 1])


def pearson_residuals(counts: Floats, probabilities: Floats) -> Floats:
    variances = np.where(counts.any(axis=1), row_weights(counts, probabilities), 1)
    return misses(counts, probabilities) / np.sqrt(variances)


def deviance_residuals(counts: Floats, probabilities: Floats) -> Floats:
    miss, expected = misses(counts, probabilities), counts.sum(axis=1)[:, None] * probabilities
    excess = np.zeros_like(expected)
    np.divide(np.column_stack([-miss, miss]), expected, out=excess, where=counts > 0)
    deviances = 2 * (counts * np.log1p(excess)).sum(axis=1)
    return np.asarray(np.sign(miss) * np.sqrt(np.maximum(0, deviances)))


def cooks_distances(pearson: Floats, leverage: Floats, coefficients: int) -> Floats:
    return pearson**2 * leverage / (coefficients * (1 - leverage) ** 2)


def inflation_factors(design: Floats, weights: Floats) -> Floats:
    """1 / (1 - R²) for each column after the first, on the others, by weighted least squares."""
    centred = design[:, 1:] - np.average(design[:, 1:], axis=0, weights=weights)
    scatter = (centred.T * weights) @ centred
    spreads = np.sqrt(np.diag(scatter))
    return np.diag(np.linalg.inv(scatter / np.outer(spreads, spreads)))
