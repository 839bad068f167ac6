"""Odds ratio, risk ratio and risk difference for the same changes, and why they part ways."""

import numpy as np

from xlbuild.sheets.page import Page
from xlbuild.sheets.parts import rows, stepped, waiting
from xlbuild.sheets.parts.inference import RATIO
from xlbuild.stats.logistic import odds_of, probability_of
from xlbuild.workbook.description import (
    Axis,
    Block,
    Chart,
    Field,
    Look,
    OneOf,
    Series,
    Sheet,
    Table,
    given,
    heading,
    lines,
    note,
)

RISKS = np.array([0.01, 0.1, 0.5, 0.9])
CURVE = np.linspace(0, 1, 51)


def describe(page: Page, steps: stepped.Stepped) -> Sheet:
    before = probability_of(steps.logits_before)
    after = probability_of(steps.logits_before + steps.log_ratios)
    moved = rows.probability_formula("{logit_before}+{estimate_step}")
    for_the_case = [
        page.calc("risk_before", rows.probability_formula("{logit_before}"), before),
        page.calc("risk_after", moved, after),
        page.calc(
            "odds_ratio", rows.odds_formula("{estimate_step}"), odds_of(steps.log_ratios), RATIO
        ),
        page.calc("risk_ratio", "{risk_after}/{risk_before}", after / before, RATIO),
        page.calc("risk_difference", "{risk_after}-{risk_before}", after - before),
    ]
    names = given("change_names", page.say("change"), steps.labels)
    pick = page.input("pick", steps.labels[0], OneOf("{change_names}"), "@")
    pick.prose = max(map(len, steps.labels))
    ratio = float(odds_of(steps.log_ratios[0]))
    chosen = page.calc(
        "picked_ratio", "SUMPRODUCT(({change_names}={pick})*{odds_ratio})", ratio, RATIO
    )
    chart, points = _chart(page, ratio)
    table = Table(
        [given("", page.say("change"), steps.labels), *for_the_case], len(before), stepped.ROWS_ARE
    )
    return page.sheet(
        "measures",
        purpose=page.say("measures_purpose", sheet=steps.sheet.name),
        status=waiting.status(page),
        results=[
            table,
            heading(page.say("risks_heading")),
            *lines(pick),
            _at_other_risks(page, ratio),
        ],
        charts=[chart, note(page.say("measures_note"))],
        workings=[[Table([names], len(before)), *lines(chosen)], points],
    )


def _risk_ratio(risk: str) -> str:
    return f"{{picked_ratio}}/(1-{risk}+{risk}*{{picked_ratio}})"


def _at_other_risks(page: Page, ratio: float) -> Table:
    after = probability_of(np.log(ratio * RISKS / (1 - RISKS)))
    columns = [
        Field("other_after", page.say("risk_after"), "{other_risk}*{other_risk_ratio}", after),
        Field("other_odds_ratio", page.say("odds_ratio"), "{picked_ratio}", ratio, RATIO),
        Field(
            "other_risk_ratio",
            page.say("risk_ratio"),
            _risk_ratio("{other_risk}"),
            after / RISKS,
            RATIO,
        ),
        Field(
            "other_difference",
            page.say("risk_difference"),
            "{other_after}-{other_risk}",
            after - RISKS,
        ),
    ]
    risks = given("other_risk", page.say("risk_before"), RISKS, Look.DATA, "0.00")
    return Table([risks, *columns], len(RISKS))


def _chart(page: Page, ratio: float) -> tuple[Chart, list[Block]]:
    names = page.say("odds_ratio"), page.say("risk_ratio")
    curves = [
        Field("curve_odds", names[0], "{picked_ratio}", ratio),
        Field(
            "curve_risk", names[1], _risk_ratio("{curve_x}"), ratio / (1 - CURVE + CURVE * ratio)
        ),
    ]
    series = [
        Series(page.say("no_effect"), "{curve_x}", "{curve_one}", "thin"),
        Series(names[0], "{curve_x}", "{curve_odds}", "dashed", 1),
        Series(names[1], "{curve_x}", "{curve_risk}", "solid", 0),
    ]
    x, y = Axis(page.say("risk_before"), (0, 1), 0.25), Axis(page.say("ratio_axis"), (0, None))
    fixed = [
        given("curve_x", x.title, CURVE),
        given("curve_one", page.say("no_effect"), np.ones(len(CURVE))),
    ]
    title = page.say("measures_chart")
    return Chart(title, x, y, series, title), [Table([*fixed, *curves], len(CURVE))]
