"""Finds the complete rows of data that anyone may edit, and the first cell that cannot be used.

Every range starts at the header, since any row of the data could be deleted. Each
costly test runs only once a count has shown that there is something to find.
"""

from collections.abc import Collection

import numpy as np

from xlbuild.errors import quoted
from xlbuild.model.rows import SHARE_ROUNDING
from xlbuild.model.variables import Design, Variable
from xlbuild.sheets.fixed import row_lists
from xlbuild.sheets.page import Fault, Page
from xlbuild.sheets.parts.faults import first_fault
from xlbuild.workbook.description import Block, Field, Table, given, lines
from xlbuild.workbook.text import Text, either, join, numeral

WATCHED_ROWS = 5_000  # below the room
NO_ROW = 9_999_999
LARGEST = "1E+100"  # in a comparison, text and TRUE are larger than any number


def tests(
    page: Page, design: Design, copied: Collection[int]
) -> tuple[list[Block], list[list[Block]]]:
    """The figures to show, and the workings."""
    rows, places = len(page.book.models.table[0]), range(len(design.variables))
    every = f"h0..h{places[-1]}"
    labels = given("", page.say("column"), [variable.label for variable in design.variables])
    filled = [_or_0(f'COUNTIF({{h{place}:to_bottom}},"<>")-1') for place in places]
    unusable = [_first_unusable(place, design.variables[place]) for place in places]
    by_column = [
        labels,
        page.calc("filled", filled, np.full(len(places), rows), "0"),
        page.calc("first_unusable", unusable, np.zeros(len(places)), "0", array=True),
    ]
    blanks = f"COUNTBLANK({{{every}:to_last}})=0"
    any_filled = "+".join(f'({{h{place}:to_bottom}}<>"")' for place in places)
    begun = f"SUM(SIGN({any_filled})*(ROW({{h0:to_bottom}})>{{top}}))"
    used = "{in_use}-{test_in_use}" if design.part else "{in_use}"
    left_out = f'IF(OR({{no_gaps}},{{fault}}<>""),0,{begun}-{used})'
    shown = [
        page.calc("left_out", left_out, 0, "0", page.say("left_out_now"), array=True),
        page.constant("capacity", rows + page.book.room),
    ]
    remark = page.live("left_out_note", rows=Text("{left_out}", 3))
    helpers = [
        page.calc("top", "IFERROR(ROW({h0}),1)", None, "0"),
        page.calc("bottom", "1+{capacity}", 1 + rows + page.book.room, "0"),
        page.calc("last", "1+MAX({filled})", 1 + rows, "0"),
        page.calc(
            "beyond", f"{{bottom}}+{WATCHED_ROWS}", 1 + rows + page.book.room + WATCHED_ROWS, "0"
        ),
        page.calc(
            "no_gaps",
            f"IFERROR(AND(MIN({{filled}})=MAX({{filled}}),{blanks}),FALSE)",
            True,
            "General",
        ),
        Field(
            "left_out_note",
            page.say("left_out_now"),
            either("{left_out}=0", "", join(" ", remark)).formula,
            np.nan,
        ),
    ]
    counts, bounds = _impossible_counts(page, design), _values_out_of_bounds(page, design)
    faults = _faults(page, design, every, [fault for _, fault in bounds])
    workings: list[list[Block]] = [
        [
            *lines(*helpers, *counts, *(cell for cell, _ in bounds)),
            *first_fault(page, "fault", faults),
        ],
        _misplaced_headings(page, design, every),
        *row_lists.lists(page, design, copied),
    ]
    return [*lines(*shown), Table(by_column, len(places))], workings


def _or_0(formula: str) -> str:
    return f"IFERROR({formula},0)"


def _first_unusable(place: int, variable: Variable) -> str:
    """The number of the first row with a value that the column cannot have, or 0."""
    cells, levels = f"{{h{place}:to_bottom}}", f"{{levels{place}}}"
    fitting, fits = f"COUNT({cells})", f"({cells}<{LARGEST})"
    if variable.levels:
        # COUNTIF would take * and ? for wildcards, and the text "0" for a number.
        matches = f"({cells}=TRANSPOSE({levels}))"
        fitting = f"SUM({matches}*1)-SUM(({{h{place}}}={levels})*1)"
        fits = f"MMULT(IFERROR({matches}*1,0),SIGN(ROW({levels})))"
    if variable.coded:
        fitting = _count_of_codes(place, len(variable.levels))
    search = _first_row(cells, f'IFERROR(({cells}<>"")*(1-{fits}),1)')
    return _or_0(f"IF(IFERROR({fitting}={{filled:{place + 1}}},FALSE),0,{search})")


def _count_of_codes(place: int, codes: int) -> str:
    """COUNTIF is quick, but takes the text "0" for a code: in a cell, or as the heading."""
    cells, each = f"{{h{place}:to_bottom}}", range(1, codes + 1)
    counts = "+".join(f"COUNTIF({cells},{{levels{place}:{at}}})" for at in each)
    heading = _or_0(f"SUM(({{h{place}}}*1={{levels{place}}})*1)")
    return f"MIN(COUNT({cells}),{counts}-{heading})"


def _first_row(cells: str, is_wrong: str) -> str:
    return f"MOD(MIN(IF({is_wrong}*(ROW({cells})>{{top}})>0,ROW({cells}),{NO_ROW})),{NO_ROW})"


def _misplaced_headings(page: Page, design: Design, every: str) -> list[Block]:
    """A column may be renamed, but another column's name shows a table pasted out of order."""
    names = {
        "built_heading": [page.naming.original(variable) for variable in design.variables],
        "file_heading": [variable.name for variable in design.variables],
    }
    is_any = "+".join(f"({{{every}}}={{{name}}})" for name in names)
    is_not_own = "*".join(f"({{{every}}}<>TRANSPOSE({{{name}}}))" for name in names)
    count = page.calc("misplaced", _or_0(f"SUM(({is_any})*{is_not_own})"), 0, "0", array=True)
    columns = [page.constant(name, texts, "@") for name, texts in names.items()]
    return [Table(columns, len(design.variables)), *lines(count)]


def _impossible_counts(page: Page, design: Design) -> list[Field]:
    if not design.count_places:
        return []
    counts = [f"{{h{place}:to_bottom}}" for place in design.count_places]
    tests = [test for one in counts for test in (f"{one}<0", f"{one}<>INT({one})")]
    if design.share_of:
        share, trials = f"{{h0:to_bottom}}/{numeral(design.share_of)}", counts[0]
        off = f"ABS({share}*{trials}-INT({share}*{trials}+0.5))>{SHARE_ROUNDING}*{trials}"
        tests += [f"{share}<0", f"{share}>1", off]
    elif design.trials is not None:
        tests.append(f"{counts[0]}>{counts[1]}")
    filled = "*".join(f'({one}<>"")' for one in counts)
    wrong = f"IFERROR({filled}*({'+'.join(f'({test})' for test in tests)}),0)"
    return [page.calc("impossible", _or_0(_first_row(counts[0], wrong)), 0, "0", array=True)]


def _values_out_of_bounds(page: Page, design: Design) -> list[tuple[Field, Fault]]:
    """Numbers that a function of their column cannot take, and codes for a missing value."""
    found = []

    def watch(name: str, place: int, is_any: str, is_one: str, key: str, **values: str) -> None:
        cells, row = f"{{h{place}:to_bottom}}", f"{{{name}{place}}}"
        search = _first_row(cells, f'IFERROR(({cells}<>"")*({is_one}),0)')
        formula = _or_0(f"IF({is_any},{search},0)")
        message = page.live(key, sheet=page.plan.tab, cell=_at(row, place), **values)
        cell = page.calc(f"{name}{place}", formula, 0, "0", page.say(name), array=True)
        found.append((cell, Fault(f"{row}>0", message)))

    for place, floor in page.book.study.floors().items():
        cells, key = f"{{h{place}:to_bottom}}", "not_above" if floor.is_strict else "not_from"
        tests = floor.test(f"MIN({cells})"), floor.test(cells)
        watch("too_low", place, *tests, key, low=f"{floor.value:g}")
    for place, variable in enumerate(design.variables):
        if codes := list(map(numeral, variable.missing_codes)):
            cells = f"{{h{place}:to_bottom}}"
            is_any = "+".join(f"COUNTIF({cells},{code})" for code in codes) + ">0"
            watch(
                "coded", place, is_any, "+".join(f"({cells}={one})" for one in codes), "is_a_code"
            )
    return found


def _faults(page: Page, design: Design, every: str, bounds: list[Fault]) -> list[Fault]:
    tab, places = page.plan.tab, range(len(design.variables))
    moved = [f"COLUMN({{h{place}}})<>COLUMN({{h0}})+{place}" for place in places]
    named = [f"ISTEXT({{h{place}}})" for place in places]
    past = f'COUNTIF({{{every}:to_beyond}},"<>")>SUM({{filled}})+{len(places)}'
    most = Text("{capacity}", 6)
    faults = [
        Fault(f"OR({','.join(moved)})", page.live("columns_moved", sheet=tab)),
        Fault(f"NOT(AND({','.join(named)}))", page.live("no_header", sheet=tab)),
        Fault("{misplaced}>0", page.live("out_of_order", sheet=tab)),
        # Excel shortens a range by the rows that are deleted from it.
        Fault("ROWS({h0:column})<{beyond}", page.live("rows_cut_off", sheet=tab)),
        Fault(past, page.live("past_the_room", sheet=tab, most=most)),
    ]
    for place, variable in enumerate(design.variables):
        row = f"{{first_unusable:{place + 1}}}"
        key = "not_a_level" if variable.levels else "not_a_number"
        levels = quoted(variable.levels, 4)
        faults.append(
            Fault(f"{row}>0", page.live(key, sheet=tab, cell=_at(row, place), levels=levels))
        )
    faults += bounds
    if design.count_places:
        key = "not_a_count" if design.trials is None else "impossible_count"
        key = "impossible_share" if design.share_of else key
        faults.append(
            Fault("{impossible}>0", page.live(key, sheet=tab, row=Text("{impossible}", 5)))
        )
    faults += row_lists.parts_past_their_room(page, design)
    return [*faults, Fault("{complete_rows}=0", page.live("no_rows", sheet=tab))]


def _at(row: str, place: int) -> Text:
    return Text(f"ADDRESS({row},COLUMN({{h{place}}}),4)", 6)
