"""Maximum likelihood by Solver, as Schield and Carlberg lay it out."""

import numpy as np

from xlbuild.sheets.page import Kind, Page
from xlbuild.sheets.parts import inference, rows, solving
from xlbuild.sheets.parts.convergence import convergence
from xlbuild.sheets.parts.curve_grid import GRID_POINTS
from xlbuild.sheets.parts.curves import Curves
from xlbuild.sheets.parts.results import two_outcome_results
from xlbuild.stats.logistic import probability_of
from xlbuild.workbook.description import Axis, Block, Chart, Series, Sheet, Table, note

INTERCEPT_RANGE = 4


def describe(page: Page) -> list[Sheet]:
    model, b = page.model, solving.first_coefficients(page)
    coefficients = solving.coefficient_inputs(page, b, rows.coefficient_labels(page))
    state, cells = model.at(b), rows.coefficient_cells(page)
    show_other = page.settings.probability == "other" and model.rows.count_once
    guarded = rows.needs_guards(model, model.maximum, solving.start_values(page))
    steps = rows.likelihood_columns(page, state, guarded, show_other)
    shown, also = 0 if show_other else 1, solving.formulas_are_right(page)
    tests = convergence(page, state, page.naming.coefficients, "y", shown, also)
    fit = page.fitted["mle"] = inference.fitted(page, b, state, tests.covariance, tests.ready)
    chart, workings = _curve(page) if model.terms else _likelihood_curve(page)
    sheet = page.sheet(
        steps=page.say("steps", results=dict(page.plan.parts)["results"]),
        headline=coefficients,
        rows=page.case_table([*rows.data_columns(page), *steps]),
        charts=[chart, note(page.say("why_other"))] if show_other else [chart],
        workings=[tests.workings, *workings],
    )
    sheets = [sheet, two_outcome_results(page, fit, cells)]
    solving.make_solvable(page, sheets, state, coefficients, cells)
    return sheets


def _curve(page: Page) -> tuple[Chart, list[list[Block]]]:
    curves = Curves(page, alone=True)
    curves.add("mle")
    return curves.chart(), curves.workings()


def _likelihood_curve(page: Page) -> tuple[Chart, list[list[Block]]]:
    """With no predictor to draw against, draw the hill that Solver climbs."""
    trial = np.linspace(-INTERCEPT_RANGE, INTERCEPT_RANGE, GRID_POINTS)
    others, events = page.model.rows.counts.sum(axis=0)
    heights = events * np.log(probability_of(trial)) + others * np.log(probability_of(-trial))
    formula = "{count1}*{trial_intercept}-{cases}*LN(1+EXP({trial_intercept}))"
    columns = [
        page.constant("trial_intercept", trial, "0.00"),
        page.calc("trial_ll", formula, heights, label=page.say("log_likelihood")),
    ]
    series = [
        Series(page.say("log_likelihood"), "{trial_intercept}", "{trial_ll}", "solid", 0),
        Series(page.say("you_are_here"), "{b0}", "{log_likelihood}", "marker", 1),
    ]
    x = Axis(page.say("intercept"), (-INTERCEPT_RANGE, INTERCEPT_RANGE), 1)
    title = page.say("hill_chart")
    chart = Chart(title, x, Axis(page.say("log_likelihood")), series, title)
    return chart, [[Table(columns, GRID_POINTS)]]


KIND = Kind(describe, parts=("results",), has_solver=True)
