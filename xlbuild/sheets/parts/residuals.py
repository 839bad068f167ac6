"""Each row's residuals and leverage, beside columns called odds, probability, y, x0, x1…"""

import numpy as np

from xlbuild.sheets.page import Fitted, Page
from xlbuild.sheets.parts.counting import Counting
from xlbuild.stats import influence
from xlbuild.stats.logistic import logit_variance
from xlbuild.workbook.description import Field

SLIGHT = 0.00001
"""Below this, a group's deviance is lost in rounding, and its two residuals are the same."""


def columns(page: Page, fit: Fitted, sheet: str = "") -> tuple[Field, Field, Field]:
    """The weight, Pearson's residual and the leverage. `sheet` is the prefix of the fit's."""
    model, times, probabilities = page.model, Counting(page).times, fit.state.probabilities
    weights = influence.row_weights(model.rows.counts, probabilities)
    residual = "({y}-{probability})/SQRT({row_weight})"
    if not model.rows.count_once:
        # From the odds, since many cases would multiply the digits that 1 - p loses.
        missed = f"({{y}}-{Counting(page).others}*{{odds}})/(1+{{odds}})"
        residual = f"IF({{trials}}=0,0,{missed}/SQRT({{row_weight}}))"
    spread = build_variance_formula(f"{{x0..x{len(model.terms)}}}", sheet)
    leverage = weights * logit_variance(model.matrix, np.asarray(fit.covariance))
    pearson = influence.pearson_residuals(model.rows.counts, probabilities)
    return (
        page.calc("row_weight", f"{{odds}}/(1+{{odds}})^2{times}", weights),
        page.calc("residual", residual, pearson),
        page.calc("leverage", f"{{row_weight}}*{spread}", leverage),
    )


def build_variance_formula(terms: str, sheet: str = "") -> str:
    """Of the logit of a case whose 1 and terms stand in a row."""
    return f"SUMPRODUCT(MMULT({terms},{{{sheet}covariance}}),{terms})"


def deviance_column(page: Page, fit: Fitted) -> Field:
    rows = page.model.rows
    formula = "IF({y}=1,SQRT(2*LN(1+1/{odds})),-SQRT(2*LN(1+{odds})))"
    if not rows.count_once:
        others = Counting(page).others
        of_events = "IF({y}>0,{y}*LN({y}/{trials}*(1+1/{odds})),0)"
        of_others = f"IF({others}>0,{others}*LN({others}/{{trials}}*(1+{{odds}})),0)"
        root = f"SIGN({{residual}})*SQRT(2*MAX(0,{of_events}+{of_others}))"
        formula = f"IF(AND({{y}}*{others}>0,ABS({{residual}})<{SLIGHT:G}),{{residual}},{root})"
    values = influence.deviance_residuals(rows.counts, fit.state.probabilities)
    column = page.calc("deviance_residual", formula, values)
    column.noise = 1e-7 * float(np.sqrt(rows.trials.max())) + 1e-10 * float(rows.trials.max())
    return column
