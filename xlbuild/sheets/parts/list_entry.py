"""The sheet that new cases are pasted into, and what can be wrong with it.

Nothing stands beside the list, and formulas reach it through ranges that start at its headings, so
any of its rows may be deleted, moved or sorted.
"""

import numpy as np

from xlbuild.errors import quoted
from xlbuild.model.terms import floors_of
from xlbuild.sheets.page import Fault, Page, sentence
from xlbuild.sheets.parts import typed_cases
from xlbuild.sheets.parts.cases import Case
from xlbuild.sheets.parts.faults import first_fault
from xlbuild.sheets.parts.inference import fit_status
from xlbuild.stored.roles import Role
from xlbuild.workbook.description import (
    ANY_NUMBER,
    TO_DO,
    Block,
    Field,
    Look,
    OneOf,
    Sheet,
    Table,
    given,
    lines,
)
from xlbuild.workbook.text import Text, either, join, literal

PART = "list"
WATCHED_ROWS = 100  # below the room
PROBLEMS = ("unusable", "empty", "outside")
"""The gravest first. A case is scored in spite of the last."""


def describe(page: Page, typed: Case, room: int) -> Sheet:
    """Its first row is the case that was typed on the page's first sheet, until it is replaced."""
    headings, first, blanks = [], [], []
    for place, (raw, cell, _) in typed.items():
        variable = page.model.design.variables[place]
        heading = given(f"list_heading{place}", "", page.naming.original(variable), Look.HEADER)
        headings.append(heading.tagged(Role.INPUT))
        rule = OneOf(f"{{data.levels{place}}}") if variable.levels else ANY_NUMBER
        blanks.append(given("", "", None, Look.DATA, variable.cell_format, rule))
        expect = typed_cases.expected_copy(page, place, raw)
        first.append(
            Field("", "", cell, expect, variable.cell_format, Look.DATA, rule=rule, fallback='""')
        )
    entry = [Table(headings, 1, header=False), Table(first, 1, header=False)]
    entry.append(Table(blanks, room - 1, header=False, spare=room - 1))
    tabs = {"first": page.plan.tab, "scores": dict(page.plan.parts)["scores"]}
    steps = page.say("list_steps", room=f"{room:,}", **tabs)
    return page.sheet(PART, steps=steps, status=status(page), entry=entry)


def status(page: Page) -> Field:
    """It shows no tick while some row of the list goes unscored."""
    usual = fit_status(page, "waits")
    some = page.live(
        "list_unscored_status",
        rows=Text("{list_unscored}", 3),
        sheet=dict(page.plan.parts)["scores"],
    )
    text = either(
        "{list_unscored}>0", join(f"{TO_DO} ", some), Text(str(usual.formula), usual.prose)
    )
    for fault in ("{list_overflow}", "{list_fault}"):
        text = either(f'{fault}=""', text, join(f"{TO_DO} ", Text(fault, 100)))
    return sentence("status", text, Look.STATUS)


def faults(page: Page, room: int) -> list[Block]:
    """Cells called list_fault, which stops all scoring, and list_overflow, which stops none."""
    tab, wrong_headings, past = dict(page.plan.parts)[PART], [], []
    for place in page.model.predictors:
        variable, heading = page.model.design.variables[place], f"list_heading{place}"
        names = dict.fromkeys([page.naming.original(variable), variable.label, variable.name])
        test = ",".join(f"TRIM({{{heading}}})<>{literal(name)}" for name in names)
        message = page.live("list_no_heading", sheet=tab, name=page.naming.original(variable))
        wrong_headings.append(Fault(f"AND({test})", message))
        filled = (f'COUNTIF({{{heading}:to_{end}}},"<>")' for end in ("list_beyond", "list_bottom"))
        past.append(
            Fault(">".join(filled), page.live("list_too_long", sheet=tab, room=f"{room:,}"))
        )
    ends = (
        page.constant("list_bottom", room + 1),
        page.constant("list_beyond", room + 1 + WATCHED_ROWS),
    )
    return [
        *first_fault(page, "list_fault", wrong_headings),
        *first_fault(page, "list_overflow", past),
        *lines(*ends),
    ]


def value_formula(page: Page, place: int, row: str) -> str:
    """One cell of the list. A category forgives stray spaces, and an error value reads as "?"."""
    variable, cell = (
        page.model.design.variables[place],
        f"INDEX({{list_heading{place}:column}},{row}+1)",
    )
    value = (
        f'TRIM({cell}&"")' if variable.cell_format == "@" else f'IF(TRIM({cell}&"")="","",{cell})'
    )
    return f'IF({{list_fault}}="",IFERROR({value},"?"),"")'


def problem_formula(page: Page, place: int, cell: str) -> str:
    """The row of `problem_table` that says what is wrong with a cell, or its last row."""
    places, variable = page.model.predictors, page.model.design.variables[place]
    unusable, empty, outside = (
        at * len(places) + places.index(place) + 1 for at in range(len(PROBLEMS))
    )
    fine = no_problem(page)
    if variable.levels:
        # COUNTIF would take * and ? for wildcards.
        filled = f"IF(SUMPRODUCT(--({{data.levels{place}}}={cell}))=0,{unusable},{fine})"
    else:
        usable = f"IF({typed_cases.is_outside(page, place, cell)},{outside},{fine})"
        tests = [f"ABS({cell})>{ANY_NUMBER.high:G}"]
        if floor := floors_of(page.model.terms).get(place):
            tests.append(floor.test(cell))
        filled = f"IF(ISNUMBER({cell}),IF(OR({','.join(tests)}),{unusable},{usable}),{unusable})"
    return f'IF({cell}="",{empty},{filled})'


def no_problem(page: Page) -> int:
    return len(PROBLEMS) * len(page.model.predictors) + 1


def last_unscored(page: Page) -> int:
    """The last row of `problem_table` that keeps a case from being scored."""
    return PROBLEMS.index("outside") * len(page.model.predictors)


def problem_table(page: Page) -> Table:
    places = page.model.predictors
    texts = [_problem_text(page, place, problem) for problem in PROBLEMS for place in places]
    columns = [f"IFERROR(COLUMN({{list_heading{place}}}),1)" for place in places] * len(PROBLEMS)
    numbers = np.tile(np.arange(len(places)) + 1, len(PROBLEMS))
    fields = [
        page.constant("list_problems", texts, "@"),
        page.calc("list_column", columns, numbers, "0"),
    ]
    return Table(fields, len(texts))


def _problem_text(page: Page, place: int, problem: str) -> str:
    variable = page.model.design.variables[place]
    if problem != "unusable":
        return page.say(f"list_{problem}", name=variable.label)
    if variable.levels:
        return page.say("list_not_a_level", name=variable.label, levels=quoted(variable.levels, 3))
    if floor := floors_of(page.model.terms).get(place):
        key = "list_not_above" if floor.is_strict else "list_not_from"
        return page.say(key, name=variable.label, low=f"{floor.value:g}")
    return page.say("list_not_a_number", name=variable.label)
