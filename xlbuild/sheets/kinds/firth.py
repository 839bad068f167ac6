"""Firth's penalised likelihood by Solver, for separated or sparse data."""

from functools import partial

import numpy as np

from xlbuild.model.regression import NEAR_ENOUGH, Model
from xlbuild.sheets.page import Kind, Page, needs_predictor
from xlbuild.sheets.parts import convergence, exact, exercise, firth_peaks, inference, rows, solving
from xlbuild.sheets.parts.counting import Counting
from xlbuild.sheets.parts.influential_rows import build_variance_formula
from xlbuild.sheets.parts.results import two_outcome_results
from xlbuild.sheets.parts.runaway import penalty_formula, runaway_chart
from xlbuild.stats import logistic
from xlbuild.stats.logistic import Likelihood
from xlbuild.stored.roles import Role
from xlbuild.workbook.description import DONE, Sheet, Table, heading, lines, note
from xlbuild.workbook.text import join

LARGEST_PENALTY = 250  # a determinant leaves the range of numbers at 354


def unsuitable(model: Model) -> str | None:
    if any(abs(model.at(b).penalty) > LARGEST_PENALTY for b in (model.maximum, model.start())):
        return "its penalty is beyond a spreadsheet's numbers. Use fewer terms, or round units"
    return needs_predictor(model)


def describe(page: Page) -> list[Sheet]:
    model, b, cells = page.model, solving.first_coefficients(page), rows.coefficient_cells(page)
    coefficients = solving.coefficient_inputs(page, b, rows.coefficient_labels(page))
    state, plain = model.at(b), logistic.likelihood(model.matrix, model.rows.counts, b)
    guarded = rows.needs_guards(model, model.maximum, solving.start_values(page))
    design, is_slope = convergence.design_matrix(page, "y")
    calculus = _calculus(page, state, plain, design, is_slope)
    also = f"{solving.formulas_are_right(page)},NOT({firth_peaks.IS_LOWER_PEAK})"
    tests = convergence.convergence_by(page, state, page.naming.coefficients, calculus, also)
    fit = inference.fitted(page, b, state, tests.covariance, tests.ready)

    unpenalised, guards = exact.total_log_likelihood(page, state)
    unpenalised.role, unpenalised.fallback = None, ""
    penalty = page.calc("penalty", penalty_formula("{information1_1}"), state.penalty)
    total = page.calc("penalised_log_likelihood", "{log_likelihood}+{penalty}", state.total)
    total.tagged(Role.TOTAL).falling_back_to(page.dash).textbook = "SUM({ll})+{penalty}"

    charts, workings = runaway_chart(page, fit, design)
    sheet = page.sheet(
        steps=page.say("steps", results=dict(page.plan.parts)["results"]),
        rows=page.case_table(
            [*rows.data_columns(page), *rows.likelihood_columns(page, plain, guarded)]
        ),
        charts=charts,
        workings=[tests.workings, *workings, *firth_peaks.build_restart_cells(page, design)],
    )
    if page.book.copy.is_exercise:  # the cells to fill in must be on the first screen
        sheet.headline = coefficients
        sheet.charts[1:1] = lines(penalty)
    else:
        sheet.results = [Table(coefficients, 1), *lines(unpenalised, penalty)]
    results = two_outcome_results(page, fit, cells)
    cautions = (note(page.say(key)) for key in ("caution", "no_measures"))
    results.charts = [heading(page.say("caution_heading")), *cautions]
    miss, sheets = partial(exercise.logit_miss, penalty="{penalty}"), [sheet, results]
    solving.make_solvable(page, sheets, state, coefficients, cells, (total, guards), miss)
    is_done = "IF({ready},ISNUMBER(SUM({ll})),FALSE)"
    solving.say_first(sheet, is_done, join(f"{DONE} ", page.live("done")))
    firth_peaks.report_lower_peak(page, sheet)
    if page.book.is_live:
        firth_peaks.report_unconfirmed_peak(page, sheets, fit, design)
    return sheets


def _calculus(
    page: Page, state: Likelihood, plain: Likelihood, design: str, is_slope: Table
) -> convergence.Calculus:
    """The penalty adds each row's leverage, times 1/2 - p, to its residual."""
    labels = page.naming.coefficients
    weight, residual = exact.weight(page, 1, 1), exact.residual(page, 1)
    variance = build_variance_formula(design)
    lean = f"SIGN({{logit}})*(1/(1+{exact.SMALL})-0.5)"
    modified = f"({residual}-{weight}*{variance}*{lean})"
    # The leverages add up to the number of coefficients.
    counting, slack = Counting(page), len(labels) / 2
    missed = f"SUM({{y}})-{counting.total('{probability}')}"
    return convergence.Calculus(
        convergence.slope_tables(page, state, labels, design, [modified]),
        convergence.information_tables(page, state, labels, design, lambda *_: weight),
        f"ABS({missed})<={slack}+{{near_enough}}*SQRT({counting.cases})",
        abs(plain.slope[0]) <= slack + NEAR_ENOUGH * np.sqrt(page.model.rows.cases),
        helpers=[is_slope],
    )


KIND = Kind(describe, unsuitable=unsuitable, parts=("results",), has_solver=True, family="firth")
