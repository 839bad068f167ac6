"""Whether the data can carry the model: variance inflation, and events for each coefficient."""

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.sheets.page import Page
from xlbuild.sheets.parts import forest, waiting
from xlbuild.sheets.parts.counting import Counting
from xlbuild.sheets.parts.inference import term_names
from xlbuild.stats.influence import inflation_factors
from xlbuild.workbook.description import (
    Axis,
    Block,
    Series,
    Sheet,
    Table,
    given,
    heading,
    lines,
    note,
)
from xlbuild.workbook.text import either

ENOUGH_EVENTS, HIGH_VIF = 10, 5


def describe(page: Page, weights: Floats) -> Sheet:
    model, labels = page.model, page.naming.terms
    factors = inflation_factors(model.matrix, weights) if page.fit.ready else np.ones(len(labels))
    vif = page.calc("vif", [_factor(at + 2) for at in range(len(labels))], factors, "0.00")
    widened = page.calc("widened", "SQRT({vif})", np.sqrt(factors), "0.00")
    ones = page.constant("no_overlap", np.ones(len(labels)))
    title = page.say("inflation_chart")
    scale = forest.Scale(Axis(page.say("vif"), (0, None)), 1, page.say("no_overlap"))
    bars = forest.by_row(labels, vif, ones, vif)
    chart, points = forest.interval_chart(page, title, bars, [page.say("vif")], scale)
    mark = Series(page.say("high_vif", high=HIGH_VIF), "{high_vif}", "{no_effect_y}", "dashed", 1)
    chart.series.append(mark)
    points.append(Table([given("high_vif", mark.name, np.full(3, HIGH_VIF))], 3))
    notes = ["vif_note" if len(labels) > 1 else "vif_alone"]
    if len(model.terms) > len(model.predictors):
        notes.append("vif_families")
    return page.sheet(
        "inflation",
        status=waiting.status(page),
        results=[
            *_events(page),
            heading(page.say("vif_heading")),
            Table([term_names(page, labels), vif, widened], len(labels)),
            *(note(page.say(key)) for key in notes),
        ],
        charts=[chart, note(page.say("vif_kind"))],
        workings=[points, [Table([ones], len(labels))]],
    )


def _factor(at: int) -> str:
    """A coefficient's variance, over what it would be with the intercept alone beside it."""
    own, shared, first = (
        f"{{fit.information1_1:{cell}}}" for cell in (f"{at},{at}", f"1,{at}", "1,1")
    )
    return f"{{fit.covariance:{at},{at}}}*({own}-{shared}^2/{first})"


def _events(page: Page) -> list[Block]:
    rarer, slopes = page.model.rows.counts.sum(axis=0).min(), len(page.model.terms)
    cells = [
        page.calc("rarer", f"MIN(SUM({{y}}),{Counting(page).cases}-SUM({{y}}))", rarer, "#,##0"),
        page.calc("slopes", "ROWS({no_overlap})", slopes, "0"),
        page.calc("events_per_coefficient", "{rarer}/{slopes}", rarer / slopes, "#,##0.0"),
    ]
    few, enough = (page.say(key, least=ENOUGH_EVENTS) for key in ("few_events", "enough_events"))
    verdict = either(f"{{events_per_coefficient}}<{ENOUGH_EVENTS}", few, enough)
    return [*lines(*cells), *page.reading("events_reading", verdict)]
