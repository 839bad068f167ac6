"""Notices a frequency table, whose rows would otherwise be fitted as single cases."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from xlbuild.data.cells import key_of
from xlbuild.data.columns import Column
from xlbuild.data.table import DataTable
from xlbuild.errors import XlbuildError

FREQUENCY_HEADING = re.compile(
    r"(.*[ _.])?(f|n|freq|frequency|frequencies|counts?|cases|total|number|num|weights?|wt|fw|pop"
    r"|anzahl|häufigkeit|frecuencia|effectifs?)|(n|no\.?|number|count)[ _.](of[ _.])?.*"
)
AS_R_WRITES_IT = "Freq"
PLAIN_HEADINGS = ("freq", "frequency", "count", "counts", "n")
FEWEST_TWINS = 10
MOST_COLUMNS, MOST_ROWS_IF_UNNAMED = 30, 500


class FrequencyTableError(XlbuildError):
    def __init__(self, message: str, column: str = "") -> None:
        super().__init__(message)
        self.column = column


def refuse_frequency_table(table: DataTable, outcome: int, predictors: Sequence[int]) -> None:
    """In such a table no row is repeated, yet rows have twins with another outcome."""
    unused = [at for at in range(len(table.headers)) if at not in (outcome, *predictors)]
    if len(unused) > MOST_COLUMNS:
        return
    named = [at for at in unused if FREQUENCY_HEADING.fullmatch(key_of(table.headers[at]))]
    if not named and len(table.rows) > MOST_ROWS_IF_UNNAMED:
        return
    for suspect in named or unused:
        name, others = table.headers[suspect], [at for at in unused if at != suspect]
        needed = min(FEWEST_TWINS, len(table.rows) / 2) if named else len(table.rows)
        if name == AS_R_WRITES_IT or (not others and key_of(name) in PLAIN_HEADINGS):
            needed = 0
        is_a_table = _counts_cases(table, suspect, bool(named)) and any(
            _rows_with_a_twin(table, outcome, [*predictors, *ways]) >= needed
            for ways in _further_ways(table, others)
        )
        if is_a_table:
            raise FrequencyTableError(
                f'{table.name} looks like a frequency table, in which "{name}" counts each row\'s '
                f'cases. If so, give --weight "{name}". If each row is one case, give --weight '
                "none. In a template, that is weight under [data].",
                name,
            )


def _further_ways(table: DataTable, others: list[int]) -> list[list[int]]:
    """Unused columns may be further ways of the table; or, if they vary much, labels and shares."""
    few = [at for at in others if 2 * len(set(map(str, table.cells(at)))) <= len(table.rows)]
    return [others] if few == others else [few, others]


def _rows_with_a_twin(table: DataTable, outcome: int, ways: Sequence[int]) -> int:
    """-1 if any row is repeated."""
    whole = set()
    for row in zip(*map(table.cells, (outcome, *ways)), strict=True):
        if (key := tuple(map(key_of, row))) in whole:
            return -1
        whole.add(key)
    return sum(count for count in Counter(row[1:] for row in whole).values() if count > 1)


def _counts_cases(table: DataTable, at: int, is_named: bool) -> bool:
    try:
        numbers = Column(table, table.headers[at]).numbers()
    except XlbuildError:
        return False
    counts = numbers[~np.isnan(numbers)]
    numbers_the_rows = not is_named and (np.diff(np.sort(counts)) == 1).all()
    is_whole = ((counts % 1 == 0) & (counts >= 0)).all()
    return bool(is_whole and counts.max(initial=0) > 1 and not numbers_the_rows)
