"""The probit model by Solver, with its curve over the logit's."""

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.sheets.page import Fitted, Kind, Page, needs_predictor
from xlbuild.sheets.parts import inference, normal_curve, readings, rows, solving
from xlbuild.sheets.parts.convergence import convergence_by
from xlbuild.sheets.parts.curves import Curves
from xlbuild.sheets.parts.joint_tests import joint_tests
from xlbuild.workbook.description import DONE, Block, Sheet, heading, lines, note
from xlbuild.workbook.text import either, join, number

LEAST_Z = 0.001  # a coefficient nearer to 0 is mostly rounding error, and so is a ratio to it


def describe(page: Page) -> list[Sheet]:
    b, cells = solving.first_coefficients(page), rows.coefficient_cells(page)
    coefficients = solving.coefficient_inputs(page, b, rows.coefficient_labels(page))
    state, also = page.model.at(b), solving.formulas_are_right(page)
    calculus = normal_curve.calculus(page, state)
    tests = convergence_by(page, state, page.naming.coefficients, calculus, also)
    fit = inference.fitted(page, b, state, tests.covariance, tests.ready)
    curves, of_logit = Curves(page), rows.coefficient_cells(page, "fit.")
    label = page.say("logit_method")
    link = normal_curve.LINK
    own = curves.add_logit("curve_probit", page.say("method"), cells, b, ("solid", 0), link)
    logit = curves.add_logit("curve_logit", label, of_logit, page.fit.coefficients, ("dashed", 1))
    logit_tab, chart = page.tab("fit"), curves.chart()
    sheet = page.sheet(
        steps=page.say("steps", sheet=logit_tab),
        headline=coefficients,
        rows=page.case_table([*rows.data_columns(page), *normal_curve.steps(page, state)]),
        charts=[chart, *_widest_gap(page, curves, own - logit)],
        workings=[tests.workings, *curves.workings(), [normal_curve.log_areas(page, state)]],
    )
    sheets = [sheet, _side_by_side(page, fit, cells)]
    total = normal_curve.total(page, state)
    solving.make_solvable(page, sheets, state, coefficients, cells, total, normal_curve.miss)
    logit_waits = join(f"{DONE} ", page.live("logit_waits", sheet=logit_tab))
    for one in sheets:
        solving.say_first(one, "AND({ready},NOT({fit.ready}))", logit_waits)
    return sheets


def _widest_gap(page: Page, curves: Curves, apart: Floats) -> list[Block]:
    gaps = (f"{{curve_probit{one.suffix}}}-{{curve_logit{one.suffix}}}" for one in curves.strands)
    widest = f"MAX({','.join(f'ABS({gap})' for gap in gaps)})"
    curves.cells.append(page.calc("curve_gap", widest, abs(apart).max(), array=True))
    text = page.live("widest_gap", gap=number("{curve_gap}", 3))
    return page.reading("gap_reading", either("AND({ready},{fit.ready})", text, ""))


def _side_by_side(page: Page, fit: Fitted, cells: list[str]) -> Sheet:
    b, logit = fit.coefficients, page.fit
    table = inference.coefficient_table(page, fit, cells, page.naming.coefficients)
    names, estimate, *tests = (one for one in table.columns if not one.name.startswith("ratio"))
    beside = page.calc("logit_estimate", rows.coefficient_cells(page, "fit."), logit.coefficients)
    ratios = np.where(abs(b / np.asarray(fit.errors)) > LEAST_Z, logit.coefficients / b, np.nan)
    ratio = f"IF(ABS({{z}})>{LEAST_Z},{{logit_estimate}}/{{estimate}},{page.dash})"
    times = page.calc("times", ratio, ratios, "0.00")
    heights = [
        page.calc("own_ll", "{log_likelihood}", fit.state.total),
        page.calc("logit_ll", "{fit.log_likelihood}", logit.state.total),
    ]
    inference.once_fit(page, beside, times, heights[1])
    inference.once_ready(page, fit, times, heights[0])
    table.columns = [names, estimate, *tests, beside, times]
    joint, masks = joint_tests(page, fit)
    return page.sheet(
        "results",
        purpose=page.say("results_purpose", sheet=page.plan.tab),
        status=inference.results_status(page),
        results=[
            table,
            *lines(*heights),
            heading(page.say("why_heading")),
            *(note(page.say(key)) for key in ("why", "no_odds", "errors_note")),
            *joint,
            *readings.original_units(page, cells, b),
        ],
        charts=inference.fit_measures(page, fit),
        workings=masks,
    )


# Not irls: a class's students get no such sheet, and so would lose this one too.
KIND = Kind(
    describe, [("mle",)], needs_predictor, parts=("results",), has_solver=True, family="probit"
)
