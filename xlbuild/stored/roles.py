"""What a field is for. From its role alone, the reference can say what it should hold."""

from enum import StrEnum

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.model.regression import Model
from xlbuild.stats.logistic import Likelihood


class Role(StrEnum):
    """A field's index says which variable, term or outcome it is for."""

    CONSTANT = "constant"
    INPUT = "input"
    FORMULA = "formula"
    DATA = "data"
    ANSWER = "answer"
    COEFFICIENT = "coefficient"
    """Solver changes it."""
    ESTIMATE = "estimate"
    """A coefficient that formulas work out."""
    COUNT = "count"
    TRIALS = "trials"
    TERM = "term"
    LOGIT = "logit"
    """For a probit, the score that stands in its place."""
    ODDS = "odds"
    CUMULATIVE = "cumulative"
    """The probability of an ordered outcome or a lower one."""
    PROBABILITY = "probability"
    ACTUAL = "actual"
    ROW_LIKELIHOOD = "row likelihood"
    TOTAL = "total"
    STANDARD_ERROR = "standard error"


LINKS = (Role.COUNT, Role.TRIALS, Role.TERM)
"""The columns that bring the data to a model's sheet."""
STEPS = (
    Role.LOGIT,
    Role.ODDS,
    Role.CUMULATIVE,
    Role.PROBABILITY,
    Role.ACTUAL,
    Role.ROW_LIKELIHOOD,
    Role.TOTAL,
)
"""From the coefficients to the objective, in order. Students write these at level "formulas"."""


def reference_values(role: Role, index: int, model: Model, state: Likelihood) -> Floats:
    """Outcomes count from the base, 0, which has no logit and no odds of its own."""
    match role:
        case Role.COUNT:
            return model.rows.counts[:, index]
        case Role.TRIALS:
            return model.rows.trials
        case Role.TERM:
            return model.matrix[:, index]
        case Role.LOGIT:
            return state.logits[:, index - 1]
        case Role.ODDS:
            return state.odds[:, index - 1]
        case Role.CUMULATIVE:
            return np.asarray(state.probabilities[:, :index].sum(axis=1))
        case Role.PROBABILITY:
            return state.probabilities[:, index]
        case Role.ACTUAL:
            return np.exp(state.by_row)
        case Role.ROW_LIKELIHOOD:
            return state.by_row
        case Role.TOTAL:
            return np.array([state.total])
        case Role.STANDARD_ERROR:
            return np.asarray(np.sqrt(np.diag(np.linalg.inv(state.information))))
    raise ValueError(f"The reference has no values for the role {role}.")
