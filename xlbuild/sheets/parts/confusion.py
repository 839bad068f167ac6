"""The confusion matrix and its rates, over a column called y."""

import numpy as np

from xlbuild.arrays import Flags, Floats
from xlbuild.sheets.page import Page
from xlbuild.sheets.parts import roc, rows
from xlbuild.sheets.parts.counting import Counting
from xlbuild.sheets.parts.inference import finite
from xlbuild.stats.logistic import probability_of
from xlbuild.workbook.description import Field, Table, given


def calling_columns(
    page: Page, logit: str, logits: Floats, threshold: float
) -> tuple[list[Field], Floats, Flags]:
    """From a formula for the logit to each row's call; then the scores, and the calls."""
    scores = logits.round(roc.SCORE_DECIMALS)
    called = scores >= threshold
    columns = [
        page.calc("others", Counting(page).others, page.model.rows.others, "0"),
        page.calc("score", f"ROUND({logit},{roc.SCORE_DECIMALS})", scores, label=page.say("logit")),
        page.calc("probability", rows.probability_formula("{score}"), probability_of(scores)),
        page.calc("called", "IF({score}>={threshold},1,0)", called, "0"),
    ]
    return columns, scores, called


def confusion(page: Page, called: Flags) -> tuple[Table, dict[str, Field]]:
    others, events = page.model.rows.counts.T
    hits, alarms, cases = events @ called, others @ called, page.model.rows.cases
    misses, passes = events.sum() - hits, others.sum() - alarms
    actual = [page.say("actual_event"), page.say("actual_other")]
    flagged = ["SUMPRODUCT({called},{y})", "SUMPRODUCT({called},{others})"]
    matrix = [
        given("", " ", actual),
        page.calc("called_event", flagged, [hits, alarms], "0"),
        page.calc("called_other", "{total}-{called_event}", [misses, passes], "0"),
        page.calc("total", ["SUM({y})", "SUM({others})"], [events.sum(), others.sum()], "0"),
    ]
    precision = f"IFERROR({{called_event:1}}/SUM({{called_event}}),{page.dash})"
    rates = {
        "accuracy": ("({called_event:1}+{called_other:2})/SUM({total})", (hits + passes) / cases),
        "guessing": ("MAX({total})/SUM({total})", max(events.sum(), others.sum()) / cases),
        "sensitivity": ("{called_event:1}/{total:1}", hits / events.sum()),
        "specificity": ("{called_other:2}/{total:2}", passes / others.sum()),
        "precision": (precision, finite(np.asarray(hits / (hits + alarms)))),
        "f1": (
            "2*{called_event:1}/(SUM({called_event})+{total:1})",
            2 * hits / (hits + alarms + events.sum()),
        ),
    }
    fields = {name: page.calc(name, *rate, "0.0%") for name, rate in rates.items()}
    fields["f1"].number_format = "0.000"
    return Table(matrix, 2), fields
