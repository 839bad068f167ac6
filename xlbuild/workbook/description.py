"""What a sheet holds, by name. A description has no addresses and no file format."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from typing import Literal, NamedTuple, Self

import numpy as np

from xlbuild.arrays import Flags, Floats, Integers

DONE = "✔"
TO_DO = "►"
OFF_THE_CHART = -1
"""Outside an axis that starts at 0."""
USERS_PART = "{?}"
"""In the formula of a field that a user wrote, this stands for their `textbook`, once vetted."""

Constant = float | str | Floats | Integers | Sequence[float | str]
Expected = float | np.number | np.bool_ | Floats | Integers | Flags | Sequence[float]


class Look(Enum):
    TITLE = auto()
    HEADING = auto()
    HEADER = auto()
    HINT = auto()
    LABEL = auto()
    NOTE = auto()
    LEAD = auto()
    STEPS = auto()
    LINK = auto()
    STATUS = auto()
    INPUT = auto()
    DATA = auto()
    FORMULA = auto()
    OBJECTIVE = auto()
    EXERCISE = auto()


class Between(NamedTuple):
    low: float
    high: float
    whole: bool = False

    def admits(self, numbers: Floats) -> Flags:
        within = (self.low <= numbers) & (numbers <= self.high)
        return within & (numbers % 1 == 0) if self.whole else within


ANY_NUMBER = Between(-1e100, 1e100)


class OneOf(NamedTuple):
    reference: str
    is_optional: bool = False
    """The cell may be empty, and its sheet tests it by itself."""


class Tail(NamedTuple):
    """Another formula for a column's later rows."""

    first: int
    formula: str


@dataclass(slots=True, eq=False)
class Field:
    """A named cell, or a named column of a table. With no formula and no value it is blank."""

    name: str
    label: str | Sequence[str] = ""
    """Several labels make a field that many columns wide."""
    formula: str | Sequence[str] | None = None
    """Excel text with {name} references: one for the whole field, or one for each row."""
    expect: Expected | None = None
    """What the reference says the formula gives. NaN stands for "some text", as in spare rows."""
    number_format: str = "0.0000"
    look: Look = Look.FORMULA
    array: bool = False
    """Enter as an array formula. One formula then fills the whole field at once."""
    value: Constant | None = None
    rule: Between | OneOf | None = None
    prose: int = 0
    """Roughly how many characters a sentence takes. Sentences run across the panel."""
    origin: str = ""
    """Where a user wrote this formula. Such formulas are vetted, and errors name the place."""
    role: StrEnum | None = None
    """What it is for, in the terms of whoever stores the workbook; `index` tells several apart."""
    index: int = 0
    textbook: str = ""
    """The formula as a person would write it, if the sheet's own has a guard."""
    noise: float | None = None
    """A difference this small is rounding error, whatever the number format could show."""
    tail: Tail | None = None
    label_look: Look = Look.HEADER
    fallback: str | None = ""
    """The formula that stands in while its figures are withheld, or its row is out of use.

    Empty for the usual one; None if it needs none.
    """

    @property
    def width(self) -> int:
        return 1 if isinstance(self.label, str) else len(self.label)

    @property
    def numbers(self) -> Floats:
        """Its constants, or else what its formula should give."""
        return np.asarray(self.expect if self.value is None else self.value, dtype=float)

    @property
    def number(self) -> float:
        return float(self.numbers)

    def cells(self) -> list[float | str]:
        """Its constants in reading order."""
        if isinstance(self.value, str):
            return [self.value]
        if isinstance(self.value, Sequence):
            return [cell if isinstance(cell, str) else float(cell) for cell in self.value]
        return list(self.numbers.ravel().tolist())

    def tagged(self, role: StrEnum, index: int = 0) -> Self:
        self.role, self.index = role, index
        return self

    def falling_back_to(self, fallback: str | None) -> Self:
        self.fallback = fallback
        return self


@dataclass(slots=True, eq=False)
class Line:
    """A caption, a cell, or a caption with a cell beside it."""

    text: str = ""
    cell: Field | None = None
    look: Look = Look.LABEL
    link: str = ""


@dataclass(slots=True, eq=False)
class Table:
    columns: list[Field]
    height: int
    rows_are: str = ""
    """Tables whose rows are the same things refer to each other row by row."""
    header: bool = True
    spare: int = 0
    """How many of its last rows are not in use yet."""
    in_use: str = ""
    """A reference to how many rows are in use. A whole column then means just those rows."""
    last_shown: str = ""
    """A reference to the number of the last row to show."""


Stroke = Literal[
    "points", "dots", "marker", "solid", "dashed", "dotted", "thin", "joined", "linked", "labels"
]


class Series(NamedTuple):
    name: str
    x: str
    y: str
    stroke: Stroke
    colour: int | None = None
    """A place in the theme's palette; None is grey."""
    in_legend: bool = True
    live_name: str = ""
    """A reference to a cell whose text stands for the name."""
    size: int = 0
    """Of its markers, if not the stroke's own."""
    labels: tuple[str, ...] = ()
    """One text for each point."""


class Axis(NamedTuple):
    """An end with no bound follows the data."""

    title: str
    bounds: tuple[float | None, float | None] = (None, None)
    step: float | None = None
    log_base: int | None = None
    visible: bool = True
    number_format: str = "General"
    live_title: str = ""
    """A reference to a cell whose text stands for the title. LibreOffice keeps to the title."""


@dataclass(slots=True, eq=False)
class Chart:
    title: str
    x: Axis
    y: Axis
    series: list[Series]
    alt_text: str
    origin: str = ""
    numeric: tuple[str, ...] = ()
    """References to a user's columns, which must hold numbers only."""


Block = Line | Table | Chart


@dataclass(slots=True, eq=False)
class Sheet:
    key: str
    """Sheets with the same key share their names."""
    name: str
    title: str = ""
    purpose: str = ""
    steps: str = ""
    status: Field | None = None
    objective: Field | None = None
    changing: list[Field] = field(default_factory=list)
    """The adjoining fields that Solver changes to maximise the objective."""
    headline: list[Field] = field(default_factory=list)
    """A row of the cells that matter most, just below the steps."""
    results: list[Block] = field(default_factory=list)
    """The left panel."""
    charts: list[Block] = field(default_factory=list)
    """The right panel, which starts with the main chart."""
    rows: Table | None = None
    """Below everything else."""
    workings: list[list[Block]] = field(default_factory=list)
    """Stacks of helper cells, folded away on the right and not printed."""
    workings_label: str = ""
    entry: list[Table] = field(default_factory=list)
    """In place of all the panels: a row of headings that stays in view, and rows to type in."""
    neighbours: dict[str, str] = field(default_factory=dict)
    """The short names by which formulas call other sheets, with those sheets' keys."""
    hidden: bool = False

    def blocks(self) -> Iterator[Block]:
        yield from self.entry
        if self.rows:
            yield self.rows
        for stack in (self.results, self.charts, *self.workings):
            yield from stack

    def working_fields(self) -> set[Field]:
        return {one for stack in self.workings for block in stack for one in fields_in(block)}

    def fields(self) -> Iterator[Field]:
        """Causes come before their consequences, as far as a sheet's order can tell."""
        yield from self.headline
        for block in self.blocks():
            yield from fields_in(block)
            if block is self.rows and self.objective:
                yield self.objective
        if self.objective and not self.rows:
            yield self.objective
        if self.status:
            yield self.status


def fields_in(block: Block) -> list[Field]:
    if isinstance(block, Table):
        return block.columns
    return [block.cell] if isinstance(block, Line) and block.cell else []


def formula_runs(
    formula: str | Sequence[str], height: int, tail: Tail | None = None
) -> list[tuple[range, str]]:
    """Each formula of a field, with the rows that it fills."""
    if not isinstance(formula, str):
        return [(range(row, row + 1), one) for row, one in enumerate(formula)]
    if tail is None:
        return [(range(height), formula)]
    return [(range(tail.first), formula), (range(tail.first, height), tail.formula)]


def given(
    name: str,
    label: str,
    value: Constant | None,
    look: Look = Look.LABEL,
    number_format: str = "General",
    rule: Between | OneOf | None = None,
) -> Field:
    """A field of constants. Its text is only ever text."""
    return Field(name, label, value=value, look=look, number_format=number_format, rule=rule)


def heading(text: str) -> Line:
    return Line(text, look=Look.HEADING)


def note(text: str) -> Line:
    return Line(text, look=Look.NOTE)


def lines(*cells: Field) -> list[Block]:
    """Each cell on a line of its own, beside its label."""
    return [Line(str(cell.label), cell) for cell in cells]


def span(fields: Sequence[Field]) -> str:
    """A reference from the first of some adjoining fields to the last."""
    return f"{{{fields[0].name}..{fields[-1].name}}}"
