"""Whether the Firth sheet's coefficients are on the highest peak of the penalised likelihood.

The sheet keeps start values that lie above every lower peak that the build found, and evaluates the
objective there on the rows as they stand. A peak below that value is not the highest, whatever has
been edited, and the sheet stores nothing of the answer.
"""

import numpy as np

from xlbuild.sheets.page import Fitted, Page
from xlbuild.sheets.parts import exact, inference, rows, solving
from xlbuild.sheets.parts.convergence import narrow_names
from xlbuild.sheets.parts.influential_rows import build_variance_formula
from xlbuild.sheets.parts.runaway import SHOWS_HIGHER, penalty_at_logits
from xlbuild.stats.logistic import logit_variance
from xlbuild.workbook.description import TO_DO, Block, Sheet, Table, lines
from xlbuild.workbook.text import Text, either, join

RESTART_IS_HIGHER = "{restart_objective}>{penalised_log_likelihood}"
IS_LOWER_PEAK = f"OR({RESTART_IS_HIGHER},{SHOWS_HIGHER})"
MAX_CONCAVE_VARIANCE = 2
"""The objective is concave wherever no row's logit has a larger variance."""
MAX_LISTED_LENGTH = 60  # characters to reserve in the status for the start values


def build_restart_cells(page: Page, design: str) -> list[list[Block]]:
    """None of them depends on a coefficient, so Solver's trials do not recalculate them."""
    model = page.model
    values = model.start(sloped=True)
    state = model.at(values)
    cells = [f"{{restart:{index}}}" for index in range(1, model.size + 1)]
    logit = page.calc("restart_logit", rows.logit_formula(cells), state.logits[:, 0])
    plain = exact.total_formula(page, "{restart_logit}")
    formula = f"{plain}+{penalty_at_logits(page, design, '{restart_logit}')}"
    summary = [page.calc("restart_objective", formula, state.total, array=True)]
    if page.book.is_live:
        summary.append(page.constant("built_objective", float(f"{state.total:.12g}"), "0.0000"))
    columns = [narrow_names(page, page.naming.coefficients), page.constant("restart", values)]
    return [
        [Table(columns, model.size), *lines(*summary)],
        [page.case_table([logit.falling_back_to(None)])],
    ]


def report_lower_peak(page: Page, sheet: Sheet) -> None:
    cells = (f"{{restart:{index}}}" for index in range(1, page.model.size + 1))
    values = Text('&"; "&'.join(cells), min(MAX_LISTED_LENGTH, 9 * page.model.size))
    advice = either(
        RESTART_IS_HIGHER, page.live("restart_at", values=values), page.live("lower_peak")
    )
    is_peak = f"AND({{distance}}<{{near_enough}},{solving.formulas_are_right(page)})"
    solving.say_first(sheet, f"IF({is_peak},{IS_LOWER_PEAK},FALSE)", join(f"{TO_DO} ", advice))


def report_unconfirmed_peak(page: Page, sheets: list[Sheet], fit: Fitted, design: str) -> None:
    """The build's search does not cover edited rows, so extreme ones then cost the tick."""
    formula = f"MAX({build_variance_formula(design)})"
    expected = logit_variance(page.model.matrix, np.asarray(fit.covariance)).max()
    variance = page.calc("max_variance", formula, expected, array=True)
    is_edited = "ABS({restart_objective}-{built_objective})>1E-7+1E-10*ABS({built_objective})"
    test = f"IF({{ready}},AND({is_edited},{{max_variance}}>{MAX_CONCAVE_VARIANCE}),FALSE)"
    unconfirmed = page.calc("unconfirmed", test, False, "General").falling_back_to("FALSE")
    sheets[0].workings.append(lines(*inference.once_ready(page, fit, variance), unconfirmed))
    for sheet in sheets:
        solving.say_first(sheet, "{unconfirmed}", join(f"{TO_DO} ", page.live("unconfirmed_peak")))
