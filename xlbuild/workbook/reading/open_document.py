"""An .ods file's cells, names and notes, as the bare .xlsx package that the other readers take."""

import io
import zipfile
from collections.abc import Iterator

from lxml import etree

from xlbuild import limits
from xlbuild.workbook.area import LAST_COLUMN, LAST_ROW, Area
from xlbuild.workbook.reading.archive import needs_password
from xlbuild.workbook.reading.engine_copy import BOOK, SavedName, book_xml, relationships_xml
from xlbuild.workbook.reading.open_formulas import excel_address, excel_formula
from xlbuild.workbook.reading.parts import Element, Relationship, XmlParts

CONTENT, MANIFEST = "content.xml", "META-INF/manifest.xml"
TABLE, OFFICE, TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("table", "office", "text")
)
CALC = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}"
FORMULA, KIND = f"{TABLE}formula", f"{OFFICE}value-type"
MOST_SPACES = 100


def is_open_document(parts: XmlParts) -> bool:
    return "mimetype" in parts.names and b"opendocument.spreadsheet" in parts.read("mimetype")


def as_excel(parts: XmlParts, name: str) -> XmlParts:
    if MANIFEST in parts.names and parts.root(MANIFEST).find(".//{*}encryption-data") is not None:
        raise needs_password(name)
    body = parts.root(CONTENT).find(f"{OFFICE}body/{OFFICE}spreadsheet")
    if body is None:
        raise parts.damaged()
    tables, names = body.findall(f"{TABLE}table"), _names(body, None)
    converter, links = _Converter(name), []
    package = zipfile.ZipFile(io.BytesIO(), "w")
    for number, table in enumerate(tables):
        names += _names(table, number)
        links.append(Relationship("worksheet", f"xl/{number}.xml"))
        try:
            package.writestr(links[-1].part, converter.sheet_xml(table))
        except ValueError as error:  # a count that is no number
            raise parts.damaged() from error
        notes = Relationship("comments", f"xl/notes{number}.xml")
        package.writestr(notes.part, _notes_xml(table))
        package.writestr(f"xl/_rels/{number}.xml.rels", relationships_xml([notes]))
    package.writestr("xl/_rels/workbook.xml.rels", relationships_xml(links))
    package.writestr(BOOK, book_xml([table.get(f"{TABLE}name", "") for table in tables], names))
    return XmlParts(package, name)


def _names(holder: Element, sheet: int | None) -> list[SavedName]:
    names = []
    for entry in holder.iterfind(f"{TABLE}named-expressions/*"):
        if address := entry.get(f"{TABLE}cell-range-address"):
            formula = excel_address(address)
        else:
            expression = entry.get(f"{TABLE}expression", "").removeprefix("of:").removeprefix("=")
            formula = excel_formula(f"={expression}")
        names.append(SavedName(sheet, entry.get(f"{TABLE}name", ""), formula))
    return names


class _Converter:
    def __init__(self, file_name: str) -> None:
        self._file_name, self._cells = file_name, 0

    def sheet_xml(self, table: Element) -> bytes:
        sheet, top = etree.Element("worksheet"), 0
        rows = etree.SubElement(sheet, "sheetData")
        for row in table.iter(f"{TABLE}table-row"):
            bottom = top + int(row.get(f"{TABLE}number-rows-repeated", 1))
            filled = list(_filled_cells(row))
            # A few bytes can say that one value fills the whole sheet.
            self._cells += len(filled) * max(0, bottom - top)
            what, advice = f"Cells in {self._file_name}", "Use a smaller file."
            limits.enforce(self._cells, limits.WORKBOOK_CELLS, what, advice)
            for at in range(top, min(bottom, LAST_ROW)) if filled else ():
                written = etree.SubElement(rows, "row", r=str(at + 1))
                for column, cell in filled:
                    _add_cell(written, Area(0, at, column), cell)
            top = max(top, bottom)
        return bytes(etree.tostring(sheet, encoding="utf-8"))


def _filled_cells(row: Element) -> Iterator[tuple[int, Element]]:
    left = 0
    for cell in row:
        right = left + max(0, int(cell.get(f"{TABLE}number-columns-repeated", 1)))
        if cell.get(KIND) or cell.get(FORMULA):
            yield from ((column, cell) for column in range(left, min(right, LAST_COLUMN)))
        left = right


def _add_cell(row: Element, place: Area, cell: Element) -> None:
    written = etree.SubElement(row, "c", r=place.address())
    if formula := cell.get(FORMULA):
        entry = etree.SubElement(written, "f")
        entry.text = excel_formula(formula)
        if height := cell.get(f"{TABLE}number-matrix-rows-spanned"):
            width = int(cell.get(f"{TABLE}number-matrix-columns-spanned", 1))
            entry.set("t", "array")
            entry.set("ref", place._replace(height=int(height), width=width).address())
    if cell.get(f"{CALC}value-type") == "error":
        kind, value = "e", "#VALUE!"
    elif (number := cell.get(f"{OFFICE}value")) is not None:
        kind, value = "n", number
    elif truth := cell.get(f"{OFFICE}boolean-value"):
        kind, value = "b", str(int(truth == "true"))
    else:
        kind, value = "str", "\n".join(map(_text, cell.iterfind(f"{TEXT}p")))
    written.set("t", kind)
    etree.SubElement(written, "v").text = value


def _text(element: Element) -> str:
    text: str = element.text or ""
    for child in element:
        if child.tag == f"{TEXT}s":
            text += " " * min(MOST_SPACES, int(child.get(f"{TEXT}c", 1)))
        else:
            text += {f"{TEXT}tab": "\t", f"{TEXT}line-break": "\n"}.get(child.tag) or _text(child)
        text += child.tail or ""
    return text


def _notes_xml(table: Element) -> bytes:
    notes = etree.Element("comments")
    for holder in table.iter(f"{OFFICE}annotation", "{*}text-box", "{*}custom-shape"):
        text = "\n".join("".join(one.itertext()) for one in holder.iter(f"{TEXT}p"))
        etree.SubElement(etree.SubElement(notes, "comment"), "t").text = text
    return bytes(etree.tostring(notes, encoding="utf-8"))
