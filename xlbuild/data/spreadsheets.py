"""A workbook's sheets as grids. Of a large sheet that may not be wanted, only the top is read."""

import io
import re
import sys
import zipfile
from contextlib import suppress

from lxml import etree
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from xlbuild import limits
from xlbuild.data.grid import SPARE_ROWS, TOO_MANY_ROWS, Grid, area_of, range_named, tables_named
from xlbuild.errors import XlbuildError
from xlbuild.lesson.schema import Data
from xlbuild.workbook.area import LAST_COLUMN, LAST_ROW, Area, column_number
from xlbuild.workbook.reading.archive import COMPOUND_FILE, open_package, refuse_if_protected
from xlbuild.workbook.reading.parts import Element, XmlParts

BOOK = "xl/workbook.xml"
PREVIEW_ROWS = 250
LARGE_BYTES = 2 * limits.MEGABYTE
LARGE_CELLS = 100_000
MAX_COLUMN_GAP = 1_000


def sheet_grids(content: bytes, name: str, options: Data) -> list[Grid]:
    """One for each sheet that may be meant."""
    refuse_if_protected(content, name)
    try:
        return _grids(content, name, options)
    except CalamineError as error:
        raise XlbuildError(
            f"{name} cannot be read as a spreadsheet ({error}). Save it again as .xlsx or CSV."
        ) from None


def sheet_names(content: bytes, name: str) -> list[str]:
    """Those that are not hidden."""
    if not content.startswith(COMPOUND_FILE):
        _Package(content, name)  # for its limits
    with suppress(CalamineError):
        return _visible(CalamineWorkbook.from_filelike(io.BytesIO(content)))
    return []


def _visible(book: CalamineWorkbook) -> list[str]:
    return [one.name for one in book.sheets_metadata if one.visible == SheetVisibleEnum.Visible]


def _grids(content: bytes, name: str, options: Data) -> list[Grid]:
    package = None if content.startswith(COMPOUND_FILE) else _Package(content, name)
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    names = book.sheet_names
    sheets = _visible(book)
    if options.sheet:
        sheets = tables_named(options.sheet, names, name, "sheet")
    top_rows = PREVIEW_ROWS + (range_named(options.range).row if options.range else 0)
    has_choice, shortened = len(sheets) > 1, list[str]()
    if package and has_choice:
        shortened = [sheet for sheet in sheets if package.is_large(sheet)]
        if shortened:
            preview = Area(0, 0, 0, top_rows, LAST_COLUMN)
            book = CalamineWorkbook.from_filelike(package.crop_sheets(sheets, shortened, preview))
    elif package and sheets:
        package.enforce_byte_limit(sheets[0])
        # The reader allocates every cell up to the farthest one, so exclude distant cells first.
        if package.count_cells(sheets[0]) > limits.TABLE_CELLS:
            whole_sheet = Area(0, 0, 0, LAST_ROW, LAST_COLUMN)
            area = range_named(options.range) if options.range else whole_sheet
            book = CalamineWorkbook.from_filelike(package.crop_sheets(sheets, sheets, area))
    grids = []
    for sheet in sheets:
        cells = book.get_sheet_by_name(sheet, load_merged_cells=False)
        label = f'{name}, sheet "{sheet}"' if len(names) > 1 else name
        if sheet in shortened or (has_choice and cells.height * cells.width > LARGE_CELLS):
            rows = cells.to_python(skip_empty_area=False, nrows=top_rows)
            grids.append(Grid(label, rows, preview_of=sheet))
        else:
            limits.enforce(cells.height, SPARE_ROWS, f"Rows in {name}", TOO_MANY_ROWS)
            grids.append(Grid(label, cells.to_python(skip_empty_area=False)))
    return grids


class _Package:
    """A zipped workbook. Only .xlsx keeps its sheets in parts that can be measured one by one."""

    def __init__(self, content: bytes, name: str) -> None:
        self._name = name
        self._zip = open_package(content, name, limit=sys.maxsize)
        self._parts = XmlParts(self._zip, name)
        self._sizes = {part.filename: part.file_size for part in self._zip.infolist()}
        self._sheet_parts: dict[str, str] = {}
        if BOOK in self._sizes:
            self._enforce_bytes(sum(self._sizes[p] for p in self._sizes if "/worksheets/" not in p))
            links = self._parts.relationships(BOOK)
            for entry in self._parts.root(BOOK).iterfind("{*}sheets/{*}sheet"):
                link = links.get(entry.xpath("string(@*[local-name()='id'])"))
                if link and link.kind == "worksheet":
                    self._sheet_parts[entry.get("name", "")] = link.part
        self._shared_parts = self._sizes.keys() - set(self._sheet_parts.values())
        self._enforce_bytes(sum(self._sizes[part] for part in self._shared_parts))

    def is_large(self, sheet: str) -> bool:
        return self._bytes(sheet) > LARGE_BYTES or self.count_cells(sheet) > LARGE_CELLS

    def enforce_byte_limit(self, sheet: str) -> None:
        self._enforce_bytes(self._bytes(sheet))

    def crop_sheets(self, sheets: list[str], large: list[str], area: Area) -> io.BytesIO:
        """Return a copy with only `sheets`, in which those in `large` are cropped to `area`."""
        whole = {self._sheet_parts.get(sheet) for sheet in sheets if sheet not in large}
        tops = {self._sheet_parts[sheet] for sheet in large}
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as copy:
            for part in self._sizes:
                if part in tops:
                    copy.writestr(part, self._crop_part(part, area))
                elif part in whole or (part in self._shared_parts and "/pivotCache/" not in part):
                    copy.writestr(part, self._parts.read(part))
        content.seek(0)
        return content

    def _crop_part(self, part: str, area: Area) -> bytes:
        """Return the sheet's XML without distant cells, or any beyond the end of `area`."""
        _, _, last_row, last_column = area.corners
        fragments, row_number, column_count = [], 0, area.column
        for row in (row for batch in self._parts.rows_in_batches(part) for row in list(batch)):
            stated_number = row.get("r", "")
            is_numbered = stated_number.isdecimal() and len(stated_number) < 10
            row_number = int(stated_number) if is_numbered else row_number + 1
            if row_number > last_row + 1:
                break
            if used_column_count := _crop_row(row, column_count, last_column):
                column_count = max(column_count, used_column_count)
                limits.enforce(
                    row_number * column_count,
                    limits.TABLE_CELLS,
                    f"Cells in a sheet of {self._name}",
                    "Delete stray cells far from the data, or pick the table with --range.",
                )
                row.set("r", str(row_number))
                fragments.append(etree.tostring(row))
        return b"<worksheet><sheetData>%b</sheetData></worksheet>" % b"".join(fragments)

    def _bytes(self, sheet: str) -> int:
        return self._sizes.get(self._sheet_parts.get(sheet, ""), 0)

    def count_cells(self, sheet: str) -> int:
        part = self._sheet_parts.get(sheet)
        area = area_of(self._parts.stated_extent(part)) if part else None
        return Area(0, 0, 0).through(area).size if area else 0

    def _enforce_bytes(self, count: int) -> None:
        what = f"Bytes in {self._name} once unpacked"
        limits.enforce(count, limits.UNPACKED_BYTES, what, "Use a smaller file.")


def _crop_row(row: Element, table_width: int, last_column: int) -> int:
    """Remove the cells past `last_column` or far right of `table_width`; return the width used.

    Some Solver add-ins store their settings in column XFD.
    """
    column_index, used_width = -1, 0
    for cell in list(row):
        column_letters = re.match("[A-Z]{1,3}", cell.get("r", ""))
        column_index = column_number(column_letters[0]) if column_letters else column_index + 1
        if column_index > min(last_column, max(table_width, used_width) + MAX_COLUMN_GAP):
            row.remove(cell)
        elif len(cell):
            used_width = max(used_width, column_index + 1)
    return used_width
