"""Finds a record's fields, data and coefficients again in a saved workbook."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.data.cells import key_of
from xlbuild.errors import quoted
from xlbuild.model.variables import Sample, Variable
from xlbuild.stored.record import (
    CAPACITY,
    DATA_KEY,
    Record,
    StoredField,
    StoredSheet,
    data_name,
    heading_name,
)
from xlbuild.stored.repairs import close_gaps, restore_lost_names
from xlbuild.stored.roles import Role
from xlbuild.workbook.area import Area
from xlbuild.workbook.engine import Value
from xlbuild.workbook.reading.saved import SavedWorkbook
from xlbuild.workbook.references import Place, References
from xlbuild.workbook.values import numbers_in

MOST_CELLS_NAMED = 3


@dataclass(frozen=True)
class Problem:
    cell: str
    message: str

    def __str__(self) -> str:
        return f"{self.cell} {self.message}"


class RecordedWorkbook:
    """One of our workbooks, beside its record."""

    def __init__(self, workbook: SavedWorkbook, record: Record) -> None:
        self.workbook, self.record = workbook, record
        self.has_lost_names = restore_lost_names(workbook, record)
        if not self.capacity:
            close_gaps(workbook, record)
        self.located: list[tuple[StoredSheet, StoredField, Area]] = []
        self.lost: list[tuple[StoredSheet, StoredField]] = []
        """Fields whose cells were deleted, or no longer have their shape."""
        for sheet in record.sheets:
            for field in sheet.fields:
                area = workbook.find(sheet.key, field.name)
                if area and (area.height, area.width) == (field.height, field.width):
                    self.located.append((sheet, field, area))
                elif not (field.role is Role.DATA and self.capacity):
                    self.lost.append((sheet, field))
        self._areas = {(sheet.key, field.name): area for sheet, field, area in self.located}

    @property
    def capacity(self) -> int | None:
        """The most rows that the data may have; None if its rows may not come and go."""
        values = self.record.values.get(DATA_KEY, {}).get(CAPACITY)
        return int(values[0]) if values else None

    def area(self, key: str, name: str) -> Area | None:
        return self._areas.get((key, name))

    def areas(self, key: str, names: Iterable[str]) -> list[Area] | None:
        """None if any of them is lost."""
        found = [self.area(key, name) for name in names]
        return None if None in found else [area for area in found if area]

    @cached_property
    def references(self) -> References:
        """The fields' names, at the addresses that they have now."""
        references = References(self.workbook.sheet_names)
        for sheet, field, area in self.located:
            references.add(
                sheet.key, sheet.neighbours, field.name, Place(area, field.rows_are, field.in_use)
            )
        return references

    def data_areas(self) -> list[Area] | None:
        assert self.record.study.design is not None
        places = range(len(self.record.study.design.variables))
        if not self.capacity:
            return self.areas(DATA_KEY, map(data_name, places))
        headings = self.areas(DATA_KEY, map(heading_name, places))
        return headings and [heading.rows(1, self.capacity) for heading in headings]

    def read_sample(self, areas: list[Area]) -> tuple[Sample, list[Problem]]:
        """The workbook's own data, with NaN where a cell is empty or cannot be used.

        Each such cell is a problem, but for an empty one where rows may come and go.
        """
        assert self.record.study.design is not None
        sample, problems = [], []
        for variable, area in zip(self.record.study.design.variables, areas, strict=True):
            cells = self.workbook.read(area)
            values = _values_of(variable, cells)
            wanted = quoted(variable.levels) or "a number"
            gaps = np.flatnonzero(np.isnan(values)).tolist()
            wrong = [row for row in gaps if not self.capacity or cells[row] not in (None, "")]
            for row in wrong[:MOST_CELLS_NAMED]:
                found = "is empty" if cells[row] is None else f'is "{cells[row]}"'
                cell = self.workbook.where(area.cell(row))
                problems.append(Problem(cell, f"{found}; it needs {wanted}."))
            sample.append(values)
        return sample, problems

    def read_numbers(self, areas: Iterable[Area]) -> Floats:
        """An empty cell counts as 0, as it does in a formula; text is NaN."""
        cells = [cell for area in areas for cell in self.workbook.read(area)]
        return numbers_in([0.0 if cell is None else cell for cell in cells])

    def write_numbers(self, areas: Iterable[Area], numbers: Floats) -> None:
        cells = [cell for area in areas for cell in area.cells()]
        for cell, number in zip(cells, numbers.tolist(), strict=True):
            self.workbook.write(cell, [number])

    def restore_values(self, role: Role, only_unusable: bool = False) -> bool:
        """Put the constants or the inputs back as they were handed out, in the engine only.

        True if any had changed.
        """
        has_changed = False
        for sheet, field, area in self.located:
            values = self.record.values.get(sheet.key, {}).get(field.name)
            is_kept = field.role is not role or (only_unusable and self._is_usable(field, area))
            if not is_kept and values and len(values) == area.size:
                has_changed |= self.workbook.read(area) != values
                self.workbook.overwrite(area, list(values))
        return has_changed

    def is_layout_in_doubt(self) -> bool:
        """Whether cells that lost their names may have moved from where they were written."""
        if not self.has_lost_names:
            return False
        for _, field, area in self.located:
            if field.formula is not None:
                column = area.cell(0) if field.fills_at_once else area._replace(width=1)
                if self.workbook.first_without_formula(column):
                    return True
            elif field.role is Role.DATA and None in self.workbook.read(area):
                return True
        return bool(self.lost)

    def _is_usable(self, field: StoredField, area: Area) -> bool:
        cells = self.workbook.read(area)
        if field.bounds:
            return bool(field.bounds.admits(numbers_in(cells)).all())
        return None not in cells


def _values_of(variable: Variable, cells: list[Value]) -> Floats:
    if not variable.levels:
        return numbers_in([None if isinstance(cell, bool) else cell for cell in cells])
    codes = {_key(level): code for code, level in enumerate(variable.cells())}
    known = {cell: codes.get(_key(cell), np.nan) for cell in set(cells)}
    return np.array([known[cell] for cell in cells], float)


def _key(cell: object) -> object:
    """As a formula's = sees it: letter case is nothing, but a stray space is something."""
    if isinstance(cell, str):
        return key_of(cell) if cell == " ".join(cell.split()) else None
    return None if isinstance(cell, bool) else cell
