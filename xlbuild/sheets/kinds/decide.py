"""Which cases to act on, given what each outcome costs or gains; then gains and lift."""

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.lesson.schema import CUTOFFS
from xlbuild.sheets.page import FIT, Fault, Kind, Page
from xlbuild.sheets.parts import gains, rows, waiting
from xlbuild.sheets.parts.counting import Counting, binned_without
from xlbuild.sheets.parts.cutoff import HAIR
from xlbuild.sheets.parts.grids import grid
from xlbuild.sheets.parts.inference import only_if
from xlbuild.sheets.parts.payoffs import HAS_CUTOFF, Payoffs
from xlbuild.sheets.parts.ranking import (
    REACHES,
    Ranking,
    prepare,
    probability_axis,
    reach_of,
    unsuitable,
)
from xlbuild.stats.decisions import counts_from
from xlbuild.stats.logistic import probability_of
from xlbuild.workbook.description import (
    OFF_THE_CHART,
    Axis,
    Block,
    Chart,
    Field,
    Series,
    Sheet,
    Table,
    lines,
    note,
)

STEPS = 100
TALLIED = ("cases", "hits")
RULES = ("your", "theory", "best", "all", "none")


def describe(page: Page) -> list[Sheet]:
    if page.model.design.part:
        page = page.on_test_rows()
        page.faults.append(Fault("SUM({y})=0", page.live("no_test_events")))
    waiting.until_fit(page)
    counts, counting, payoffs = page.model.rows, Counting(page), Payoffs(page)
    logit = rows.logit_formula(rows.coefficient_cells(page, "fit."))
    ranking = Ranking(page, logit, from_highest=True)
    chances = probability_of(ranking.scores)
    probability = page.calc("probability", rows.probability_formula("{score}"), chances)
    reach, reached, by_step, tried = _cutoffs_tried(page, payoffs, chances)
    rules, tallies = _rules(page, payoffs, chances, tried)
    totals = [
        page.calc("cases", counting.cases, counts.cases, "0"),
        page.calc("events", "SUM({y})", counts.events.sum(), "0"),
        page.calc("others", "{cases}-{events}", counts.others.sum(), "0"),
    ]
    judged_on = "on_test_rows" if page.is_testing else "on_fitted_rows"
    likeliest = page.calc("likeliest", "MAX({probability})", chances.max())
    chart, points = _chart(page, rules, tried)
    headers = [page.say(name) for name in ("rule", "cutoff", "acted_on", "value", "each")]
    sheet = page.sheet(
        purpose=page.say("purpose_tested" if page.is_testing else "purpose"),
        status=waiting.status(page),
        results=[
            *payoffs.inputs(),
            *grid(headers, [(page.say(f"{rule}_rule"), rules[rule]) for rule in RULES]),
            *page.reading("theory_note", payoffs.theory()),
        ],
        charts=[chart, note(page.say("best_note")), note(page.say(judged_on))],
        rows=page.case_table([*rows.data_columns(page), ranking.score, probability]),
        workings=[
            [page.case_table([reached, *ranking.helpers])],
            lines(*totals, *payoffs.workings(), likeliest, reach, *tallies),
            [Table([*tried, *by_step], STEPS + 1, "cutoffs")],
            *points,
        ],
    )
    return [sheet, gains.describe(page, ranking, note(page.say(judged_on)))]


def _cutoffs_tried(
    page: Page, payoffs: Payoffs, chances: Floats
) -> tuple[Field, Field, list[Field], list[Field]]:
    """The highest cutoff, the last step that each row reaches, its tally, and the steps' table."""
    top, steps = reach_of(chances), np.arange(STEPS + 1)
    reach = "1"
    for one in reversed(REACHES):
        reach = f"IF({{likeliest}}+{HAIR:G}<{one},{one},{reach})"
    last = np.minimum(STEPS - 1, np.floor(STEPS * (chances + HAIR) / top))
    formula = f"MIN({STEPS - 1},INT({STEPS}*({{probability}}+{HAIR:G})/{{reach}}))"
    acted_on = counts_from(last, page.model.rows.counts, steps.astype(float))
    cases, hits = (f'SUMIF({{try:all}},">="&{{try}},{{step_{one}:all}})' for one in TALLIED)
    alarms = "({try_cases}-{try_hits})"
    table = [
        page.constant("try", steps),
        page.calc("try_cutoff", f"{{try}}*{{reach}}/{STEPS}", steps * top / STEPS),
        Field("try_cases", page.say("acted_on"), cases, acted_on.sum(axis=1), "0"),
        page.calc("try_hits", hits, acted_on[:, 1], "0"),
        payoffs.total("try_value", page.say("value"), "{try_hits}", alarms, acted_on),
    ]
    reached = page.calc("reached", formula, last, "0")
    return page.calc("reach", reach, top), reached, _by_step(page, last), table


def _by_step(page: Page, last: Floats) -> list[Field]:
    """FREQUENCY reads the rows once for all the steps, but cannot weigh them."""
    counts = page.model.rows
    formulas = ["FREQUENCY({reached},{try})", binned_without("(1-{y})", "{reached}", "{try}")]
    if not counts.count_once:
        formulas = [f"SUMIF({{reached}},{{try}},{one})" for one in ("{trials}", "{y}")]
    tallies = (
        np.bincount(last.astype(int), one, STEPS + 1) for one in (counts.trials, counts.events)
    )
    return [
        page.calc(f"step_{name}", formula, tally, "0", array=counts.count_once)
        for name, formula, tally in zip(TALLIED, formulas, tallies, strict=True)
    ]


def _rules(
    page: Page, payoffs: Payoffs, chances: Floats, tried: list[Field]
) -> tuple[dict[str, list[Field]], list[Field]]:
    """Each rule's row of the table, and the workings."""
    counts, say = page.model.rows.counts, page.say
    cutoffs = {
        "your": page.input("cutoff", page.settings.cutoff, CUTOFFS),
        "theory": page.calc("theory_cutoff", payoffs.cutoff_formula, payoffs.cutoff, "0.000"),
    }
    formulas, acted_on = {}, {"all": counts.sum(axis=0), "none": np.zeros(2)}
    for rule, cutoff in cutoffs.items():
        test = f"--({{probability}}+{HAIR:G}>={{{cutoff.name}}})"
        formulas[rule] = Counting(page).total(test), f"SUMPRODUCT({test},{{y}})"
        acted_on[rule] = (chances + HAIR >= cutoff.number) @ counts
    in_theory = payoffs.total("", "", "", "", acted_on["theory"]).number
    cutoffs["best"], formulas["best"], acted_on["best"], workings = _best(
        page, payoffs, tried, in_theory, acted_on["theory"]
    )
    formulas |= {"all": ("{cases}", "{events}"), "none": ("0", "0")}
    rules = {}
    for rule in RULES:
        label = {key: f"{say(f'{rule}_rule')}: {say(key)}" for key in ("acted_on", "value", "each")}
        own, hits = acted_on[rule], f"{{{rule}_hits}}"
        cases = Field(f"{rule}_cases", label["acted_on"], formulas[rule][0], own.sum(), "#,##0")
        workings.append(Field(f"{rule}_hits", say("try_hits"), formulas[rule][1], own[1], "0"))
        alarms = f"({{{rule}_cases}}-{hits})"
        value = payoffs.total(f"{rule}_value", label["value"], hits, alarms, own)
        each = f"{{{rule}_value}}/{{cases}}"
        figures = [
            cases,
            value,
            Field(f"{rule}_each", label["each"], each, value.number / counts.sum(), "#,##0.000"),
        ]
        if rule == "theory":
            only_if(page, HAS_CUTOFF, payoffs.cutoff > 0, *figures, workings[-1])
        rules[rule] = [cutoffs.get(rule) or Field("", formula=page.dash), *figures]
    return rules, workings


def _best(
    page: Page, payoffs: Payoffs, tried: list[Field], in_theory: float, by_theory: Floats
) -> tuple[Field, tuple[str, str], Floats, list[Field]]:
    """The lowest of the best steps, unless the theory's cutoff does as well."""
    _, cutoffs, cases, hits, values = (column.numbers for column in tried)
    enough = values.max() - payoffs.slack
    step = int(np.argmax(values >= enough))
    theory_wins = bool(payoffs.cutoff > 0 and in_theory >= enough)
    limit = "MAX({try_value})-{slack}"
    first = f"1+MIN(IF({{try_value}}>={limit},{{try}},{STEPS}))"
    workings = [
        page.calc("best_try", first, step + 1, "0", array=True),
        page.calc(
            "theory_wins",
            f"IF({HAS_CUTOFF},{{theory_value}}>={limit},FALSE)",
            theory_wins,
            "General",
        ),
    ]
    chosen = "IF({theory_wins},{theory_%s},INDEX({try_%s},{best_try}))"
    cutoff, *counts = (chosen % (name, name) for name in ("cutoff", "cases", "hits"))
    best = page.calc(
        "best_cutoff", cutoff, payoffs.cutoff if theory_wins else cutoffs[step], "0.000"
    )
    acted_on = by_theory if theory_wins else np.array([cases[step] - hits[step], hits[step]])
    return best, (counts[0], counts[1]), acted_on, workings


def _chart(
    page: Page, rules: dict[str, list[Field]], tried: list[Field]
) -> tuple[Chart, list[list[Block]]]:
    def copy(source: Field) -> Field:
        formula, name = f"{{{source.name}}}", f"drawn_{source.name}"
        return Field(name, page.say("plotted"), formula, source.expect, noise=source.noise)

    off = OFF_THE_CHART
    curve = [copy(tried[1]), copy(tried[-1])]
    best = waiting.off_the_chart(copy(rules["best"][0]), copy(rules["best"][2]))
    # With no cutoff in theory, its line moves off the axis.
    at = np.nan_to_num(rules["theory"][0].number, nan=off)
    ends = ["MIN({drawn_try_value})", "MAX({drawn_try_value},{drawn_best_value})"]
    values = np.append(curve[1].numbers, best[1].numbers)
    upright = [
        Field("theory_x", page.say("plotted"), f"IF({HAS_CUTOFF},{{theory_cutoff}},{off})", at),
        Field("theory_y", page.say("plotted"), ends, [curve[1].numbers.min(), values.max()]),
    ]
    series = [
        Series(page.say("value"), "{drawn_try_cutoff}", "{drawn_try_value}", "solid", 0),
        Series(page.say("theory_rule"), "{theory_x}", "{theory_y}", "dashed", 2),
        Series(page.say("best_rule"), "{drawn_best_cutoff}", "{drawn_best_value}", "marker", 1),
    ]
    x = probability_axis(page, page.say("cutoff_axis"))
    chart = Chart(page.say("chart"), x, Axis(page.say("value")), series, page.say("chart"))
    return chart, [[Table(curve, STEPS + 1, "cutoffs")], [Table(best, 1), Table(upright, 2)]]


KIND = Kind(describe, [FIT], unsuitable, prepare, parts=("gains",))
