"""Whether an objective is meant to go up or down, and its best that way with no constraint."""

from typing import NamedTuple

from xlbuild.audit.likelihood import LikelihoodForm
from xlbuild.audit.search_space import SearchSpace
from xlbuild.audit.searching import Ending, Found, height_of, search_freely
from xlbuild.audit.solver_model import PRECISION, CannotJudgeError
from xlbuild.workbook.solver import MAXIMISE, MINIMISE, REACH

OPPOSITE = {MAXIMISE: MINIMISE, MINIMISE: MAXIMISE}
LEAST_LOG_LIKELIHOOD = 0.001
RUNS_OFF = 5  # times the size of the best log likelihood


class FreeBest(NamedTuple):
    goal: str
    found: Found


class GoalFinder:
    def __init__(self, space: SearchSpace, likelihood: LikelihoodForm, is_known_fit: bool) -> None:
        self._space, self._likelihood, self._is_known_fit = space, likelihood, is_known_fit

    def find(self) -> FreeBest:
        """By the stored goal, unless a likelihood plainly has it the wrong way round."""
        model, is_likelihood = self._space.model, self._likelihood.is_recognised
        if model.goal is None:
            return self._for_a_likelihood() if is_likelihood else self._the_one_with_an_optimum()
        stored = self._search(model.goal)
        if model.goal == REACH or not model.has_only_bounds or not is_likelihood:
            return stored
        if stored.found.ending is Ending.SETTLED and not self._is_product_at_zero(stored):
            return stored
        opposite = self._search(OPPOSITE[model.goal])
        return opposite if self._is_wrong_way(stored, opposite.found) else stored

    def _search(self, goal: str) -> FreeBest:
        space, likelihood = self._space, self._likelihood
        found = search_freely(space, goal)
        # Marking has its own test for a likelihood that only levels out.
        is_free = goal != REACH and not space.model.constraints and not self._is_known_fit
        height = height_of(space, goal)
        if is_free and likelihood.is_recognised and likelihood.runs_away(height, found):
            found = found._replace(ending=Ending.LEVELS_OUT)
        return FreeBest(goal, found)

    def _is_product_at_zero(self, best: FreeBest) -> bool:
        is_zero = 0 <= best.found.value < PRECISION
        return self._likelihood.is_product and best.goal == MINIMISE and is_zero

    def _is_wrong_way(self, stored: FreeBest, opposite: Found) -> bool:
        if opposite.ending is Ending.SETTLED and not self._is_known_fit:
            return True
        if self._is_product_at_zero(stored):
            return opposite.value <= 1
        # On separated data the right goal has no optimum either, but it levels out nearer to 0.
        height = height_of(self._space, OPPOSITE[stored.goal])
        if self._likelihood.is_logged and self._likelihood.runs_away(height, opposite):
            return abs(opposite.value) < abs(stored.found.value)
        # The wrong way round, a log likelihood runs off without bound.
        sign = 1 if stored.goal == MAXIMISE else -1
        near, far = sign * opposite.value, sign * stored.found.value
        return self._likelihood.is_logged and LEAST_LOG_LIKELIHOOD < near < far / RUNS_OFF

    def _for_a_likelihood(self) -> FreeBest:
        """Its sign says which way to try first. That misleads for a chi-square, or a density."""
        value = self._space.read(self._space.start).value
        is_loss = value > 0 if self._likelihood.is_logged else value < 0
        likely = self._search(MINIMISE if is_loss else MAXIMISE)
        if likely.found.ending is Ending.SETTLED:
            return likely
        opposite = self._search(OPPOSITE[likely.goal])
        return opposite if opposite.found.ending is Ending.SETTLED else likely

    def _the_one_with_an_optimum(self) -> FreeBest:
        both = map(self._search, (MAXIMISE, MINIMISE))
        settled = [one for one in both if one.found.ending is Ending.SETTLED]
        if len(settled) != 1:
            raise CannotJudgeError(
                "no goal is stored, and its formulas do not settle it. Give --goal max or --goal "
                "min; or, if it needs constraints, save them with Solver's window."
            )
        return settled[0]
