"""Schield's shortcut: nudge the outcome off 0 and 1, take ln(odds), and run LINEST."""

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.lesson.schema import NUDGES
from xlbuild.sheets.page import Kind, Page, needs_predictor
from xlbuild.sheets.parts import rows, shortcut
from xlbuild.sheets.parts.counting import Counting
from xlbuild.sheets.parts.inference import term_names
from xlbuild.stats.least_squares import LeastSquares, fit_two_values
from xlbuild.workbook.description import Field, Sheet, Table, given, heading, lines, note


def nudged_logit(nudge: Floats | float) -> Floats:
    return np.asarray(np.log((1 - nudge) / nudge))


def describe(page: Page) -> list[Sheet]:
    model, size = page.model, page.model.size
    nudge = page.input("nudge", page.settings.nudge, NUDGES)
    reach = float(nudged_logit(nudge.number))
    fit = fit_two_values(model.matrix, model.rows.counts, -reach, reach)
    backwards = [f"{{linest:1,{size - at}}}" for at in range(size)]
    build = _for_cases if model.rows.count_once else _for_groups
    columns, output, errors, summary = build(page, fit, nudge.number)
    in_order = [
        term_names(page),
        page.calc("estimate", rows.coefficient_cells(page), fit.coefficients),
        page.calc("se", errors, fit.errors, array=not model.rows.count_once),
    ]
    spare = f"{Counting(page).cases}-ROWS({{estimate}})"
    degrees = page.calc("degrees", spare, model.rows.cases - size, "0")
    curves = shortcut.record(page, fit.coefficients, errors=fit.errors, nudge=nudge.number)
    results = [
        *lines(nudge, *rows.coefficient_fields(page, backwards, fit.coefficients)),
        heading(page.say("linest_heading")),
        note(page.say("linest_note")),
        output,
        heading(page.say("in_order_heading")),
        Table(in_order, size),
        *lines(*summary, degrees),
        note(page.say("caution")),
    ]
    # The rows read this copy, so that their formulas need no test of their own.
    curves.cells.append(
        page.calc(
            "nudge_used", "{nudge}", nudge.number, "General", str(nudge.label)
        ).falling_back_to("0.25")
    )
    sheet = shortcut.shortcut_sheet(
        page,
        curves,
        columns,
        results,
    )
    return [sheet]


def _output(page: Page, call: str, lines_of: list[Floats]) -> Table:
    """LINEST's first rows, which are the ones that it does not pad with #N/A."""
    names = [page.say("estimate"), page.say("se")][: len(lines_of)]
    labels, expect = page.naming.coefficients[::-1], np.array(lines_of)[:, ::-1]
    output = Field("linest", labels, call, expect, array=True)
    return Table([given("", " ", names), output], len(lines_of))


def _for_cases(
    page: Page, fit: LeastSquares, nudge: float
) -> tuple[list[Field], Table, list[str], list[Field]]:
    size, events = page.model.size, page.model.rows.events
    nudged = np.where(events, 1 - nudge, nudge)
    columns = [
        page.calc("nudged", "IF({y}=1,1-{nudge_used},{nudge_used})", nudged, "General"),
        page.calc("log_odds", "LN({nudged}/(1-{nudged}))", (2 * events - 1) * nudged_logit(nudge)),
    ]
    for column in columns:
        column.fallback = None
    call = f"LINEST({{log_odds}},{{x1..x{size - 1}}},TRUE,TRUE)"
    r_squared = page.calc("r_squared", f"INDEX({call},3,1)", fit.r_squared, array=True)
    errors = [f"{{linest:2,{size - at}}}" for at in range(size)]
    return columns, _output(page, call, [fit.coefficients, fit.errors]), errors, [r_squared]


def _for_groups(
    page: Page, fit: LeastSquares, nudge: float
) -> tuple[list[Field], Table, list[str], list[Field]]:
    """The same fit as on one row for each case: the groups' mean ln(odds), weighted by size."""
    model, size, reach = page.model, page.model.size, float(nudged_logit(nudge))
    root, mean = np.sqrt(model.rows.trials), (2 * model.rows.shares - 1) * reach
    columns = [
        page.calc("log_odds", "(2*{share}-1)*{reach}", mean, label=page.say("mean_log_odds")),
        Field(
            "scaled_y",
            page.say("scaled", term=page.say("log_odds")),
            "{log_odds}*SQRT({trials})",
            mean * root,
        ),
    ]
    for at, label in enumerate(page.naming.coefficients):
        formula = f"{{x{at}}}*SQRT({{trials}})" if at else "SQRT({trials})"
        scaled = model.matrix[:, at] * root
        columns.append(Field(f"scaled{at}", page.say("scaled", term=label), formula, scaled))
    x = f"{{scaled0..scaled{size - 1}}}"
    misses = (
        model.rows.counts * ([-reach, reach] - (model.matrix @ fit.coefficients)[:, None]) ** 2
    ).sum()
    total = "4*{reach}^2*SUM({y})*(1-SUM({y})/SUM({trials}))"
    squares = "SUMPRODUCT({y}*({reach}-{logit})^2+({trials}-{y})*({reach}+{logit})^2)"
    summary = [
        page.calc("reach", "LN((1-{nudge})/{nudge})", reach),
        page.calc("residual_squares", squares, misses),
        page.calc("r_squared", f"1-{{residual_squares}}/({total})", fit.r_squared),
    ]
    inverse = f"MINVERSE(MMULT(TRANSPOSE({x}),{x}))"
    errors = [
        f"SQRT({{residual_squares}}/{{degrees}}*INDEX({inverse},{at},{at}))"
        for at in range(1, size + 1)
    ]
    output = _output(page, f"LINEST({{scaled_y}},{x},FALSE)", [fit.coefficients])
    return columns, output, errors, summary


KIND = Kind(describe, unsuitable=needs_predictor)
