"""Columns and rows that are probably not what the lesson takes them for."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from xlbuild import limits
from xlbuild.arrays import Floats
from xlbuild.data.cells import is_missing, key_of, reading_of, text_of, value_key
from xlbuild.data.columns import Column
from xlbuild.data.missing import forbids_guessing, format_option_values, likely_codes, stated_codes
from xlbuild.data.non_answers import find_labelled_sentinels, is_non_answer_label
from xlbuild.data.totals import totals_error
from xlbuild.errors import XlbuildError, clip, listing
from xlbuild.lesson import schema

ID_HEADING = re.compile(
    r"(?i:(.*[ _.-])?id|id[ _.-].*|(row|case|obs|subject|student|participant|patient|record)?"
    r"[ _.-]?(id|no\.?|nr\.?|number|#)?|index|unnamed: 0)|.*[a-z]I[Dd]"
)
# These also head measurements, which in a short table may all differ by chance.
VAGUE_HEADINGS = frozenset(["number", "no", "no.", "index", "column 1"])
MANY_ROWS = 20


class Raw(NamedTuple):
    column: Column
    setting: schema.VariableEntry
    values: Floats
    levels: list[str] | None
    aliases: dict[str, str] = {}  # noqa: RUF012 (never changed)
    """The level of each labelled value, by `key_of` its code. Empty if there are no labels."""


def is_numbering(numbers: Floats) -> bool:
    is_whole = len(numbers) >= 5 and bool((numbers % 1 == 0).all())
    return is_whole and len(np.unique(numbers)) == len(numbers)


def refuse_numbered_rows(column: Column, values: Floats, grouped: bool) -> None:
    present = np.flatnonzero(~np.isnan(values))
    numbers = values[present]
    unnamed_first = column.table.has_header and column.header == "Column 1"
    if not (unnamed_first or ID_HEADING.fullmatch(column.header)) or not is_numbering(numbers):
        return
    counts_rows = not grouped and (np.diff(numbers) == 1).all()
    if column.header.lower() not in VAGUE_HEADINGS or len(numbers) >= MANY_ROWS or counts_rows:
        raise column.table.fault(
            int(present[0]),
            column.index,
            "looks like an ID: every row has its own. Leave the column out or, if it is a real "
            f'measurement, give --numeric "{column.header}".',
        )


def refuse_names(column: Column, levels: int, codes: Floats, are_categories: bool) -> None:
    """Too many categories for any predictor or, unless they are known to be such, for the rows."""
    present = np.flatnonzero(~np.isnan(codes))
    if levels > limits.CATEGORIES:
        advice = (
            f"A predictor may have {limits.CATEGORIES} categories at most. Leave it out, or merge "
            "its categories with --levels."
        )
    elif levels > max(5, len(present) / 2) and not are_categories:
        advice = f'Leave it out or, if they are categories, give --categorical "{column.header}".'
    else:
        return
    raise column.table.fault(
        int(present[0]),
        column.index,
        f"is one of {levels:,} different values in {len(present):,} rows, as in a column of IDs, "
        f"names or dates. {advice}",
    )


def refuse_missing_codes(column: Column, values: Floats, are_counts: bool = False) -> None:
    if not _allows_guessing(column):
        return
    real = set(map(value_key, column.resolve_labels(column.table.options.not_missing)))
    codes = [code for code in likely_codes(values, are_counts) if value_key(code) not in real]
    if not codes:
        return
    is_code = np.isin(values, codes)
    rest = values[~is_code]
    raise column.table.fault(
        int(is_code.argmax()),
        column.index,
        "looks like a code for a missing value: the column's other values run from "
        f"{np.nanmin(rest):g} to {np.nanmax(rest):g}. {_format_missing_advice(column, codes)}",
    )


def validate_value_labels(column: Column, is_outcome: bool) -> None:
    """Reject values that the file labels as non-answers, unless the lesson names them."""
    codebook, setting = column.codebook, column.setting
    if not (codebook.labels or codebook.is_factor) or not _allows_guessing(column):
        return
    values = column.list_distinct_values()
    if is_outcome and len(values) == 2:
        return  # a decision, such as "Granted" or "Refused"
    requested = [*column.table.options.not_missing, *setting.levels, *setting.order]
    requested_keys = set(map(value_key, column.resolve_labels([*requested, setting.reference])))
    labels = {
        value: label
        for value, label in _find_non_answers(column, values).items()
        if value_key(value) not in requested_keys
    }
    if not labels:
        return
    descriptions = [
        f'"{clip(label)}"' if value == label else f'{value} "{clip(label)}"'
        for value, label in labels.items()
    ]
    # The advice names labels, since another column may use the same code for a real answer.
    raise column.table.fault(
        int(column.rows_holding(next(iter(labels.values()))).argmax()),
        column.index,
        f"is labelled as a non-answer. The column has {listing(descriptions)}, which may denote a "
        f"missing value. {_format_missing_advice(column, list(labels.values()))}",
    )


def _find_non_answers(column: Column, values: list[str]) -> dict[str, str]:
    """Return the label of each non-answer among `values`."""
    codebook = column.codebook
    if codebook.is_factor:
        return {value: value for value in values if is_non_answer_label(value)}
    labels = {value: codebook.labels.get(value_key(value), "") for value in values}
    numbers = {value: reading.point for value in values if (reading := reading_of(value))}
    sentinels = find_labelled_sentinels(
        {number or 0: labels[value] for value, number in numbers.items() if labels[value]},
        [number or 0 for value, number in numbers.items() if not labels[value]],
    )
    return {
        value: label
        for value, label in sorted(labels.items())
        if is_non_answer_label(label) or numbers.get(value) in sentinels
    }


def _allows_guessing(column: Column) -> bool:
    return not any(map(forbids_guessing, (column.table.options.missing, column.setting.missing)))


def _format_missing_advice(column: Column, codes: Sequence[object]) -> str:
    options = column.table.options
    if 0 in codes:  # a file-wide code would also remove the real zeros, such as the outcome's
        remedy = "empty those cells"
    else:
        remedy = f"give --missing {format_option_values([*stated_codes(options.missing), *codes])}"
    override = format_option_values([*options.not_missing, *codes])
    return f"If it is missing, {remedy}. If it is real, give --not-missing {override}."


def validate_first_row(raws: list[Raw]) -> None:
    """Reject a second header row, such as units or questions, that would be fitted as a case."""
    table = raws[0].column.table
    row_number = table.row_numbers[0]
    is_complete = not any(np.isnan(raw.values[0]) for raw in raws)
    if not is_complete or len(table.rows) < MANY_ROWS or row_number in table.options.keep_rows:
        return
    cells = {index: cell for index, cell in enumerate(table.rows[0]) if not is_missing(cell)}
    if any(map(reading_of, cells.values())):
        return
    for index, cell in cells.items():
        if key_of(cell) in map(key_of, table.cells(index)[1:]):
            return
    text = clip(", ".join(map(text_of, cells.values())))
    raise XlbuildError(
        f'{table.name}, row {row_number}: "{text}" looks like a second header row: no other row '
        f"has any of its values. Delete it, or leave it out with --skip-rows {row_number}. If it "
        f"is a case, give --keep-rows {row_number}."
    )


def refuse_unlabelled_totals(raws: list[Raw], grouped: bool) -> None:
    """A last row that is the sum of those above it, in every column that could show it."""
    outcome, table = raws[0], raws[0].column.table
    numeric = [
        raw.values for raw in raws if raw.levels is None and not np.isnan(raw.values[-1:]).all()
    ]
    if len(outcome.values) < 6 or not numeric or table.row_numbers[-1] in table.options.keep_rows:
        return
    if outcome.levels is not None and outcome.values[-1] in outcome.values[:-1]:
        return  # a row of totals has no outcome like the others'
    sums = [bool(v[-1] > 0 and np.isclose(v[-1], np.nansum(v[:-1]), rtol=1e-6)) for v in numeric]
    if all(sums[:2] if grouped else sums):
        raise totals_error(table, -1)
