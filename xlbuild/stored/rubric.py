"""What earns marks, as a class folder stores it."""

import hashlib
import string
from collections.abc import Iterable, Mapping

import msgspec
from msgspec import Struct

from xlbuild.stored.roles import Role
from xlbuild.stored.study import ModelChoice

USUAL_DECIMALS = 3
SOLVER_STEP, ANY_FORMULA = "solver", "formula"
"""Beside the steps' own names, the keys under which a template sets points."""


class Step(Struct, frozen=True):
    name: str
    role: Role
    index: int
    label: str
    formula: str
    """One right formula, for the feedback."""

    @property
    def kind(self) -> str:
        """The same for each outcome's column."""
        return self.name.rstrip(string.digits)


class SheetRubric(Struct, frozen=True):
    """One Solver sheet."""

    key: str
    tab: str
    model: ModelChoice
    changing: tuple[str, ...]
    links: tuple[Step, ...]
    steps: tuple[Step, ...]
    """The last is the objective."""
    step_points: float
    solver_points: float

    def points_for(self, step: Step | None, chosen: Mapping[str, float]) -> float:
        """None is the run of Solver. `chosen` are the template's points."""
        if step is None:
            return chosen.get(SOLVER_STEP, self.solver_points)
        return chosen.get(step.kind, chosen.get(ANY_FORMULA, self.step_points))


class QuestionRubric(Struct, frozen=True):
    number: int
    """From 0, among all the questions."""
    formula: str
    """Every reference in it names its sheet. Empty if the answer is written in words."""
    points: float
    tolerance: float
    is_relative: bool
    """Whether the tolerance is a share of the answer, as it is unless the template states one."""
    decimals: int | None = None
    is_share: bool = False
    """Whether it asks for a proportion, which may be given as a percentage."""
    choices: tuple[str, ...] = ()

    @property
    def is_written(self) -> bool:
        return not self.formula

    def room_around(self, answer: float) -> float:
        return self.tolerance * abs(answer) if self.is_relative else self.tolerance


def rubric_id(sheets: Iterable[SheetRubric]) -> str:
    return hashlib.sha256(msgspec.json.encode(list(sheets))).hexdigest()[:12]
