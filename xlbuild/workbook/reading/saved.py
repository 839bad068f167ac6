"""Opens a workbook that any program may have saved."""

from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache

import ironcalc

from xlbuild import limits
from xlbuild.errors import clip
from xlbuild.workbook.area import LAST_COLUMN, LAST_ROW, Area, sheet_prefix
from xlbuild.workbook.engine import UNSUPPORTED, Engine, UnloadableError, Value, knows_function
from xlbuild.workbook.reading.addresses import Address, addresses_in
from xlbuild.workbook.reading.archive import EngineRefusedError, open_package
from xlbuild.workbook.reading.loading import BANG_IN_ENGINE
from xlbuild.workbook.reading.tokens import (
    COLON,
    INTERSECTION,
    Token,
    TokenKind,
    functions_in,
    text_of,
    tokens_of,
)
from xlbuild.workbook.references import defined_name
from xlbuild.workbook.solver import PREFIX

NOTE_HOLDERS = {"comments": "{*}comment", "drawing": "{*}txBody"}
"""For each kind of part beside a sheet, the elements that hold one text each."""


class CellFormulas(Mapping[Area, str]):
    """A workbook's formulas as they were loaded, asked of the engine only when they are wanted."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._known: dict[Area, str | None] = {}

    def keep(self, area: Area) -> None:
        """Call this before cells are written over."""
        for cell in area.cells():
            self._formula(cell)

    def _formula(self, cell: Area) -> str | None:
        if cell not in self._known:
            is_on_sheet = 0 <= cell.row < LAST_ROW and 0 <= cell.column < LAST_COLUMN
            self._known[cell] = self._engine.formula(cell) if is_on_sheet else None
        return self._known[cell]

    @cached_property
    def _all(self) -> list[Area]:
        places = self._engine.model.get_all_cells()
        cells = [Area(sheet, row - 1, column - 1) for sheet, row, column in places]
        return sorted(cell for cell in {*cells, *self._known} if self._formula(cell))

    def __contains__(self, cell: object) -> bool:
        return isinstance(cell, Area) and cell.size == 1 and bool(self._formula(cell))

    def __getitem__(self, cell: Area) -> str:
        if cell not in self:
            raise KeyError(cell)
        return str(self._known[cell])

    def __iter__(self) -> Iterator[Area]:
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._all)


class SavedWorkbook(Engine):
    """Until `evaluate` is called, cells hold the values that the file had cached."""

    def __init__(self, content: bytes, name: str, limit: int = limits.UNPACKED_BYTES) -> None:
        # These bring in lxml, which a build does without.
        from xlbuild.workbook.reading.engine_copy import copy_for_engine
        from xlbuild.workbook.reading.open_document import as_excel, is_open_document
        from xlbuild.workbook.reading.parts import XmlParts

        self._parts = XmlParts(open_package(content, name, limit), name)
        if is_open_document(self._parts):
            self._parts = as_excel(self._parts, name)
        copy = copy_for_engine(self._parts)
        try:
            super().__init__(copy.content)
        except UnloadableError as error:
            raise EngineRefusedError(
                f"{name} is damaged, or holds something that xlbuild's engine cannot load "
                f"({clip(str(error), 120)}). Open it, and save it again as .xlsx."
            ) from error
        self.sheet_names, self._sheet_parts = copy.sheet_names, copy.sheet_parts
        self.names = {(one.sheet, one.name.lower()): one.formula for one in copy.names}
        self._sheet_numbers = {sheet: at for at, sheet in enumerate(self.sheet_names)}
        self._sum_products = copy.sum_products
        self._formulas: CellFormulas | None = None
        self._deleted_rows: list[Area] = []

    def where(self, area: Area) -> str:
        """As in the saved file, whatever rows were deleted here."""
        top, left, bottom, right = area.corners
        for row in (one.row for one in reversed(self._deleted_rows) if one.sheet == area.sheet):
            top, bottom = top + (top >= row), bottom + (bottom >= row)
        saved = Area(area.sheet, top, left, bottom - top + 1, right - left + 1)
        return sheet_prefix(self.tab(area.sheet)) + saved.address()

    def tab(self, sheet: int) -> str:
        """A sheet's name as its user sees it. `sheet_names` are the engine's."""
        return self.sheet_names[sheet].replace(BANG_IN_ENGINE, "!")

    def areas_in(self, formula: str, sheet: int) -> list[Area]:
        """Every area that a formula on a sheet spells out."""
        return [
            Area(home, *area[1:])
            for address, area in _spelled_out(formula)
            if (home := self.sheet_of(address, sheet)) is not None
        ]

    def sheet_of(self, address: Address, sheet: int) -> int | None:
        """Where an address that is written on a sheet points; None if there is no such sheet."""
        if not address.prefix:
            return sheet
        return self._sheet_numbers.get(address.sheet_name.replace("!", BANG_IN_ENGINE))

    def find(self, sheet_key: str, field_name: str) -> Area | None:
        """Where one of our fields is now; None if it was deleted."""
        reference = self.names.get((None, defined_name(sheet_key, field_name)), "")
        return None if "#REF" in reference else next(iter(self.areas_in(reference, 0)), None)

    def set_place(self, sheet_key: str, field_name: str, area: Area) -> None:
        self.names[None, defined_name(sheet_key, field_name)] = self._reference_to(area)

    def _reference_to(self, area: Area) -> str:
        return sheet_prefix(self.sheet_names[area.sheet]) + area.address(fixed=True)

    def is_empty_row(self, sheet: int, row: int) -> bool:
        *_, columns = self.model.get_sheet_dimensions(sheet)
        cells = Area(sheet, row, 0, 1, columns).cells()
        return not any(self.value(cell) is not None or self.formula(cell) for cell in cells)

    def delete_row(self, sheet: int, row: int) -> None:
        """In the engine only. Formulas follow, and so do names."""

        def without_row(area: Area) -> Area:
            if area.sheet != sheet or area.corners[2] < row:
                return area
            if area.row > row:
                return area._replace(row=area.row - 1)
            return area._replace(height=max(1, area.height - 1))

        def followed(token: Token, scope: int) -> str:
            areas = self.areas_in(token.text, scope) if token.kind is TokenKind.REFERENCE else []
            return self._reference_to(without_row(areas[0])) if len(areas) == 1 else token.text

        self.model.delete_rows(sheet, row + 1, 1)
        self._deleted_rows.append(Area(sheet, row, 0))
        self._sum_products = list(map(without_row, self._sum_products))
        for (scope, name), formula in self.names.items():
            pieces = (followed(token, scope or 0) for token in tokens_of(formula))
            self.names[scope, name] = "".join(pieces)

    def notes_on(self, sheet: int) -> list[str]:
        """The texts of its notes and text boxes, which are in no cell."""
        texts = []
        for link in self._parts.relationships(self._sheet_parts[sheet]).values():
            if link.kind in NOTE_HOLDERS and link.part in self._parts.names:
                for holder in self._parts.root(link.part).iter(NOTE_HOLDERS[link.kind]):
                    paragraphs = holder.findall("{*}p") or [holder]
                    lines = ("".join(one.itertext("{*}t")) for one in paragraphs)
                    texts.append("\n".join(lines).strip())
        return list(filter(None, texts))

    def in_array(self, cell: Area) -> bool:
        """Whether an array formula that starts in another cell fills this one."""
        if self.value(cell) is None:
            return False
        place = cell.sheet, cell.row + 1, cell.column + 1
        return self._structure.get_cell_array_structure(*place) != "SingleCell"

    @cached_property
    def _structure(self) -> ironcalc.UserModel:
        return ironcalc.UserModel.from_bytes(self.model.to_bytes())

    def overwrite(self, area: Area, values: list[Value]) -> None:
        """Like `write`, even where an array formula stands."""
        if self._formulas is not None:
            self._formulas.keep(area)
        self.model.range_clear_contents(area.sheet, *(corner + 1 for corner in area.corners))
        self.write(area, values)

    def first_without_formula(self, column: Area) -> Area | None:
        read, sheet, across = self.model.get_cell_formula, column.sheet, column.column + 1
        rows = range(column.height)
        bare = (row for row in rows if not read(sheet, column.row + row + 1, across))
        return next(map(column.cell, bare), None)

    def solver_model(self, sheet: int) -> dict[str, str]:
        return {
            name.removeprefix(PREFIX): value
            for (scope, name), value in self.names.items()
            if scope == sheet and name.startswith(PREFIX)
        }

    def recalculate(self) -> CellFormulas:
        """Evaluate formulas that anyone may have written, and return them."""
        formulas = self._formulas = CellFormulas(self)
        for cell in (cell for area in self._sum_products for cell in area.cells()):
            # Inside SUMPRODUCT, Excel runs a function over a range; the engine takes one cell.
            if "@" in (formula := formulas.get(cell, "")) and "SUMPRODUCT(" in formula:
                whole = text_of(token for token in tokens_of(formula[1:]) if token != INTERSECTION)
                place = cell.sheet, cell.row + 1, cell.column + 1
                self.model.set_user_array_formula(*place, 1, 1, f"={whole}")
        self.evaluate()
        return formulas

    def is_beyond_engine(self, cell: Area) -> bool:
        """Whether the cell fails for want of something in the engine, not for a slip in it."""
        value = self.value(cell)
        if value not in ("#NAME?", "#VALUE!"):
            return value in UNSUPPORTED
        tokens = tokens_of((self.formula(cell) or "").removeprefix("="))
        functions = functions_in(tokens)
        if value == "#VALUE!":
            # The engine's N takes no range, and most ranges that end in a function defeat it.
            return "N" in functions or COLON in tokens
        code = text_of(token for token in tokens if token.kind is not TokenKind.CONSTANT)
        unknown = [name for name in functions if not knows_function(name)]
        if unknown and not any(map(_is_real_function, unknown)):
            return False
        return "[" in code or bool(unknown)


def _is_real_function(name: str) -> bool:
    """A function from after Excel 2007, or another program's own, is saved with a prefix."""
    from openpyxl.utils import FORMULAE

    return name in FORMULAE or name.startswith(("_XLFN.", "_XLL.", "ORG.", "COM."))


@lru_cache(maxsize=4096)
def _spelled_out(formula: str) -> list[tuple[Address, Area]]:
    return [(one, one.area(0)) for one in addresses_in(tokens_of(formula.removeprefix("=")))]
