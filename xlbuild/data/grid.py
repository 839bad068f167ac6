"""A file's cells, as rows, before anything is known about what they mean."""

import csv
import io
import re
from collections import Counter
from typing import Any, NamedTuple

from xlbuild import limits
from xlbuild.data.cells import unquoted
from xlbuild.errors import XlbuildError, suggestion
from xlbuild.system.decoding import decode_text
from xlbuild.workbook.area import ADDRESS, Area, matched_area

SEPARATORS = "\t;|, "
# Commas and spaces also turn up inside values and titles, so they need a clear lead.
SEPARATOR_WEIGHTS = {",": 0.75, " ": 0.4}
COMMA_WINS_TIES = 0.1
SNIFFED_LINES = 200
SPARE_ROWS = 2 * limits.ROWS  # a file may have a blank row after each real one
TOO_MANY_ROWS = f"xlbuild takes {limits.ROWS:,} rows at most; use a sample of them."

Row = list[Any]


class Grid(NamedTuple):
    name: str
    rows: list[Row]
    separator: str = ""
    """Empty for a spreadsheet."""
    first_row: int = 1
    preview_of: str = ""
    """The large sheet of which these are only the top rows."""
    encoding_note: str = ""
    """Names the encoding, if that had to be guessed."""


def read_text_grid(content: bytes, name: str, encoding: str) -> Grid:
    text, detected_encoding = decode_text(content, name, encoding)
    grid = _parse_grid(text, name)
    if not detected_encoding:
        return grid
    note = (
        f"{name} is not UTF-8, and was read as {detected_encoding}. If its letters look wrong, "
        "give --encoding."
    )
    return grid._replace(encoding_note=note)


def _parse_grid(text: str, name: str) -> Grid:
    if "\0" in text or text.lstrip().startswith(("<?xml", "<!", "<html", "%PDF")):
        raise XlbuildError(
            f"{name} is not a table. Save it as CSV or .xlsx; "
            "if it is UTF-16 text, give --encoding utf-16."
        )
    lines = max(text.count("\n"), text.count("\r"))
    limits.enforce(lines, SPARE_ROWS, f"Lines in {name}", TOO_MANY_ROWS)
    text = text.rstrip("\x1a")
    if declared := re.match(r'"?sep=(.)"?\s*?[\r\n]', text, re.IGNORECASE):
        separator, text = declared[1], "\n" + text[declared.end() :].removeprefix("\n")
    else:
        sample = [line for line in text[:1_000_000].splitlines() if line.strip()][:SNIFFED_LINES]
        separator = max(SEPARATORS, key=lambda one: _fitness(sample, one))
    if separator == " ":
        text = "\n".join(line.replace("\t", " ").strip() for line in text.splitlines())
    else:
        limits.enforce(text.count(separator), limits.TABLE_CELLS, f"Cells in {name}", "Cut some.")
        text = re.sub(rf'" +(?=[{re.escape(separator)}\r\n]|$)', '"', text)
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
    )
    rows: list[Row] = []
    try:
        rows.extend(reader)
    except csv.Error as error:
        raise XlbuildError(
            f"{name}, row {len(rows) + 1}: a quotation mark is not closed properly ({error}). "
            "Mend or remove it."
        ) from None
    if "'" in text:
        rows = [[unquoted(cell) if cell[:1] == "'" else cell for cell in row] for row in rows]
    return Grid(name, rows, separator)


def _fitness(lines: list[str], separator: str) -> float:
    """How many lines split into the usual number of cells."""
    lines = [line.strip() for line in lines] if separator == " " else lines
    try:
        rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return 0
    widths = Counter(len(row) for row in rows if len(row) > 1)
    fitness = max(widths.values(), default=0) * SEPARATOR_WEIGHTS.get(separator, 1)
    return fitness + COMMA_WINS_TIES if separator == "," else fitness


def enforce_size(rows: int, columns: int, name: str) -> None:
    limits.enforce(rows, limits.ROWS, f"Rows in {name}", TOO_MANY_ROWS)
    limits.enforce(rows * columns, limits.TABLE_CELLS, f"Cells in {name}", "Cut some columns.")


def tables_named(wanted: str, names: list[str], file_name: str, kind: str) -> list[str]:
    found = [name for name in names if name.casefold() == wanted.strip().casefold()]
    if not found:
        raise XlbuildError(f'{file_name} has no {kind} "{wanted}". {suggestion(wanted, names)}')
    return [wanted] if wanted in found else found


def area_of(address: str) -> Area | None:
    match = ADDRESS.fullmatch(address)
    return matched_area(match, 0) if match and not match["sheet"] else None


def range_named(address: str) -> Area:
    area = area_of(address.upper().replace(" ", ""))
    if not area or area.row < 0:
        raise XlbuildError(f'"{address}" is not a range. Write it as in Excel, such as A3:D95.')
    return area


def cut(grid: Grid, address: str) -> Grid:
    top, left, bottom, right = range_named(address).corners
    rows = [row[left : right + 1] for row in grid.rows[top : bottom + 1]]
    return grid._replace(rows=rows, first_row=top + 1)
