"""Which of a table's rows count."""

import numpy as np

from xlbuild.data.cells import text_of, value_key
from xlbuild.data.columns import Column
from xlbuild.data.options import DataOptions
from xlbuild.data.table import DataTable
from xlbuild.data.totals import labelled_totals, totals_error
from xlbuild.errors import XlbuildError, located, suggestion
from xlbuild.lesson.schema import Filter
from xlbuild.model.variables import Comparison


def select_rows(table: DataTable, options: DataOptions) -> None:
    data = options.data
    if data.skip_rows:
        skipped = set(data.skip_rows).difference(table.extra_header_rows)
        if absent := skipped.difference(table.row_numbers):
            where = options.where("data.skip_rows")
            raise XlbuildError(f"{where}: row {min(absent)} of {table.name} is not a row of data.")
        table.keep([number not in skipped for number in table.row_numbers])
        if not table.rows:
            raise XlbuildError(f"{options.where('data.skip_rows')}: every row is skipped.")
    totals = labelled_totals(table)
    before = len(table.rows)
    for number, rule in enumerate(data.filter):
        with located(options.where("data.filter", number)):
            _apply(table, rule)
    for number in totals:
        if number in table.row_numbers:
            raise totals_error(table, table.row_numbers.index(number))
    if data.filter:
        table.notes.append(f"The filter kept {len(table.rows):,} of {before:,} rows.")


def _apply(table: DataTable, rule: Filter) -> None:
    column = Column(table, rule.column)

    def holding(values: list[str | int | float | bool]) -> np.ndarray:
        found = np.zeros(len(table.rows), dtype=bool)
        for value in values:
            if not (rows := column.rows_holding(value)).any():
                labels, levels = column.value_labels, column.categories()[0]
                choices = [labels.get(value_key(level), level) for level in levels]
                hint = suggestion(text_of(value), choices)
                raise XlbuildError(f'no row has "{value}" in "{column.header}". {hint}')
            found |= rows
        return found

    wanted = ~holding(rule.drop)
    if rule.keep is not None:
        wanted &= holding(rule.keep)
    if rule.min is not None:
        wanted &= Comparison(">=", rule.min).holds(column.numbers())
    if rule.max is not None:
        wanted &= Comparison("<=", rule.max).holds(column.numbers())
    if not wanted.any():
        raise XlbuildError(
            f'no row passes the filter on "{column.header}". Widen it or take it out.'
        )
    table.keep(wanted.tolist())
