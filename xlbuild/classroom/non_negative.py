"""Recognises the result of Solver's non-negative option from the coefficients alone."""

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.audit.optimum import LIKELIHOOD_SHORTFALL
from xlbuild.model.regression import Model
from xlbuild.stored.tolerances import ZERO_BOUND_TOLERANCE


def is_at_zero_bound(coefficients: Floats) -> bool:
    """Whether no coefficient is negative and at least one is 0."""
    return bool(abs(coefficients.min()) < ZERO_BOUND_TOLERANCE)


def is_non_negative_maximum(model: Model, coefficients: Floats) -> bool:
    """Whether a Newton step on the coefficients that the bound leaves free would gain nothing."""
    if not is_at_zero_bound(coefficients):
        return False
    state = model.at(coefficients)
    is_free = (coefficients >= ZERO_BOUND_TOLERANCE) | (state.slope > 0)
    gradient = state.slope[is_free]
    try:
        step = np.linalg.solve(state.information[np.ix_(is_free, is_free)], gradient)
    except np.linalg.LinAlgError:
        return False
    return bool(abs(gradient @ step) / 2 <= LIKELIHOOD_SHORTFALL)


def is_stopped_by_bound(model: Model, coefficients: Floats) -> bool:
    """As on the sheet, slopes that are all 0 suggest no run, if Solver could raise one."""
    has_slope = coefficients[np.asarray(model.columns) > 0].any()
    is_possible_result = has_slope or is_non_negative_maximum(model, coefficients)
    return is_at_zero_bound(coefficients) and bool(is_possible_result)
