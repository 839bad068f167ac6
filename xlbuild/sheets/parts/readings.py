"""A fitted model read out: its equation, its midpoint, and its coefficients in raw units."""

import re
from collections.abc import Sequence

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.model.variables import Variable
from xlbuild.sheets.page import Page, sentence
from xlbuild.sheets.parts.inference import finite, term_names
from xlbuild.sheets.parts.rows import coefficient_cells
from xlbuild.workbook.description import Block, Field, Table, heading, lines, note
from xlbuild.workbook.sums import weighted_sum
from xlbuild.workbook.text import Text, either, join, number, plus, unless_error

MOST_SPELLED_TERMS = 8
LEVEL_RISE = 1e-7  # a line that rises less than this across the data has no midpoint


def spelled_sum(
    cells: Sequence[str], labels: Sequence[str], most: int = MOST_SPELLED_TERMS
) -> Text:
    """An intercept, and each slope times its term."""
    parts: list[str | Text] = [either(f"{cells[0]}<0", "−", ""), number(f"ABS({cells[0]})", 4)]
    for slope, label in zip(cells[1 : most + 1], labels, strict=False):
        named = f"[{label}]" if _needs_brackets(label) else label
        parts += [either(f"{slope}<0", " − ", " + "), number(f"ABS({slope})", 4), f" × {named}"]
    return join(*parts, " + …" if len(labels) > most else "")


def _needs_brackets(label: str) -> bool:
    outside = re.sub(r"\([^()]*\)|\[[^][]*\]", "", label)
    return any(sign in outside for sign in "=−+")


def equation(page: Page, sheet: str = "", method: str = "") -> Field:
    """Of this page's coefficients, or of another's under the name of its method."""
    text = page.live("equation", sum=spelled_sum(coefficient_cells(page, sheet), page.naming.terms))
    named = join(f"{method}: ", text) if method else text
    name = f"equation_{sheet.rstrip('.')}" if sheet else "equation"
    return sentence(name, unless_error(named, page.say("not_yet")))


def original_units(
    page: Page,
    cells: list[str],
    b: Floats,
    labels: list[str] | None = None,
    leading: Sequence[str] = (),
) -> list[Block]:
    """Nothing, unless some column was given a round unit or origin.

    `leading` names the coefficients before the slopes, if that is not just the intercept.
    """
    model = page.model
    if not any(factor.is_rescaled for term in model.terms for factor in term.factors):
        return []
    formulas = [f"IFERROR({weighted_sum(row, cells)},{page.dash})" for row in model.conversion]
    names = [
        *(leading or page.naming.coefficients[:1]),
        *map(page.naming.term_as_it_was, model.terms),
    ]
    if labels:
        names = [
            page.say("for_outcome", value=value, term=name) for value in labels for name in names
        ]
    values = page.calc("original", formulas, finite(model.conversion @ b), "General")
    return [
        heading(page.say("original_heading")),
        note(page.say("original_note")),
        Table([term_names(page, names), values], len(cells)),
    ]


def unless_level(
    page: Page, variable: Variable, slope_cell: str, slope: float, formula: str, value: float
) -> tuple[str, float]:
    """For where a line crosses some height. A slope that is only rounding error gives a dash."""
    least = f"{LEVEL_RISE * variable.scale / (variable.high - variable.low):.0E}"
    crossing = f"IF(ABS({slope_cell})>{least},{formula},{page.dash})"
    return crossing, value if abs(slope) > float(least) else np.nan


def midpoint(page: Page, b: Floats) -> list[Block]:
    """Schield's two summaries of a curve with one predictor."""
    terms = page.model.terms
    if len(terms) != 1 or not (terms[0].is_plain and terms[0].factors[0].is_straight):
        return []
    variable = terms[0].factors[0].variable
    formula, middle = unless_level(page, variable, "{b1}", b[1], "-{b0}/{b1}", -b[0] / b[1])
    cells = [
        page.calc("midpoint", f"IFERROR({formula},{page.dash})", middle),
        page.calc("midpoint_slope", "{b1}/4", b[1] / 4),
    ]
    if variable.origin or variable.scale != 1:
        raw = plus(weighted_sum([variable.scale], ["{midpoint}"]), variable.origin)
        label = page.say("midpoint_original", name=page.naming.original(variable))
        expect = middle * variable.scale + variable.origin
        formula = f"IFERROR({raw},{page.dash})"
        cells.append(page.calc("midpoint_original", formula, expect, "General", label))
    return [heading(page.say("midpoint_heading")), *lines(*cells)]
