"""A logistic curve from a straight line's midpoint and slope: our reading of Schield's OLS3."""

import numpy as np

from xlbuild.sheets.kinds import linear
from xlbuild.sheets.page import Kind, Page, sentence
from xlbuild.sheets.parts import rows, shortcut
from xlbuild.workbook.description import Between, Field, Line, Sheet, heading, lines, note
from xlbuild.workbook.text import either


def describe(page: Page) -> list[Sheet]:
    choice = page.input(
        "choice", 1 if page.settings.line == "means" else 2, Between(1, 2, whole=True)
    )
    intercept, slope = linear.straight_lines(page.model)[int(choice.number) - 1]
    middle = (0.5 - intercept) / slope
    b = np.array([-4 * slope * middle, 4 * slope])
    estimates = [
        page.calc("line_midpoint", "INDEX({linear.line_midpoint},{choice})", middle),
        page.calc("line_slope", "INDEX({linear.line_slope},{choice})", slope),
    ]
    curves = shortcut.record(page, b)
    height = "0.5+{line_slope}*({grid_x}-{line_midpoint})"
    tangent = Field("curve_line", page.say("line"), height, curves.matrix @ [intercept, slope])
    curves.draw(tangent, "thin", None)
    chosen = either("{choice}=1", page.say("linear.means"), page.say("linear.least_squares"))
    formulas = ["-{b1}*{line_midpoint}", "4*{line_slope}"]
    sheet = shortcut.shortcut_sheet(
        page,
        curves,
        [],
        [
            heading(page.say("recipe_heading")),
            Line(
                cell=sentence("chosen", page.live("chosen", line=chosen, sheet=page.tab("linear")))
            ),
            *lines(*estimates),
            note(page.say("recipe")),
        ],
        can_overshoot=True,
        headline=[choice, *rows.coefficient_fields(page, formulas, b)],
    )
    return [sheet]


KIND = Kind(describe, [("linear",)], linear.unsuitable)
