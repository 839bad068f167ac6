"""The template format. Validation, error messages and the JSON Schema all come from here."""

from typing import Annotated as A
from typing import Any, Literal

from msgspec import Meta, Struct, field, structs

from xlbuild import limits
from xlbuild.workbook.description import Between
from xlbuild.workbook.theme import Theme

FORMAT = 1
COLOUR = "^#[0-9A-Fa-f]{6}$"
LONGEST_TEXT = 4_000
# Okabe and Ito's colour-blind-safe colours.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
# A template and the sheets' own cells accept the same values.
NUDGES, CUTOFFS = Between(1e-8, 0.49), Between(0.001, 0.999)
CONFIDENCE_LEVELS, EPSILONS = Between(0.5, 0.9999), Between(1e-9, 1)
PAYOFFS = Between(-1e12, 1e12)


def _text(description: str, most: int = LONGEST_TEXT) -> Meta:
    return Meta(description=f"{description}, in up to {most:,} characters", max_length=most)


def _within(bounds: Between) -> Meta:
    description = f"a number from {bounds.low:g} to {bounds.high:g}"
    return Meta(ge=bounds.low, le=bounds.high, description=description)


def _is(description: str) -> Meta:
    return Meta(description=description)


Colour = A[str, Meta(pattern=COLOUR, description='a colour such as "#1F4E79"')]
Name = A[
    str,
    Meta(
        pattern=r"^[A-Za-z][A-Za-z0-9_]{0,39}$(?!\n)",
        description="a name of letters, digits and underscores, for use in {braces}",
    ),
]
Number = A[float, Meta(ge=-1e100, le=1e100, description="a number")]
Sheets = A[list[str], Meta(max_length=40, description="a list of kinds of sheet, in order")]
ColumnName = A[str | int, _is("a column's heading, or its number in a file with no header")]
Cell = A[str | int | float | bool, _is("a value as it stands in the data")]
Codes = A[list[Cell] | Literal["none"], _is('a list of the codes for a missing value, or "none"')]
Formula = A[str, _is("an Excel formula with {name} references")]
NumberFormat = A[
    str,
    Meta(
        pattern=r"^(General|[$€£]?(#,##)?0(\.0{1,15})?(%|E\+00)?)$(?!\n)",
        description='a number format such as "0.00", "0.0%", "$#,##0" or "General"',
    ),
]
OnSheet = A[str, _is("the kind of sheet that it goes on")]
ForModel = A[str, _is("the name of the one model that it is for")]


class Section(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


class Filter(Section, frozen=True):
    column: ColumnName
    keep: A[list[Cell] | None, _is("a list of the values to keep")] = None
    drop: A[list[Cell], _is("a list of the values to leave out")] = field(default_factory=list)
    min: A[Number | None, _is("the lowest number to keep")] = None
    max: A[Number | None, _is("the highest number to keep")] = None


class Data(Section, frozen=True):
    file: A[str, _is("the data file's path, from the template's folder")] = ""
    bundled: A[
        Literal["", "penguins", "loans", "nhanes", "offers"], _is("a table that ships with xlbuild")
    ] = ""
    url: A[str, Meta(pattern="^(https?://.+)?$", description="an http or https address")] = ""
    sha256: A[str, Meta(pattern="^([0-9a-f]{64})?$", description="64 lower-case hex digits")] = ""
    source: A[str, _text("the credit to show for the data")] = ""
    simulated: A[bool, _is("true if the data is not real")] = False
    sheet: A[str, _is("the worksheet that holds the data")] = ""
    range: A[str, _is('the cells that hold the data, such as "A3:D95"')] = ""
    header: A[bool | None, _is("true or false: whether the first row holds headings")] = None
    decimal: A[Literal["", "point", "comma"], _is("the decimal mark")] = ""
    encoding: A[str, _is('a text encoding, such as "cp1252"')] = ""
    skip_rows: A[list[int], _is("a list of the file's rows to leave out")] = field(
        default_factory=list
    )
    keep_rows: A[list[int], _is("a list of rows that are cases, though they look like totals")] = (
        field(default_factory=list)
    )
    missing: Codes = field(default_factory=list)
    not_missing: A[list[Cell], _is('a list of values that are real, such as ["NA"]')] = field(
        default_factory=list
    )
    weight: A[str | int, _is('the column that counts each row\'s cases, or "none"')] = ""
    holdout: A[str | float, _is('a share to test on, such as "30%", or such as "part=test"')] = ""
    holdout_seed: A[int, _is("a whole number; another one draws other test rows")] = 1
    filter: A[list[Filter], _is("[[data.filter]] entries")] = field(default_factory=list)


class Outcome(Section, frozen=True):
    column: A[str | int | list[ColumnName], _is("a column, or a list of columns of counts")] = ""
    event: A[
        str | int | float | bool | list[Cell],
        _is('a value, a list of values, or a comparison such as ">=7"'),
    ] = ""
    against_rest: A[bool, _is("true to model the event against all the other values")] = False
    trials: ColumnName = ""
    failures: ColumnName = ""


class VariableEntry(Section, frozen=True):
    label: A[str, _text("the name that students see", limits.LABEL_LENGTH)] = ""
    unit: A[str, _text('a unit, such as "inches"', 30)] = ""
    type: A[Literal["", "number", "category"], _is("how to treat the column")] = ""
    reference: Cell = ""
    levels: A[
        dict[str, A[str, _text("a label", limits.CATEGORY_LENGTH)]],
        _is('a label for each value, such as { 1 = "White", 2 = "Black" }'),
    ] = field(default_factory=dict)
    order: A[list[Cell], _is("a list of the levels, in order")] = field(default_factory=list)
    missing: Codes = field(default_factory=list)
    scale: A[A[float, Meta(ge=1e-100, le=1e100)] | None, _is("a positive number to divide by")] = (
        None
    )
    origin: A[Number | None, _is("a number to subtract")] = None


class ModelEntry(Section, frozen=True):
    predictors: A[list[ColumnName], _is("a list of columns or terms; empty for the intercept only")]
    name: A[str, _text("a short name for the model's tabs", 60)] = ""
    sheets: Sheets = field(default_factory=list)
    start: A[list[Number], _is("Solver's start values, intercept first, in the sheet's units")] = (
        field(default_factory=list)
    )


class Settings(Section, frozen=True):
    nudge: A[float, _within(NUDGES)] = 0.001
    cutoff: A[float, _within(CUTOFFS)] = 0.5
    confidence: A[float, _within(CONFIDENCE_LEVELS)] = 0.95
    epsilon: A[float, _within(EPSILONS)] = 1e-6
    bins: A[list[Number], Meta(max_length=50, description="up to 50 rising lower edges")] = field(
        default_factory=list
    )
    weighted: A[bool, _is("true to weight the groups of ols2 by their size")] = True
    line: A[Literal["means", "least-squares"], _is("the line that ols3 starts from")] = (
        "least-squares"
    )
    probability: A[Literal["event", "other"], _is("whose probability the mle sheet shows")] = (
        "event"
    )
    room: A[
        int, Meta(ge=0, le=limits.ROWS, description="how many rows may be added, from 0 up")
    ] = 100
    true_positive: A[float, _within(PAYOFFS)] = 3
    false_positive: A[float, _within(PAYOFFS)] = -1
    false_negative: A[float, _within(PAYOFFS)] = 0
    true_negative: A[float, _within(PAYOFFS)] = 0
    new_cases: A[
        A[int, Meta(ge=2, le=limits.NEW_CASES)] | None,
        _is(f"how many new cases the predict sheet's list takes, from 2 to {limits.NEW_CASES:,}"),
    ] = None
    rescale: A[bool, _is("false to keep every column in its own units")] = True


class Show(Section, frozen=True):
    hints: A[bool, _is("false to give no hints at level formulas")] = True
    ticks: A[bool, _is("false not to tick the columns that are right")] = True
    status: A[bool, _is("false not to say whether a sheet is at its maximum")] = True
    readings: A[bool, _is("false to leave out the sentences that read results out")] = True


class Style(Section, frozen=True):
    accent: Colour = "#1F4E79"
    input: Colour = "#FFF6CC"
    formula: Colour = "#F1F3F5"
    objective: Colour = "#CFE3F7"
    palette: A[tuple[Colour, ...], Meta(min_length=1, description="a list of colours")] = PALETTE
    font: A[str, Meta(pattern=r"^[\w .-]{1,31}$(?!\n)", description="a font's name")] = "Calibri"
    logo: A[str, _is("the path of a PNG or JPEG picture")] = ""
    paper: A[Literal["letter", "legal", "a4", "a3"], _is("the paper size")] = "letter"

    def theme(self, logo: bytes | None = None) -> Theme:
        return Theme(**structs.asdict(self))._replace(logo=logo)


class Extra(Section, frozen=True):
    name: Name
    formula: Formula
    label: A[str, _text("the label that students see", 120)] = ""
    format: NumberFormat = "0.0000"
    sheet: OnSheet = "mle"
    model: ForModel = ""


class ExtraChart(Section, frozen=True):
    title: A[str, _text("the chart's title", 200)]
    x: A[str, _is('a column, such as "{logit}"')]
    y: A[list[str], Meta(min_length=1, max_length=12, description="a list of 1 to 12 columns")]
    style: A[Literal["points", "line"], _is("how to draw the series")] = "points"
    x_title: A[str, _text("the title of the x axis", 200)] = ""
    y_title: A[str, _text("the title of the y axis", 200)] = ""
    sheet: OnSheet = "mle"
    model: ForModel = ""


Points = A[float, Meta(ge=0, le=1000, description="a number from 0 to 1000")]


class Question(Section, frozen=True):
    text: A[str, _text("the question")]
    answer: A[str, _is("an Excel formula with {name} references, or the right choice")] = ""
    choices: A[
        list[A[str, _text("a choice", 500)]],
        Meta(max_length=26, description="a list of up to 26 answers to choose from"),
    ] = field(default_factory=list)
    model_answer: A[str, _text("a good answer to a written question")] = ""
    decimals: A[A[int, Meta(ge=0, le=12)] | None, _is("how many decimals to ask for, 0 to 12")] = (
        None
    )
    tolerance: A[A[float, Meta(ge=0, le=1e100)] | None, _is("how far off an answer may be")] = None
    share: A[bool | None, _is("true if 34.3 and 0.343 are the same answer")] = None
    points: Points = 1
    model: ForModel = ""
    written_for: A[str, _is("the built-in lesson whose answer it must have, or it is left out")] = (
        ""
    )


Draw = Literal["resample", "simulate", "same"]


class Class(Section, frozen=True):
    draw: A[Draw, _is("how each student's data is made")] = "resample"
    rows: A[A[int, Meta(ge=10)] | None, _is("the rows for each student, 10 or more")] = None
    points: A[dict[str, Points], _is("each step's points, such as { solver = 4, logit = 2 }")] = (
        field(default_factory=dict)
    )
    out_of: A[
        A[float, Meta(gt=0, le=1e6)] | None, _is("the assignment's maximum, if no export gives it")
    ] = None


Wording = dict[str, dict[str, A[str, _text("a sentence or a label")]]]


class Template(Section, frozen=True):
    """An xlbuild lesson."""

    format: A[int, Meta(ge=1, description="the format's version, 1")] = FORMAT
    extends: A[str | list[str], _is("a template or built-in lesson to build on, or a list")] = ""
    title: A[str, _text("the lesson's title", 200)] = ""
    course: A[str, _text("the course's name", 200)] = ""
    description: A[str, _text("what the lesson is about")] = ""
    instructions: A[str, _text("your own instructions for the Start sheet")] = ""
    calculator: A[bool, _is("true for one workbook that fits whatever is pasted into it")] = False
    sheets: Sheets = field(default_factory=lambda: ["mle", "ols1", "compare"])
    data: Data = field(default_factory=Data)
    outcome: Outcome = field(default_factory=Outcome)
    variables: dict[str, VariableEntry] = field(default_factory=dict)
    models: list[ModelEntry] = field(default_factory=list)
    settings: Settings = field(default_factory=Settings)
    show: Show = field(default_factory=Show)
    style: Style = field(default_factory=Style)
    wording: Wording = field(default_factory=dict)
    columns: A[list[Extra], Meta(max_length=100)] = field(default_factory=list)
    cells: A[list[Extra], Meta(max_length=200)] = field(default_factory=list)
    charts: A[list[ExtraChart], Meta(max_length=20)] = field(default_factory=list)
    questions: A[list[Question], Meta(max_length=200)] = field(default_factory=list)
    class_: Class = field(default_factory=Class, name="class")


def spelled_out(value: Any) -> Any:
    """A template, or a part of one, as plain data that leaves nothing to a default."""
    if isinstance(value, Section):
        names = zip(value.__struct_encode_fields__, structs.astuple(value), strict=True)
        return {name: spelled_out(item) for name, item in names}
    if isinstance(value, dict):
        return {name: spelled_out(item) for name, item in value.items()}
    return list(map(spelled_out, value)) if isinstance(value, list | tuple) else value
