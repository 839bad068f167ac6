"""The maximum with no Solver: reweighted least squares, step by step."""

import numpy as np

from xlbuild.sheets.page import Fitted, Kind, Page, sentence
from xlbuild.sheets.parts import exact, inference, residuals, reweighting, rows
from xlbuild.sheets.parts.axes import predictor_axis
from xlbuild.sheets.parts.convergence import convergence
from xlbuild.sheets.parts.curves import Curves
from xlbuild.sheets.parts.cutoff import HAIR
from xlbuild.sheets.parts.results import two_outcome_results
from xlbuild.sheets.parts.sampling import Sampler
from xlbuild.workbook.description import (
    TO_DO,
    Axis,
    Between,
    Block,
    Chart,
    Field,
    Look,
    Series,
    Sheet,
    heading,
    lines,
    note,
)
from xlbuild.workbook.text import either


def describe(page: Page) -> list[Sheet]:
    model = page.model
    steps = reweighting.describe_steps(page, model)
    state = model.at(steps.final)
    tests = convergence(page, state, page.naming.coefficients, "x0", also="{settled}")
    ready = tests.ready and steps.settled
    fit = page.fitted["irls"] = inference.fitted(page, steps.final, state, tests.covariance, ready)
    diagnostics, limits = _diagnostics(page, fit)
    total, guards = exact.total_log_likelihood(page, state)
    charts: list[Block] = []
    workings = [*steps.workings, tests.workings, lines(*guards)]
    if model.terms:
        curves, sampler = Curves(page, alone=True), Sampler(page)
        curves.add("irls")
        charts = [curves.chart(), _residual_chart(page, curves, sampler, diagnostics[1])]
        workings += [*curves.workings(), *sampler.workings()]
    chain = rows.likelihood_columns(page, state, guarded=True)
    chain[0].fallback = "0"  # the coefficients that it reads may be withheld
    stopped_early = f"{TO_DO} {page.say('too_coarse')}"
    status = either("AND({settled},NOT({ready}))", stopped_early, steps.message)
    sheet = page.sheet(
        status=sentence("status", status, Look.STATUS),
        headline=[steps.epsilon],
        results=[
            note(page.say("how")),
            steps.table,
            heading(page.say("final_heading")),
            *lines(*rows.coefficient_fields(page, steps.final_formulas, steps.final), total),
            heading(page.say("unusual_heading")),
            note(page.say("unusual_note")),
            *lines(*limits),
        ],
        charts=charts,
        rows=page.case_table([*rows.data_columns(page, ones=True), *chain, *diagnostics]),
        workings=workings,
    )
    return [sheet, two_outcome_results(page, fit, rows.coefficient_cells(page))]


def _diagnostics(page: Page, fit: Fitted) -> tuple[list[Field], list[Field]]:
    """Each row's weight, residual and leverage; then the cells that say what is unusual."""
    model = page.model
    weight, residual, pull = residuals.columns(page, fit)
    leverage = pull.numbers
    large = page.input("large_residual", 2.0, Between(0, 100))
    multiple = page.input("leverage_multiple", 3.0, Between(0, 100))
    high = multiple.number * model.size / len(leverage)
    unusual = ((abs(residual.numbers) > large.number + HAIR) | (leverage > high + HAIR)).sum()
    far, pulls = (
        f"ABS({{residual}})>{{large_residual}}+{HAIR:G}",
        f"{{leverage}}>{{high_leverage}}+{HAIR:G}",
    )
    flag = either(
        far,
        either(pulls, page.say("flag_both"), page.say("flag_residual")),
        either(pulls, page.say("flag_leverage"), ""),
    )
    gated = [
        pull,
        page.calc("flag", flag.formula, np.nan, "General"),
        page.calc("unusual", 'SUMPRODUCT(--({flag}<>""))', unusual, "0"),
    ]
    inference.only_if(page, "{ready}", fit.ready, *gated)
    columns = [weight, residual, *gated[:2]]
    threshold = page.calc("high_leverage", "{leverage_multiple}*ROWS({estimate})/ROWS({y})", high)
    return columns, [large, multiple, threshold, gated[2]]


def _residual_chart(page: Page, curves: Curves, sampler: Sampler, residual: Field) -> Chart:
    label, title = str(residual.label), page.say("residual_chart")
    x = sampler.add(*curves.position(sampler.cell))
    series = [
        Series(label, x, sampler.add(sampler.cell("residual"), residual.numbers), "points", 0)
    ]
    if curves.by_level:
        series.append(curves.level_labels(0))
    return Chart(title, predictor_axis(page, curves.focus), Axis(label), series, title)


KIND = Kind(describe, prepare=reweighting.steps_needed, parts=("results",), gives_answer=True)
