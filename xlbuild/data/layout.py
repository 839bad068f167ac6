"""Where a table lies in a grid: its header, if it has one, and where its rows end."""

import re
from collections.abc import Sequence

from xlbuild.data.cells import is_missing, key_of, reading_of, text_of
from xlbuild.data.grid import Grid, Row
from xlbuild.errors import XlbuildError, clip

HEADER_ROWS = 50  # how far down a header may stand
BY_NUMBER = re.compile(r"(?:column ?)?([0-9]{1,5})")


def _filled(row: Row) -> int:
    return sum(map(bool, map(text_of, row)))


def is_used(row: Row) -> bool:
    first = row[0] if row else None
    return (isinstance(first, str) and first[:1].isalnum()) or any(map(text_of, row))


def _numeric_columns(rows: list[Row]) -> list[int]:
    columns = []
    for column in range(max(map(len, rows))):
        cells = [row[column] for row in rows[-40:] if column < len(row)]
        present = [cell for cell in cells if not is_missing(cell)]
        if 2 * sum(reading_of(cell) is not None for cell in present) >= max(1, len(present)):
            columns.append(column)
    return columns


def _words_in(row: Row, columns: list[int]) -> int:
    cells = (row[column] for column in columns if column < len(row))
    return sum(not is_missing(cell) and reading_of(cell) is None for cell in cells)


def first_row(rows: list[Row], header: bool | None, wanted: Sequence[object]) -> tuple[int, bool]:
    """Where the table starts, below any title, and whether it starts with headings."""
    names = {key_of(name) for name in wanted}
    if header is not False and not all(map(BY_NUMBER.fullmatch, names)):
        found = [len(names.intersection(map(key_of, row))) for row in rows[:HEADER_ROWS]]
        if max(found) == len(names):
            return found.index(len(names)), True
    numeric = _numeric_columns(rows)
    filled = list(map(_filled, rows))
    usual = sorted(filled)[len(rows) // 2]
    full = [at for at, count in enumerate(filled) if 2 * count > usual]
    if not numeric:
        top, *below = (rows[at] for at in full)
        values = {pair for row in below for pair in enumerate(map(key_of, row))}
        recurs = any(pair in values for pair in enumerate(map(key_of, top)) if pair[1])
        return full[0], not recurs if header is None else header
    # The first row of data is the first with a number where numbers belong, however gappy.
    numbered = (at for at in full if 2 * _words_in(rows[at], numeric) <= len(numeric))
    first = next(numbered, full[-1])
    above = [at for at in full if at < first]
    if above and header is not False:
        return above[-1], True
    while first and not _words_in(rows[first - 1], numeric) and _has_number(rows[first - 1]):
        first -= 1
    return (above[-1] if above else first), bool(header)


def _has_number(row: Row) -> bool:
    return any(reading_of(cell) is not None for cell in row)


def end_of(rows: list[Row], body: list[int], wanted: list[int]) -> int:
    """Notes and sums below a gap are not data, unless anything that looks like data follows too."""
    if body[-1] - body[0] < len(body):
        return len(body)
    top = [rows[at] for at in body[:20]]
    numeric, usual = _numeric_columns(top), sorted(map(_filled, top))[len(top) // 2]
    end = len(body)
    for place in range(len(body) - 1, 0, -1):
        row, after_gap = rows[body[place]], body[place] - body[place - 1] > 1
        is_full = 4 * _filled(row) > 3 * usual and 2 * _words_in(row, numeric) <= len(numeric)
        has_wanted = wanted and all(at < len(row) and text_of(row[at]) for at in wanted)
        if is_full or (after_gap and has_wanted and not _words_in(row, numeric)):
            break
        if after_gap:
            end = place
    return end if end > 1 else len(body)


def line_up(grid: Grid, headers: list[str], rows_by_number: dict[int, Row]) -> list[str]:
    """In a text file, a row with a cell too many has its values under the wrong headings."""
    rows = rows_by_number.values()
    lengths = sorted(map(len, rows))
    usual = lengths[len(lengths) // 2]
    if headers and lengths[0] == lengths[-1] == len(headers) + 1:
        labels = {row[0] for row in rows}
        if len(labels) == len(rows) and grid.separator != "," and any(row[-1] for row in rows):
            headers = ["", *headers]  # R writes no heading above its row names
    width = len(headers) or usual
    if lengths[-1] > width or (grid.separator == " " and lengths[0] < width):
        for number, row in rows_by_number.items():
            if _filled(row[width:]) or (grid.separator == " " and len(row) < width):
                raise XlbuildError(
                    f"{grid.name}, row {number}: {len(row)} cells where {width} belong: "
                    f'"{clip(grid.separator.join(row))}". Put quotes around a value that holds '
                    "the separator, and write NA for a missing one. "
                    "If the row is a remark, delete it or skip it."
                )
    return headers
