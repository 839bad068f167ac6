"""The fitted model on a new case; then on a list of them."""

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.lesson.naming import figure
from xlbuild.model.contrasts import changes_in, step_of
from xlbuild.model.terms import columns_of, stands_alone
from xlbuild.sheets.page import FIT, Kind, Page, needs_predictor, sentence
from xlbuild.sheets.parts import case_list, inference, rows, typed_cases
from xlbuild.sheets.parts.axes import drawn_as
from xlbuild.sheets.parts.cases import Case, Setting, design_rows, term_cells
from xlbuild.sheets.parts.curves import Curves
from xlbuild.stats.distributions import normal_multiplier
from xlbuild.stats.logistic import odds_of, probability_of
from xlbuild.workbook.description import (
    Block,
    Field,
    Line,
    Series,
    Sheet,
    Table,
    given,
    heading,
    lines,
    note,
)
from xlbuild.workbook.text import either, plus


def describe(page: Page) -> list[Sheet]:
    model, fit, size = page.model, page.fit, page.model.size
    inputs = {
        place: typed_cases.input_for(page, place, f"new{place}") for place in model.predictors
    }
    typed = {place: typed_cases.setting_of(page, place, cell) for place, cell in inputs.items()}
    case = design_rows(model.terms, typed)
    logit = case @ fit.coefficients
    error = np.sqrt(case @ np.asarray(fit.covariance) @ case)
    formulas = ["1", *term_cells(model.terms, typed)]
    sum_up = [
        inference.term_names(page),
        page.calc("value", formulas, case, "General"),
        page.calc("estimate", rows.coefficient_cells(page, "fit."), fit.coefficients),
        page.calc("product", "{value}*{estimate}", case * fit.coefficients),
    ]
    spread = inference.error_formula("{value}")
    curves = Curves(page, "fit.", typed)
    curves.add_fit()
    curves.add_band()
    curves.cells.append(_position(page, curves.focus, typed[curves.focus]))
    has_number = any(not model.design.variables[index].levels for index in model.predictors)
    has_varying_ratio = has_number and not all(term.is_plain for term in model.terms)
    point = Series(page.say("your_case"), "{case_x}", "{probability}", "marker", 1)
    warning, range_workings = _range_warning(page, typed)
    page.faults += typed_cases.out_of_reach(page, typed, page.plan.tab)
    sheet = page.sheet(
        steps=page.say("steps_varies" if has_varying_ratio else "steps"),
        status=inference.fit_status(page),
        results=[
            answer_table(page, logit, error),
            heading(page.say("case_heading")),
            *lines(*inputs.values()),
            *warning,
            heading(page.say("sum_heading")),
            Table(sum_up, size),
            *lines(*inference.once_fit(page, page.calc("logit_se", spread, error))),
            *_one_more(page, typed),
        ],
        charts=[curves.chart([point], title=page.say("chart"))],
        workings=[*curves.workings(), *range_workings],
    )
    return [sheet, *case_list.describe(page, typed)]


def answer_table(page: Page, logit: Floats, error: float) -> Table:
    """From a column called product, and a cell called logit_se."""
    answer = [
        page.calc("logit", "SUM({product})", logit),
        page.calc("odds", rows.odds_formula("{logit}"), odds_of(logit)),
        page.calc("probability", "{odds}/(1+{odds})", probability_of(logit)),
    ]
    interval = []
    for name, sign, side in (("probability_low", "-", -1), ("probability_high", "+", 1)):
        formula = rows.probability_formula(f"{{logit}}{sign}{{fit.multiplier}}*{{logit_se}}")
        end = logit + side * normal_multiplier(page.fit.confidence) * error
        interval.append(page.calc(name, formula, probability_of(end)))
    return Table([*answer, *inference.once_fit(page, *interval)], 1)


def _position(page: Page, place: int, typed: Setting) -> Field:
    """Where the case stands on the chart's axis."""
    if page.model.design.variables[place].levels:
        formula, value = f"SUMPRODUCT(({{grid_level}}={typed.cell})*{{grid_x}})", 0.0
    else:
        factor = drawn_as(page.model, place)
        formula, value = factor.formula(typed.cell), float(factor.values(np.array(typed.raw)))
    return page.calc("case_x", formula, value, label=page.say("plotted"))


def _range_warning(page: Page, typed: Case) -> tuple[list[Block], list[list[Block]]]:
    """A sentence, and its workings: one formula could not hold the tests of 49 predictors."""
    numbers = [place for place in typed if not page.model.design.variables[place].levels]
    if not numbers:
        return [], []
    tests = [f"IF({typed_cases.is_outside(page, at, typed[at].cell)},1,0)" for at in numbers]
    sample = page.model.sample
    is_outside = [not sample[at].min() <= typed[at].raw <= sample[at].max() for at in numbers]
    column = page.calc("is_outside", tests, is_outside, "0")
    text = either("SUM({is_outside})>0", page.say("outside"), page.say("within"))
    ends = [end for place in numbers for end in typed_cases.range_cells(page, place)]
    return [Line(cell=sentence("range", text))], [[Table([column], len(tests)), *lines(*ends)]]


def _one_more(page: Page, typed: Case) -> list[Block]:
    """For a category the step runs from the reference level, wherever the case stands."""
    model, b = page.model, page.fit.coefficients
    labels, before, after, powers, slopes = [], [], [], [], []
    for place in model.predictors:
        for at, (label, start, end) in enumerate(_steps(page, place, typed[place])):
            labels.append(label)
            before.append(_odds_with(page, typed, place, start))
            after.append(_odds_with(page, typed, place, end))
            if stands_alone(model.terms, place):
                column = columns_of(model.terms, place)[at]
                powers.append(rows.odds_formula(f"{{estimate:{column + 1}}}"))
                slopes.append(b[column])
            else:
                powers.append(page.dash)
                slopes.append(np.nan)
    odds, more = (np.array([value for _, value in side]) for side in (before, after))
    columns = [
        given("", page.say("change"), labels),
        page.calc("odds_before", [formula for formula, _ in before], odds),
        page.calc("odds_after", [formula for formula, _ in after], more),
        page.calc("multiplied", "{odds_after}/{odds_before}", more / odds),
        page.calc("exp_b", powers, odds_of(np.array(slopes))),
    ]
    moral = "more_note_varies" if page.dash in powers else "more_note"
    return [heading(page.say("more_heading")), Table(columns, len(labels)), note(page.say(moral))]


def _steps(page: Page, place: int, typed: Setting) -> list[tuple[str, Setting, Setting]]:
    terms, variable = page.model.terms, page.model.design.variables[place]
    if variable.levels:
        changes = changes_in(terms, place)
        return [
            (page.naming.value(place, to), Setting(start), Setting(to)) for _, start, to in changes
        ]
    step = step_of(terms, place)
    raised = Setting(typed.raw + step, f"({plus(typed.cell, step)})")
    return [(f"{variable.label} + {figure(step)}", typed, raised)]


def _odds_with(page: Page, typed: Case, place: int, setting: Setting) -> tuple[str, float]:
    """The case's odds with one variable changed: its own terms are taken out, and put in anew."""
    terms, changed = page.model.terms, {**typed, place: setting}
    logit, cells = "{logit}", term_cells(terms, changed)
    for at in columns_of(terms, place) if setting != typed[place] else ():
        logit += f"-{{product:{at + 1}}}"
        if cells[at - 1] != "0":
            logit += f"+{{estimate:{at + 1}}}*{cells[at - 1]}"
    odds = odds_of(design_rows(terms, changed) @ page.fit.coefficients)
    return rows.odds_formula(logit), float(odds)


KIND = Kind(describe, [FIT], needs_predictor, parts=("list", "scores"))
