"""A table of named columns, and how one is got from a text file, a spreadsheet or a data frame."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from msgspec import structs

from xlbuild import limits
from xlbuild.data import qualtrics, surveymonkey
from xlbuild.data.cells import key_of, reading_of, text_of
from xlbuild.data.codebook import Codebook
from xlbuild.data.grid import TOO_MANY_ROWS, Grid, Row, cut, read_text_grid
from xlbuild.data.layout import BY_NUMBER, HEADER_ROWS, end_of, first_row, is_used, line_up
from xlbuild.errors import XlbuildError, clip, listing, suggestion
from xlbuild.lesson.schema import Data, VariableEntry
from xlbuild.lesson.term_text import mentioned
from xlbuild.workbook.reading.archive import COMPOUND_FILE

SAMPLED_ROWS = 200
EVIDENCE_ROWS = 1_000


@dataclass
class DataTable:
    name: str
    headers: list[str]
    rows: list[Row]
    row_numbers: list[int]
    """Each row's number in the file."""
    has_header: bool = True
    separator: str = ""
    options: Data = field(default_factory=Data)
    notes: list[str] = field(default_factory=list)
    labels: dict[int, str] = field(default_factory=dict)
    """The longer names that the file gives its columns."""
    codebooks: dict[int, Codebook] = field(default_factory=dict)
    settings: dict[int, VariableEntry] = field(default_factory=dict)
    """What the lesson says of each column."""
    extra_header_rows: list[int] = field(default_factory=list)
    dropped_rows: list[Row] = field(default_factory=list)
    encoding_note: str = ""
    """Names the encoding, if that had to be guessed. It is among `notes` too."""

    def matches(self, name: object) -> list[int]:
        text, key = text_of(name), key_of(name)
        if not self.has_header and (number := BY_NUMBER.fullmatch(key)):
            key = f"column {int(number[1])}"
        spellings = self._columns_by_key.get(key, {})
        return spellings.get(text) or sorted(at for found in spellings.values() for at in found)

    @cached_property
    def _columns_by_key(self) -> dict[str, dict[str, list[int]]]:
        columns: dict[str, dict[str, list[int]]] = {}
        for at, header in enumerate(self.headers):
            columns.setdefault(key_of(header), {}).setdefault(header, []).append(at)
        return columns

    @cached_property
    def decimal_marks(self) -> set[str]:
        """Those that any cell near the top proves."""
        cells = {cell for row in self.rows[:EVIDENCE_ROWS] for cell in row if isinstance(cell, str)}
        return {reading.mark for reading in map(reading_of, cells) if reading} - {""}

    def find(self, name: object) -> int:
        found = self.matches(name)
        if len(found) == 1:
            return found[0]
        if found:
            raise XlbuildError(
                f'{self.name}: columns {listing(at + 1 for at in found)} are all called "{name}". '
                "Rename them, or pick the table with --range."
            )
        if not self.has_header:
            hint = (
                f"No row of headings was found, so name the columns by number, 1 to "
                f"{len(self.headers)}; or give --header if the first row does hold headings."
            )
        else:
            hint = suggestion(str(name), self.headers)
            if BY_NUMBER.fullmatch(key_of(name)):
                hint += " If the first row is data, give --no-header."
        raise XlbuildError(f'{self.name} has no column "{clip(str(name))}". {hint}')

    def cells(self, column: int) -> list[Any]:
        return [row[column] if column < len(row) else None for row in self.rows]

    def keep(self, wanted: Sequence[bool]) -> None:
        self.dropped_rows += [row for row, keep in zip(self.rows, wanted, strict=True) if not keep]
        self.rows = [row for row, keep in zip(self.rows, wanted, strict=True) if keep]
        self.row_numbers = [n for n, keep in zip(self.row_numbers, wanted, strict=True) if keep]

    def fault(self, row: int, column: int, problem: str) -> XlbuildError:
        """An error about one cell, with its row in the file and its text."""
        text = clip(text_of(self.cells(column)[row]))
        place = f'row {self.row_numbers[row]}, column "{clip(self.headers[column])}"'
        return XlbuildError(f'{self.name}, {place}: "{text}" {problem}')


def read_table(
    content: bytes, name: str, options: Data, wanted: Sequence[object], to_the_end: bool = False
) -> DataTable:
    """The table that has the wanted columns; `to_the_end` keeps even rows that stand apart."""
    if content.startswith((b"PK\x03\x04", COMPOUND_FILE)):
        from xlbuild.data.spreadsheets import sheet_grids

        grids = sheet_grids(content, name, options)
    else:
        grids = [read_text_grid(content, name, options.encoding)]
    if options.range:
        grids = [cut(grid, options.range) for grid in grids]
    tables = [table for grid in grids if (table := _locate(grid, options, wanted, to_the_end))]
    table = choose_table(tables, name, wanted)
    if sheet := next(grid.preview_of for grid in grids if grid.name == table.name):
        return read_table(content, name, structs.replace(options, sheet=sheet), wanted, to_the_end)
    return table


def choose_table(tables: list[DataTable], name: str, wanted: Sequence[object]) -> DataTable:
    if not tables:
        raise XlbuildError(f"{name} has no rows of data.")
    scores = [_columns_found(table, wanted) for table in tables]
    best = [table for table, score in zip(tables, scores, strict=True) if score == max(scores)]
    # Where no table has any of the columns, the missing column is the more useful message.
    if len(best) > 1 and (max(scores) or not wanted):
        raise XlbuildError(
            f"More than one table could hold the data: {'; '.join(t.name for t in best)}. "
            "Choose one with --data-sheet."
        )
    return best[0]


def frame_table(frame: Any, options: Data) -> DataTable:
    if not hasattr(frame, "notna"):
        raise XlbuildError(
            f"data must be a path or a pandas DataFrame, not {type(frame).__name__}."
        )
    limits.enforce(len(frame), limits.ROWS, "Rows in the data frame", TOO_MANY_ROWS)
    rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    headers = [text_of(header) for header in frame.columns]
    numbers = list(range(1, len(rows) + 1))
    # An unordered Categorical's order is often an accident, so it does not choose the reference.
    codebooks = {
        at: Codebook(order=list(map(text_of, kind.categories)))
        for at, kind in enumerate(frame.dtypes)
        if getattr(kind, "ordered", False)
    }
    return DataTable("The data frame", headers, rows, numbers, options=options, codebooks=codebooks)


def _columns_found(table: DataTable, wanted: Sequence[object]) -> int:
    names = _names_meant(wanted, set(map(key_of, table.headers)))
    return sum(1 for name in names if table.matches(name))


def _names_meant(wanted: Sequence[object], keys: Collection[str]) -> list[object]:
    """A text that is no heading may be a term, or a list of columns."""
    names: list[object] = []
    for one in wanted:
        parts = [name for part in str(one).split(",") for name in mentioned(part)]
        names += [one] if key_of(one) in keys else parts
    return names


def _locate(
    grid: Grid, options: Data, wanted: Sequence[object], to_the_end: bool
) -> DataTable | None:
    used = [at for at, row in enumerate(grid.rows) if is_used(row)]
    sample = [grid.rows[at] for at in used[:SAMPLED_ROWS]]
    if not sample:
        return None
    wanted = _names_meant(wanted, {key_of(cell) for row in sample[:HEADER_ROWS] for cell in row})
    survey, labels = (range(0), {}) if options.header is False else _find_survey_header(sample)
    start, has_header = (survey[0], True) if survey else first_row(sample, options.header, wanted)
    body = used[start + (len(survey) or 1) :] if has_header else used[start:]
    if not body:
        return None
    headers = [text_of(cell) for cell in sample[start]] if has_header else []
    names, notes = set(map(key_of, wanted)), []
    places = [at for at, header in enumerate(headers) if key_of(header) in names]
    end = len(body) if to_the_end else end_of(grid.rows, body, places)
    if end < len(body):
        first = body[end] + grid.first_row
        notes.append(f"What stands apart below the table, from row {first} on, was not read.")
    if start and not has_header:
        notes.append(f"The data starts at row {used[start] + grid.first_row}, with no header.")
    rows = [grid.rows[at] for at in body[:end]]
    numbers = [at + grid.first_row for at in body[:end]]
    limits.enforce(len(rows), limits.ROWS, f"Rows in {grid.name}", TOO_MANY_ROWS)
    skipped = set(options.skip_rows)  # a remark need not fit the table
    kept = {number: row for number, row in zip(numbers, rows, strict=True) if number not in skipped}
    if grid.separator and kept:
        headers = line_up(grid, headers, kept)
    headers += [""] * (max(map(len, kept.values() or rows)) - len(headers))
    headers = [header or f"Column {at}" for at, header in enumerate(headers, 1)]
    table = DataTable(grid.name, headers, rows, numbers, has_header, grid.separator, options, notes)
    if grid.encoding_note:
        table.encoding_note = grid.encoding_note
        notes.insert(0, grid.encoding_note)
    table.labels = labels
    table.extra_header_rows = [used[index] + grid.first_row for index in survey[1:]]
    return table


def _find_survey_header(rows: list[Row]) -> tuple[range, dict[int, str]]:
    """Return the indices of a survey export's header rows, and its labels by column index."""
    if indices := qualtrics.header_rows(rows):
        questions = map(text_of, rows[indices[1]])
        return indices, {index: question for index, question in enumerate(questions) if question}
    if indices := surveymonkey.find_header_rows(rows):
        return indices, surveymonkey.build_labels(rows[indices[0]], rows[indices[1]])
    return range(0), {}
