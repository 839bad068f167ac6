"""Whole-column formulas for how much each row bears on a fit.

An outlier that agrees with the fit has no weight, yet the smallest step moves its logit a long way.
The test for separation must not count that row, so it multiplies each row's shift by a mask.
"""

from typing import NamedTuple

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.sheets.page import Page
from xlbuild.sheets.parts import exact
from xlbuild.stats.logistic import Likelihood, logit_variance

MIN_LEVERAGE = 1e-9
"""Under separation, the leverages of the rows that diverge add up to about 1 or more."""
MAX_WEIGHTED_LOGIT = 700  # beyond this, a row's weight underflows


class RowMask(NamedTuple):
    """From 0 to 1 in each row."""

    formula: str
    values: Floats


def build_variance_formula(design: str) -> str:
    """The variance of each row's logit."""
    return f"MMULT(MMULT({design},{{covariance}})*{design},TRANSPOSE({{is_slope}}*0+1))"


def build_logit_mask(logits: str, values: Floats) -> RowMask:
    """0 where one of a model's several logits is too large to carry weight."""
    formula = f"(1+SIGN({MAX_WEIGHTED_LOGIT}-ABS({logits})))/2"
    return RowMask(formula, (1 + np.sign(MAX_WEIGHTED_LOGIT - abs(values))) / 2)


def build_row_masks(
    page: Page, state: Likelihood, design: str, covariance: Floats
) -> list[RowMask]:
    """One for each of a logit model's equations."""
    model = page.model
    if model.multinomial:
        columns = enumerate(state.logits.T, 1)
        return [build_logit_mask(f"{{logit{index}}}", values) for index, values in columns]
    weights = model.rows.trials * state.probabilities.prod(axis=1)
    leverages = abs(weights * logit_variance(model.matrix, covariance))
    leverage = f"ABS({exact.weight(page, 1, 1)}*{build_variance_formula(design)})"
    formula = f"(1-1/(1+{leverage}/{MIN_LEVERAGE:G}))"
    return [RowMask(formula, 1 - 1 / (1 + leverages / MIN_LEVERAGE))]
