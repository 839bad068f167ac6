"""Every method in the lesson beside maximum likelihood."""

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.lesson.schema import NUDGES
from xlbuild.model.terms import columns_of
from xlbuild.sheets.kinds.ols1 import nudged_logit
from xlbuild.sheets.page import FIT, Kind, Page, needs_predictor
from xlbuild.sheets.parts import readings, rows, significance
from xlbuild.sheets.parts.counting import Counting
from xlbuild.sheets.parts.curves import Curves
from xlbuild.sheets.parts.cutoff import cutoff_cells, right_calls
from xlbuild.sheets.parts.inference import chi_square_p, fit_status, once_fit, term_names
from xlbuild.workbook.description import (
    Axis,
    Block,
    Chart,
    Field,
    Line,
    Look,
    Series,
    Sheet,
    Table,
    given,
    heading,
    lines,
    note,
)
from xlbuild.workbook.text import Text, either, number

SHORTCUTS = ("ols1", "ols2", "ols3")
TRIED_NUDGES = np.array([0.1, 0.01, 0.001, 0.0001, 0.00001, 0.000001])


def describe(page: Page) -> list[Sheet]:
    methods = [kind for kind in (*FIT, *SHORTCUTS) if kind in page.fitted]
    cutoff, hair, threshold = cutoff_cells(page)
    curves = Curves(page, "fit.")
    curves.cells += [hair, threshold]
    heights = np.array([curves.add(kind, f"{kind}.") for kind in methods])
    curves.add_band()
    gaps = abs(heights - heights[0]).max(axis=(1, 2))
    coefficients = [
        Field(
            f"by_{kind}",
            page.say(f"{kind}.method"),
            rows.coefficient_cells(page, f"{kind}."),
            page.fitted[kind].coefficients,
        )
        for kind in methods
    ]
    scores, p_values = _scores(page, curves, methods, gaps, threshold.number)
    largest = page.calc("largest_gap", "MAX({gap})", gaps.max())
    results: list[Block] = [
        *(
            Line(cell=readings.equation(page, f"{one}.", page.say(f"{one}.method")))
            for one in methods
        ),
        *page.reading("verdict", _verdict(page, methods), Look.LEAD),
        heading(page.say("coefficients_heading")),
        Table([term_names(page), *coefficients], page.model.size),
        heading(page.say("scores_heading")),
        scores,
        *lines(cutoff, largest),
        note(page.say("scores_note")),
        *significance.sections(page, methods, p_values, SHORTCUTS),
    ]
    charts: list[Block] = [curves.chart()]
    if "ols1" in methods:
        blocks, chart = _nudges(page)
        charts += [*blocks, chart]
    sheet = page.sheet(
        status=fit_status(page),
        results=results,
        charts=charts,
        workings=curves.workings(),
    )
    return [sheet]


def _verdict(page: Page, methods: list[str]) -> Text:
    """For the first shortcut: how far it strays, and whether that is significant."""
    row, kind = next((row, kind) for row, kind in enumerate(methods, 1) if kind in SHORTCUTS)
    # Rounded down, so that 100% means every case.
    gap, same = number(f"{{gap:{row}}}", 2), Text(f"INT(ROUND(100*{{agreement:{row}}},6))", 3)
    method, answer = page.say(f"{kind}.method"), significance.short_verdict(page, kind)
    verdict = page.live("verdict", method=method, gap=gap, same=same, answer=answer)
    return either("{fit.ready}", verdict, page.say("verdict_waits"))


def _scores(
    page: Page, curves: Curves, methods: list[str], gaps: Floats, threshold: float
) -> tuple[Table, Floats]:
    model, best = page.model, methods[0]
    states = [page.fitted[kind].state for kind in methods]
    totals = np.array([state.total for state in states])
    ratios = np.maximum(0, 2 * (totals[0] - totals))
    degrees, arguments = [model.size] * len(ratios), f"{{lr}},ROWS({{by_{best}}})"
    p = chi_square_p(page, "lr_p", arguments, ratios, degrees, model.rows.cases)
    p_values = p.numbers
    called = [state.logits[:, 0] >= threshold for state in states]
    tests = [f"{{{kind}.logit}}>={{threshold}}" for kind in methods]
    right = [right_calls(page, *pair, "fit.") for pair in zip(tests, called, strict=True)]
    times, cases = Counting(page, "fit.").times, Counting(page, "fit.").cases
    # Without each *1 the engine would lose the brackets around the two comparisons.
    same = [f"SUMPRODUCT((({test})*1=({tests[0]})*1)*1{times})/{cases}" for test in tests]
    agreement = [model.rows.trials @ (one == called[0]) / model.rows.trials.sum() for one in called]
    last = curves.strands[-1].suffix
    drawn = [f"{{curve_{kind}..curve_{kind}{last}}}" for kind in methods]
    apart = [f"MAX(ABS({one}-{drawn[0]}))" for one in drawn]
    columns = [
        given("", page.say("method"), [page.say(f"{kind}.method") for kind in methods]),
        page.calc("log_likelihood", [f"{{{kind}.log_likelihood}}" for kind in methods], totals),
        page.calc("gap", apart, gaps, array=True),
        *once_fit(
            page,
            page.calc("lr", "MAX(0,2*({log_likelihood:1}-{log_likelihood}))", ratios),
            p,
            page.calc(
                "right", [formula for formula, _ in right], [count for _, count in right], "0"
            ),
            page.calc("agreement", same, agreement, "0.0%"),
        ),
    ]
    return Table(columns, len(methods)), p_values


def _nudges(page: Page) -> tuple[list[Block], Chart]:
    """The slope is proportional to the nudged ln(odds), so no further regression is needed."""
    at, shortcut = columns_of(page.model.terms, page.naming.focus)[0], page.fitted["ols1"]
    tried = page.input("tried_nudge", TRIED_NUDGES, NUDGES, "0.0#######")
    slopes = shortcut.coefficients[at] * nudged_logit(tried.numbers) / nudged_logit(shortcut.nudge)
    stretch = "LN((1-{tried_nudge})/{tried_nudge})/LN((1-{ols1.nudge})/{ols1.nudge})"
    columns = [
        tried,
        page.calc("nudged_slope", f"{{ols1.b{at}}}*{stretch}", slopes),
        page.calc("best_slope", f"{{fit.b{at}}}", page.fit.coefficients[at]),
    ]
    series = [
        Series(page.say("nudged_slope"), "{tried_nudge}", "{nudged_slope}", "linked", 1),
        Series(page.say("best_slope"), "{tried_nudge}", "{best_slope}", "solid", 0),
    ]
    title = page.say("nudge_heading")
    x = Axis(page.say("tried_nudge"), log_base=10)
    blocks: list[Block] = [
        heading(title),
        note(page.say("nudge_note")),
        Table(columns, len(slopes)),
    ]
    return blocks, Chart(
        title, x, Axis(page.say("slope_axis", term=page.naming.terms[at - 1])), series, title
    )


KIND = Kind(describe, [FIT, SHORTCUTS], needs_predictor)
