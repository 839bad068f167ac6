"""Rows at the foot of a table that are labelled as summing it up."""

import re

import numpy as np

from xlbuild.data.cells import key_of, reading_of, text_of
from xlbuild.data.table import DataTable
from xlbuild.errors import XlbuildError, clip

SUMMARY = re.compile(
    r"((grand|sub) ?)?((?P<total>totals?|totale|sum|summe|gesamt)|mean|average|avg|median)"
    r"( ?\(.*\))?:?"
)
LAST_ROWS = 3
ROUNDING = 0.02


def labelled_totals(table: DataTable) -> list[int]:
    """Their numbers in the file."""
    last = range(max(0, len(table.rows) - LAST_ROWS), len(table.rows))
    found = [table.row_numbers[row] for row in last if _is_summary(table, row)]
    return [number for number in found if number not in table.options.keep_rows]


def totals_error(table: DataTable, row: int) -> XlbuildError:
    number, text = table.row_numbers[row], ", ".join(map(text_of, table.rows[row]))
    return XlbuildError(
        f'{table.name}, row {number}: "{clip(text)}" looks like a row of totals, not a case. '
        f"Delete it, or leave it out with --skip-rows {number}. If it is a case, give "
        f"--keep-rows {number}."
    )


def _is_summary(table: DataTable, row: int) -> bool:
    """A word such as "Average" may be a category or a name, so it needs a second sign."""
    keys = list(map(key_of, table.rows[row]))
    for column, key in enumerate(keys):
        word = SUMMARY.fullmatch(key)
        if not word or list(map(key_of, table.cells(column))).count(key) > 1:
            continue
        leads_the_row = not any(keys[:column])
        if (word["total"] and leads_the_row) or _is_unlike_a_case(table, row, column):
            return True
    return False


def _is_unlike_a_case(table: DataTable, row: int, word_column: int) -> bool:
    """Its word stands among numbers, it has the only gap in a column, or it sums the rest up."""
    top = min(row, max(1, len(table.rows) - LAST_ROWS))
    sums_up = []
    for column in range(len(table.headers)):
        cells = table.cells(column)
        if not text_of(cells[row]) and top and all(map(text_of, cells[:top])):
            return True
        above, own = _numbers(cells[:top]), _numbers([cells[row]])
        if column == word_column and 2 * len(above) > top:
            return True
        if above and own:
            # The rows just above may be cases or other summaries.
            spans = [above + _numbers(cells[top:end]) for end in range(top, row + 1)]
            figures = [summary(span) for span in spans for summary in (np.sum, np.mean, np.median)]
            sums_up.append(any(abs(own[0] - one) <= ROUNDING * abs(one) + 0.05 for one in figures))
    return 2 * sum(sums_up) > len(sums_up)


def _numbers(cells: list[object]) -> list[float]:
    return [reading.preferring("point") or 0.0 for reading in map(reading_of, cells) if reading]
