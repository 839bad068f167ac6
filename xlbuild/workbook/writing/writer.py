"""From a description to a checked file.

A writer prepares one layout and loads it into the engine once. The key, the student copy and every
student's version then differ only in their values.
"""

from collections.abc import Sequence

import numpy as np

from xlbuild.arrays import Floats, Integers
from xlbuild.errors import XlbuildError, located
from xlbuild.workbook.area import Area
from xlbuild.workbook.comparison import Mismatch, mismatches
from xlbuild.workbook.description import Chart, Field, Sheet
from xlbuild.workbook.engine import Engine, Value
from xlbuild.workbook.theme import Theme
from xlbuild.workbook.values import Values, starts_of
from xlbuild.workbook.writing.blueprint import Blueprint
from xlbuild.workbook.writing.cell_xml import runs_of
from xlbuild.workbook.writing.charts import references_in
from xlbuild.workbook.writing.package import Package
from xlbuild.workbook.writing.placing import Layout
from xlbuild.workbook.writing.sheet_xml import SheetXml
from xlbuild.workbook.writing.skeleton import Skeleton


class CheckedWorkbook:
    """A workbook whose formulas have been evaluated and found right."""

    def __init__(self, writer: WorkbookWriter, values: Values) -> None:
        self._writer, self._values = writer, values

    def values(self, sheet_key: str, name: str) -> list[Value]:
        area = self._writer.references.places[sheet_key][name].area
        return [self._values[self._writer.start_of[area] + at] for at in range(area.size)]

    def to_bytes(self) -> bytes:
        return self._writer.package.fill(self._values)


class WorkbookWriter:
    def __init__(self, blueprint: Blueprint, theme: Theme) -> None:
        layouts = blueprint.layouts
        placed = [one for layout in layouts for one in layout.placed]
        self._areas = [one.area for one in placed]
        starts = starts_of(self._areas)
        self.start_of = dict(zip(self._areas, starts, strict=False))
        self.references = blueprint.references
        skeleton, xml = Skeleton(blueprint, theme), []
        looks_up = any(":prev}" in one.field.textbook for one in placed if one.field.origin)
        for layout in layouts:
            own_starts = [self.start_of[one.area] for one in layout.placed]
            runs = runs_of(layout, self.references, skeleton.style, own_starts, looks_up)
            xml.append(SheetXml(runs, layout.heights))
        parts = skeleton.parts()
        caches = [self._caches(chart, layout) for layout in layouts for chart, _ in layout.charts]
        is_formula = np.repeat([one.field.formula is not None for one in placed], np.diff(starts))
        self.package = Package(parts, xml, caches, is_formula)
        self._held = [_constants(one.field, one.area) for one in placed]
        self._engine = Engine(self.package.fill(Values(self._held), for_engine=True))

    def check(self, sheets: Sequence[Sheet]) -> CheckedWorkbook:
        """`sheets` must have the blueprint's shape."""
        fields = [field for sheet in sheets for field in sheet.fields()]
        for at, (field, area) in enumerate(zip(fields, self._areas, strict=True)):
            if field.formula is None:
                old, new = self._held[at], _constants(field, area)
                if np.any(old != new) if isinstance(new, np.ndarray) else old != new:
                    self._engine.write(area, new if isinstance(new, list) else new.tolist())
                    self._held[at] = new
        self._engine.evaluate()
        values = Values(
            held if field.formula is None else self._engine.read(area)
            for field, area, held in zip(fields, self._areas, self._held, strict=True)
        )
        if wrong := mismatches(fields, self._areas, values):
            raise XlbuildError(self._explain(wrong))
        self._refuse_text_in_charts(sheets, values)
        return CheckedWorkbook(self, values)

    def _refuse_text_in_charts(self, sheets: Sequence[Sheet], values: Values) -> None:
        charts = [(s.key, one) for s in sheets for one in s.blocks() if isinstance(one, Chart)]
        for key, chart in charts:
            for reference in chart.numeric:
                with located(chart.origin):
                    area, _, count = self.references.target(reference, key)
                if count:
                    area = area.rows(0, int(values.numbers[self.start_of[count]]))
                for at, slot in enumerate(self._slots(area).tolist()):
                    if isinstance(values[slot], str):
                        cell = self.references.address(area.cell(at)).replace("$", "")
                        raise XlbuildError(
                            f'{chart.origin}: {cell} holds the text "{values[slot]}", and Excel '
                            "would draw a wrong chart from it. Chart columns of numbers only."
                        )

    def _caches(self, chart: Chart, layout: Layout) -> list[Integers | int]:
        names = {series.live_name for series in chart.series}
        caches: list[Integers | int] = []
        for reference in references_in(chart):
            slots = self._slots(self.references.target(reference, layout.sheet.key).area)
            caches.append(int(slots[0]) if reference in names else slots)
        return caches

    def _slots(self, area: Area) -> Integers:
        """Where the cells of an area are among all the values."""
        if area in self.start_of:
            return self.start_of[area] + np.arange(area.size)
        found = []
        for own, start in self.start_of.items():
            if own.sheet != area.sheet:
                continue
            top, left = max(own.row, area.row), max(own.column, area.column)
            bottom, right = map(min, own.corners[2:], area.corners[2:], strict=True)
            if top <= bottom and left <= right:
                rows = np.arange(top - own.row, bottom - own.row + 1)[:, None]
                columns = np.arange(left - own.column, right - own.column + 1)
                found.append((start + rows * own.width + columns).ravel())
        return np.concatenate(found)

    def _explain(self, wrong: list[Mismatch]) -> str:
        built_in = [mismatch for mismatch in wrong if not mismatch.field.origin]
        first = (built_in or wrong)[0]
        cell = self.references.address(first.cell).replace("$", "")
        if not built_in:
            return (
                f"{first.field.origin}: the formula {first} in {cell}. It must work on every "
                "row, in the key and in the student copy, where slopes are 0; IFERROR can help."
            )
        return (
            f"Nothing was written, because {cell} ({first.field.name}) {first}. Spreadsheet "
            "arithmetic can fail on extreme values or nearly collinear predictors; if the data "
            "has neither, this is a fault in xlbuild."
        )


def _constants(field: Field, area: Area) -> list[Value] | Floats:
    value = field.value
    if value is None:  # a formula still to be evaluated, or a blank
        return [0.0] if area.size == 1 else np.zeros(area.size)
    if isinstance(value, np.ndarray):
        return field.numbers.ravel()
    cells: list[Value] = [*field.cells()]
    return cells * area.size if len(cells) == 1 else cells
