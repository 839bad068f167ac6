"""Workbooks of plain tables, for reading and typing in. They hold no formula, so text stays text.

XlsxWriter writes all but the cells once, and any number of workbooks are filled from that.
"""

import io
import zipfile
from collections.abc import Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

import xlsxwriter

from xlbuild.workbook.area import LAST_ROW, letters
from xlbuild.workbook.description import Look
from xlbuild.workbook.theme import Theme
from xlbuild.workbook.writing import seal
from xlbuild.workbook.writing.cell_xml import escape
from xlbuild.workbook.writing.measure import wrapped_lines
from xlbuild.workbook.writing.package import SHEET_DATA
from xlbuild.workbook.writing.placing import LINE_HEIGHT
from xlbuild.workbook.writing.skeleton import CREATED, DIMENSION, PAPER
from xlbuild.workbook.writing.styles import DONE_FILL, TO_DO_FILL, cell_format

LONGEST_TEXT = 32_000
TITLE_HEIGHT, GAP_HEIGHT, TALLEST_ROW = 26, 6, 409
MOST_FROZEN_HEIGHT = 170


class Ink(Enum):
    TITLE = auto()
    LEAD = auto()
    HEADING = auto()
    TEXT = auto()
    NUMBER = auto()
    GOOD = auto()
    BAD = auto()
    FAINT = auto()
    TYPED_TEXT = auto()
    TYPED_NUMBER = auto()


class Inked(NamedTuple):
    text: str
    ink: Ink


Content = str | float | Inked | None


class ReportColumn(NamedTuple):
    heading: str
    width: float
    ink: Ink = Ink.TEXT


class Report(NamedTuple):
    """One sheet."""

    tab: str
    title: str
    leads: Sequence[str]
    """Paragraphs above the table."""
    columns: Sequence[ReportColumn]
    rows: Sequence[Sequence[Content]]
    is_sortable: bool = False

    @property
    def heading_row(self) -> int:
        """From 0. An empty row above it shows sorting where the table starts."""
        return len(self.leads) + 2

    def lead_heights(self) -> list[float]:
        room = sum(column.width for column in self.columns)
        return [_height(wrapped_lines(lead, room)) for lead in self.leads]

    def height_of(self, cells: Sequence[Content]) -> float:
        lines = 1
        for cell, column in zip(cells, self.columns, strict=True):
            text = cell.text if isinstance(cell, Inked) else cell
            if isinstance(text, str) and column.ink is not Ink.FAINT:
                lines = max(lines, wrapped_lines(text, column.width))
        return _height(lines)


def _height(lines: int) -> float:
    return min(TALLEST_ROW, lines * LINE_HEIGHT + 4)


class Stationery:
    """Fills any reports that have the same tabs, columns and number of leads as its samples."""

    def __init__(self, samples: Sequence[Report], theme: Theme) -> None:
        buffer = io.BytesIO()
        font = {"font_name": theme.font, "font_size": 11}
        book = xlsxwriter.Workbook(buffer, {"in_memory": True, "default_format_properties": font})
        book.set_properties({"created": CREATED})
        book.set_custom_property(seal.PROPERTY, seal.PLACEHOLDER.decode())
        book.set_size(2400, 1400)
        self._styles = {ink: book.add_format(_format(theme, ink))._get_xf_index() for ink in Ink}
        for report in samples:
            _add_sheet(book, report, theme)
        book.close()
        self._unchanging, self._sheets = io.BytesIO(), {}
        with zipfile.ZipFile(buffer) as made, zipfile.ZipFile(self._unchanging, "w") as kept:
            self._properties = made.read(seal.PART)
            for name in made.namelist():
                if name.startswith("xl/worksheets/sheet"):
                    self._sheets[name] = SHEET_DATA.split(DIMENSION.sub(b"", made.read(name)))
                elif name != seal.PART:
                    kept.writestr(zipfile.ZipInfo(name), made.read(name), zipfile.ZIP_DEFLATED)

    def fill(self, reports: Sequence[Report]) -> bytes:
        buffer = io.BytesIO(self._unchanging.getvalue())
        with zipfile.ZipFile(buffer, "a") as package:
            for number, report in enumerate(reports, 1):
                name = f"xl/worksheets/sheet{number}.xml"
                head, tail = self._sheets[name]
                xml = b"%s<sheetData>%s</sheetData>%s" % (head, self._rows(report), tail)
                package.writestr(zipfile.ZipInfo(name), xml, zipfile.ZIP_DEFLATED)
            sealed = self._properties.replace(seal.PLACEHOLDER, seal.digest(package))
            package.writestr(zipfile.ZipInfo(seal.PART), sealed)
        return buffer.getvalue()

    def _rows(self, report: Report) -> bytes:
        rows = [self._row(1, [report.title], [Ink.TITLE], TITLE_HEIGHT)]
        for lead, height in zip(report.leads, report.lead_heights(), strict=True):
            rows.append(self._row(len(rows) + 1, [lead], [Ink.LEAD], height))
        rows.append(self._row(len(rows) + 1, [], [], GAP_HEIGHT))
        headings = [column.heading for column in report.columns]
        rows.append(self._row(len(rows) + 1, headings, [Ink.HEADING] * len(headings), _height(1)))
        inks = [column.ink for column in report.columns]
        for cells in report.rows:
            # Previews do not fit a row to its text. Excel still may, as a comment is typed.
            height = report.height_of(cells)
            rows.append(self._row(len(rows) + 1, cells, inks, height, is_fixed=False))
        return b"".join(rows)

    def _row(
        self,
        row: int,
        cells: Sequence[Content],
        inks: list[Ink],
        height: float,
        is_fixed: bool = True,
    ) -> bytes:
        xml = b'<row r="%d" ht="%g" customHeight="%d">' % (row, height, is_fixed)
        for column, (cell, usual) in enumerate(zip(cells, inks, strict=True)):
            value, ink = cell if isinstance(cell, Inked) else (cell, usual)
            xml += b'<c r="%s%d" s="%d"' % (letters(column).encode(), row, self._styles[ink])
            if value is None or value == "":
                xml += b"/>"
            elif isinstance(value, str):
                text = escape(value[:LONGEST_TEXT])
                xml += b' t="inlineStr"><is><t xml:space="preserve">%s</t></is></c>' % text
            else:
                xml += b"><v>%r</v></c>" % float(value)
        return xml + b"</row>"


def _add_sheet(book: Any, report: Report, theme: Theme) -> None:
    sheet, last, top = book.add_worksheet(report.tab), len(report.columns) - 1, report.heading_row
    sheet.hide_gridlines(2)
    for row in range(len(report.leads) + 1):
        sheet.merge_range(row, 0, row, last, "", book.add_format())
    bottom = top + max(1, len(report.rows))
    for at, column in enumerate(report.columns):
        sheet.set_column(at, at, column.width)
    if report.is_sortable:
        sheet.autofilter(top, 0, bottom, last)
        if sum(report.lead_heights()) <= MOST_FROZEN_HEIGHT:
            sheet.freeze_panes(top + 1, 0)
    sheet.ignore_errors({"number_stored_as_text": f"A1:{letters(last)}{LAST_ROW}"})
    sheet.table.clear()
    sheet.set_paper(PAPER[theme.paper])
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    sheet.repeat_rows(top)


def _format(theme: Theme, ink: Ink) -> dict[str, Any]:
    in_table = {"valign": "top", "text_wrap": True, "shrink": False, "align": "left"}
    looks: dict[Ink, tuple[Look, dict[str, Any]]] = {
        Ink.TITLE: (Look.TITLE, {"indent": 0}),
        Ink.LEAD: (Look.NOTE, {"indent": 0}),
        Ink.HEADING: (Look.HEADER, {"align": "left"}),
        Ink.TEXT: (Look.DATA, in_table | {"quote_prefix": True}),
        Ink.NUMBER: (Look.DATA, in_table | {"align": "center"}),
        Ink.GOOD: (Look.DATA, in_table | {"bg_color": DONE_FILL}),
        Ink.BAD: (Look.DATA, in_table | {"bg_color": TO_DO_FILL}),
        Ink.FAINT: (
            Look.DATA,
            {"valign": "top", "font_color": "#767676", "shrink": True, "text_wrap": False},
        ),
        # As text, "-1 for the units" is no formula, 1/2 no date, and 80% is not 0.8.
        Ink.TYPED_TEXT: (Look.EXERCISE, in_table | {"num_format": "@"}),
        Ink.TYPED_NUMBER: (Look.EXERCISE, in_table | {"num_format": "@", "align": "center"}),
    }
    look, changes = looks[ink]
    return cell_format(theme, look, "General", prose=True) | changes
