"""Mends one sheet's cells for the engine's copy of a saved workbook."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import count
from string import digits
from typing import NamedTuple

from lxml import etree

from xlbuild.workbook.area import Area
from xlbuild.workbook.reading.addresses import Address, read_address
from xlbuild.workbook.reading.copies import Original, Originals
from xlbuild.workbook.reading.loading import (
    SPILL,
    for_engine,
    unescaped,
    with_names_spelled_out,
    with_sheets_renamed,
    with_spills_spelled_out,
)
from xlbuild.workbook.reading.parts import Element

FIRST_GROUP = 2**30  # past any number that a file gives its own shared formulas
WITHOUT_VALUE = "x:row/x:c[not(x:v)][@t='n' or (x:f and not(@t))]"
OF_ODD_TYPE = (
    "x:row/x:c/@t[.!='n'][.!='str'][.!='inlineStr'][.!='b'][.!='e'][.!='s' or ../x:f]/parent::*"
)


@dataclass
class BookFacts:
    """What the menders of one workbook's sheets share."""

    fixed_ranges: Mapping[str, str]
    awkward_names: list[str]
    """Those of sheets that the engine cannot take."""
    arrays: dict[tuple[str, Area], str] = field(default_factory=dict)
    """The range that each array formula fills, by its sheet's name and its first cell."""
    lacked_array: bool = False
    """Whether a formula read a spill that had not been met yet."""


class _Group(NamedTuple):
    original: Original
    number: str
    has_sum_product: bool


class CellMender:
    def __init__(self, facts: BookFacts, sheet_name: str) -> None:
        self._facts, self._sheet_name = facts, sheet_name
        self._originals = Originals()
        self._groups: dict[str, _Group] = {}
        """The latest shared formula of each column."""
        self._group_numbers = count(FIRST_GROUP)
        self.sum_products: list[str] = []
        """The addresses of the formulas that call SUMPRODUCT."""

    def mended_xml(self, sheet_data: Element) -> bytes:
        """The rows of a sheetData element, which is changed."""
        if len(sheet_data) == 0:
            return b""
        etree.strip_attributes(sheet_data, "s")
        for formula in list(sheet_data.iter("{*}f")):
            if formula.text:
                self._mend_formula(formula)
            elif formula.get("t") == "dataTable":  # a What-If table keeps its cached values
                formula.getparent().remove(formula)
        _mend_values(sheet_data)
        xml: bytes = etree.tostring(sheet_data, encoding="utf-8", with_tail=False)
        # One call for the batch, less its own two tags, is far quicker than one for each row.
        return unescaped(xml[xml.index(b">") + 1 : xml.rindex(b"<")])

    def _mend_formula(self, formula: Element) -> None:
        """Copies become one shared formula, which is mended once and which loads quickly."""
        text, cell = formula.text, formula.getparent().get("r", "")
        column = cell.rstrip(digits)
        row = cell[len(column) :]
        kind = formula.get("t", "normal")
        # The engine would give every copy of Table[[#This Row],[x]] the first one's row.
        if kind == "normal" and 0 < len(row) <= 7 and SPILL not in text and "[" not in text:
            original, group = self._originals.of(text, column, int(row)), self._groups.get(column)
            formula.set("t", "shared")
            if group and original is group.original:
                formula.set("si", group.number)
                formula.text = None
                if group.has_sum_product:
                    self.sum_products.append(cell)
                return
            group = _Group(original, str(next(self._group_numbers)), _has_sum_product(text))
            self._groups[column] = group
            formula.set("si", group.number)
            formula.set("ref", cell)
        elif kind == "array" and (filled := read_address(formula.get("ref", ""))):
            area = filled.area(0)
            self._facts.arrays[self._sheet_name, area.cell(0)] = area.address(fixed=True)
        if _has_sum_product(text):
            self.sum_products.append(formula.get("ref", cell))
        if SPILL in text:
            text = with_spills_spelled_out(text, self._spill_from)
        text = with_sheets_renamed(text, self._facts.awkward_names)
        formula.text = for_engine(with_names_spelled_out(text, self._facts.fixed_ranges))

    def _spill_from(self, anchor: Address) -> str | None:
        cells = self._facts.arrays.get((anchor.sheet_name or self._sheet_name, anchor.area(0)))
        self._facts.lacked_array |= cells is None
        return cells


def _has_sum_product(formula: str) -> bool:
    return "SUMPRODUCT(" in formula.upper()


def _mend_values(sheet_data: Element) -> None:
    """The engine takes an empty number for 0, and prints a line for each value it cannot read."""
    for cell in _select(sheet_data, WITHOUT_VALUE):
        if cell.find("{*}f") is None:
            del cell.attrib["t"]
        elif cell.get("t") is None:
            cell.set("t", "e")
    for cell in _select(sheet_data, OF_ODD_TYPE):
        cell.set("t", "e")
        for value in cell.iterfind("{*}v"):
            value.text = "#N/IMPL!"


def _select(sheet_data: Element, path: str) -> list[Element]:
    if namespace := etree.QName(sheet_data).namespace:
        return list(sheet_data.xpath(path, namespaces={"x": namespace}))
    return list(sheet_data.xpath(path.replace("x:", "")))
