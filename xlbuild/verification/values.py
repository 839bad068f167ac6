"""Compares a workbook's values with the reference, its recorded formulas, and its cache."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from xlbuild.arrays import Flags, Floats
from xlbuild.audit.shapes import Pattern, describe
from xlbuild.model.cache import Models
from xlbuild.stored.locating import Problem, RecordedWorkbook
from xlbuild.stored.record import StoredField, StoredSheet
from xlbuild.stored.roles import LINKS, STEPS, Role, reference_values
from xlbuild.verification.restoring import restore_formulas
from xlbuild.workbook.area import Area
from xlbuild.workbook.comparison import differ
from xlbuild.workbook.engine import ERRORS, Value
from xlbuild.workbook.reading.copies import Originals
from xlbuild.workbook.reading.saved import SavedWorkbook
from xlbuild.workbook.references import precedents
from xlbuild.workbook.values import Values

UNCOMPARED = (Role.DATA, Role.INPUT, Role.COEFFICIENT)

Key = tuple[str, str]
Snapshot = dict[Key, Values]
Maxima = Sequence[tuple[list[Area], Floats]]


class _Wrong(NamedTuple):
    sheet: StoredSheet
    field: StoredField
    cell: Area
    message: str


class ValueCheck:
    def __init__(
        self, book: RecordedWorkbook, models: Models, cached: dict[Area, Floats], has_begun: bool
    ) -> None:
        self._book, self._models, self._cached, self._has_begun = book, models, cached, has_begun

    def problems(self, maxima: Maxima | None) -> list[Problem]:
        """With `maxima`, also those that show only once the Solver sheets stand there."""
        found = self._snapshot()
        found_solved = self._snapshot_at(maxima) if maxima and self._has_begun else None
        out_of_step = self._out_of_step()
        restore_formulas(self._book)
        self._book.workbook.evaluate()
        recorded = self._snapshot()
        if wrong := out_of_step + self._wrong(found, recorded):
            return self._in_order(wrong)
        if stale := self._stale(found):
            return stale
        if not (maxima and found_solved):
            return []
        wrong = self._wrong(found_solved, self._snapshot_at(maxima))
        if self._book.record.copy.is_for_marks:  # the right figures are the student's to find
            wrong = [one._replace(message="gives a wrong value") for one in wrong]
        return self._in_order(
            [one._replace(message=f"{one.message}, once solved") for one in wrong]
        )

    def _snapshot(self) -> Snapshot:
        read = self._book.workbook.read
        return {
            (sheet.key, field.name): Values([read(area)])
            for sheet, field, area in self._book.located
            if field.role is not Role.DATA
        }

    def _snapshot_at(self, maxima: Maxima) -> Snapshot:
        book = self._book
        held = [(areas, book.read_numbers(areas)) for areas, _ in maxima]
        for areas, coefficients in maxima:
            book.write_numbers(areas, coefficients)
        book.workbook.evaluate()
        snapshot = self._snapshot()
        for areas, coefficients in held:
            book.write_numbers(areas, coefficients)
        return snapshot

    def _wrong(self, found: Snapshot, recorded: Snapshot) -> list[_Wrong]:
        wrong, by_reference = [], self._by_reference(found)
        for sheet, field, area in self._book.located:
            key = sheet.key, field.name
            if field.role in UNCOMPARED or (field.role is Role.ANSWER and field.formula is None):
                continue
            now, should = found[key], recorded[key]
            differs = _differences(now, should, field.floor)
            if not differs.any() and key in by_reference:
                expected, applies = by_reference[key]
                in_use = now.numbers[: len(expected)]
                should, differs = Values([expected]), differ(in_use, expected) & applies
            if differs.any():
                at = int(differs.argmax())
                message = f"gives {_shown(now[at])} but should give {_shown(should[at])}"
                wrong.append(_Wrong(sheet, field, area.cell(at), message))
            elif field.formula is None and (errors := _errors(now)):
                wrong.append(_Wrong(sheet, field, area.cell(errors[0]), f"gives {now[errors[0]]}"))
        return wrong

    def _by_reference(self, found: Snapshot) -> dict[Key, tuple[Floats, Flags]]:
        """For each field with a role in a fit: the reference's values, and where they apply."""
        expected, sheets = {}, self._book.record.sheets
        for key, choice in dict.fromkeys((sheet.key, sheet.model) for sheet in sheets):
            fields = [field for sheet in sheets if sheet.key == key for field in sheet.fields]
            names = [one.name for one in fields if one.role in (Role.COEFFICIENT, Role.ESTIMATE)]
            if not (choice and names and all((key, name) in found for name in names)):
                continue
            model = self._book.record.study.model(self._models, choice)
            b = np.nan_to_num(np.concatenate([found[key, name].numbers for name in names]))
            state = model.at(b)
            is_tame = model.tame_rows(state)
            for field in fields:
                if (key, field.name) not in found:
                    continue
                if field.role in LINKS:
                    applies = np.asarray(True)
                elif field.role is Role.TOTAL:
                    applies = np.asarray(self._has_begun and model.has_tame_total(state))
                elif field.role in STEPS:
                    applies = is_tame & self._has_begun
                elif field.role is Role.STANDARD_ERROR:  # a dash stands until they apply
                    applies = ~np.isnan(found[key, field.name].numbers)
                else:
                    continue
                if applies.any():
                    values = reference_values(field.role, field.index, model, state)
                    expected[key, field.name] = values, applies
        return expected

    def _out_of_step(self) -> list[_Wrong]:
        """A column whose formula is not on record must at least have one formula throughout."""
        workbook, wrong = self._book.workbook, []
        for sheet, field, area in self._book.located:
            if field.formula is None and field.role is Role.FORMULA and field.is_by_case:
                forms = _patterns(workbook, area)
                usual, count = Counter(forms.values()).most_common(1)[0]
                odd = [cell for cell, form in forms.items() if form != usual]
                if odd and count > area.size / 2:
                    wrong.append(_Wrong(sheet, field, odd[0], "is out of step with its column"))
        return wrong

    def _stale(self, found: Snapshot) -> list[Problem]:
        """A file saved with no values at all is fine."""
        problems = []
        for sheet, field, area in self._book.located:
            before, now = self._cached[area], found.get((sheet.key, field.name))
            if now is None:
                continue
            is_stale = np.isfinite(before) & (before != 0) & differ(before, now.numbers)
            if is_stale.any():
                at = int(is_stale.argmax())
                message = (
                    f"shows {before[at]:.10g} but works out to {_shown(now[at])}. "
                    "Recalculate and save."
                )
                problems.append(Problem(self._book.workbook.where(area.cell(at)), message))
        return problems

    def _in_order(self, wrong: list[_Wrong]) -> list[Problem]:
        """Causes before consequences."""
        keys = {(one.sheet.key, one.field.name) for one in wrong}

        def follows_from_another(one: _Wrong) -> bool:
            formula = "".join(one.field.formula or "")
            sources = set(precedents(formula, one.sheet.key, one.sheet.neighbours))
            return bool(sources & keys - {(one.sheet.key, one.field.name)})

        where = self._book.workbook.where
        ordered = sorted(wrong, key=follows_from_another)
        return [Problem(where(one.cell), f"{one.message}.") for one in ordered]


def _patterns(workbook: SavedWorkbook, area: Area) -> dict[Area, Pattern]:
    originals, shape_of = Originals(), cache(partial(describe, workbook, area.sheet))
    patterns = {}
    for cell in area.cells():
        formula = (workbook.formula(cell) or "").removeprefix("=")
        patterns[cell] = shape_of(originals.of(formula, cell.column, cell.row)).pattern
    return patterns


def _differences(found: Values, recorded: Values, floor: float) -> Flags:
    differs = differ(found.numbers, recorded.numbers, floor=floor)
    for at in np.flatnonzero(np.isnan(recorded.numbers) & ~differs).tolist():
        differs[at] = (found[at] or "") != (recorded[at] or "")
    return differs


def _errors(values: Values) -> list[int]:
    return [at for at, value in values.others.items() if value in ERRORS]


def _shown(value: Value) -> str:
    if isinstance(value, float):
        return f"{value:.10g}"
    return "nothing" if value in (None, "") else str(value)
