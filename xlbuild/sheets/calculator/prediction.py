"""The fitted model on a case that the reader types."""

import numpy as np

from xlbuild.sheets.calculator.example import HOURS, MEAN
from xlbuild.sheets.calculator.page import (
    EVENT,
    NAME_LENGTH,
    NOWHERE,
    SUMMARY,
    as_read,
    first_place,
    in_slots,
    names_column,
    slot_table,
)
from xlbuild.sheets.calculator.reading import first_message
from xlbuild.sheets.kinds.predict import answer_table
from xlbuild.sheets.page import Fault, Page, sentence
from xlbuild.sheets.parts.faults import passed_on
from xlbuild.sheets.parts.inference import error_formula
from xlbuild.sheets.parts.waiting import LEVEL
from xlbuild.stored.calculator import SLOTS
from xlbuild.workbook.description import (
    ANY_NUMBER,
    TO_DO,
    Field,
    Line,
    Look,
    Sheet,
    Table,
    given,
    heading,
    lines,
)
from xlbuild.workbook.text import Text, either, join

PREDICTOR_ROWS = range(2, SLOTS + 1)
"""In a slot table."""


def describe(page: Page) -> list[Sheet]:
    fit = page.fit
    # With every cell empty the case stands at the means, where only the intercept counts.
    logit, error = fit.coefficients[0], float(np.asarray(fit.errors)[0])
    spread = error_formula("{standard}", "{fit.standard_covariance}")
    outside = first_place("{is_outside}=1", "{data.slot}")
    cells = [
        page.calc("logit_se", spread, error),
        page.calc("first_outside", outside, NOWHERE, "0", page.say("is_outside"), array=True),
    ]
    page.faults += [passed_on(f"{{trouble:{row}}}") for row in PREDICTOR_ROWS]
    name = Text("INDEX({data.name},{first_outside}+1)", NAME_LENGTH)
    warning = join(f"{TO_DO} ", page.live("outside", name=name))
    status = either(f"{{first_outside}}<{NOWHERE}", warning, SUMMARY)
    title = page.live("answer_heading", event=EVENT, level=LEVEL)
    sheet = page.sheet(
        status=sentence("status", status, Look.STATUS),
        results=[
            Line(cell=sentence("answer_heading", title, Look.HEADING)),
            answer_table(page, np.asarray(logit), error),
            heading(page.say("case_heading")),
            _entries(page),
        ],
        workings=[[slot_table([*_read_entries(page), *_sum_up(page, logit)]), *lines(*cells)]],
    )
    return [sheet]


def _entries(page: Page) -> Table:
    def column(name: str, number: str, text: str, value: float) -> Field:
        """In the formulas, # stands for the predictor's row."""
        formula = f'IF({{data.used:#}}=0,"",IF({{data.is_coded:#}}=1,{text},{number}))'
        formulas = [formula.replace("#", str(row)) for row in PREDICTOR_ROWS]
        field = page.calc(name, formulas, in_slots([np.nan, value])[1:], "General")
        return field.falling_back_to(None)

    level = "IF({value:#}=1,{data.one:#},{data.zero:#})"
    number, text = (f"IF({{usable}},{one},{page.dash})" for one in ("{value:#}", level))
    columns = [
        names_column(page.say("data.name"), [f"{{data.name:{row}}}" for row in PREDICTOR_ROWS]),
        given("entry", page.say("entry"), None, Look.INPUT),
        column("taken", number, text, MEAN),
        column("low", "{data.low:#}", "{data.zero:#}", HOURS.min()),
        column("high", "{data.high:#}", "{data.one:#}", HOURS.max()),
    ]
    return Table(columns, SLOTS - 1)


def _read_entries(page: Page) -> list[Field]:
    typed = ['""', *(as_read(page, f"{{entry:{row - 1}}}") for row in PREDICTOR_ROWS)]
    words: dict[str, str | Text] = {
        name: Text(f"{{data.{name}}}", NAME_LENGTH) for name in ("name", "zero", "one")
    }
    no_level = 'AND({data.is_coded}=1,{typed}&""<>{data.zero},{typed}&""<>{data.one})'
    no_number = (
        f"IF({{data.is_coded}}=1,FALSE,OR(ISTEXT({{typed}}),ABS({{typed}})>{ANY_NUMBER.high:G}))"
    )
    faults = [
        Fault(no_level, page.live("needs_level", sheet=page.plan.tab, **words)),
        Fault(no_number, page.live("needs_number", sheet=page.plan.tab, **words)),
    ]
    trouble = f'IF(OR({{data.is_slope}}=0,{{typed}}=""),"",{first_message(faults)})'
    columns = [
        page.calc("typed", typed, np.nan, "General", page.say("entry")),
        page.calc("trouble", trouble, np.nan, "General", page.say("data.trouble")),
    ]
    return [column.falling_back_to(None) for column in columns]


def _sum_up(page: Page, logit: float) -> list[Field]:
    number = 'IF({typed}="",{data.mean},{typed})'
    entered = f'IF({{data.is_coded}}=1,IF({{typed}}&""={{data.one}},1,0),{number})'
    value = f"IF({{data.is_slope}}=1,{entered},{{data.used}})"
    outside = "IF({data.is_slope}=1,IF(OR({value}<{data.low},{value}>{data.high}),1,0),0)"
    standard = "({value}-{data.origin})/{data.unit}"
    return [
        page.calc("value", value, in_slots([1, MEAN], 0), "General"),
        page.calc("is_outside", outside, 0, "0"),
        page.calc("standard", standard, in_slots([1], 0), label=page.say("irls.standard")),
        page.calc("product", "{standard}*{fit.standard}", in_slots([logit], 0)),
    ]
