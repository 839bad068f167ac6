"""A lesson's data as it was read, for someone who has yet to choose a model."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from xlbuild.commands.guessing import ColumnSummary, complete, summarise_all
from xlbuild.data.cells import text_of
from xlbuild.data.source import open_source
from xlbuild.data.spreadsheets import sheet_names
from xlbuild.errors import XlbuildError, clip
from xlbuild.lesson.data_options import data_options
from xlbuild.lesson.load import LessonSource, Raw, load
from xlbuild.lesson.options import as_template
from xlbuild.system.files import read_file

FIRST_ROWS = 5


@dataclass(frozen=True)
class TableView:
    name: str
    rows: int
    columns: list[ColumnSummary]
    first_rows: dict[int, list[str]]
    """By their numbers in the file."""
    notes: list[str]


def view_table(lesson: LessonSource) -> TableView:
    reading = data_options(load(lesson))
    table = open_source(replace(reading, may_be_absent=frozenset(reading.variables))).table
    skipped = set(reading.data.skip_rows)
    table.keep([number not in skipped for number in table.row_numbers])
    first_rows, width = {}, len(table.headers)
    for number, row in zip(table.row_numbers[:FIRST_ROWS], table.rows, strict=False):
        cells = [clip(text_of(cell), 40) for cell in row[:width]]
        first_rows[number] = cells + [""] * (width - len(cells))
    notes = list(table.notes)  # those that summaries add would be about columns that go unused
    columns = summarise_all(table, reading.counts_cases)
    return TableView(table.name, len(table.rows), columns, first_rows, notes)


def worksheets(lesson: LessonSource) -> list[str]:
    """Empty if its data file is no spreadsheet."""
    path = Path(load(lesson).template.data.file)
    with suppress(XlbuildError):
        return sheet_names(read_file(path), path.name)
    return []


def guess_model(lesson: LessonSource, columns: list[ColumnSummary]) -> Raw:
    """The keys of the likeliest outcome and predictor that can be fitted."""
    return as_template(complete({}, columns, lesson)[0])
