"""Writes hand-made Solver workbooks through openpyxl."""

from dataclasses import dataclass, field

import openpyxl
from openpyxl.formula.translate import Translator
from openpyxl.utils import absolute_coordinate
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.formula import ArrayFormula
from openpyxl.worksheet.table import Table

import xlbuild

RELATIONS = {"<=": "1", "=": "2", ">=": "3", "int": "4", "bin": "5", "dif": "6"}
GOALS = {"max": "1", "min": "2", "reach": "3"}


@dataclass
class Made:
    """In `cells`, a formula is filled over its range, as by dragging; {=...} is an array."""

    cells: dict
    objective: str
    changing: str
    goal: str
    best: float
    """From SciPy, NumPy or a closed form."""
    constraints: list = field(default_factory=list)
    non_negative: bool = False
    names: dict = field(default_factory=dict)
    settings: dict = field(default_factory=dict)
    table: str = ""

    def check(self, cells=None, stored=True, **options):
        book = openpyxl.Workbook()
        sheet = book.active
        for place, content in [*self.cells.items(), *(cells or {}).items()]:
            _put(book, place, content)
        for name, place in self.names.items():
            book.defined_names[name] = DefinedName(name, attr_text=self._reference(place))
        if self.table:
            sheet.add_table(Table(displayName="Cases", ref=self.table))
        for name, text in self._model().items() if stored else []:
            sheet.defined_names[f"solver_{name}"] = DefinedName(f"solver_{name}", attr_text=text)
        book.save("own.xlsx")
        return xlbuild.check("own.xlsx", **options).sheets[0]

    def _model(self):
        model = {
            "opt": self._reference(self.objective),
            "adj": ",".join(map(self._reference, self.changing.split(","))),
            "typ": GOALS[self.goal],
            "neg": "1" if self.non_negative else "2",
            "num": str(len(self.constraints)),
        }
        for number, (left, relation, right) in enumerate(self.constraints, 1):
            model[f"lhs{number}"] = self._reference(left)
            model[f"rel{number}"] = RELATIONS[relation]
            is_cells = isinstance(right, str) and right[0].isupper()
            model[f"rhs{number}"] = self._reference(right) if is_cells else str(right)
        return model | self.settings

    def _reference(self, place):
        if place in self.names or "(" in place:
            return place
        sheet, _, cells = place.rpartition("!")
        return f"{sheet or 'Sheet'}!{absolute_coordinate(cells)}"


def _put(book, place, content):
    name, _, address = place.rpartition("!")
    name = name.strip("'") or "Sheet"
    sheet = book[name] if name in book else book.create_sheet(name)
    cells = [cell for row in sheet[address] for cell in row] if ":" in address else [sheet[address]]
    first = cells[0].coordinate
    if isinstance(content, str) and content.startswith("{="):
        sheet[first] = ArrayFormula(address, content[1:-1])
        return
    if isinstance(content, str) and content.startswith("="):
        values = [Translator(content, first).translate_formula(one.coordinate) for one in cells]
    elif hasattr(content, "ravel"):
        values = content.ravel().tolist()
    else:
        values = content if isinstance(content, list) else [content] * len(cells)
    for cell, value in zip(cells, values, strict=True):
        cell.value = value


def said(findings):
    return [(one.kind, one.cell.removeprefix("Sheet!")) for one in findings]
