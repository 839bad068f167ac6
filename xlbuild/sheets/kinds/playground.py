"""The S-curve to play with, and a converter between probability, odds and logit."""

import numpy as np

from xlbuild.sheets.page import Kind, Page
from xlbuild.sheets.parts import rows
from xlbuild.sheets.parts.inference import finite
from xlbuild.stats.logistic import odds_of, probability_of
from xlbuild.workbook.description import (
    Axis,
    Between,
    Block,
    Chart,
    Series,
    Sheet,
    Table,
    heading,
    note,
)

REACH = 10
COEFFICIENTS = Between(-100, 100)


def describe(page: Page) -> list[Sheet]:
    a, b = page.input("b0", -2.0, COEFFICIENTS), page.input("b1", 1.0, COEFFICIENTS)
    x = np.linspace(-REACH, REACH, 101)
    grid = [
        page.constant("x", x, "0.0"),
        page.calc(
            "curve",
            rows.probability_formula("{b0}+{b1}*{x}"),
            probability_of(a.number + b.number * x),
        ),
        page.calc("standard", rows.probability_formula("{x}"), probability_of(x)),
    ]
    middle = finite(-a.numbers / b.numbers)
    summaries = [
        page.calc("midpoint", f"IFERROR(-{{b0}}/{{b1}},{page.dash})", middle),
        page.calc("midpoint_slope", "{b1}/4", b.number / 4),
        page.calc("ratio", "EXP({b1})", np.exp(b.number)),
    ]
    series = [
        Series(page.say("standard"), "{x}", "{standard}", "dashed"),
        Series(page.say("curve"), "{x}", "{curve}", "solid", 0),
    ]
    axes = Axis(page.say("x"), (-REACH, REACH), 2), Axis(page.say("probability"), (0, 1), 0.25)
    sheet = page.sheet(
        headline=[a, b, *summaries],
        results=[*_converters(page), *_ladder(page, a.number, b.number)],
        charts=[Chart(page.say("chart"), *axes, series, page.say("chart_alt_text"))],
        workings=[[Table(grid, len(x))]],
    )
    return [sheet]


def _converters(page: Page) -> list[Block]:
    p = page.input("given_p", 0.8, Between(1e-9, 1 - 1e-9))
    odds = page.input("given_odds", 3.0, Between(1e-9, 1e9))
    logit = page.input("given_logit", -1.0, COEFFICIENTS)
    from_p, from_logit = p.number / (1 - p.number), np.exp(logit.number)
    as_p, as_odds, as_logit = (page.say(name) for name in ("probability", "odds", "logit"))
    conversions = [
        [
            p,
            page.calc("p_odds", "{given_p}/(1-{given_p})", from_p, label=as_odds),
            page.calc("p_logit", "LN({p_odds})", np.log(from_p), label=as_logit),
        ],
        [
            odds,
            page.calc(
                "odds_p",
                "{given_odds}/(1+{given_odds})",
                odds.number / (1 + odds.number),
                label=as_p,
            ),
            page.calc("odds_logit", "LN({given_odds})", np.log(odds.number), label=as_logit),
        ],
        [
            logit,
            page.calc("logit_odds", "EXP({given_logit})", from_logit, label=as_odds),
            page.calc(
                "logit_p",
                "{logit_odds}/(1+{logit_odds})",
                from_logit / (1 + from_logit),
                label=as_p,
            ),
        ],
    ]
    return [heading(page.say("convert_heading")), *(Table(row, 1) for row in conversions)]


def _ladder(page: Page, a: float, b: float) -> list[Block]:
    x = np.arange(-3, 4)
    columns = [
        page.constant("step_x", x),
        page.calc("logit", "{b0}+{b1}*{step_x}", a + b * x),
        page.calc("odds", rows.odds_formula("{logit}"), odds_of(a + b * x)),
        page.calc("probability", "{odds}/(1+{odds})", probability_of(a + b * x)),
    ]
    return [
        heading(page.say("ladder_heading")),
        Table(columns, len(x)),
        note(page.say("ladder_note")),
    ]


KIND = Kind(describe, uses_data=False)
