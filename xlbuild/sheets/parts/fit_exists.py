"""Live tests of whether a model still has a fit, after someone has edited its data."""

import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from xlbuild.lesson.naming import level_names
from xlbuild.model.terms import Factor, Term, plain_factors
from xlbuild.sheets.page import Fault, Page
from xlbuild.sheets.parts.counting import Counting
from xlbuild.sheets.parts.faults import first_fault
from xlbuild.workbook.description import Block, Field, Table, lines
from xlbuild.workbook.text import join

# Far past what a build accepts, so that only edited data can reach it.
WORST_INFLATION = "1E+10"
OUT_OF_REACH = "1E+200"
FIRST_ROWS, LONG_DATA = 500, 2_000
WHOLE_COLUMN = re.compile(r"\{(\w+(?:\.\.\w+)?)\}")


class _Column(NamedTuple):
    term: Term
    formula: str


def fit_exists(page: Page) -> list[Block]:
    """Cells that end in `model_fault`, over a sheet's own columns of the data.

    They see one predictor that separates the outcome. Several that do it together show only as
    the coefficients run away, which the sheet that holds the maximum watches for.
    """
    model, counting = page.model, Counting(page)
    faults = [Fault(f"{counting.cases}<={model.size + 1}", page.live("faulty.too_few"))]
    if model.multinomial:
        totals = (f"SUM({{y{at}}})" for at in range(len(model.rows.outcomes)))
        lacking = f"MIN({','.join(totals)})=0"
    else:
        lacking = f"MOD(SUM({{y}}),{counting.cases})=0"  # no case is an event, or all are
    faults.append(Fault(lacking, page.live("faulty.one_outcome")))
    faults += _no_variation(page)
    blocks: list[Block] = []
    if len(model.rows) > LONG_DATA:
        first_rows = f"MIN({FIRST_ROWS},{{data.reach}})"
        cell = page.calc("first_rows", first_rows, FIRST_ROWS, "0", page.say("faulty.first_rows"))
        blocks += lines(cell.falling_back_to(None))
    if len(model.terms) > 1:
        blocks += _inflation(page)
        faults.append(Fault(f"{{inflation}}>{WORST_INFLATION}", page.live("faulty.collinear")))
    if model.terms and model.family != "firth":
        table, separations = _separations(page)
        blocks.append(table)
        faults += separations
    return [*blocks, *first_fault(page, "model_fault", faults)]


def _while_data_is_fine(page: Page, formula: str) -> str:
    return f'IF({{data.fault}}="",IFERROR({formula},{page.dash}),{page.dash})'


def _over_the_rows(page: Page, fails: str) -> str:
    """For a test that further rows can only help to pass. In long data, most are then not read."""
    if len(page.model.rows) <= LONG_DATA:
        return fails
    fails_at_first = WHOLE_COLUMN.sub(r"{\1:to_first_rows}", fails)
    return f"IF({fails_at_first},{fails},FALSE)"


def _terms(page: Page) -> list[_Column]:
    return [_Column(term, f"{{x{at}}}") for at, term in enumerate(page.model.terms, 1)]


def _reference_levels(page: Page) -> list[_Column]:
    """Such a level has no column: its rows are those with 0 in all of its category's columns."""
    model, levels = page.model, []
    for place in model.predictors:
        variable = model.design.variables[place]
        wanted = [Term((factor,)) for factor in plain_factors(place, variable)]
        own = [at for at, term in enumerate(model.terms, 1) if Term(term.factors) in wanted]
        if variable.levels and own and own[-1] - own[0] + 1 == len(own) == len(wanted):
            reference = Term((Factor(place, variable, variable.reference),))
            levels.append(_Column(reference, f"{{x{own[0]}..x{own[-1]}}}"))
    return levels


def _no_variation(page: Page) -> list[Fault]:
    tests = [
        (term, f"SUM({x})=0" if _is_a_level(term) else f"MIN({x})=MAX({x})")
        for term, x in _terms(page)
    ]
    tests += [(term, f"SUM({x})=ROWS({x})") for term, x in _reference_levels(page)]
    faults = []
    for term, test in tests:
        message, factor = page.live("faulty.constant", name=page.naming.term(term)), term.factors[0]
        if _is_a_level(term):
            level = level_names(factor.variable)[factor.level or 0]
            message = page.live("faulty.no_level", name=factor.variable.label, level=level)
        faults.append(Fault(_over_the_rows(page, test), message))
    return faults


def _is_a_level(term: Term) -> bool:
    return term.is_plain and term.factors[0].level is not None


def _apart(page: Page) -> dict[Term, list[str]]:
    """Whether each outcome's values lie apart from those of the rest."""
    if page.model.multinomial:
        outcomes = [f"{{y{at}}}" for at in range(len(page.model.rows.outcomes))]
        sides = [(outcome, Counting(page).all_but(outcome)) for outcome in outcomes]
    else:
        outcomes = ["{y}", Counting(page).others]
        sides = [(outcomes[0], outcomes[1])]
    tests = {
        term: [f"{overlap_formula(x, *cases)}<=0" for cases in sides] for term, x in _terms(page)
    }
    for term, x in _reference_levels(page):
        tests[term] = [f"SUM({x}*{outcome})=SUM({outcome})" for outcome in outcomes]
    return tests


def _apart_in_order(page: Page) -> dict[Term, list[str]]:
    """Ordered outcomes share their slopes, so they must all lie apart, and in one direction."""
    outcomes, tests = [f"{{y{at}}}" for at in range(len(page.model.rows.outcomes))], {}
    for term, x in _terms(page):
        ends = [extremes(x, outcome) for outcome in outcomes]
        tests[term] = [
            f"AND({','.join(f'{top}<={bottom}' for (_, top), (bottom, _) in pairwise(order))})"
            for order in (ends, ends[::-1])
        ]
    for term, x in _reference_levels(page):
        rests = map(Counting(page).all_but, (outcomes[0], outcomes[-1]))
        tests[term] = [f"SUM({x}*{rest})=SUM({rest})" for rest in rests]
    return tests


def _separations(page: Page) -> tuple[Table, list[Fault]]:
    tests = _apart_in_order(page) if page.model.family == "ordinal" else _apart(page)
    formulas, faults = list[str](), []
    for term, own in tests.items():
        own_rows = f"{{apart:{len(formulas) + 1}-{len(formulas) + len(own)}}}"
        formulas += [_while_data_is_fine(page, _over_the_rows(page, test)) for test in own]
        message = page.live("faulty.separates", name=page.naming.term(term))
        if firth := page.model.rows.counts.shape[1] == 2 and page.neighbours.get("firth"):
            message = join(message, " ", page.live("faulty.see_firth", sheet=page.tab(firth)))
        faults.append(Fault(f"OR({own_rows})", message))
    column = page.calc("apart", formulas, False, "General", page.say("faulty.apart"), array=True)
    return Table([column.falling_back_to(None)], len(formulas)), faults


def extremes(x: str, cases: str) -> tuple[str, str]:
    """The lowest and the highest value in the rows with such cases. The other rows move away."""
    away = f"(1-SIGN({cases}))*{OUT_OF_REACH}"
    return f"MIN({x}+{away})", f"MAX({x}-{away})"


def overlap_formula(x: str, own_cases: str, other_cases: str) -> str:
    (own_bottom, own_top), (bottom, top) = extremes(x, own_cases), extremes(x, other_cases)
    return f"MIN({own_top}-{bottom},{top}-{own_bottom})"


def _inflation(page: Page) -> list[Block]:
    """The largest variance inflation factor, or more; text if the matrix has no inverse."""
    labels, x = page.naming.terms, page.model.matrix[:, 1:]
    means = [_while_data_is_fine(page, f"AVERAGE({{x{at}}})") for at in range(1, len(labels) + 1)]
    centred, deviations = f"({{x1..x{len(labels)}}}-TRANSPOSE({{centre}}))", x - x.mean(axis=0)
    products, scatter = f"MMULT(TRANSPOSE({centred}),{centred})", deviations.T @ deviations
    largest = _while_data_is_fine(page, "MAX(ABS(MINVERSE({scatter})*{scatter}))")
    fields = [
        page.calc("centre", means, x.mean(axis=0), label=page.say("faulty.centre")),
        Field("scatter", labels, _while_data_is_fine(page, products), scatter, array=True),
        Field("inflation", page.say("faulty.inflation"), largest, array=True),
    ]
    fields[1].noise = 1e-9 * float(scatter.max())
    fields[2].expect = abs(np.linalg.inv(scatter) * scatter).max()
    fields[2].noise = 1e-3 * fields[2].number
    for one in fields:
        one.fallback = None
    return [Table(fields[:2], len(labels)), Table(fields[2:], 1)]
