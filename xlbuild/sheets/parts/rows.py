"""The columns that every model's sheet builds its rows from."""

from collections.abc import Sequence

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.model.regression import Model
from xlbuild.model.terms import Factor, Term
from xlbuild.sheets.page import Page
from xlbuild.sheets.parts.outcomes import events_column, trials_columns
from xlbuild.stats.logistic import Likelihood
from xlbuild.stored.roles import Role
from xlbuild.workbook.description import Field

ODDS = "[<100000]0.0000;0.0E+00"
LARGEST_LOGIT = 700  # EXP overflows soon after
LARGEST_MISS = 18  # beyond this logit, 1 - p has too few digits left for a case that defied it


def predictor_columns(page: Page, model: Model | None = None) -> list[Field]:
    """A power or a product is worked out from the columns beside it, where it can be."""
    model, columns = model or page.model, []
    alone = {term.factors: f"{{x{at}}}" for at, term in enumerate(model.terms, 1)}

    def formula_of(factor: Factor, term: Term) -> str:
        if (factor,) in alone and len(term.factors) > 1:
            return alone[factor,]
        if factor.degree > 1 and (root := alone.get((factor._replace(degree=1),))):
            return f"{root}^{factor.degree}"
        return factor.formula(page.datum(factor.place))

    for at, term in enumerate(model.terms, 1):
        formula = "*".join(formula_of(factor, term) for factor in term.factors)
        column = Field(f"x{at}", page.naming.term(term), formula, model.matrix[:, at], "General")
        columns.append(column.tagged(Role.TERM, at).falling_back_to("0"))
    return columns


def data_columns(page: Page, model: Model | None = None, ones: bool = False) -> list[Field]:
    """y, then x1, x2 and so on; where rows count more than once, also their cases and share."""
    constant = [page.calc("x0", "1", np.ones(len(page.model.rows)), "0")] if ones else []
    return [events_column(page), *constant, *predictor_columns(page, model), *trials_columns(page)]


def coefficient_cells(page: Page, sheet: str = "") -> list[str]:
    return [f"{{{sheet}b{at}}}" for at in range(len(page.model.terms) + 1)]


def coefficient_labels(page: Page) -> list[str]:
    return [page.say("intercept"), *(page.say("slope_of", term=t) for t in page.naming.terms)]


def coefficient_fields(page: Page, formulas: Sequence[str], values: Floats) -> list[Field]:
    """b0, b1 and so on, for a sheet that works its coefficients out."""
    parts = zip(coefficient_labels(page), formulas, values.tolist(), strict=True)
    return [Field(f"b{at}", *part).tagged(Role.ESTIMATE, at) for at, part in enumerate(parts)]


def logit_formula(coefficients: Sequence[str], values: Sequence[str] | None = None) -> str:
    values = values or [f"{{x{at}}}" for at in range(1, len(coefficients))]
    pairs = zip(coefficients[1:], values, strict=True)
    products = (b if x == "1" else f"{b}*{x}" for b, x in pairs if x != "0")
    return "+".join([coefficients[0], *products])


def odds_formula(logit: str) -> str:
    """It cannot overflow."""
    return f"EXP(MEDIAN(-{{limit}},{logit},{{limit}}))"


def probability_formula(logit: str) -> str:
    return f"1/(1+1/{odds_formula(logit)})"


def needs_guards(model: Model, *coefficients: Floats) -> bool:
    """Whether the textbook's formulas would fail on some row, at any of these coefficients."""
    for b in coefficients:
        logits = model.matrix @ b.reshape(-1, model.matrix.shape[1]).T
        defied = np.where(model.rows.events > 0, -logits[:, 0], -np.inf)
        defied = np.maximum(defied, np.where(model.rows.others > 0, logits[:, 0], -np.inf))
        if max(abs(logits).max(), abs(b).max()) > LARGEST_LOGIT / 3:
            return True
        if not model.multinomial and defied.max() > LARGEST_MISS:
            return True
    return False


def odds_column(
    page: Page, name: str, label: str, logit: str, odds: Floats, guarded: bool
) -> Field:
    textbook = f"EXP({logit})"
    column = page.calc(name, odds_formula(logit) if guarded else textbook, odds, ODDS, label)
    column.textbook = textbook
    return column


def likelihood_columns(
    page: Page, state: Likelihood, guarded: bool, show_other: bool = False
) -> list[Field]:
    """From the logit to the log likelihood, each column feeding the next, as in the textbook.

    A row that is out of use has no outcome, and takes the branch that cannot reach LN(0).
    """
    other, event = state.probabilities.T
    of_event, of_other = "{odds}/(1+{odds})", "1/(1+{odds})"
    probability = page.calc("probability", of_event, event).tagged(Role.PROBABILITY, 1)
    rest, log = of_other if guarded else "1-{probability}", "LN({actual})"
    actual = page.calc("actual", f"IF({{y}}=0,{rest},{{probability}})", np.exp(state.by_row))
    actual.tagged(Role.ACTUAL)
    if not page.model.rows.count_once:
        actual = page.calc("complement", of_other, other).tagged(Role.PROBABILITY, 0)
        log = "{y}*LN({probability})+({trials}-{y})*LN({complement})"
    elif show_other:
        probability = page.calc("probability", of_other, other, label=page.say("complement"))
        probability.tagged(Role.PROBABILITY, 0)
        rest = of_event if guarded else "1-{probability}"
        actual.formula = f"IF({{y}}=1,{rest},{{probability}})"
    logit = logit_formula(coefficient_cells(page))
    columns = [
        page.calc("logit", logit, state.logits[:, 0]).tagged(Role.LOGIT, 1),
        odds_column(page, "odds", "", "{logit}", state.odds[:, 0], guarded).tagged(Role.ODDS, 1),
        probability,
        actual,
        page.calc("ll", log, state.by_row).tagged(Role.ROW_LIKELIHOOD),
    ]
    return [column.falling_back_to(None) for column in columns]
