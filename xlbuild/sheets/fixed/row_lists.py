"""For each row of the other sheets, the row of the data that it shows.

Where rows are held out there are two lists: the usual one has the training rows alone.
"""

from collections.abc import Collection

import numpy as np

from xlbuild.model.terms import Factor
from xlbuild.model.variables import Design
from xlbuild.sheets.page import COPIED, Fault, Page
from xlbuild.workbook.description import Block, Field, Table, lines
from xlbuild.workbook.text import Text


def lists(page: Page, design: Design, copied: Collection[int]) -> list[list[Block]]:
    """`copied` are the variables that formulas read in their original units."""
    copies = [_copy(page, design, place) for place in sorted(copied)]
    if design.part is None:
        return _of_every_row(page, design, copies)
    return [*_of_a_part(page, design, copies), *_of_a_part(page.on_test_rows(), design, [])]


def parts_past_their_room(page: Page, design: Design) -> list[Fault]:
    faults = []
    for one in (page, page.on_test_rows()) if design.part else ():
        most = len(one.models.sample[0]) + page.book.room
        message = page.live("part_past_its_room", sheet=page.plan.tab, most=Text(str(most), 6))
        faults.append(Fault(f"{{{one.prefix}complete_rows}}>{most}", message))
    return faults


def _of_every_row(page: Page, design: Design, copies: list[Field]) -> list[list[Block]]:
    """While the data has no gaps, nothing needs counting or searching."""
    place, rows = "ROW()-{above}", len(page.models.sample[0])
    so_far = f"IF({{no_gaps}},0,SUM({{so_far:prev}})+IFERROR({_is_complete(design, place)},0))"
    source = f"IF(ROW()<={{unbroken}},{place}+1,{_searched('', place)})"
    cells = [
        page.calc("complete_rows", "IF({no_gaps},MAX({filled}),MAX({so_far:room}))", rows, "0"),
        page.calc("unbroken", 'IF(AND({no_gaps},{fault}=""),{above}+{complete_rows},0)', None, "0"),
        *_extent(page),
    ]
    columns = [
        page.calc("so_far", so_far, np.zeros(rows + page.book.room), "0"),
        page.calc("source", source, np.arange(rows) + 2, "0", page.say("source_row")),
    ]
    return [lines(*cells), [page.case_table([*columns, *copies])]]


def _of_a_part(page: Page, design: Design, copies: list[Field]) -> list[list[Block]]:
    assert design.part is not None
    own, is_own = page.prefix, design.is_test(page.book.models.table) == page.is_testing
    place = f"ROW()-ROW({{{own}so_far:header}})"
    cell = f"INDEX({{h{design.part}:column}},{place}+1)"
    is_test = Factor(design.part, design.variables[design.part], design.test_level).formula(cell)
    belongs = is_test if page.is_testing else f"1-{is_test}"
    if page.book.is_live:
        is_complete = f"IF({{no_gaps}},{place}<{{last}},{_is_complete(design, place)})"
        belongs = f"IF({is_complete},{belongs},0)"
    so_far = f"SUM({{{own}so_far:prev}})+IFERROR({belongs},0)"
    counts = np.pad(is_own, (0, page.book.room)).cumsum()
    counted = page.calc(f"{own}so_far", so_far, counts, "0", page.say("so_far"))
    total = Field(
        f"{own}complete_rows", page.say("complete_rows"), f"MAX({{{own}so_far}})", counts[-1]
    )
    formula, rows = _searched(own, f"ROW()-{{{own}above}}"), np.flatnonzero(is_own) + 2
    source = page.calc(f"{own}source", formula, rows, "0", page.say("source_row"))
    return [
        lines(total, *_extent(page)),
        [Table([counted], len(counts))],
        [page.case_table([source, *copies])],
    ]


def _extent(page: Page) -> list[Field]:
    own, rows = page.prefix, len(page.models.sample[0])
    return [
        # Counting the rows first makes the engine work down them in order, and not by recursion.
        page.calc(f"{own}in_use", f"COUNT({{{own}source:room}})", rows, "0"),
        page.calc(f"{own}reach", f"MAX(1,{{{own}in_use}})", rows, "0", page.say("reach")),
        page.calc(f"{own}above", f"ROW({{{own}source:header}})", None, "0", page.say("above")),
    ]


def _is_complete(design: Design, place: str) -> str:
    return f"COUNTBLANK(INDEX({{h0..h{len(design.variables) - 1}:column}},{place}+1,0))=0"


def _searched(own: str, place: str) -> str:
    """Most rows follow straight on from the one before, which spares the search."""
    so_far, following = f"{{{own}so_far:room}}", f"MAX(1,SUM({{{own}source:prev}}))"
    found = f"IF(INDEX({so_far},{following})={place},{following},MATCH({place},{so_far},0))"
    return f'IF(OR({place}>{{{own}complete_rows}},{{fault}}<>""),"",1+{found})'


def _copy(page: Page, design: Design, place: int) -> Field:
    variable, expect = design.variables[place], page.models.sample[place]
    if variable.levels:
        cells = variable.cells() if variable.coded else [np.nan] * len(variable.levels)
        expect = np.array(cells)[expect.astype(int)]
    formula = f'IF({{source}}="","",{page.datum(place)})'
    return Field(f"{COPIED}{place}", variable.label, formula, expect, "General")
