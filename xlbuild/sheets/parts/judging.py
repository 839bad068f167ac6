"""One model's calls, ROC curve and log loss, on one part of the rows."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from xlbuild import limits
from xlbuild.sheets.page import Page
from xlbuild.sheets.parts import exact, roc, rows
from xlbuild.sheets.parts.confusion import calling_columns, confusion
from xlbuild.sheets.parts.counting import Counting
from xlbuild.stats.logistic import exact_total
from xlbuild.workbook.description import Block, Field, Table, fields_in, lines
from xlbuild.workbook.scoping import add_suffix


class Judged(NamedTuple):
    suffix: str
    """Ends the names of all its fields."""
    measures: dict[str, Field]
    matrix: Table
    outcome: list[Field]
    """The columns of the events and, if rows count more than once, of their cases."""
    probability: Field
    cases: Table
    ranking: list[list[Block]]

    def workings(self, shown: list[Field]) -> list[list[Block]]:
        """Without the columns that stand elsewhere on the sheet."""
        unseen = [column for column in self.cases.columns if column not in shown]
        cases = replace(self.cases, columns=unseen)
        return [[cases], lines(*self.measures.values()), *self.ranking]


def judge(page: Page, fit: Page, part: str, threshold: float) -> Judged:
    """`fit` is the page with the model's maximum. The sheet must have a cell called threshold."""
    key, fitted = fit.plan.key, fit.fit
    own = replace(page, plan=fit.plan._replace(kind="classify"), is_testing=part == "test")
    model = own.model
    if not model.rows.count_once:
        what = "Rows of grouped data in one part of a holdout"
        limits.enforce(len(model.rows), limits.COLUMN_SCAN_ROWS, what, "Use fewer groups.")
    data, logit = rows.data_columns(own), rows.logit_formula(rows.coefficient_cells(own, f"{key}."))
    calls, scores, called = calling_columns(
        own, logit, model.matrix @ fitted.coefficients, threshold
    )
    matrix, rates = confusion(own, called)
    area, ranking = roc.ranking(own, scores)
    measures = {
        "log_loss": _log_loss(page, own, scores),
        "auc": area,
        "accuracy": rates["accuracy"],
    }
    tables = [one for stack in ranking for one in stack if isinstance(one, Table)]
    outcome = [column for column in data if column.name in ("y", "trials")]
    cases, suffix = own.case_table([*data, *calls]), f"_{part}{fit.plan.number or 0}"
    blocks = [cases, matrix, *tables]
    add_suffix([*(one for block in blocks for one in fields_in(block)), *measures.values()], suffix)
    return Judged(suffix, measures, matrix, outcome, calls[2], cases, ranking)


def _log_loss(page: Page, own: Page, scores: np.ndarray) -> Field:
    """Minus the log likelihood of an average case, in a form that cannot overflow."""
    counting, counts = Counting(own), own.model.rows
    log_total = exact.log_one_plus_odds("{score}")
    formula = f"SUM({log_total}{counting.times}-{{y}}*{{score}})/{counting.cases}"
    loss = -exact_total(scores[:, None], counts.counts) / counts.cases
    return page.calc("log_loss", formula, loss, array=True)
