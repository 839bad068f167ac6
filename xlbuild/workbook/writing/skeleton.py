"""Everything in the file except the cells' contents, written by XlsxWriter."""

import io
import re
import struct
import threading
import warnings
import zipfile
from datetime import datetime
from itertools import groupby
from typing import Any

import xlsxwriter
from xlsxwriter.exceptions import XlsxWriterException
from xlsxwriter.image import Image

from xlbuild.errors import XlbuildError, located
from xlbuild.workbook.area import Area, sheet_prefix
from xlbuild.workbook.description import DONE, TO_DO, Between, Look, span
from xlbuild.workbook.references import defined_name
from xlbuild.workbook.solver import solver_names
from xlbuild.workbook.theme import Theme
from xlbuild.workbook.writing import charts, seal
from xlbuild.workbook.writing.blueprint import Blueprint
from xlbuild.workbook.writing.measure import pixels
from xlbuild.workbook.writing.placing import LINE_HEIGHT, Layout
from xlbuild.workbook.writing.styles import (
    DONE_FILL,
    TO_DO_FILL,
    UNSEEN,
    UNSEEN_BORDER,
    cell_format,
)

PAPER = {"letter": 1, "legal": 5, "a3": 8, "a4": 9}
CREATED = datetime(2000, 1, 1)  # fixed, so that the same input gives the same bytes
DIMENSION = re.compile(rb"<dimension [^>]*>")
LOGO_PIXELS = (160, 36)
WARNINGS_LOCK = threading.Lock()  # the warning filters belong to the whole process
LINKED_FORMAT = b'<c:numFmt formatCode="General" sourceLinked="%d"/>'
CHART_MARGIN = 8
UPRIGHT_PIXELS = 900
SIDEWAYS_SHAPE = 0.64  # the printed height of A4 over its width


class Skeleton:
    def __init__(self, blueprint: Blueprint, theme: Theme) -> None:
        self._layouts, self._references, self._theme = (
            blueprint.layouts,
            blueprint.references,
            theme,
        )
        self._buffer = io.BytesIO()
        font = {"font_name": theme.font, "font_size": 11}
        options = {"in_memory": True, "default_format_properties": font}
        self._book = xlsxwriter.Workbook(self._buffer, options)
        # Excel leaves hidden names out of the document's properties.
        listed = self._book._extract_named_ranges
        self._book._extract_named_ranges = lambda names: listed([n for n in names if not n[3]])
        self._styles: dict[tuple[Look, str, bool], int] = {}

    def style(self, look: Look, number_format: str, prose: bool) -> int:
        key = look, number_format, prose
        if key not in self._styles:
            properties = cell_format(self._theme, *key)
            self._styles[key] = self._book.add_format(properties)._get_xf_index()
        return self._styles[key]

    def parts(self) -> dict[str, bytes]:
        """The package's parts by name. Ask for every style first."""
        layouts = self._layouts
        with WARNINGS_LOCK, warnings.catch_warnings():
            # XlsxWriter warns about a bad call and carries on without it.
            warnings.filterwarnings("error", category=UserWarning, module="xlsxwriter")
            try:
                self._book.set_properties({"title": layouts[0].sheet.title, "created": CREATED})
                self._book.set_custom_property(seal.PROPERTY, seal.PLACEHOLDER.decode())
                self._book.set_size(2400, 1400)
                for layout in layouts:
                    self._add_sheet(layout)
                self._book.close()
            except (UserWarning, XlsxWriterException) as error:
                raise XlbuildError(f"The workbook could not be written: {error}") from None
        with zipfile.ZipFile(self._buffer) as package:
            parts = {name: package.read(name) for name in package.namelist()}
        for layout in layouts:
            # XlsxWriter never sees the cells, so it cannot know how far they reach.
            name, stated = f"xl/worksheets/sheet{layout.index + 1}.xml", layout.extent.address()
            parts[name] = DIMENSION.sub(f'<dimension ref="{stated}"/>'.encode(), parts[name], 1)
        for name in parts:
            if name.startswith("xl/charts/"):
                # Linked, an axis takes its first series' format, and 0.25 may then read 0.
                parts[name] = parts[name].replace(LINKED_FORMAT % 1, LINKED_FORMAT % 0)
        return parts

    def _add_sheet(self, layout: Layout) -> None:
        sheet = layout.sheet
        page = self._book.add_worksheet(sheet.name)
        page.hide_gridlines(2)
        self._set_columns(page, layout)
        for row, height in layout.heights.items():
            page.set_row(row, height)
        for area in layout.merged:
            page.merge_range(*area.corners, "")
        for caption in layout.captions:
            if caption.link:
                page.write_url(*caption.area[1:3], f"internal:{sheet_prefix(caption.link)}A1")
        page.table.clear()  # the cells that those calls wrote would only be thrown away
        if sheet.entry and layout.header:
            page.freeze_panes(layout.header.row + 1, 0)
        self._hide_rows_out_of_use(page, layout)
        self._add_rules(page, layout)
        self._add_names(layout)
        self._add_charts(page, layout)
        if sheet.hidden:
            page.very_hidden()
        else:
            self._set_up_printing(page, layout)
        if self._theme.logo and layout.index == 0:
            self._add_logo(page, layout, self._theme.logo)

    def _set_columns(self, page: Any, layout: Layout) -> None:
        def setting(column: int) -> tuple[int, bool]:
            return pixels(layout.widths[column]), column in layout.folded

        for (width, is_folded), run in groupby(range(len(layout.widths)), setting):
            columns = list(run)
            options = {"level": 1, "hidden": True} if is_folded else {}
            page.set_column_pixels(columns[0], columns[-1], width, None, options)
        if layout.folded:
            # The button that unfolds them stands over the column before, which says what they are.
            # LibreOffice looks to the column after them, to tell that they are folded.
            for side in (layout.folded.start - 1, layout.folded.stop):
                page.set_column_pixels(side, side, setting(side)[0], None, {"collapsed": True})
            page.outline_settings(True, True, False)

    def _hide_rows_out_of_use(self, page: Any, layout: Layout) -> None:
        for table, area in layout.tables:
            if table.last_shown and table is layout.sheet.rows:
                last = self._references.resolve(table.last_shown, layout.sheet.key, layout.index)
                unseen = self._book.add_format(UNSEEN | UNSEEN_BORDER)
                rule = {"type": "formula", "criteria": f"=ROW()>{last.at(0)}", "format": unseen}
                page.conditional_format(*area.corners, rule)

    def _add_rules(self, page: Any, layout: Layout) -> None:
        for field, area, *_ in layout.placed:
            if isinstance(field.rule, Between):
                kind = "integer" if field.rule.whole else "decimal"
                bounds = {"minimum": field.rule.low, "maximum": field.rule.high}
                rule = {"validate": kind, "criteria": "between", **bounds}
                page.data_validation(*area.corners, rule)
            elif field.rule:
                source = self._references.resolve(
                    field.rule.reference, layout.sheet.key, layout.index
                ).at(0)
                page.data_validation(*area.corners, {"validate": "list", "source": f"={source}"})
            if field.look is Look.STATUS:
                for sign, fill in ((DONE, DONE_FILL), (TO_DO, TO_DO_FILL)):
                    begins = {"type": "text", "criteria": "begins with", "value": sign}
                    filled = self._book.add_format({"bg_color": fill})
                    page.conditional_format(*area.corners, begins | {"format": filled})

    def _add_names(self, layout: Layout) -> None:
        sheet, references = layout.sheet, self._references
        names = {
            defined_name(sheet.key, field.name): references.address(area)
            for field, area, *_ in layout.placed
            if field.name
        }
        self._define_hidden(names, scope=-1)
        if sheet.objective:
            ends = (span([sheet.objective]), span(sheet.changing))
            cells = (references.address(references.target(end, sheet.key).area) for end in ends)
            self._define_hidden(solver_names(*cells), scope=layout.index)

    def _define_hidden(self, names: dict[str, str], scope: int) -> None:
        """XlsxWriter's define_name cannot hide a name; the fourth item of its entry does."""
        self._book.defined_names += [[name, scope, value, True] for name, value in names.items()]

    def _add_charts(self, page: Any, layout: Layout) -> None:
        def area_of(reference: str) -> Area:
            return self._references.target(reference, layout.sheet.key).area

        def address_of(reference: str) -> str:
            return self._references.address(area_of(reference))

        for chart, place in layout.charts:
            with located(chart.origin or chart.title):
                if any(area_of(one.x).size != area_of(one.y).size for one in chart.series):
                    raise XlbuildError("x and y must be columns of the same table.")
            drawn = charts.draw(self._book, chart, address_of, self._theme)
            width = sum(map(pixels, layout.widths[place.column : place.column + place.width]))
            rows = range(place.row, place.row + place.height)
            height = sum(layout.heights.get(row, LINE_HEIGHT) for row in rows) * 4 / 3
            drawn.set_size({"width": width - CHART_MARGIN, "height": height - CHART_MARGIN})
            options = {"x_offset": CHART_MARGIN - 1, "description": chart.alt_text}
            page.insert_chart(place.row, place.column, drawn, options)

    def _set_up_printing(self, page: Any, layout: Layout) -> None:
        page.set_paper(PAPER[self._theme.paper])
        # Sideways is larger, unless the page would then end in the middle of a chart.
        width = sum(map(pixels, layout.widths[: layout.printed.width]))
        lowest = max((place.row + place.height for _, place in layout.charts), default=0)
        if width > UPRIGHT_PIXELS and lowest * LINE_HEIGHT * 4 / 3 < SIDEWAYS_SHAPE * width:
            page.set_landscape()
        page.set_margins(0.4, 0.4, 0.5, 0.6)
        page.fit_to_pages(1, 0)
        page.set_footer("&L&A&R&P / &N")
        if header := layout.header:
            page.repeat_rows(header.row, header.corners[2])
        area = self._references.address(layout.printed)
        self._book.defined_names.append(["_xlnm.Print_Area", layout.index, area, False])

    def _add_logo(self, page: Any, layout: Layout, logo: bytes) -> None:
        image = Image(io.BytesIO(logo))
        width, height = image.width * 96 / image.x_dpi, image.height * 96 / image.y_dpi
        scale = min(LOGO_PIXELS[0] / width, LOGO_PIXELS[1] / height)
        room = sum(map(pixels, layout.widths[: layout.printed.width]))
        place = {"x_offset": int(room - width * scale) - 2, "y_offset": 2, "decorative": True}
        page.insert_image(0, 0, image, place | {"x_scale": scale, "y_scale": scale})


def is_picture(content: bytes) -> bool:
    try:
        image = Image(io.BytesIO(content))
    except XlsxWriterException, struct.error, ValueError:
        return False
    return image.image_type in ("PNG", "JPEG") and image.width * image.height > 0
