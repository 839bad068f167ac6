"""A pasted list of new cases, each scored with its probability and interval."""

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.sheets.page import Page
from xlbuild.sheets.parts import list_entry, residuals, rows, typed_cases
from xlbuild.sheets.parts.cases import Case, Setting, design_rows, term_cells
from xlbuild.sheets.parts.inference import once_fit
from xlbuild.stats.distributions import normal_multiplier
from xlbuild.stats.logistic import probability_of
from xlbuild.workbook.description import (
    OFF_THE_CHART,
    Axis,
    Chart,
    Field,
    Look,
    Series,
    Sheet,
    Table,
    lines,
)
from xlbuild.workbook.text import Text, either, join
from xlbuild.workbook.writing.layout import ENTRY_HEADER_ROW

USUAL_ROOM, ROOM_IN_A_CLASS = 200, 20
ROWS_ARE = "new cases"
NOTE_LETTERS = 45
PLACE = "ROW()-ROW({list_note:header})"
"""A row's place in the list. Only the table that is in view may ask."""
IS_EMPTY = '{list_problem}=""'


def describe(page: Page, typed: Case) -> list[Sheet]:
    """The sheet to paste into, and the sheet of scores."""
    room = page.settings.new_cases or (USUAL_ROOM if page.book.is_live else ROOM_IN_A_CLASS)
    first = _FirstRow(page, room)
    values, checks = _values(first, typed)
    figures, steps = _scores(first, typed)
    unscored = f'COUNTIF({{list_problem}},"<="&{list_entry.last_unscored(page)})'
    headline = [
        page.calc("list_scored", "COUNT({list_probability})", 1, "0"),
        page.calc("list_unscored", unscored, 0, "0"),
        page.calc("list_expected", "SUM({list_probability})", figures[0].numbers[0], "0.00"),
    ]
    once_fit(page, headline[0], headline[2])
    chart, points = _chart(first, figures[0])
    top = page.calc(
        "list_top",
        f"IFERROR(ROW({{list_heading{page.model.predictors[0]}}}),0)",
        ENTRY_HEADER_ROW + 1,
        "0",
    )
    entry = list_entry.describe(page, typed, room)
    scores = page.sheet(
        "scores",
        purpose=page.say("scores_purpose", sheet=entry.name),
        status=list_entry.status(page),
        headline=headline,
        charts=[chart],
        rows=Table([_note(first), *figures, *values], room, ROWS_ARE),
        workings=[
            [Table([*checks, *steps, *points], room, ROWS_ARE)],
            [list_entry.problem_table(page), *lines(top), *list_entry.faults(page, room)],
        ],
    )
    return [entry, scores]


class _FirstRow:
    """Makes the list's columns. As a workbook is built, only their first row is filled."""

    def __init__(self, page: Page, room: int) -> None:
        self.page, self._room = page, room

    def column(
        self,
        name: str,
        label: str,
        formula: str,
        first: float,
        shown: str = "0.0000",
        rest: float = np.nan,
    ) -> Field:
        expect = np.append(first, np.full(self._room - 1, rest))
        return Field(name, label, formula, expect, shown, fallback='""' if np.isnan(rest) else "")

    def term(self, name: str, label: str, formula: str, first: float) -> Field:
        """A figure that needs a row with nothing wrong."""
        page = self.page
        can = f"{{list_problem}}>{list_entry.last_unscored(page)}"
        guarded = f'IF({IS_EMPTY},"",IF({can},IFERROR({formula},{page.dash}),{page.dash}))'
        return self.column(name, label, guarded, first)

    def score(self, name: str, label: str, formula: str, first: Floats | float) -> Field:
        """One that needs the maximum too."""
        waits = f"IF({{fit.ready}},{formula},{self.page.dash})"
        return self.term(name, label, waits, float(first) if self.page.fit.ready else np.nan)


def _values(first: _FirstRow, typed: Case) -> tuple[list[Field], list[Field]]:
    """The list as it is read; and the problem with each of its cells, then with each row."""
    page, values, checks = first.page, [], []
    places, fine = page.model.predictors, list_entry.no_problem(page)
    cells = f"{{list_value{places[0]}..list_value{places[-1]}}}"
    for at, place in enumerate(places, 1):
        variable, raw, sample = (
            page.model.design.variables[place],
            typed[place].raw,
            page.model.sample[place],
        )
        formula, name = list_entry.value_formula(page, place, PLACE), f"list_value{place}"
        shown = typed_cases.expected_copy(page, place, raw)
        values.append(first.column(name, page.naming.original(variable), formula, shown, "General"))
        is_within = variable.levels or sample.min() <= raw <= sample.max()
        problem = list_entry.problem_formula(page, place, f"{{{name}}}")
        expect = fine if is_within else list_entry.last_unscored(page) + at
        checks.append(
            first.column(
                f"list_check{place}",
                page.say("list_problem"),
                f'IF({{list_filled}}=0,"",{problem})',
                expect,
                "0",
            )
        )
    gravest = f'IF({{list_filled}}=0,"",MIN({{list_check{places[0]}..list_check{places[-1]}}}))'
    worst = min(check.numbers[0] for check in checks)
    filled = f'SUMPRODUCT(--({cells}<>""))'
    return values, [
        first.column("list_filled", page.say("list_filled"), filled, len(places), "0", rest=0),
        *checks,
        first.column("list_problem", page.say("list_problem"), gravest, worst, "0"),
    ]


def _scores(first: _FirstRow, typed: Case) -> tuple[list[Field], list[Field]]:
    """The probability and its interval; and the steps to them."""
    page, fit, terms = first.page, first.page.fit, first.page.model.terms
    case = design_rows(terms, typed)
    cells = term_cells(terms, {place: Setting(0, f"{{list_value{place}}}") for place in typed})
    steps = [
        first.term(f"list_x{at}", *one)
        for at, one in enumerate(zip(page.naming.coefficients, ["1", *cells], case, strict=True))
    ]
    row = f"{{list_x0..list_x{len(terms)}}}"
    logit, error = case @ fit.coefficients, np.sqrt(case @ np.asarray(fit.covariance) @ case)
    margin = normal_multiplier(fit.confidence) * error
    spread = f"{{fit.multiplier}}*SQRT({residuals.build_variance_formula(row, 'fit.')})"
    steps += [
        first.score(
            "list_logit", page.say("logit"), f"SUMPRODUCT(MMULT({row},{{fit.estimate}}))", logit
        ),
        first.score("list_margin", page.say("list_margin"), spread, margin),
    ]
    figures = [
        first.score(
            f"list_{name}",
            page.say(name),
            rows.probability_formula(formula),
            float(probability_of(value)),
        )
        for name, formula, value in (
            ("probability", "{list_logit}*1", logit),
            ("probability_low", "{list_logit}-{list_margin}", logit - margin),
            ("probability_high", "{list_logit}+{list_margin}", logit + margin),
        )
    ]
    return figures, steps


def _note(first: _FirstRow) -> Field:
    """Which row of the list this is, or else which of its cells needs a look."""
    page, row = first.page, f"{{list_top}}+{PLACE}"
    cell = Text(f"ADDRESS({row},INDEX({{list_column}},{{list_problem}}),4)", 4)
    problem = join(cell, ": ", Text("INDEX({list_problems},{list_problem})", NOTE_LETTERS))
    is_fine = f"{{list_problem}}={list_entry.no_problem(page)}"
    text = either(
        IS_EMPTY, "", either(is_fine, page.live("list_row", row=Text(f"({row})", 4)), problem)
    )
    column = first.column("list_note", page.say("list_note"), text.formula, np.nan, "General")
    column.look, column.prose = Look.LABEL, NOTE_LETTERS
    return column


def _chart(first: _FirstRow, probability: Field) -> tuple[Chart, list[Field]]:
    page, off, is_scored = first.page, OFF_THE_CHART, "ISNUMBER({list_probability})"
    label, top = page.say("plotted"), ENTRY_HEADER_ROW + 1
    row = "{list_top}+ROW()-ROW({list_drawn_x:header})"
    x, y = (top + 1, probability.numbers[0]) if page.fit.ready else (top, off)
    points = [
        first.column("list_drawn_x", label, f"IF({is_scored},{row},{{list_top}})", x, rest=top),
        first.column(
            "list_drawn_y", label, f"IF({is_scored},{{list_probability}},{off})", y, rest=off
        ),
    ]
    series = [Series(str(probability.label), "{list_drawn_x}", "{list_drawn_y}", "marker", 0)]
    axes = (
        Axis(page.say("list_axis"), number_format="0"),
        Axis(str(probability.label), (0, 1), 0.25),
    )
    return Chart(page.say("scores_chart"), *axes, series, page.say("scores_chart")), points
