"""IronCalc, which evaluates the workbook's own formulas."""

import os
import tempfile
from collections.abc import Iterable
from itertools import repeat
from pathlib import Path

import ironcalc

from xlbuild.errors import MachineError
from xlbuild.workbook.area import Area

Value = float | str | bool | None

UNSUPPORTED = frozenset(["#NAME?", "#N/IMPL!", "#ERROR!"])
ERRORS = UNSUPPORTED.union(
    ["#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#N/A", "#SPILL!", "#CALC!", "#CIRC!"]
)


class UnloadableError(Exception):
    """The engine would not load a workbook. Only the caller knows whose fault that is."""


class Engine:
    def __init__(self, content: bytes) -> None:
        try:
            descriptor, name = tempfile.mkstemp(".xlsx", "xlbuild-")
            try:
                with os.fdopen(descriptor, "wb") as file:
                    file.write(content)
                self.model = _load(Path(name))
            finally:
                Path(name).unlink(missing_ok=True)
        except OSError as error:
            raise MachineError(
                f"A temporary file could not be written and read back ({error.strerror or error}). "
                "Nothing is wrong with your files. Free some disk space, or set TMPDIR to a folder "
                "that has room, and try again."
            ) from error

    def evaluate(self) -> None:
        self.model.evaluate()

    def value(self, cell: Area) -> Value:
        return self.model.get_cell_value(cell.sheet, cell.row + 1, cell.column + 1)

    def formula(self, cell: Area) -> str | None:
        return self.model.get_cell_formula(cell.sheet, cell.row + 1, cell.column + 1)

    def read(self, area: Area) -> list[Value]:
        """An area's values in reading order."""
        sheet, top, left, height, width = area
        rows, read = range(top + 1, top + height + 1), self.model.get_cell_value
        if height == width == 1:
            return [read(sheet, top + 1, left + 1)]
        if width == 1:
            return list(map(read, repeat(sheet), rows, repeat(left + 1)))
        return [read(sheet, row, left + 1 + across) for row in rows for across in range(width)]

    def write(self, area: Area, values: Iterable[Value]) -> None:
        model = self.model
        sheet, top, left, _, width = area
        for index, value in enumerate(values):
            row, column = top + 1 + index // width, left + 1 + index % width
            if isinstance(value, str):
                model.update_cell_with_text(sheet, row, column, value)
            elif value is None:
                model.clear_cell_contents(sheet, row, column)
            else:
                model.update_cell_with_number(sheet, row, column, value)

    def overwrite_formula(self, area: Area, formula: str, array: bool) -> None:
        top, left, bottom, right = (corner + 1 for corner in area.corners)
        self.model.range_clear_contents(area.sheet, top, left, bottom, right)
        if array:
            self.model.set_user_array_formula(
                area.sheet, top, left, area.width, area.height, formula
            )
        else:
            self.model.update_cell_with_formula(area.sheet, top, left, formula)

    def work_out(self, formulas: list[str]) -> list[Value]:
        """Each as an array formula, on a sheet that is added for the purpose."""
        sheet = len(self.model.get_worksheets_properties())
        self.model.new_sheet()
        cells = Area(sheet, 0, 0, len(formulas))
        for cell, formula in zip(cells.cells(), formulas, strict=True):
            self.overwrite_formula(cell, formula, array=True)
        self.evaluate()
        return self.read(cells)


def _load(path: Path) -> ironcalc.Model:
    try:
        return ironcalc.load_from_xlsx(str(path))
    except ironcalc.WorkbookError as error:
        # The engine has one class of error for a bad file and for a file that it cannot open.
        if str(error).startswith("I/O Error") and "(os error" in str(error):
            raise OSError(str(error)) from error
        raise UnloadableError(str(error)) from error
    except BaseException as error:
        if is_panic(error):
            raise UnloadableError(str(error)) from error
        raise


def is_panic(error: BaseException) -> bool:
    """Whether the engine crashed. The class is no Exception, and cannot be imported."""
    return type(error).__name__ == "PanicException"


def knows_function(name: str) -> bool:
    model = ironcalc.create("probe")
    model.update_cell_with_formula(0, 1, 1, f"={name}(1)")
    model.evaluate()
    return model.get_cell_value(0, 1, 1) != "#NAME?"
