"""A Solver model as numbers: a height to climb, bounds on each cell, and margins to keep."""

from copy import copy
from typing import NamedTuple

import numpy as np

from xlbuild.arrays import Flags, Floats
from xlbuild.audit.solver_model import (
    COMPARISONS,
    CannotJudgeError,
    Constraint,
    Relation,
    SolverModel,
)
from xlbuild.audit.tracing import Trace
from xlbuild.audit.trials import Trials
from xlbuild.workbook import solver
from xlbuild.workbook.area import Area

STRICTLY = 1e-8
"""How closely other values must keep the constraints, to count against the user's own."""
LOOSELY = 1e-4
"""How closely the user's own must. Solver's precision applies to figures that it has rescaled."""


class TrialResult(NamedTuple):
    value: float
    """That of the objective. Like the others, not a number where the sheet gives none."""
    margins: Floats
    """By how much each constraint other than a bound is kept. An equation's should be 0."""
    sizes: Floats


class SearchSpace:
    def __init__(self, model: SolverModel, trace: Trace, trials: Trials) -> None:
        self.model, self._trials, self.start = model, trials, trials.start
        size = len(model.changing)
        self.lower, self.upper = np.full(size, -np.inf), np.full(size, np.inf)
        self.is_whole: Flags = np.zeros(size, bool)
        self._general: list[Constraint] = []
        places = {cell: at for at, cell in enumerate(model.changing)}
        trials.move_to(self.start)
        for one in model.constraints:
            at = places.get(one.left)
            if at is None and one.relation not in COMPARISONS:
                raise CannotJudgeError("it asks for whole numbers in a cell that is not changing.")
            if at is None or (isinstance(one.right, Area) and trace.moves(one.right)):
                self._general.append(one)
            else:
                self._bound(at, one)
        # With "Ignore Integer Constraints" ticked, fractions are no fault.
        if model.settings.get("rlx") == solver.ON and self._fractions(self.start, LOOSELY).any():
            self.is_whole[:] = False
        self.is_floored_by_option: Flags = np.isinf(self.lower) & model.is_non_negative
        # Solver cannot have left a negative value under that option, so it was off at the time.
        self.lower[self.is_floored_by_option & (self.start > -LOOSELY)] = 0
        self.is_equation: Flags = np.array(
            [one.relation is Relation.EQUAL for one in self._general], bool
        )
        for one, margin in zip(self._general, self.read(self.start).margins, strict=True):
            if np.isnan(margin):
                raise CannotJudgeError(f"its constraint on {one.left.address()} compares text.")

    def _bound(self, at: int, constraint: Constraint) -> None:
        relation, limit = constraint.relation, self._side(constraint.right)
        if np.isnan(limit):
            raise CannotJudgeError("the limit in one of its constraints is not a number.")
        if relation in (Relation.AT_LEAST, Relation.EQUAL, Relation.BINARY):
            self.lower[at] = max(self.lower[at], limit)
        if relation in (Relation.AT_MOST, Relation.EQUAL, Relation.BINARY):
            self.upper[at] = min(self.upper[at], 1 if relation is Relation.BINARY else limit)
        self.is_whole[at] |= relation not in COMPARISONS

    def _side(self, side: Area | float) -> float:
        value = self._trials.engine.value(side) if isinstance(side, Area) else side
        return np.nan if isinstance(value, str) else float(value or 0)

    def read(self, point: Floats) -> TrialResult:
        if not np.isfinite(point).all():
            nothing = np.full(len(self._general), np.nan)
            return TrialResult(np.nan, nothing, nothing)
        self._trials.move_to(point)
        value = self._trials.engine.value(self.model.objective)
        margins, sizes = np.zeros(len(self._general)), np.zeros(len(self._general))
        for at, one in enumerate(self._general):
            left, right = self._side(one.left), self._side(one.right)
            margins[at] = right - left if one.relation is Relation.AT_MOST else left - right
            sizes[at] = max(1, abs(left), abs(right))
        return TrialResult(value if isinstance(value, float) else np.nan, margins, sizes)

    def height(self, value: float, goal: str) -> float:
        """Greater is better. Minus infinity where there is no value."""
        if goal == solver.REACH:
            miss = value - self.model.number("val", 0)
            score = -miss * miss
        else:
            score = -value if goal == solver.MINIMISE else value
        return score if np.isfinite(score) else -np.inf

    def allows(self, point: Floats, tolerance: float = STRICTLY) -> bool:
        return not self._strays(point, tolerance).any() and not self._broken(point, tolerance)

    def allows_without_floors(self, point: Floats, places: list[int]) -> bool:
        """As if some of the changing cells had no lower bound."""
        unfloored = copy(self)
        unfloored.lower = self.lower.copy()
        unfloored.lower[places] = -np.inf
        return unfloored.allows(point)

    @property
    def has_crossed_bounds(self) -> bool:
        """Whether some cell's own bounds leave it no value."""
        has_no_whole = np.ceil(self.lower - STRICTLY) > np.floor(self.upper + STRICTLY)
        return bool(((self.lower > self.upper) | (self.is_whole & has_no_whole)).any())

    def find_violations(self) -> list[Area]:
        """Every cell that breaks a constraint as the workbook stands."""
        tolerance = max(LOOSELY, 10 * self.model.number("pre", 0))
        strays = np.flatnonzero(self._strays(self.start, tolerance))
        cells = [self.model.changing[at] for at in strays] + self._broken(self.start, tolerance)
        return list(dict.fromkeys(cells))

    def _strays(self, point: Floats, tolerance: float) -> Flags:
        room = tolerance * np.maximum(1, abs(point))
        is_outside = (point < self.lower - room) | (point > self.upper + room)
        strays: Flags = is_outside | self._fractions(point, tolerance)
        return strays

    def _fractions(self, point: Floats, tolerance: float) -> Flags:
        return self.is_whole & (abs(point - point.round()) > tolerance)

    def _broken(self, point: Floats, tolerance: float) -> list[Area]:
        if not self._general:
            return []
        _, margins, sizes = self.read(point)
        holds = np.where(self.is_equation, -abs(margins), margins) >= -tolerance * sizes
        return [self._general[at].left for at in np.flatnonzero(~holds)]
