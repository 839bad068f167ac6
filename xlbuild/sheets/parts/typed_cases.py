"""Cells in which a student types a case, in the data's own units and words."""

import math

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.model.terms import floors_of
from xlbuild.sheets.page import Fault, Page
from xlbuild.sheets.parts.axes import drawn_as
from xlbuild.sheets.parts.cases import Case, Setting
from xlbuild.sheets.parts.predictors import Predictors
from xlbuild.workbook.description import ANY_NUMBER, Field, OneOf


def input_for(page: Page, place: int, name: str) -> Field:
    """It starts at the reference level, or near the mean."""
    variable = page.model.design.variables[place]
    label = page.naming.original(variable)
    if variable.levels:
        default, choices = variable.cells()[variable.reference], OneOf(f"{{data.levels{place}}}")
        cell = page.input(name, default, choices, variable.cell_format, label)
        longest = max(map(len, variable.levels))
        cell.prose = longest if longest > 10 else 0
        return cell
    digits = 1 - math.floor(math.log10((variable.high - variable.low) / 2))
    if variable.is_whole:
        digits = min(digits, 0)
    typical = round(float(page.model.rows.mean(page.model.sample[place])), digits)
    return page.input(name, min(max(typical, variable.low), variable.high), ANY_NUMBER, label=label)


def setting_of(page: Page, place: int, cell: Field) -> Setting:
    variable = page.model.design.variables[place]
    return Setting(variable.reference if variable.levels else cell.number, f"{{{cell.name}}}")


def expected_copy(page: Page, place: int, raw: Floats | float) -> float:
    """What a formula that repeats a typed value should give. NaN stands for text."""
    (cell,) = page.model.design.variables[place].in_cells(np.array([raw]))
    return np.nan if isinstance(cell, str) else cell


def out_of_reach(page: Page, case: Case, tab: str) -> list[Fault]:
    """For each number that a logarithm, a root or such limits."""
    faults = []
    for place, floor in floors_of(page.model.terms).items():
        name = page.naming.original(page.model.design.variables[place])
        key = "faulty.number_above" if floor.is_strict else "faulty.number_from"
        message = page.live(key, name=name, sheet=tab, low=f"{floor.value:g}")
        faults.append(Fault(floor.test(case[place].cell), message))
    return faults


def range_cells(page: Page, place: int) -> list[Field]:
    """A number's lowest and highest values in the data, for `is_outside`."""
    numbers, name = Predictors(page, "fit.").numbers(place), page.naming.axis(place)
    ends = ("lowest", "MIN", numbers.values.min()), ("highest", "MAX", numbers.values.max())
    return [
        Field(f"{end}{place}", page.say(end, name=name), f"{function}({numbers.column})", value)
        for end, function, value in ends
    ]


def is_outside(page: Page, place: int, cell: str) -> str:
    own = drawn_as(page.model, place).formula(cell)
    return f"OR({own}<{{lowest{place}}},{own}>{{highest{place}}})"
