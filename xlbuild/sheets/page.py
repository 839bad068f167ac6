"""What a sheet's function is given: its models, its words and its neighbours."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from xlbuild.arrays import Floats
from xlbuild.lesson.naming import Naming
from xlbuild.lesson.schema import Settings, Template
from xlbuild.lesson.wording import Words
from xlbuild.model.cache import Models
from xlbuild.model.regression import Family, Model
from xlbuild.sheets.plan import Choices, PagePlan
from xlbuild.stats.logistic import Likelihood
from xlbuild.stored.record import CASES, DATA_KEY, TEST_CASES, data_name, heading_name
from xlbuild.stored.study import Copy, Study
from xlbuild.workbook.description import (
    Between,
    Block,
    Constant,
    Expected,
    Field,
    Line,
    Look,
    OneOf,
    Sheet,
    Table,
    given,
)
from xlbuild.workbook.text import Text, join, literal

FIT = ("mle", "irls")
"""Either holds a model's maximum, under the same names. Formulas call that sheet "fit"."""
TEST_PREFIX = "test_"
COPIED = "kept"
"""Where rows can come and go, a column of the data is read from a copy that has no gaps."""


class Fitted(NamedTuple):
    """What a sheet with coefficients tells the sheets that read from it."""

    coefficients: Floats
    state: Likelihood
    errors: Floats | None = None
    covariance: Floats | None = None
    ready: bool = True
    confidence: float = 0.95
    nudge: float = 0.0


class Fault(NamedTuple):
    """While the test is true, a page withholds its figures and shows the message."""

    test: str
    message: Text


@dataclass
class Book:
    """What all the pages of one workbook share."""

    template: Template
    study: Study
    plans: list[PagePlan]
    copy: Copy
    words: Words
    models: Models
    naming_of: Callable[[int | None], Naming]
    said: dict[Hashable, str]
    """The sentences filled in so far, which a whole class shares."""
    joined: dict[Hashable, Text] = field(default_factory=dict)
    """Likewise those that hold formulas."""
    fitted: dict[int | None, dict[str, Fitted]] = field(default_factory=dict)
    copied: set[int] = field(default_factory=set)
    """The variables whose copies some formula reads."""
    has_solver: bool = False

    @property
    def is_live(self) -> bool:
        """Whether rows may come and go. In a class set the data must stay as it was drawn."""
        return not self.copy.class_id

    @property
    def lists_rows(self) -> bool:
        """Whether the sheets find their rows of the data through a list."""
        return self.is_live or bool(self.study.design and self.study.design.part)

    @property
    def room(self) -> int:
        return self.template.settings.room if self.is_live else 0


@dataclass
class Page:
    book: Book
    plan: PagePlan
    faults: list[Fault] = field(default_factory=list)
    awaited: dict[str, bool] = field(default_factory=dict)
    """The keys of the fits that its figures wait for, and whether each is at its maximum yet."""
    is_testing: bool = False
    """Whether its rows are the held-out ones."""

    def __post_init__(self) -> None:
        self._key = self.plan.key

    @cached_property
    def wording_variants(self) -> tuple[str, ...]:
        """The suffixes of the wording keys that apply here, in order of precedence."""
        book, design = self.book, self.book.study.design
        terms = book.study.terms(self.plan.number) if self.plan.number is not None else None
        factors = [factor for term in terms or () for factor in term.factors]
        conditions = {
            "in_exercise": book.copy.is_exercise,
            "in_class": not book.is_live,
            "without_data": design is None and not book.template.calculator,
            "without_room": book.is_live and not book.room,
            "without_solver": not book.has_solver and not book.template.calculator,
            "without_readings": not book.template.show.readings,
            "without_predictors": terms is not None and not terms,
            "without_numbers": bool(factors) and all(factor.variable.levels for factor in factors),
            "for_counts": bool(design and design.count_places),
            "for_one_model": len(book.study.models) == 1,
        }
        return tuple(variant for variant, applies in conditions.items() if applies)

    @cached_property
    def model(self) -> Model:
        assert self.plan.model is not None
        return self.book.study.model(self.models, self.plan.model)

    @property
    def models(self) -> Models:
        return self.book.models.on_test_rows if self.is_testing else self.book.models

    @property
    def prefix(self) -> str:
        """Of the data's names for its rows."""
        return TEST_PREFIX if self.is_testing else ""

    def on_test_rows(self) -> Page:
        """Its model, data and tables then have the held-out rows. Its fit stays as it was."""
        return replace(self, is_testing=True)

    @cached_property
    def naming(self) -> Naming:
        return self.book.naming_of(self.plan.number)

    @cached_property
    def neighbours(self) -> dict[str, str]:
        """The short names by which formulas call this model's other sheets."""
        plans = self.book.plans
        near = {one.kind: one.key for one in plans if one.number in (None, self.plan.number)}
        if fits := [near[kind] for kind in FIT if kind in near]:
            near["fit"] = fits[0]
        for one in sorted(plans, key=lambda one: one.kind == FIT[0]):
            if one.kind in FIT:
                near[one.key.replace(one.kind, "fit")] = one.key
        return near | {key: key for key in (DATA_KEY, *(one.key for one in plans))}

    @property
    def settings(self) -> Settings:
        return self.book.template.settings

    @property
    def fitted(self) -> dict[str, Fitted]:
        """By kind of sheet, for this page's model."""
        return self.book.fitted.setdefault(self.plan.number, {})

    @property
    def fit_kind(self) -> str:
        return next(kind for kind in FIT if kind in self.fitted)

    @property
    def fit(self) -> Fitted:
        return self.fitted[self.fit_kind]

    @cached_property
    def dash(self) -> str:
        """A formula for what stands in place of a figure that does not apply."""
        return literal(self.say("not_yet"))

    def fit_pages(self) -> list[Page]:
        """The page that holds each model's maximum, for a sheet that draws on several."""
        pages = [replace(self, plan=plan) for plan in self.book.plans if plan.kind in FIT]
        return [page for page in pages if page.neighbours["fit"] == page.plan.key]

    def tab(self, kind: str) -> str:
        return next(plan.tab for plan in self.book.plans if plan.key == self.neighbours[kind])

    def datum(self, place: int) -> str:
        """A formula for a variable's raw value, in a table with one row for each case."""
        if self.book.lists_rows:
            return f"INDEX({{data.{heading_name(place)}:column}},{{data.{self.prefix}source}})"
        return f"{{data.{data_name(place)}}}"

    def copy_of(self, place: int) -> str:
        """The name of a column with a variable's raw values, in the rows that are in use."""
        if not self.book.lists_rows:
            return f"{DATA_KEY}.{data_name(place)}"
        self.book.copied.add(place)
        return f"{DATA_KEY}.{COPIED}{place}"

    def say(self, key: str, /, **values: object) -> str:
        asked = self._key, key, self.wording_variants, *values.items()
        if (said := self.book.said.get(asked)) is None:
            said = self.book.said[asked] = "".join(map(str, self._parts(key, values)))
        return said

    def live(self, key: str, /, **values: str | Text) -> Text:
        asked = self._key, key, self.wording_variants, *values.items()
        if (text := self.book.joined.get(asked)) is None:
            text = self.book.joined[asked] = join(*self._parts(key, values))
        return text

    def calc(
        self,
        name: str,
        formula: str | Sequence[str],
        expect: Expected | None,
        number_format: str = "0.0000",
        label: str = "",
        array: bool = False,
    ) -> Field:
        """A formula, with the label that the wording has under its name."""
        return Field(name, label or self.say(name), formula, expect, number_format, array=array)

    def constant(self, name: str, value: Constant, number_format: str = "General") -> Field:
        return given(name, self.say(name), value, Look.DATA, number_format)

    def input(
        self,
        name: str,
        value: Constant,
        rule: Between | OneOf,
        number_format: str = "General",
        label: str = "",
    ) -> Field:
        """A cell to change. While it breaks its rule, the page withholds its figures."""
        return given(name, label or self.say(name), value, Look.INPUT, number_format, rule)

    def reading(
        self, name: str, text: Text, look: Look = Look.NOTE, withheld: str | None = None
    ) -> list[Block]:
        """A sentence that reads a result out, unless the lesson leaves that to the student.

        `withheld` is what it says in place of a dash.
        """
        cell = sentence(name, text, look)
        if withheld is not None:
            cell.fallback = literal(withheld)
        return [Line(cell=cell)] if self.book.template.show.readings else []

    def case_table(self, columns: list[Field]) -> Table:
        """One row for each case. In a formula, a whole column means just the rows in use."""
        rows, room = len(self.models.sample[0]), self.book.room
        in_use = f"{{data.{self.prefix}reach}}" if self.book.is_live else ""
        rows_are = TEST_CASES if self.is_testing else CASES
        return Table(columns, rows + room, rows_are, spare=room, in_use=in_use)

    def sheet(self, part: str = "", **contents: Any) -> Sheet:
        """`part` names a further sheet of this page. Its keys in the wording start with that."""
        prefix = f"{part}_" if part else ""
        for text in ("title", "purpose", "steps"):
            if text not in contents:
                contents[text] = self.say(prefix + text)
        tab = dict(self.plan.parts)[part] if part else self.plan.tab
        label = self.say("workings")
        return Sheet(
            self.plan.key, tab, neighbours=self.neighbours, workings_label=label, **contents
        )

    def _parts[Filler](self, key: str, values: Mapping[str, Filler]) -> list[str | Filler]:
        """A sentence from this kind's section, or from the one that `key` names."""
        section, _, key = key.rpartition(".")
        fillers: dict[str, str | Filler] = {**self.naming.placeholders, **values}
        section, words = section or self.plan.kind, self.book.words
        return words.fill(section, words.select_key(section, key, self.wording_variants), fillers)


def sentence(name: str, text: Text, look: Look = Look.NOTE) -> Field:
    return Field(name, "", text.formula, None, "General", look, prose=max(1, text.length))


class Kind(NamedTuple):
    describe: Callable[[Page], list[Sheet]]
    needs: Sequence[Sequence[str]] = ()
    """For each group, one of its kinds must be in the lesson; otherwise the first is added."""
    unsuitable: Callable[[Model], str | None] = lambda model: None
    prepare: Callable[[Model, Settings], Choices] = lambda model, settings: Choices()
    parts: tuple[str, ...] = ()
    """Its further sheets, each with a tab of its own."""
    has_solver: bool = False
    gives_answer: bool = False
    many_valued: bool = False
    family: Family = "logit"
    uses_data: bool = True
    spans_models: bool = False
    """One sheet for the whole lesson, which draws on every model."""

    @property
    def for_each_model(self) -> bool:
        return self.uses_data and not self.spans_models


def needs_predictor(model: Model) -> str | None:
    return None if model.terms else "it needs at least one predictor"


def needs_one_number(model: Model) -> str | None:
    if len(model.terms) == 1 and model.terms[0].is_plain:
        variable = model.terms[0].factors[0].variable
        if variable.is_flag or not variable.levels:
            return None
    return "it needs a model with exactly one predictor, a numeric one, as it stands"
