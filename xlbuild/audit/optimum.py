"""Whether the changing cells hold the best values that Solver could give them."""

from dataclasses import dataclass, field

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.audit.areas import spelled
from xlbuild.audit.goals import GoalFinder
from xlbuild.audit.likelihood import LikelihoodForm
from xlbuild.audit.search_space import SearchSpace
from xlbuild.audit.searching import Ending, Found
from xlbuild.audit.slips import Slip
from xlbuild.audit.solver_model import PRECISION, CannotJudgeError
from xlbuild.audit.tracing import Trace
from xlbuild.workbook.solver import MAXIMISE, REACH

LIKELIHOOD_SHORTFALL = 0.005  # a tenth of a standard error, which Solver can stop short by
RELATIVE_SHORTFALL = 2e-4  # twice Solver's default convergence
WHOLE_SHORTFALL = 0.01  # Solver's default integer optimality
NEAR_TARGET, SHARE_OF_TARGET = 0.001, 0.01
AS_GOOD_AS_ZERO = 1e-12
DOUBTS = {
    Ending.ROUGH: "its objective has steps or corners there. No better values were found.",
    Ending.TOO_MANY_CHOICES: (
        "its whole numbers can be chosen in too many ways to try. No better values were found."
    ),
}
UNSETTLED = "the search for its optimum did not settle. No better values were found."


@dataclass
class Standing:
    at_optimum: bool | None
    point: Floats
    """The best values that were found."""
    best: float | None = None
    slips: list[Slip] = field(default_factory=list)
    doubt: str = ""


class OptimumJudge:
    """It says that values are not the best only when it has better ones, tried on the sheet."""

    def __init__(
        self, space: SearchSpace, trace: Trace, likelihood: LikelihoodForm, is_known_fit: bool
    ) -> None:
        self._space, self._trace, self._likelihood = space, trace, likelihood
        self._model, self._is_known_fit = space.model, is_known_fit
        self._is_likelihood = is_known_fit or likelihood.is_recognised
        self._value = space.read(space.start).value
        self._slips: list[Slip] = []

    def judge(self) -> Standing:
        goal, found = self._search()
        standing = self._standing(goal, found)
        standing.slips[:0] = self._slips
        return standing

    def _search(self) -> tuple[str, Found]:
        space, stored = self._space, self._model.goal
        if stored and self._model.constraints and not self._is_known_fit:
            from xlbuild.audit.constrained import search_curved, search_linear

            if space.has_crossed_bounds:
                return stored, Found(space.start, np.nan, Ending.INFEASIBLE)
            if linear := search_linear(space, stored):
                return stored, linear
            if space.is_whole.any() or space.is_equation.any():
                return stored, search_curved(space, stored)
        goal, free = GoalFinder(space, self._likelihood, self._is_known_fit).find()
        if stored and goal != stored:
            kind = "maximised" if stored == MAXIMISE else "minimised"
            self._slips.append(Slip(kind, self._model.objective))
        if free.ending is Ending.LEVELS_OUT:
            return goal, free
        return goal, self._best_allowed(goal, self._without_idle_minus_signs(free))

    def _best_allowed(self, goal: str, free: Found) -> Found:
        """Where only the non-negative option holds a fit back, the free best is the right one."""
        space, is_settled = self._space, free.ending is Ending.SETTLED
        is_fit = self._is_known_fit or (self._is_likelihood and is_settled)
        if is_fit and (held := self._held_by_option(goal, free)):
            self._note_negatives("non_negative", held, free, is_fault=True)
            return free
        if self._is_known_fit:
            if not space.allows(free.point):
                raise CannotJudgeError(
                    "its constraints keep the coefficients from their best values."
                )
            return free
        # Exactly, since with a predictor in millions a slope of -1e-9 is far from 0.
        is_in_bounds = ((space.lower <= free.point) & (free.point <= space.upper)).all()
        if is_in_bounds and space.allows(free.point) and (is_settled or not self._is_bounded):
            return free
        within = self._search_within(goal)
        is_held_back = self._falls_short(goal, within.value, free)
        if is_held_back and is_settled and not self._model.constraints:
            held = self._held_by_option(goal, free)
            self._note_negatives("held_at_zero", held, free, is_fault=False)
        return within

    @property
    def _is_bounded(self) -> bool:
        return bool(self._model.constraints) or self._model.is_non_negative

    def _search_within(self, goal: str) -> Found:
        from xlbuild.audit.constrained import search_curved, search_linear

        return search_linear(self._space, goal) or search_curved(self._space, goal)

    def _negative_under_option(self, free: Found) -> list[int]:
        is_floored = self._space.is_floored_by_option
        return [at for at, value in enumerate(free.point) if value < 0 and is_floored[at]]

    def _without_idle_minus_signs(self, free: Found) -> Found:
        """A cell that is only ever squared, as a standard deviation may be, needs no minus sign."""
        for at in self._negative_under_option(free):
            mirrored = _with(free.point, at, -free.point[at])
            if self._space.read(mirrored).value == free.value:
                free = free._replace(point=mirrored)
        return free

    def _held_by_option(self, goal: str, free: Found) -> list[int]:
        """The changing cells that the non-negative option alone keeps from their best values."""
        space, cells = self._space, self._model.changing
        if np.isnan(free.value):
            return []
        held = []
        for at in self._negative_under_option(free):
            at_zero = space.read(_with(free.point, at, 0)).value
            if free.point[at] < -PRECISION or self._falls_short(goal, at_zero, free):
                held.append(at)
        if not held:
            return []
        # A cell that a constraint speaks of, such as a share, is non-negative on purpose.
        constrained = Trace(self._trace.formulas, self._model.constrained_cells, cells)
        if not self._is_known_fit and any(cells[at] in constrained for at in held):
            return []
        return held if space.allows_without_floors(free.point, held) else []

    def _note_negatives(self, kind: str, held: list[int], free: Found, is_fault: bool) -> None:
        for at in held:
            details = {"best": f"{free.point[at]:.6g}"}
            self._slips.append(Slip(kind, self._model.changing[at], details, is_fault))

    def _standing(self, goal: str, found: Found) -> Standing:
        space, objective = self._space, self._model.objective
        has_no_end = found.ending in (Ending.UNBOUNDED, Ending.LEVELS_OUT)
        # Marking has its own test for this, and its own words.
        if has_no_end and goal != REACH and not self._is_known_fit:
            if not self._model.settings.get("adj") and not self._is_likelihood:
                raise CannotJudgeError(
                    "with no constraints it has no optimum, and none are stored. Save them with "
                    "Solver's window."
                )
            kind = "runs_away" if self._is_likelihood else "no_optimum"
            return Standing(False, found.point, slips=[Slip(kind, objective)])
        best = None if np.isnan(found.value) else found.value
        if violations := space.find_violations():
            kind = "infeasible" if found.ending is Ending.INFEASIBLE else "broken_constraint"
            return Standing(False, found.point, best, [Slip(kind, cell) for cell in violations])
        if goal == REACH:
            return self._standing_by_target(found)
        if self._falls_short(goal, self._value, found):
            return Standing(False, found.point, best, [self._shortfall(found)])
        # A fit that is marked gets the benefit of a doubt.
        if best is not None and (found.ending is Ending.SETTLED or self._is_known_fit):
            return Standing(True, found.point, best)
        return Standing(None, found.point, doubt=DOUBTS.get(found.ending, UNSETTLED))

    def _standing_by_target(self, found: Found) -> Standing:
        target = self._model.number("val", 0)
        near = min(NEAR_TARGET, SHARE_OF_TARGET * abs(target)) if target else NEAR_TARGET
        room = max(RELATIVE_SHORTFALL * abs(target), near, PRECISION)
        if abs(self._value - target) <= room:
            return Standing(True, self._space.start, target)
        if abs(found.value - target) <= room:
            return Standing(False, found.point, target, [self._shortfall(found)])
        return Standing(None, found.point, doubt="no values were found that reach its target.")

    def _shortfall(self, found: Found) -> Slip:
        details = {
            "value": f"{self._value:.8g}",
            "best": f"{found.value:.8g}",
            "changing": spelled(self._model.changing),
        }
        return Slip("not_optimal", self._model.objective, details)

    def _falls_short(self, goal: str, value: float, best: Found) -> bool:
        """Whether a value is further from the best than a finished run of Solver may stop."""
        gain = self._space.height(best.value, goal) - self._space.height(value, goal)
        share = RELATIVE_SHORTFALL
        if self._space.is_whole.any():
            share = max(share, self._model.number("tol", WHOLE_SHORTFALL))
        slack = share * abs(best.value)
        if self._likelihood.is_logged:
            slack = min(slack, LIKELIHOOD_SHORTFALL)
        return gain > slack and (gain > PRECISION or gain > self._negligible(goal, best))

    def _negligible(self, goal: str, best: Found) -> float:
        """An objective may rightly end near 0, and no share of that leaves any room.

        But one that is tiny everywhere, such as a product of probabilities, gets less room.
        """
        if self._is_known_fit and goal == MAXIMISE:
            return 0
        if abs(best.value) < AS_GOOD_AS_ZERO and not self._is_likelihood:
            return PRECISION
        others = [best.point * 0, *(best.point + np.diag(best.point))]
        values = [best.value, *(self._space.read(point).value for point in others)]
        return PRECISION * float(np.nanmax(np.abs(values)))


def _with(point: Floats, at: int, value: float) -> Floats:
    changed = point.copy()
    changed[at] = value
    return changed
