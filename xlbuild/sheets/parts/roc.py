"""The ROC curve and the exact area under it, from the classify sheet's scores.

A short table is counted in the plain way, every case against every cutoff and every other case. A
long one is counted by FREQUENCY, which gives the same numbers without that many comparisons.
"""

import math
from typing import NamedTuple

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.sheets.page import Page
from xlbuild.sheets.parts.counting import binned_without
from xlbuild.sheets.parts.inference import only_if
from xlbuild.stats.classification import area_under_roc, order_statistics
from xlbuild.workbook.description import Axis, Block, Chart, Field, Look, Series, Table, given

SCORE_DECIMALS = 9  # so that rounding error cannot break a tie
LEAST_SHARE = "1E-13"  # of an outlier's huge score, from which half a step would take nothing
SHORT_TABLE, CUTS_IF_LONG = 400, 50


class Roc(NamedTuple):
    area: Field
    chart: Chart
    workings: list[list[Block]]


def describe(page: Page, scores: Floats, sensitivity: float, specificity: float) -> Roc:
    area, workings = ranking(page, scores)
    axes, chance, diagonal = roc_axes(page)
    here = page.calc("cutoff_x", "1-{specificity}", 1 - specificity, label=page.say("false_alarms"))
    height = page.calc("cutoff_y", "{sensitivity}", sensitivity, label=page.say("hits"))
    series = [
        chance,
        Series(page.say("roc_curve"), "{false_alarms}", "{hits}", "solid", 0),
        Series(page.say("your_cutoff"), "{cutoff_x}", "{cutoff_y}", "marker", 1),
    ]
    chart = Chart(page.say("roc_heading"), *axes, series, page.say("roc_alt_text"))
    return Roc(area, chart, [*workings, [diagonal, Table([here, height], 1)]])


def ranking(page: Page, scores: Floats) -> tuple[Field, list[list[Block]]]:
    """The area, and the workings, which hold the curve as false_alarms and hits."""
    most_rows = len(scores) + page.book.room
    is_long = most_rows > SHORT_TABLE
    by_frequency = is_long and page.model.rows.count_once
    curve = _curve(page, scores, CUTS_IF_LONG if is_long else most_rows - 1, by_frequency)
    pairs = "SUM((1+SIGN({score}-TRANSPOSE({score})))/2*{y}*TRANSPOSE({others}))"
    pairs, stacks = _pairs_by_block(page, scores) if by_frequency else (pairs, [])
    area = area_under_roc(scores, page.model.rows.counts)
    formula = f"{pairs}/({{total:1}}*{{total:2}})"
    auc = page.calc("auc", formula, area, array=True)
    if by_frequency:
        only_if(page, "{keeps_order}", True, auc)
    return auc, [[curve], *stacks]


def group_of_score(tops: str, groups: int) -> str:
    """From a column with each group's highest score."""
    return f"1+SUMPRODUCT(--({{{tops}:1-{groups - 1}}}<{{score}}))"


def roc_axes(page: Page) -> tuple[tuple[Axis, Axis], Series, Table]:
    """Also the line of mere guessing, and its workings."""
    x, y = (Axis(page.say(name), (0, 1), 0.25) for name in ("false_alarms", "hits"))
    chance = Series(page.say("chance"), "{diagonal}", "{diagonal}", "thin")
    return (x, y), chance, Table([page.constant("diagonal", np.array([0, 1]))], 2)


def _curve(page: Page, scores: Floats, parts: int, by_frequency: bool) -> Table:
    """The share of each group above each cut, starting from a cut below every score."""
    cuts = np.append(scores.min() - 1, order_statistics(scores, parts))
    rank = "1+INT(({roc_point}-1)*(ROWS({score})-1)/(ROWS({roc_point:all})-2))"
    cut = f"SMALL({{score}},{rank})"
    if by_frequency:
        # Programs differ on which of several equal cuts FREQUENCY counts under.
        cut += "+{half_step}*{roc_point}/ROWS({roc_point:all})"
    columns = [
        page.constant("roc_point", np.arange(len(cuts))),
        page.calc("roc_cut", f"IF({{roc_point}}=0,MIN({{score}})-1,{cut})", cuts),
    ]
    sides = (("false_alarms", "other", "others", 2), ("hits", "event", "y", 1))
    for (name, who, cases, row), counts in zip(sides, page.model.rows.counts.T, strict=True):
        between = np.bincount(np.searchsorted(cuts, scores), counts, len(cuts))
        above = f"SUMPRODUCT(--({{score}}>{{roc_cut}}),{{{cases}}})"
        if by_frequency:
            formula = binned_without(f"(1-{{{cases}}})", "{score}", "{roc_cut}")
            columns.append(page.calc(f"{who}_between", formula, between, "0", array=True))
            above = f"SUMPRODUCT(--({{roc_cut:all}}>{{roc_cut}}),{{{who}_between:all}})"
        columns.append(
            page.calc(name, f"{above}/{{total:{row}}}", 1 - between.cumsum() / counts.sum())
        )
    return Table(columns, len(cuts))


def _probe(page: Page) -> list[Block]:
    """Gnumeric's FREQUENCY sorts its bins, which would give a wrong area. This shows that up."""
    probe = given("probe", page.say("keeps_order"), np.array([2, 1, 0]), Look.DATA)
    test = "SUM(FREQUENCY({probe:2-3},{probe:1-2})*{probe})=2"
    keeps_order = page.calc("keeps_order", test, True, "General", array=True)
    return [Table([probe], 3), Table([keeps_order.falling_back_to(None)], 1)]


def _pairs_by_block(page: Page, scores: Floats) -> tuple[str, list[list[Block]]]:
    """For a block of rows, FREQUENCY says how many cases fall just below each score, and a small
    matrix says how many of the block's events lie at or above it. Doing that with the ties and
    without them, and taking the mean, counts each tie as half. Pairs of two events then come off.
    """
    ordered, room = np.sort(scores), page.book.room
    below = (ordered.searchsorted(scores, "left") + ordered.searchsorted(scores, "right")) / 2
    firsts = np.arange(0, len(scores) + room - 1, 3 * math.isqrt(len(scores) + room))
    formulas = []
    for first, end in zip(firsts, [*firsts[1:], len(scores) + room], strict=True):
        # A row that is out of use holds no number, and so counts as no event.
        own, y = (f"IFERROR({{{name}:{first + 1}-{end}}}*1,0)" for name in ("score", "y"))
        just_under = f"{own}-{{half_step}}-ABS({own})*{LEAST_SHARE}"
        counts = f"FREQUENCY({{score}},{own})+FREQUENCY({{score}},{just_under})"
        # SIGN, since the engine compares arrays ten times as slowly as it subtracts them.
        events_above = f"(MMULT(SIGN(TRANSPOSE({own})-({just_under})),{y})+SUM({y}))/2"
        formulas.append(f"SUM(IFERROR(({counts})*{events_above},0))/2")
    pairs = np.add.reduceat(np.pad(page.model.rows.events * below, (0, room)), firsts)
    in_blocks = page.calc("block_pairs", formulas, pairs, "0.0", array=True)
    blocks: list[Block] = [
        Table(only_if(page, "{keeps_order}", True, in_blocks), len(firsts)),
        *_probe(page),
        Table([page.constant("half_step", 10.0**-SCORE_DECIMALS / 2)], 1),
    ]
    return "(SUM({block_pairs})-{total:1}^2/2)", [blocks]
