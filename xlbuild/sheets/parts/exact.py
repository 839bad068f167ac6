"""Whole-column formulas that work from the logits alone, so that none can overflow or lose digits.

The rows keep the textbook's formulas, which give errors at extreme coefficients. Solver's objective
and the test for the maximum must not, so they use these.
"""

from xlbuild.model.regression import TAME_LOGIT
from xlbuild.sheets.page import Page
from xlbuild.sheets.parts.counting import Counting
from xlbuild.stats.logistic import Likelihood, exact_total, log_totals
from xlbuild.stored.roles import Role
from xlbuild.workbook.description import Field

SMALL = "EXP(-ABS({logit}))"
"""The odds of whichever outcome is the less likely."""


def residual(page: Page, outcome: int) -> str:
    """Observed minus expected cases. Outcomes count from the base, 0."""
    if page.model.multinomial:
        seen = f"{{y{outcome}}}"
        rest = Counting(page).all_but(seen)
        return f"({seen}*({_others_share(page, outcome)})-{rest}*{_share(outcome)})"
    # Where EXP overflows, the share is 0.
    # An exercise must not spell out the formula that its student is to find.
    odds = "10^({logit}/LN(10))" if page.book.copy.is_exercise else "EXP({logit})"
    missed, stray = f"{{y}}/(1+{odds})", f"{Counting(page).others}/(1+EXP(-{{logit}}))"
    return f"(IFERROR({missed},0)-IFERROR({stray},0))"


def weight(page: Page, one: int, other: int) -> str:
    times = Counting(page).times
    if not page.model.multinomial:
        return f"({SMALL}/(1+{SMALL})^2{times})"
    if one == other:
        return f"({_share(one)}*({_others_share(page, one)}){times})"
    return f"(-{_share(one)}*{_share(other)}{times})"


def total_log_likelihood(page: Page, state: Likelihood) -> tuple[Field, list[Field]]:
    """The sum of the rows, and the workings that stand in where the rows cannot be summed."""
    model, outcomes = page.model, range(1, state.logits.shape[1] + 1)
    if model.multinomial:
        logits = f"{{logit1..logit{outcomes[-1]}}}"
        exact = f"SUM({{y1..y{outcomes[-1]}}}*({logits}-{{log_total}}))-SUM({{y0}}*{{log_total}})"
    else:
        logits = "{logit}"
        exact = total_formula(page, logits)
    value = exact_total(state.logits, model.rows.counts)
    return guarded_total(page, within(logits, TAME_LOGIT), is_tame(state), exact, value)


def total_formula(page: Page, logit: str) -> str:
    """For two outcomes. The large terms cancel first, so that an outlier costs no digits."""
    times = Counting(page).times
    linear = f"{{y}}*{logit}-({logit}+ABS({logit}))/2{times}"
    return f"SUM({linear}-LN(1+EXP(-ABS({logit}))){times})"


def is_tame(state: Likelihood) -> bool:
    return bool(abs(state.logits).max() < TAME_LOGIT)


def log_one_plus_odds(logit: str) -> str:
    return f"(({logit}+ABS({logit}))/2+LN(1+EXP(-ABS({logit}))))"


def within(cells: str, limit: float) -> str:
    return f"AND(MAX({cells})<{limit:g},MIN({cells})>-{limit:g})"


def guarded_total(
    page: Page, test: str, holds: bool, exact: str, value: float
) -> tuple[Field, list[Field]]:
    """The rows' sum while `test` holds, and else `exact`; and the workings for that."""
    workings = [
        page.calc("tame", test, holds, "General").falling_back_to("FALSE"),
        page.calc("exact_total", f"IF({{tame}},{page.dash},{exact})", value, array=True),
    ]
    if holds:
        workings[1].expect = float("nan")
    total = page.calc("log_likelihood", "IF({tame},SUM({ll}),{exact_total})", value)
    total.textbook = "SUM({ll})"
    return total.tagged(Role.TOTAL).falling_back_to(None), workings


def log_total_column(page: Page, state: Likelihood) -> Field:
    """For several outcomes: the log of one plus all the odds, less the largest before adding."""
    last = state.logits.shape[1]
    top = f"MAX(0,{{logit1..logit{last}}})"
    terms = [f"EXP(-{top})", *(f"EXP({{logit{at}}}-{top})" for at in range(1, last + 1))]
    return page.calc("log_total", f"{top}+LN({'+'.join(terms)})", log_totals(state.logits))


def _share(outcome: int) -> str:
    return f"EXP({{logit{outcome}}}-{{log_total}})" if outcome else "EXP(-{log_total})"


def _others_share(page: Page, outcome: int) -> str:
    """One minus a share would lose the digits that show a runaway."""
    return "+".join(_share(at) for at in range(len(page.model.rows.outcomes)) if at != outcome)
