"""The formulas by which a table's columns go blank in the rows that are out of use.

Where a column's formula changes also matters to LibreOffice. Its threads work out adjoining runs
of formulas together if they cover the same rows. Should one of those read a summary of the other,
such as a fitted slope, it then reports a circular reference (Err:522) or gives a stale value. So a
column that reads a summary never changes formula on the same row as the column to its left.
"""

from collections.abc import Callable

from xlbuild.workbook.description import Field, Table, Tail

NOTHING = '""'


def blank_unlisted_rows(column: Field, source: str) -> None:
    """Quicker in the engine than comparing rows' numbers, but blind to a deleted row.

    So the outcome's column keeps to the other way, and gives an error when rows are out of step.
    """
    column.textbook = str(column.formula)
    column.formula = f"IF({source}={NOTHING},{column.fallback},{column.formula})"
    column.fallback = None


def blank_unused_rows(
    table: Table, end_of: Callable[[Field], str], reads_summary: Callable[[Field], bool]
) -> None:
    """`end_of` gives a reference to the last row that a column is to fill."""
    short_rows = table.height - table.spare
    change_at_left = table.height
    for column in table.columns:
        formula, change_at = column.formula, table.height
        if isinstance(formula, str):
            last = end_of(column)
            blanked = f"IF(ROW()>{last},{NOTHING},{formula})"
            stands_apart = reads_summary(column)
            if column.fallback == "":
                column.formula = blanked
                if stands_apart and change_at == change_at_left:
                    change_at -= 1
                    blanked = f"IF({last}<ROW(),{NOTHING},{formula})"
            else:
                # Rows with data keep the short formula. One that falls out of use is only hidden.
                column.textbook = column.textbook or formula
                if column.fallback is not None:
                    column.formula = f"IF(ROW()>{last},{column.fallback},{formula})"
                if stands_apart and short_rows == change_at_left:
                    short_rows = max(1, short_rows - 1)
                change_at = short_rows
            if change_at < table.height:
                column.tail = Tail(change_at, blanked)
        change_at_left = change_at
