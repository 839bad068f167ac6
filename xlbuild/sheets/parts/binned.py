"""The mean residual in bins of the fitted probability, against what chance would allow."""

import math

import numpy as np

from xlbuild.arrays import Flags, Floats
from xlbuild.sheets.page import Page
from xlbuild.sheets.parts import waiting
from xlbuild.sheets.parts.counting import Counting
from xlbuild.sheets.parts.cutoff import HAIR
from xlbuild.sheets.parts.inference import only_if
from xlbuild.sheets.parts.ranking import Ranking, probability_axis
from xlbuild.sheets.parts.roc import group_of_score
from xlbuild.workbook.description import (
    Axis,
    Between,
    Chart,
    Field,
    Series,
    Sheet,
    Table,
    note,
)
from xlbuild.workbook.text import either, literal

MOST_BINS = 20
ERRORS = 2  # the band's half-width
ROWS_ARE = "bins"


def describe(page: Page, ranking: Ranking, weights: Floats) -> tuple[Field, Sheet]:
    """A column for the page's rows, and a sheet. Tied cases share a bin, so some may be empty."""
    rows, counting, numbers = page.model.rows, Counting(page), np.arange(1, MOST_BINS + 1)
    usual = min(max(2, math.isqrt(int(rows.cases))), MOST_BINS)
    wanted = page.input("bins", usual, Between(2, MOST_BINS, whole=True))
    rank = f"MIN({{bin}},{{bins}})*{counting.cases}/{{bins}}"
    top, tops = ranking.score_at(rank, np.minimum(numbers, usual) * rows.cases / usual)
    places = np.searchsorted(tops[:-1], ranking.scores)
    expected = rows.trials * page.fit.state.probabilities[:, 1]
    cases, events, fitted, variance = (
        np.bincount(places, column, MOST_BINS)
        for column in (rows.trials, rows.events, expected, weights)
    )
    fitted_sum = counting.total_where("{bin_of_row}", "{bin}", "{probability}")
    spread = f"{ERRORS}*SQRT(SUMIF({{bin_of_row}},{{bin}},{{row_weight}}))/{{bin_cases}}"
    miss, margin = (events - fitted) / cases, ERRORS * np.sqrt(variance) / cases
    means = [
        page.calc("bin_fitted", f"{fitted_sum}/{{bin_cases}}", fitted / cases),
        page.calc("bin_observed", "SUMIF({bin_of_row},{bin},{y})/{bin_cases}", events / cases),
        page.calc("bin_residual", "{bin_observed}-{bin_fitted}", miss),
        page.calc("bin_margin", spread, margin),
    ]
    is_outside = f"ABS({{bin_residual}})>{{bin_margin}}+{HAIR:G}"
    flag = page.calc("bin_flag", either(is_outside, page.say("yes"), "").formula, np.nan, "General")
    chart, points = _chart(page, cases > 0, means[0], means[2], means[3])
    only_if(page, "{bin_cases}>0", True, *means, flag)
    size = page.calc("bin_cases", counting.cases_where("{bin_of_row}", "{bin}"), cases, "#,##0")
    outside = f"SUMPRODUCT(--({{bin_flag}}={literal(page.say('yes'))}))"
    counts = [
        page.calc("bins_used", 'COUNTIF({bin_cases},">0")', (cases > 0).sum(), "0"),
        page.calc("bins_outside", outside, (abs(miss) > margin + HAIR).sum(), "0"),
    ]
    edge = page.calc("bin_top", top, tops)
    formula = group_of_score("bin_top", MOST_BINS)
    bin_of_row = page.calc("bin_of_row", formula, places + 1, "0", page.say("bin"))
    sheet = page.sheet(
        "binned",
        status=waiting.status(page),
        headline=[wanted, *counts],
        results=[Table([page.constant("bin", numbers), size, *means, flag], MOST_BINS, ROWS_ARE)],
        charts=[chart, note(page.say("binned_note"))],
        workings=[[Table([edge, *points], MOST_BINS, ROWS_ARE)]],
    )
    return bin_of_row, sheet


def _chart(
    page: Page, has_cases: Flags, fitted: Field, miss: Field, margin: Field
) -> tuple[Chart, list[Field]]:
    """An empty bin repeats the point before it. The first bin is never empty."""
    shown = np.maximum.accumulate(np.where(has_cases, np.arange(MOST_BINS), 0))
    points = []
    for name, source, sign in (
        ("x", fitted, 1),
        ("y", miss, 1),
        ("high", margin, 1),
        ("low", margin, -1),
    ):
        own = f"{'-' if sign < 0 else ''}{{{source.name}}}"
        formulas = [own, *[f"IF({{bin_cases}}>0,{own},{{bin_{name}:prev}})"] * (MOST_BINS - 1)]
        points.append(
            Field(f"bin_{name}", page.say("plotted"), formulas, sign * source.numbers[shown])
        )
    band = page.say("binned_band")
    series = [
        Series(band, "{bin_x}", "{bin_high}", "thin"),
        Series(band, "{bin_x}", "{bin_low}", "thin", in_legend=False),
        Series(str(miss.label), "{bin_x}", "{bin_y}", "marker", 0),
    ]
    title = page.say("binned_chart")
    chart = Chart(
        title, probability_axis(page, str(fitted.label)), Axis(str(miss.label)), series, title
    )
    return chart, waiting.off_the_chart(*points)
