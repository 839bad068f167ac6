"""A lesson resolved against its data, as workbooks and class folders store it.

Every value is written out, so that no later change of a default can alter stored work.
"""

from typing import Any, Literal

from msgspec import Struct

from xlbuild.model.cache import Models
from xlbuild.model.regression import Family, Model
from xlbuild.model.terms import Factor, Term, floors_of
from xlbuild.model.transforms import AS_IT_IS, Floor, Transform
from xlbuild.model.variables import Design

FORMAT = 2
Level = Literal["solver", "formulas"]


class StoredFactor(Struct, frozen=True):
    place: int
    level: int | None
    transform: Transform = AS_IT_IS
    degree: int = 1
    units: tuple[float, float] | None = None
    """Its origin and scale, unless they are the variable's own."""

    def factor(self, design: Design) -> Factor:
        variable = design.variables[self.place]
        units = self.units or (variable.origin, variable.scale)
        return Factor(self.place, variable, self.level, self.transform, self.degree, *units)


class StoredModel(Struct, frozen=True):
    name: str
    terms: tuple[tuple[StoredFactor, ...], ...]
    start: tuple[float, ...]
    """Solver's start values, if the lesson chose them."""
    columns: dict[int, str] = {}
    """For a term that the data held ready made, that column's name."""
    names_its_tabs: bool = True
    """False if its name only lists its predictors. A class keeps the tabs that it handed out."""


class ModelChoice(Struct, frozen=True, omit_defaults=True):
    """Which of a study's models a sheet fits, and whether to each value of the outcome."""

    number: int
    multinomial: bool
    family: Family = "logit"


class Study(Struct, frozen=True):
    """It travels in students' files, so it holds no answer, no path and no unused column."""

    design: Design | None
    models: tuple[StoredModel, ...]
    settings: dict[str, Any]

    def terms(self, number: int) -> tuple[Term, ...]:
        assert self.design is not None
        model = self.models[number]
        return tuple(
            Term(tuple(one.factor(self.design) for one in factors), model.columns.get(at, ""))
            for at, factors in enumerate(model.terms)
        )

    def floors(self) -> dict[int, Floor]:
        """For each variable whose values some model limits."""
        return floors_of(term for at in range(len(self.models)) for term in self.terms(at))

    def model(self, models: Models, choice: ModelChoice) -> Model:
        return models.of(self.terms(choice.number), choice.multinomial, choice.family)


class Copy(Struct, frozen=True):
    """Which of a lesson's workbooks this is."""

    is_key: bool
    level: Level = "solver"
    class_id: str = ""
    rubric: str = ""
    """Which of the class's rubrics describes its sheets."""
    student_id: str = ""
    student_name: str = ""

    @property
    def is_exercise(self) -> bool:
        return self.level == "formulas" and not self.is_key

    @property
    def is_for_marks(self) -> bool:
        return bool(self.class_id) and not self.is_key


class Provenance(Struct, frozen=True):
    """What the Start sheet says about where the data came from."""

    credit: str = ""
    simulated: bool = False
    left_out: int = 0


def stored_model(name: str, terms: tuple[Term, ...], start: tuple[float, ...]) -> StoredModel:
    factors = tuple(tuple(map(_stored_factor, term.factors)) for term in terms)
    columns = {at: term.column for at, term in enumerate(terms) if term.column}
    return StoredModel(name, factors, start, columns)


def _stored_factor(factor: Factor) -> StoredFactor:
    units, variable = (factor.origin, factor.scale), factor.variable
    own = None if units == (variable.origin, variable.scale) else units
    return StoredFactor(factor.place, factor.level, factor.transform, factor.degree, own)
