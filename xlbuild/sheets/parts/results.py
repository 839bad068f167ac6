"""The sheet that reads out a fit: odds ratios first, then how well the model fits."""

from collections.abc import Sequence

from xlbuild.sheets.page import Fitted, Page, sentence
from xlbuild.sheets.parts import inference, readings
from xlbuild.sheets.parts.joint_tests import joint_tests
from xlbuild.sheets.parts.odds_ratios import OWN_LEVEL, Rival, read_out
from xlbuild.workbook.description import Block, Line, Look, Sheet, lines


def results_sheet(
    page: Page,
    fit: Fitted,
    cells: list[str],
    labels: list[str],
    more: Sequence[Block],
    rivals: list[Rival],
) -> Sheet:
    """`more` goes below the odds ratios."""
    sentences, workings = read_out(page, fit, cells, rivals)
    is_plain = all(term.is_plain for term in page.model.terms)
    tests, masks = joint_tests(page, fit)
    title = sentence("ratios_heading", page.live("ratios_heading", level=OWN_LEVEL), Look.HEADING)
    return page.sheet(
        "results",
        purpose=page.say("results_purpose", sheet=page.plan.tab),
        steps=page.say("results_steps" if is_plain else "results_steps_varies"),
        status=inference.results_status(page),
        results=[
            Line(cell=title.falling_back_to(page.live("coefficients_heading").formula)),
            inference.coefficient_table(page, fit, cells, labels),
            *lines(*inference.confidence_cells(page)),
            *sentences,
            *tests,
            *more,
        ],
        charts=inference.fit_measures(page, fit),
        workings=[*workings, *masks],
    )


def two_outcome_results(page: Page, fit: Fitted, cells: list[str]) -> Sheet:
    more = [
        Line(cell=readings.equation(page)),
        *readings.original_units(page, cells, fit.coefficients),
        *readings.midpoint(page, fit.coefficients),
    ]
    return results_sheet(page, fit, cells, page.naming.coefficients, more, [{}])
