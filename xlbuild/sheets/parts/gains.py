"""Cumulative gains and lift, by tenths of the cases from the highest score down."""

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.sheets.page import Page
from xlbuild.sheets.parts import waiting
from xlbuild.sheets.parts.counting import Counting
from xlbuild.sheets.parts.ranking import Ranking
from xlbuild.stats.decisions import events_among_top
from xlbuild.workbook.description import (
    Axis,
    Block,
    Chart,
    Field,
    Series,
    Sheet,
    Table,
    given,
    note,
)
from xlbuild.workbook.text import number

DECILES = 10
ROWS_ARE = "deciles"


def describe(page: Page, ranking: Ranking, judged_on: Block) -> Sheet:
    rows, deciles = page.model.rows, np.arange(1, DECILES + 1)
    taken, events = deciles * rows.cases / DECILES, rows.events.sum()
    caught = events_among_top(ranking.scores, rows.counts, taken)
    own = np.diff(caught, prepend=0)
    in_decile = ["{caught}", *["{caught}-{caught:prev}"] * (DECILES - 1)]
    so_far = "{events_above}+{events_tied}*({taken}-{cases_above})/{cases_tied}"
    figures = [
        page.calc("decile_events", in_decile, own, "#,##0.0"),
        page.calc(
            "lift", f"{{decile_events}}/({{events}}/{DECILES})", own / events * DECILES, "0.00"
        ),
        page.calc("caught", so_far, caught, "#,##0.0"),
        page.calc("gain", "{caught}/{events}", caught / events, "0.0%"),
        page.calc("cumulative_lift", "{gain}/{depth}", caught / events * DECILES / deciles, "0.00"),
    ]
    columns = [
        given("", page.say("decile"), [str(decile) for decile in deciles]),
        page.constant("depth", deciles / DECILES, "0%"),
        *figures,
    ]
    charts, points = _charts(page, caught / events, own / events * DECILES)
    text = page.live(
        "gains_reading", gain=number("100*{gain:2}", 1), lift=number("{cumulative_lift:2}", 2)
    )
    return page.sheet(
        "gains",
        status=waiting.status(page),
        results=[
            Table(columns, DECILES, ROWS_ARE),
            *waiting.reading(page, "gains_reading", text),
            note(page.say("gains_note")),
            judged_on,
        ],
        charts=charts,
        workings=[[Table(_edges(page, ranking), DECILES, ROWS_ARE)], points],
    )


def _edges(page: Page, ranking: Ranking) -> list[Field]:
    """The score at which each decile ends, and the cases above that score and on it."""
    rows, counting = page.model.rows, Counting(page)
    taken = np.arange(1, DECILES + 1) * rows.cases / DECILES
    formula, edges = ranking.score_at("{taken}", taken)
    columns = [
        page.constant("decile", np.arange(1, DECILES + 1)),
        page.calc("taken", f"{{decile}}*{{cases}}/{DECILES}", taken),
        page.calc("edge", formula, edges),
    ]
    for side, sign, holds in (("above", ">", np.greater), ("tied", "=", np.equal)):
        test, chosen = f"--({{score}}{sign}{{edge}})", holds(ranking.scores, edges[:, None])
        columns += [
            page.calc(f"cases_{side}", counting.total(test), chosen @ rows.trials, "0"),
            page.calc(f"events_{side}", f"SUMPRODUCT({test},{{y}})", chosen @ rows.events, "0"),
        ]
    return columns


def _charts(page: Page, gains: Floats, lifts: Floats) -> tuple[list[Block], list[Block]]:
    label = page.say("plotted")
    from_zero = ["0", *(f"{{gain:{decile + 1}}}" for decile in range(DECILES))]
    each = [f"{{lift:{decile + 1}}}" for decile in range(DECILES)]
    gain = Field("drawn_gain", label, from_zero, np.append(0, gains))
    lift = Field("drawn_lift", label, each, lifts)
    depth = given("drawn_depth", label, np.arange(DECILES + 1) / DECILES)
    chance = given("chance_lift", label, np.ones(DECILES))
    model, guessing = page.say("the_model"), page.say("at_random")
    of_gains = [
        Series(guessing, "{drawn_depth}", "{drawn_depth}", "thin"),
        Series(model, "{drawn_depth}", "{drawn_gain}", "joined", 0),
    ]
    of_lifts = [
        Series(guessing, "{decile}", "{chance_lift}", "thin"),
        Series(model, "{decile}", "{drawn_lift}", "joined", 0),
    ]
    x, y = (Axis(page.say(name), (0, 1), 0.2, number_format="0%") for name in ("depth", "gain"))
    by_decile = Axis(page.say("decile"), (1, DECILES), 1), Axis(page.say("lift"), (0, None))
    charts: list[Block] = [
        Chart(page.say("gains_chart"), x, y, of_gains, page.say("gains_chart")),
        Chart(page.say("lift_chart"), *by_decile, of_lifts, page.say("lift_chart")),
    ]
    return charts, [Table([depth, gain], DECILES + 1), Table([chance, lift], DECILES)]
