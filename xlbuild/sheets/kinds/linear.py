"""Why a straight line won't do."""

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.model.regression import Model
from xlbuild.sheets.page import FIT, Kind, Page, needs_one_number
from xlbuild.sheets.parts import inference, rows, shortcut
from xlbuild.sheets.parts.counting import Counting
from xlbuild.sheets.parts.curves import Curves
from xlbuild.stats.classification import group_means
from xlbuild.stats.least_squares import fit_two_values
from xlbuild.workbook.description import Axis, Field, Series, Sheet, Table, given, heading, note
from xlbuild.workbook.text import Text

LINES = ("means", "least_squares")


def unsuitable(model: Model) -> str | None:
    if reason := needs_one_number(model):
        return reason
    low, high = group_means(model.matrix[:, 1:], model.rows.counts)[:, 0]
    level = abs(high - low) < 1e-6 * model.matrix[:, 1].std()
    return "the two groups have the same mean, so no line joins them" if level else None


def straight_lines(model: Model) -> Floats:
    """The intercept and slope of each of LINES."""
    low, high = group_means(model.matrix[:, 1:], model.rows.counts)[:, 0]
    fitted = fit_two_values(model.matrix, model.rows.counts, 0, 1).coefficients
    return np.array([[-low / (high - low), 1 / (high - low)], fitted])


def describe(page: Page) -> list[Sheet]:
    model, times = page.model, Counting(page).times
    both = straight_lines(model)
    predictions = model.matrix @ both.T
    below, above = (
        model.rows.trials @ beyond
        for beyond in (predictions.round(9) < 0, predictions.round(9) > 1)
    )
    names = [page.say(line) for line in LINES]
    others = Counting(page).others
    means = [f"SUMPRODUCT({who}*{{x1}})/SUMPRODUCT({who}*1)" for who in (others, "{y}")]
    groups = [
        given("", page.say("group"), [page.say("other_outcome"), page.say("event_outcome")]),
        page.calc("group_mean", means, group_means(model.matrix[:, 1:], model.rows.counts)),
        page.constant("group_y", np.array([0, 1])),
    ]
    slopes = ["1/({group_mean:2}-{group_mean:1})", "{b1}"]
    summary = [
        given("", page.say("line"), names),
        page.calc("line_intercept", ["-{group_mean:1}*{line_slope}", "{b0}"], both[:, 0]),
        page.calc("line_slope", slopes, both[:, 1]),
        page.calc(
            "line_midpoint", "(0.5-{line_intercept})/{line_slope}", (0.5 - both[:, 0]) / both[:, 1]
        ),
        page.calc("below", [f"SUMPRODUCT(({{{one}}}<0)*1{times})" for one in LINES], below, "0"),
        page.calc("above", [f"SUMPRODUCT(({{{one}}}>1)*1{times})" for one in LINES], above, "0"),
    ]
    curves, columns = Curves(page), []
    for at, (line, name) in enumerate(zip(LINES, names, strict=True)):
        height = f"{{line_intercept:{at + 1}}}+{{line_slope:{at + 1}}}*"
        columns.append(Field(line, name, f"ROUND({height}{{x1}},9)", predictions[:, at]))
        drawn = Field(f"curve_{line}", name, height + "{grid_x}", curves.matrix @ both[at])
        cells = [f"{{line_intercept:{at + 1}}}", f"{{line_slope:{at + 1}}}"]
        equation = curves.equation(cells, "line_equation")
        curves.draw(drawn, "dashed" if at else "dotted", 1 if at else 2, equation=equation)
    curves.add_fit()
    outside = page.calc("outside", "{below:2}+{above:2}", below[1] + above[1], "0")
    verdict = page.live("verdict", count=Text("{outside}", 4), cases=Text(Counting(page).cases, 4))
    mean_points = Series(page.say("group_means"), "{group_mean}", "{group_y}", "marker", 2)
    sheet = page.sheet(
        headline=[*_least_squares(page, both[1]), outside],
        status=inference.fit_status(page, "linear.waiting"),
        rows=page.case_table([*rows.data_columns(page), *columns]),
        charts=[curves.chart([mean_points], Axis(page.say("probability"), (-0.5, 1.5), 0.5))],
        results=[
            heading(page.say("groups_heading")),
            Table(groups, 2),
            heading(page.say("lines_heading")),
            Table(summary, 2),
            *page.reading("verdict", verdict),
            note(page.say("moral")),
        ],
        workings=curves.workings(),
    )
    return [sheet]


def _least_squares(page: Page, b: Floats) -> list[Field]:
    model = page.model
    line, r_squared = ("INTERCEPT({y},{x1})", "SLOPE({y},{x1})"), "RSQ({y},{x1})"
    if not model.rows.count_once:
        # From the counts: by way of the shares, LibreOffice's threads give a wrong slope.
        line = shortcut.weighted_line("{x1}", "{trials}", "{y}")
        r_squared = "{b1}*({group_mean:2}-{group_mean:1})"
    explained = fit_two_values(model.matrix, model.rows.counts, 0, 1).r_squared
    return [
        Field("b0", page.say("ls_intercept"), line[0], b[0]),
        Field("b1", page.say("ls_slope"), line[1], b[1]),
        page.calc("r_squared", r_squared, explained),
    ]


KIND = Kind(describe, [FIT], unsuitable)
