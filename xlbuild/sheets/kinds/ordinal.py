"""Ordered outcomes by Solver: proportional odds, with thresholds that share their slopes."""

from itertools import pairwise

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.model.regression import Model
from xlbuild.model.variables import shortened
from xlbuild.sheets.page import Kind, Page, needs_predictor
from xlbuild.sheets.parts import inference, outcomes, readings, rows, solving
from xlbuild.sheets.parts.convergence import convergence_by
from xlbuild.sheets.parts.curves import Curves
from xlbuild.sheets.parts.results import results_sheet
from xlbuild.sheets.parts.thresholds import Thresholds, differences
from xlbuild.stats.logistic import probability_of
from xlbuild.workbook.description import TO_DO, Axis, Field, Sheet, note, span
from xlbuild.workbook.text import join

MOST_OUTCOMES = 12  # more would outgrow the longest formula that Excel takes


def unsuitable(model: Model) -> str | None:
    if len(model.rows.outcomes) > MOST_OUTCOMES:
        return f"it takes at most {MOST_OUTCOMES} outcomes, so merge some with --levels"
    return needs_predictor(model)


def describe(page: Page) -> list[Sheet]:
    model, b = page.model, solving.first_coefficients(page)
    names = [page.naming.outcome(level) for level in model.rows.outcomes]
    levels, count = shortened(model.design.outcomes, 24), len(names) - 1
    cuts = [page.say("cut", low=low, high=high) for low, high in pairwise(levels)]
    coefficients = [
        *solving.coefficient_inputs(page, b[:count], cuts, "cut", 1),
        *solving.coefficient_inputs(page, b[count:], rows.coefficient_labels(page)[1:], "b", 1),
    ]
    cells, labels = [f"{{{one.name}}}" for one in coefficients], [*cuts, *page.naming.terms]
    state, seen = model.at(b), outcomes.outcome_columns(page, names)
    formulas, also = Thresholds(page, b, state), solving.formulas_are_right(page)
    tests = convergence_by(page, state, labels, formulas.calculus(labels), also)
    fit = inference.fitted(page, b, state, tests.covariance, tests.ready)
    curves = _curves(page, b, names, formulas)
    data = [*seen, *rows.predictor_columns(page), *outcomes.trials_columns(page)]
    sheet = page.sheet(
        headline=coefficients,
        rows=page.case_table([*data, *formulas.steps(names, span(seen))]),
        charts=[curves.chart([], Axis(page.say("y_axis"), (0, 1), 0.25), observed=False)],
        workings=[tests.workings, *curves.workings()],
    )
    more = [
        note(page.say("proportional", order=" < ".join(levels))),
        *readings.original_units(page, cells, b, leading=cuts),
    ]
    sheets = [sheet, results_sheet(page, fit, cells, labels, more, [{}])]
    solving.make_solvable(page, sheets, state, coefficients, cells, formulas.total(), formulas.miss)
    crossed = join(f"{TO_DO} ", page.live("crossed"))
    solving.say_first(sheet, "IFERROR(MIN({gap})<=0,FALSE)", crossed)
    return sheets


def _curves(page: Page, b: Floats, names: list[str], formulas: Thresholds) -> Curves:
    curves, count = Curves(page), len(names) - 1
    for strand in curves.strands:
        values = probability_of(b[:count] - (strand.matrix[:, 1:] @ b[count:])[:, None])
        so_far = [
            Field(
                f"grid_cumulative{at}{strand.suffix}",
                page.say("cumulative_of", value=name),
                rows.probability_formula(formulas.logit(at, strand.cells)),
                values[:, at - 1],
            )
            for at, name in enumerate(names[:-1], 1)
        ]
        curves.columns += so_far
        shares = np.diff(values, prepend=0, append=1)
        curves.draw_outcomes(strand, differences(page, "curve", so_far, names, shares))
    return curves


KIND = Kind(
    describe,
    unsuitable=unsuitable,
    parts=("results",),
    has_solver=True,
    many_valued=True,
    family="ordinal",
)
