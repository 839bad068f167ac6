"""The one sheet that holds the data. Every other sheet reads from it."""

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.model.variables import Design
from xlbuild.sheets.page import Page, sentence
from xlbuild.stored.record import CASES, DATA_KEY, data_name, heading_name
from xlbuild.stored.roles import Role
from xlbuild.workbook.description import (
    ANY_NUMBER,
    DONE,
    TO_DO,
    Between,
    Field,
    Look,
    OneOf,
    Sheet,
    Table,
    given,
)
from xlbuild.workbook.text import Text, either, join

KEY = DATA_KEY
COUNTS = Between(0, 1e15, whole=True)


def describe(page: Page, design: Design) -> Sheet:
    book, sample = page.book, page.book.models.table
    rows, places = len(sample[0]), range(len(sample))
    headings = [
        given(heading_name(place), "", page.naming.original(variable), Look.HEADER)
        for place, variable in enumerate(design.variables)
    ]
    columns = [_column(design, place, sample[place]) for place in places]
    entry = [
        Table(headings, 1, header=False),
        Table(columns, rows, "typed" if book.lists_rows else CASES, False),
    ]
    if book.room:
        blanks = [_column(design, place, None) for place in places]
        entry.append(Table(blanks, book.room, header=False, spare=book.room))
    in_use = Text("{in_use}", 6)
    fine = page.live("complete", rows=in_use)
    if book.is_live:
        some = page.live("partly_complete", rows=in_use, left_out=Text("{left_out}", 3))
        fine = either("{left_out}=0", fine, some)
    if design.part:
        fine = page.live("parts", rows=in_use, tests=Text("{test_in_use}", 6))
        fine = join(fine, Text("{left_out_note}", 0)) if book.is_live else fine
    status = either('{fault}=""', join(f"{DONE} ", fine), join(f"{TO_DO} ", Text("{fault}", 100)))
    steps = page.say("editing", room=f"{book.room:,}") if book.is_live else page.say("no_editing")
    return page.sheet(steps=steps, status=sentence("status", status, Look.STATUS), entry=entry)


def _column(design: Design, place: int, values: Floats | None) -> Field:
    """Without values, the empty cells below the data."""
    variable = design.variables[place]
    is_count = place in design.count_places
    column = given("", variable.label, values, Look.DATA, rule=COUNTS if is_count else ANY_NUMBER)
    if variable.levels:
        column.rule = OneOf(f"{{levels{place}}}")
        column.number_format = variable.cell_format
    if values is not None:
        if variable.coded:
            column.value = np.array(variable.cells())[values.astype(int)]
        elif variable.levels:
            column.value = variable.in_cells(values)
        column.name = data_name(place)
        column.tagged(Role.DATA, place)
    return column
