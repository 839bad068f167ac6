"""What the calculator's sheets share: their words, and tables with a row for each column."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.model.regression import Model
from xlbuild.sheets.calculator.example import example_model
from xlbuild.sheets.page import Page, sentence
from xlbuild.stored.calculator import SLOTS
from xlbuild.workbook.description import Field, Look, Table
from xlbuild.workbook.text import Text, literal

SECTION, BY_SLOT = "calculator", "slots"
ROOM = 1_000
NAME_LENGTH = 20  # characters to leave room for
NOWHERE = 9_999
"""Past every row and every slot."""
EVENT, OTHER = Text("{data.label:1}", NAME_LENGTH), Text("{data.other}", NAME_LENGTH)
SUMMARY = Text("{data.summary}", 120)
"""The status of a sheet whose figures apply."""


class CalculatorPage(Page):
    """Its model is the example's. It prefers the calculator's own sentences to the usual ones."""

    @cached_property
    def model(self) -> Model:
        return example_model(self.book.words)

    def _parts[Filler](self, key: str, values: Mapping[str, Filler]) -> list[str | Filler]:
        section, _, name = key.rpartition(".")
        own = f"{section or self.plan.kind}_{name}"
        if own in self.book.words.sections[SECTION]:
            key = f"{SECTION}.{own}"
        return super()._parts(key, values)


def slot_table(columns: list[Field]) -> Table:
    """A row for each column of the data. The outcome's row is also the intercept's."""
    return Table(columns, SLOTS, BY_SLOT)


def in_slots(values: Sequence[float] | Floats, unused: float = np.nan) -> Floats:
    return np.append(values, np.full(SLOTS - len(values), unused))


def square_in_slots(matrix: Floats) -> Floats:
    """With 1 on the diagonal for each unused slot."""
    square = np.eye(SLOTS)
    square[: len(matrix), : len(matrix)] = matrix
    return square


def blank_if_unused(page: Page, *columns: Field) -> list[Field]:
    """For the columns of a slot table."""
    for column in columns:
        if isinstance(column.formula, str):
            column.formula = f'IF({{data.used}},{column.formula},"")'
        elif column.formula:
            column.formula = [f'IF({{data.used}},{row},"")' for row in column.formula]
        if column.fallback is not None:
            column.fallback = f'IF({{data.used}},{page.dash},"")'
    return list(columns)


def names_column(label: str, formula: str | list[str], name: str = "") -> Field:
    """Names stay in view while the figures beside them are withheld."""
    return Field(
        name, label, formula, np.nan, "General", Look.LABEL, prose=NAME_LENGTH, fallback=None
    )


def as_read(page: Page, cell: str, missing: str = "") -> str:
    """A number, or else text without spare spaces. TRUE reads the same in every language.

    `missing` refers to the texts that count as an empty cell, each between two bars.
    """
    text = f'TRIM(SUBSTITUTE({cell},"\u00a0"," "))'
    if missing:
        text = f'IF(ISNUMBER(FIND("|"&LOWER({text})&"|",{missing})),"",{text})'
    logical = f'IF({cell},"TRUE","FALSE")'
    filled = f"IF(ISLOGICAL({cell}),{logical},IF(ISNUMBER({cell}),{cell},{text}))"
    return f'IFERROR(IF(ISBLANK({cell}),"",{filled}),{literal(page.say("data.error"))})'


def first_place(test: str, places: str) -> str:
    """An array formula for the first of some places at which a test holds, or NOWHERE."""
    return f"MIN(IF({test},{places},{NOWHERE}))"


def usual_status() -> Field:
    return sentence("status", SUMMARY, Look.STATUS)
