"""The probit's formulas: the textbook's for its rows, and logs of areas that never underflow."""

import numpy as np

from xlbuild.model.families import TAME_SCORE
from xlbuild.sheets.page import Page
from xlbuild.sheets.parts import convergence, exact, exercise, rows, solving
from xlbuild.sheets.parts.counting import Counting
from xlbuild.sheets.parts.curves import Link
from xlbuild.sheets.parts.inference import only_if
from xlbuild.stats.logistic import Likelihood
from xlbuild.stats.probit import SCORE_LIMIT, area_below, log_area_below
from xlbuild.stored.roles import Role
from xlbuild.workbook.description import Field, Table, lines

# Gnumeric does not know the newer name, NORM.S.DIST.
LINK = Link("NORMSDIST({})".format, area_below, "score_equation")
WEIGHTLESS_SCORE, BOUNDLESS_VARIANCE = 8, "1E+8"
"""Rows beyond this score say nothing. A score that only such rows pin down varies this much,
relative to its square."""


def steps(page: Page, state: Likelihood) -> list[Field]:
    """A row that is out of use has no outcome, and takes the branch for the other one."""
    model, (other, event), guarded = page.model, state.probabilities.T, _needs_guards(page)
    kept = f"MEDIAN(-{SCORE_LIMIT:g},{{score}},{SCORE_LIMIT:g})" if guarded else "{score}"
    of_other, log = f"NORMSDIST(-{kept})", "LN({actual})"
    by_row = (model.rows.counts * np.log(state.probabilities)).sum(axis=1)
    rest = of_other if guarded else "1-{probability}"
    actual = page.calc("actual", f"IF({{y}}=0,{rest},{{probability}})", np.exp(by_row))
    actual.tagged(Role.ACTUAL)
    if not model.rows.count_once:
        actual = page.calc("complement", of_other, other).tagged(Role.PROBABILITY, 0)
        log = "{y}*LN({probability})+({trials}-{y})*LN({complement})"
    score = rows.logit_formula(rows.coefficient_cells(page))
    columns = [
        page.calc("score", score, state.logits[:, 0]).tagged(Role.LOGIT, 1),
        page.calc("probability", f"NORMSDIST({kept})", event).tagged(Role.PROBABILITY, 1),
        actual,
        page.calc("ll", log, by_row).tagged(Role.ROW_LIKELIHOOD),
    ]
    return [column.falling_back_to(None) for column in columns]


def log_areas(page: Page, state: Likelihood) -> Table:
    """Row by row, and by chi-square: the engine's normal areas are right to only ten digits."""
    beyond = "CHISQ.DIST.RT({score}^2,1)/2"
    series = "1-(1-(3-15/{score}^2)/{score}^2)/{score}^2"
    tail = f"LN(({series})/ABS({{score}})/SQRT(2*PI()))-0.5*{{score}}^2"
    columns = []
    for name, sign, side in (("log_event", 1, "{score}"), ("log_other", -1, "-{score}")):
        near, far = f"LN(IF({side}>0,1-{beyond},{beyond}))", f"IF({side}>0,0,{tail})"
        formula = f"IF(ABS({{score}})<{SCORE_LIMIT:g},{near},{far})"
        columns.append(page.calc(name, formula, log_area_below(sign * state.logits[:, 0])))
    only_if(page, "{needs_logs}", _needs_logs(page, state), *columns)
    return page.case_table([column.falling_back_to(None) for column in columns])


def total(page: Page, state: Likelihood) -> tuple[Field, list[Field]]:
    test, is_tame = exact.within("{score}", TAME_SCORE), bool(page.model.tame_rows(state).all())
    return exact.guarded_total(page, test, is_tame, f"SUM({_by_row(page)})", state.total)


def calculus(page: Page, state: Likelihood) -> convergence.Calculus:
    """With the observed information. Under separation, a step moves a score z by about 1/z."""
    labels, others, scores = page.naming.coefficients, Counting(page).others, state.logits[:, 0]
    design, is_slope = convergence.design_matrix(page, "y")
    up, down = (
        f"EXP(-0.5*{{score}}^2-{log})/SQRT(2*PI())" for log in ("{log_event}", "{log_other}")
    )
    residual = f"({{y}}*{up}-{others}*{down})"
    weight = f"({{y}}*{up}*({up}+{{score}})+{others}*{down}*({down}-{{score}}))"
    stretch = f"SQRT(1+{{score}}^2)*(ABS({{score}})<{WEIGHTLESS_SCORE})"
    stretches = np.hypot(1, scores) * (abs(scores) < WEIGHTLESS_SCORE)
    slopes = convergence.slope_tables(page, state, labels, design, [residual])
    close, is_close = convergence.closeness(page, f"SUM({residual})", state.slope[0])
    return convergence.Calculus(
        slopes,
        convergence.information_tables(page, state, labels, design, lambda *_: weight),
        f"IF({{needs_logs}},{close},FALSE)",
        is_close,
        shift=f"ABS(MMULT({design},{{newton_step}}))*{stretch}",
        shift_by=lambda step: (abs(page.model.matrix @ step) * stretches).max(),
        also_flat=f"MAX(MMULT({design},{{covariance}})*{design}/(1+{{score}}^2))>{BOUNDLESS_VARIANCE}",
        helpers=[is_slope, *lines(_logs_test(page, state))],
    )


def miss(page: Page, step: Field) -> str:
    """The logs of the areas follow the student's scores, so those must be right as well."""
    by_row = _by_row(page)
    right = {
        Role.LOGIT: "{score}",
        Role.PROBABILITY: "EXP({log_event})" if step.index else "EXP({log_other})",
        Role.ACTUAL: f"EXP({by_row})",
        Role.ROW_LIKELIHOOD: by_row,
        Role.TOTAL: f"SUM({by_row})",
    }[Role(str(step.role))]
    share = "/ROWS({y})" if step.role is Role.TOTAL else ""
    return f"ABS({{{step.name}}}-{right}){share}+ABS({{score}}-{exercise.true_logit(page, 1)})"


def _logs_test(page: Page, state: Likelihood) -> Field:
    """Most of Solver's trials are tame, and by the rows' own probabilities far from the maximum."""
    missed = f"({{y}}-{{probability}}{Counting(page).times})"
    slope = f"SUM({missed}*EXP(-0.5*{{score}}^2)/{{probability}}/(1-{{probability}}))/SQRT(2*PI())"
    close, _ = convergence.closeness(page, slope, state.slope[0])
    test = "TRUE" if page.book.copy.is_exercise else f"IFERROR(IF({{tame}},{close},TRUE),TRUE)"
    field = page.calc("needs_logs", test, _needs_logs(page, state), "General", array=True)
    return field.falling_back_to("FALSE")


def _needs_logs(page: Page, state: Likelihood) -> bool:
    _, is_close = convergence.closeness(page, "", state.slope[0])
    return is_close or page.book.copy.is_exercise or not page.model.tame_rows(state).all()


def _by_row(page: Page) -> str:
    return f"({{y}}*{{log_event}}+{Counting(page).others}*{{log_other}})"


def _needs_guards(page: Page) -> bool:
    model = page.model
    scores = model.matrix @ np.column_stack([model.maximum, solving.start_values(page)])
    defied = max(scores[model.rows.others > 0].max(), -scores[model.rows.events > 0].min())
    return bool(defied > TAME_SCORE or abs(scores).max() > SCORE_LIMIT)
