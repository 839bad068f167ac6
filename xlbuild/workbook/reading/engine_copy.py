"""The copy of a saved workbook that the engine loads: cells, names and tables, and nothing else.

The engine crashes on some styles and notes, and prints straight to the process's output about odd
themes and colours. It is never shown them, so that nobody's output has to be redirected.
"""

import io
import zipfile
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from lxml import etree

from xlbuild.workbook.area import Area
from xlbuild.workbook.reading.addresses import read_address
from xlbuild.workbook.reading.engine_cells import BookFacts, CellMender
from xlbuild.workbook.reading.loading import BANG_IN_ENGINE, with_sheets_renamed
from xlbuild.workbook.reading.parts import Element, Relationship, XmlParts
from xlbuild.workbook.references import NAME_PREFIX
from xlbuild.workbook.solver import PREFIX as SOLVER_PREFIX

BOOK = "xl/workbook.xml"
STRINGS = "xl/sharedStrings.xml"
RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
NOT_USERS = (NAME_PREFIX, SOLVER_PREFIX, "_xlnm")
BLANK_STYLES = (
    b"<styleSheet><fonts><font/></fonts><fills><fill/></fills><borders><border/></borders>"
    b'<cellStyleXfs><xf/></cellStyleXfs><cellXfs><xf xfId="0"/></cellXfs>'
    b'<cellStyles><cellStyle name="Normal" xfId="0"/></cellStyles><dxfs/></styleSheet>'
)


class SavedName(NamedTuple):
    sheet: int | None
    """None for a name of the whole workbook."""
    name: str
    formula: str


class EngineCopy(NamedTuple):
    content: bytes
    sheet_names: list[str]
    sheet_parts: list[str]
    """Where each sheet is in the saved file."""
    names: list[SavedName]
    sum_products: list[Area]
    """These hold every formula that calls SUMPRODUCT."""


class _Cells(NamedTuple):
    xml: bytes
    sum_products: list[str]


class _Worksheet(NamedTuple):
    name: str
    part: str
    place_in_file: int
    """Chart sheets count in the file's numbering, but not in the engine's."""


def copy_for_engine(parts: XmlParts) -> EngineCopy:
    book = parts.root(BOOK)
    sheets = _worksheets(parts, book)
    awkward = [sheet.name for sheet in sheets if "!" in sheet.name]
    names = _defined_names(book, sheets, awkward)
    facts = BookFacts(_fixed_ranges(names), awkward)
    cells = [_cells(parts, sheet, facts) for sheet in sheets]
    if facts.lacked_array:
        cells = [_cells(parts, sheet, facts) for sheet in sheets]
    sheet_names = [sheet.name.replace("!", BANG_IN_ENGINE) for sheet in sheets]
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as copy:
        copy.writestr("xl/styles.xml", BLANK_STYLES)
        if STRINGS in parts.names:
            copy.writestr(STRINGS, parts.read(STRINGS))
        links = []
        for number, sheet in enumerate(sheets):
            part = f"xl/worksheets/{number}.xml"
            links.append(Relationship("worksheet", part))
            copy.writestr(part, cells[number].xml)
            tables: list[Relationship] = []
            for link in parts.relationships(sheet.part).values():
                if link.kind == "table":
                    tables.append(Relationship("table", f"xl/tables/{number}-{len(tables)}.xml"))
                    copy.writestr(tables[-1].part, parts.read(link.part))
            copy.writestr(f"xl/worksheets/_rels/{number}.xml.rels", relationships_xml(tables))
        copy.writestr("xl/_rels/workbook.xml.rels", relationships_xml(links))
        copy.writestr(BOOK, book_xml(sheet_names, names))
    sum_products = [
        address.area(number)
        for number, own in enumerate(cells)
        for address in filter(None, map(read_address, own.sum_products))
    ]
    sheet_parts = [sheet.part for sheet in sheets]
    return EngineCopy(buffer.getvalue(), sheet_names, sheet_parts, names, sum_products)


def _worksheets(parts: XmlParts, book: Element) -> list[_Worksheet]:
    links = parts.relationships(BOOK)
    sheets = []
    for place, entry in enumerate(book.iterfind("{*}sheets/{*}sheet")):
        # The Strict format has its own namespace for the id.
        link = links.get(entry.xpath("string(@*[local-name()='id'])"))
        if link is None:
            raise parts.damaged()
        if link.kind == "worksheet":
            sheets.append(_Worksheet(entry.get("name", ""), link.part, place))
    # Sheets that shared one part would get round the limit on a file's unpacked size.
    if not sheets or len({sheet.part for sheet in sheets}) < len(sheets):
        raise parts.damaged()
    return sheets


def _defined_names(book: Element, sheets: list[_Worksheet], awkward: list[str]) -> list[SavedName]:
    scopes = {str(sheet.place_in_file): number for number, sheet in enumerate(sheets)}
    names = []
    for entry in book.iterfind("{*}definedNames/{*}definedName"):
        scope = entry.get("localSheetId")
        if scope is None or scope in scopes:
            formula = with_sheets_renamed((entry.text or "").lstrip("="), awkward)
            names.append(SavedName(scopes.get(scope), entry.get("name", ""), formula))
    return names


def _fixed_ranges(names: list[SavedName]) -> dict[str, str]:
    """The user's names that stand for one fixed range wherever they are used, in lower case."""
    uses = Counter(one.name.lower() for one in names)
    ranges = {}
    for one in names:
        name, address = one.name.lower(), read_address(one.formula)
        if uses[name] == 1 and not name.startswith(NOT_USERS) and address and address.is_fixed:
            ranges[name] = one.formula
    return ranges


def _cells(parts: XmlParts, sheet: _Worksheet, facts: BookFacts) -> _Cells:
    mender = CellMender(facts, sheet.name)
    rows = map(mender.mended_xml, parts.rows_in_batches(sheet.part))
    xml = b"".join([b"<worksheet><sheetData>", *rows, b"</sheetData></worksheet>"])
    return _Cells(xml, mender.sum_products)


def relationships_xml(links: Iterable[Relationship]) -> bytes:
    root = etree.Element("Relationships")
    for number, link in enumerate(links):
        kind, target = f"{RELATIONSHIPS}/{link.kind}", f"/{link.part}"
        etree.SubElement(root, "Relationship", Id=f"r{number}", Type=kind, Target=target)
    return bytes(etree.tostring(root))


def book_xml(sheet_names: list[str], names: list[SavedName]) -> bytes:
    root = etree.Element("workbook", nsmap={"r": RELATIONSHIPS})
    sheet_list = etree.SubElement(root, "sheets")
    for number, name in enumerate(sheet_names):
        entry = etree.SubElement(sheet_list, "sheet", name=name, sheetId=str(number + 1))
        entry.set(f"{{{RELATIONSHIPS}}}id", f"r{number}")
    name_list = etree.SubElement(root, "definedNames")
    for one in names:
        entry = etree.SubElement(name_list, "definedName", name=one.name)
        entry.text = one.formula
        if one.sheet is not None:
            entry.set("localSheetId", str(one.sheet))
    return bytes(etree.tostring(root, encoding="utf-8"))
