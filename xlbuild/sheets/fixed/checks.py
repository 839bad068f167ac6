"""The sheet that looks the data over, and says which of its rows the other sheets use."""

from collections.abc import Collection

from xlbuild.model.variables import Design, Variable
from xlbuild.sheets.fixed import drawn_data, live_data
from xlbuild.sheets.page import Page
from xlbuild.workbook.description import Block, Look, Sheet, Table, given, heading, note

PART = "checks"


def describe(page: Page, design: Design, about: list[str], copied: Collection[int]) -> Sheet:
    """`copied` are the variables that formulas read in their original units."""
    results: list[Block] = [heading(page.say("about_heading")), *map(note, about)]
    for place, variable in enumerate(design.variables):
        if variable.levels:
            results += _levels(page, design, place, variable)
    if page.book.is_live:
        shown, workings = live_data.tests(page, design, copied)
        results += [heading(page.say("check_heading")), *shown]
    else:
        workings = drawn_data.tests(page, design, copied)
    return page.sheet(PART, steps="", results=results, workings=workings)


def _levels(page: Page, design: Design, place: int, variable: Variable) -> list[Block]:
    roles = [""] * len(variable.levels)
    if place == 0 and design.event is not None:
        for event in design.events:
            roles[event] = page.say("event_role")
    elif place == design.part:
        roles[design.test_level] = page.say("test_role")
    else:
        roles[variable.reference] = page.say("reference_role")
    columns = [
        given(f"levels{place}", page.say("value"), variable.cells()),
        given("", page.say("role"), roles, Look.DATA),
    ]
    return [heading(page.say("levels_heading", name=variable.label)), Table(columns, len(roles))]
