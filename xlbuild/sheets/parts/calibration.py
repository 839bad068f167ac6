"""Predicted against observed in ten groups, and the Hosmer-Lemeshow test."""

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.sheets.page import Page
from xlbuild.sheets.parts import waiting
from xlbuild.sheets.parts.counting import Counting
from xlbuild.sheets.parts.inference import chi_square_p, only_if
from xlbuild.sheets.parts.roc import group_of_score
from xlbuild.stats.classification import order_statistics
from xlbuild.stats.logistic import probability_of
from xlbuild.workbook.description import (
    Axis,
    Block,
    Chart,
    Field,
    Series,
    Sheet,
    Table,
    lines,
)

GROUPS = 10


def describe(page: Page, scores: Floats) -> tuple[Field, Sheet]:
    """A column for the page's rows, and a sheet.

    Tied scores share a group, so some groups may be empty; they count for nothing.
    """
    model = page.model
    top, tops, more_columns = _tops(page, scores)
    places = np.searchsorted(tops[:-1], scores)
    cases, seen, expected = (
        np.bincount(places, column, GROUPS)
        for column in (
            model.rows.trials,
            model.rows.events,
            model.rows.trials * probability_of(scores),
        )
    )
    spread = expected * (1 - expected / cases)
    terms = np.where(spread > 0, (seen - expected) ** 2 / spread, 0)
    degrees = int((cases > 0).sum()) - 2
    counting = Counting(page)
    size = counting.cases_where("{decile}", "{group}")
    total = counting.total_where("{decile}", "{group}", "{probability}")
    variance = "{expected}*(1-{expected}/MAX(1,{group_cases}))"
    term = f"IF({variance}>0,({{seen}}-{{expected}})^2/({variance}),0)"
    table = [
        page.constant("group", np.arange(1, GROUPS + 1)),
        page.calc("group_cases", size, cases, "0"),
        page.calc("seen", "SUMIF({decile},{group},{y})", seen, "0"),
        page.calc("expected", total, expected, "0.00"),
        page.calc("contribution", term, terms),
    ]
    # An empty group borrows the fullest one's point on the chart.
    shown = np.where(cases > 0, np.arange(GROUPS), cases.argmax())
    fullest = (
        "INDEX({%s:all},MATCH(MAX({group_cases:all}),{group_cases:all},0))/MAX({group_cases:all})"
    )
    point = "IF({group_cases}>0,{%s}/{group_cases}," + fullest + ")"
    helpers = [
        page.calc("top", top, tops),
        page.calc("mean_predicted", point % (("expected",) * 2), (expected / cases)[shown]),
        page.calc("share_seen", point % (("seen",) * 2), (seen / cases)[shown]),
    ]
    test = [
        page.calc("hl", "SUM({contribution})", terms.sum()),
        page.calc("hl_df", 'MAX(0,COUNTIF({group_cases},">0")-2)', max(0, degrees), "0"),
        chi_square_p(page, "hl_p", "{hl},{hl_df}", [terms.sum()], [max(1, degrees)], cases.sum()),
    ]
    only_if(page, "{hl_df}>0", degrees > 0, test[2])
    series = [
        Series(page.say("perfect"), "{diagonal}", "{diagonal}", "thin"),
        Series(page.say("groups"), "{mean_predicted}", "{share_seen}", "marker", 0),
    ]
    x, y = (Axis(page.say(name), (0, 1), 0.25) for name in ("mean_predicted", "share_seen"))
    title = page.say("calibration_heading")
    sheet = page.sheet(
        "calibration",
        title=title,
        purpose=page.say("calibration_note"),
        status=waiting.status(page),
        results=[Table(table, GROUPS, "deciles"), *lines(*test)],
        charts=[
            Chart(page.say("calibration_chart"), x, y, series, page.say("calibration_alt_text"))
        ],
        workings=[[Table(helpers, GROUPS, "deciles")], *more_columns],
    )
    decile = group_of_score("top", GROUPS)
    return page.calc("decile", decile, places + 1, "0", page.say("group")), sheet


def _tops(page: Page, scores: Floats) -> tuple[str, Floats, list[list[Block]]]:
    """Each group's highest score. A frequency table is cut as its cases would be."""
    rows = page.model.rows
    if page.model.design.weight is None:
        top = "SMALL({score},1+INT({group}*(ROWS({score})-1)/ROWS({group:all})))"
        return top, order_statistics(scores, GROUPS)[1:], []
    below = (scores < scores[:, None]) @ rows.trials
    column = page.calc("cases_below", "SUMPRODUCT(({score:all}<{score})*{trials:all})", below, "0")
    rank = "INT({group}*(SUM({trials})-1)/ROWS({group:all}))"
    top = f"SMALL({{score}},SUMPRODUCT(--({{cases_below}}<={rank})))"
    ranks = np.arange(1, GROUPS + 1) * (rows.cases - 1) // GROUPS
    tops = np.sort(scores)[(below <= ranks[:, None]).sum(axis=1) - 1]
    return top, tops, [[page.case_table([column])]]
