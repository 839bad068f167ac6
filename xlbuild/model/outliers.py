"""Units for a predictor that has a few values far larger than the rest.

Such values set the standard deviation. If they agree with the fit they carry no weight in it, and
units that follow them would leave Solver to find a slope of 100,000 or more.
"""

from collections.abc import Collection

import numpy as np
from msgspec.structs import replace

from xlbuild.arrays import Flags, Floats
from xlbuild.model.regression import TAME_LOGIT
from xlbuild.model.rows import Rows
from xlbuild.model.variables import Design, Sample, round_units
from xlbuild.stats import logistic

OUTLIER_FACTOR = 100
"""An outlier is this many times further from the median than the median value is."""


def rescale_without_outliers(design: Design, sample: Sample, indices: Collection[int]) -> Design:
    """The variables at `indices` take their units from the rows that carry weight."""
    variables = list(design.variables)
    for index in indices:
        values = sample[index]
        is_weightless = _find_weightless_outliers(design, sample, values)
        if is_weightless.any():
            origin, scale = round_units(values[~is_weightless])
            variables[index] = replace(variables[index], origin=origin, scale=scale)
    return replace(design, variables=tuple(variables))


def _find_weightless_outliers(design: Design, sample: Sample, values: Floats) -> Flags:
    """By a fit to this predictor alone."""
    deviations = values - np.median(values)
    is_outlier = abs(deviations) > OUTLIER_FACTOR * logistic.get_median_magnitude(deviations)
    if not is_outlier.any():
        return is_outlier
    matrix = np.column_stack([np.ones(len(values)), deviations])
    counts = Rows(design, sample, len(design.outcomes) > 2).counts
    try:
        coefficients = logistic.fit(matrix, counts)
    except logistic.NoMaximumError:
        return np.zeros_like(is_outlier)
    logits = logistic.likelihood(matrix, counts, coefficients).logits
    return np.asarray(is_outlier & (abs(logits).max(axis=1) > 2 * TAME_LOGIT))
