"""How well the fitted model sorts the cases; then its calibration, and a rival method."""

from typing import NamedTuple

from xlbuild import limits
from xlbuild.arrays import Floats
from xlbuild.model.regression import Model
from xlbuild.sheets.page import FIT, Kind, Page, needs_predictor
from xlbuild.sheets.parts import calibration, discriminant, roc, rows, waiting
from xlbuild.sheets.parts.confusion import calling_columns, confusion
from xlbuild.sheets.parts.cutoff import cutoff_cells
from xlbuild.workbook.description import Field, Sheet, Table, heading, lines, note


class Calls(NamedTuple):
    sheet: Sheet
    matrix: Table
    scores: Floats
    threshold: float


def unsuitable(model: Model) -> str | None:
    if not model.rows.count_once and len(model.rows) > limits.COLUMN_SCAN_ROWS:
        return f"its exact AUC takes at most {limits.COLUMN_SCAN_ROWS:,} rows of grouped data"
    return needs_predictor(model) or discriminant.unsuitable(model)


def describe(page: Page) -> list[Sheet]:
    waiting.until_fit(page)
    sheet, _, scores, threshold = describe_calls(page, rows.data_columns(page))
    group, groups_sheet = calibration.describe(page, scores)
    rival_score, rival_sheet = discriminant.describe(page, threshold)
    assert sheet.rows is not None
    sheet.rows.columns += [group, rival_score]
    return [sheet, groups_sheet, rival_sheet]


def describe_calls(page: Page, data_columns: list[Field]) -> Calls:
    """The cutoff, the confusion matrix and the ROC curve. `data_columns` must include y."""
    cutoff, hair, threshold = cutoff_cells(page)
    logits = page.fit.state.logits[:, 0]
    calls, scores, called = calling_columns(page, "{fit.logit}", logits, threshold.number)
    matrix, rates = confusion(page, called)
    ranking = roc.describe(page, scores, rates["sensitivity"].number, rates["specificity"].number)
    headline = [cutoff, rates.pop("accuracy"), rates.pop("guessing"), ranking.area]
    sheet = page.sheet(
        status=waiting.status(page),
        headline=headline,
        results=[
            heading(page.say("matrix_heading")),
            matrix,
            Table(list(rates.values()), 1),
            note(page.say("rates_note")),
        ],
        charts=[ranking.chart, note(page.say("roc_note"))],
        rows=page.case_table([*data_columns, *calls]),
        workings=[*ranking.workings, lines(hair, threshold)],
    )
    return Calls(sheet, matrix, scores, threshold.number)


KIND = Kind(describe, [FIT], unsuitable, parts=("calibration", "discriminant"))
