"""Searches that keep to a model's constraints. SciPy is slow to import, so only they load it."""

from collections.abc import Callable
from functools import lru_cache, partial
from itertools import product
from math import prod
from typing import NoReturn

import numpy as np
from scipy import optimize

from xlbuild.arrays import Floats, Integers
from xlbuild.audit.climbing import BEND, is_smooth_at, tuned_steps
from xlbuild.audit.search_space import STRICTLY, SearchSpace, TrialResult
from xlbuild.audit.searching import Ending, Found, height_of, rises_for_ever
from xlbuild.audit.solver_model import CannotJudgeError
from xlbuild.system.workers import share_out
from xlbuild.workbook import solver

LINEAR_SECONDS = 20
MOST_CHOICES = 5_000
MOST_ITERATIONS = 150
OPTIMAL, OUT_OF_TIME, NO_SOLUTION = 0, 1, 2
FAR = 1e6


def search_linear(space: SearchSpace, goal: str) -> Found | None:
    """None if the model is not linear."""
    search = _Search(space, goal)
    ending = search.as_linear()
    return Found(search.best, search.best_value, ending) if ending else None


def search_curved(space: SearchSpace, goal: str) -> Found:
    search = _Search(space, goal)
    ending = search.as_curved()
    return Found(search.best, search.best_value, ending)


class _Search:
    """Whatever a method claims, only values that the sheet itself bears out are kept."""

    def __init__(self, space: SearchSpace, goal: str) -> None:
        self._space, self._goal = space, goal
        self._height = height_of(space, goal)
        self._random = np.random.default_rng(0)
        self.best, self.best_value = space.start, np.nan
        start = np.where(space.is_whole, space.start.round(), space.start)
        self._start = np.clip(start, space.lower, space.upper)
        held = abs(self._start[self._start != 0])
        self._scale = np.maximum(abs(self._start), np.median(held) if len(held) else 1)
        self._try(self._start)

    def _try(self, point: Floats) -> TrialResult:
        space = self._space
        reading = space.read(point)
        to_beat = space.height(self.best_value, self._goal)
        if space.height(reading.value, self._goal) > to_beat and space.allows(point):
            self.best, self.best_value = point.copy(), reading.value
        return reading

    def _allowed_height(self, point: Floats) -> float:
        return self._height(point) if self._space.allows(point) else -np.inf

    def _figures(self, point: Floats) -> Floats:
        """The height, then the margins."""
        reading = self._try(point)
        return np.append(self._space.height(reading.value, self._goal), reading.margins)

    def as_linear(self) -> Ending | None:
        space, start = self._space, self._start
        if self._goal == solver.REACH or (slopes := self._linear_slopes()) is None:
            return None
        floors = slopes[1:] @ start - self._figures(start)[1:]
        ceilings = np.where(space.is_equation, floors, np.inf)

        def solve(reach: Floats | float) -> optimize.OptimizeResult:
            highs = partial(
                optimize.milp,
                integrality=space.is_whole,
                bounds=(np.maximum(space.lower, -reach), np.minimum(space.upper, reach)),
                constraints=[(slopes[1:], floors, ceilings)] if len(floors) else [],
                options={"time_limit": LINEAR_SECONDS, "mip_rel_gap": 1e-6},
            )
            costs = -slopes[0] / (abs(slopes[0]).max() or 1)
            result = _in_a_worker(highs, costs) if space.is_whole.any() else highs(costs)
            if result.x is not None:
                result.x = np.where(space.is_whole, result.x.round(), result.x)
                self._try(result.x)
            return result

        result = solve(np.inf)
        if result.status == OPTIMAL:
            foreseen = self._figures(start)[0] + slopes[0] @ (result.x - start)
            is_right = np.isclose(self._height(result.x), foreseen) and space.allows(result.x)
            return Ending.SETTLED if is_right else None
        if result.status == NO_SOLUTION:
            return Ending.INFEASIBLE if np.isnan(self.best_value) else None
        if result.status == OUT_OF_TIME:
            return Ending.TOO_MANY_CHOICES
        near, far = (solve(times * self._scale.max()).x for times in (FAR / 1_000, FAR))
        if near is None or far is None or not space.allows(far):
            return None
        return Ending.UNBOUNDED if rises_for_ever(self._height, near, far) else None

    def _linear_slopes(self) -> Floats | None:
        """Those of the figures, if points near and far bear them out."""
        space, start, base = self._space, self._start, self._figures(self._start)
        steps = 2.0 ** np.ceil(np.log2(self._scale))
        moves = [self._figures(start + way) - base for way in np.diag(steps)]
        slopes: Floats = np.array(moves).T / steps
        for reach in (0.01, 0.3, 1, 1, 3, 30, 1_000):
            point = start + reach * steps * self._random.uniform(-1, 1, len(start))
            point = np.clip(point, space.lower, space.upper)
            sizes = abs(base) + abs(slopes) @ (abs(point - start) + abs(start))
            miss = self._figures(point) - base - slopes @ (point - start)
            if not (np.isfinite(sizes).all() and (abs(miss) <= 1e-9 * sizes).all()):
                return None
        return slopes

    def as_curved(self) -> Ending:
        space = self._space
        if space.is_whole.all() and self._try_every_choice():
            return Ending.INFEASIBLE if np.isnan(self.best_value) else Ending.SETTLED
        # Whole numbers stay as they are, while the other cells are searched.
        lower = np.where(space.is_whole, self._start, space.lower)
        upper = np.where(space.is_whole, self._start, space.upper)
        ending = self._descend_thrice(lower, upper) if (lower < upper).any() else Ending.SETTLED
        if space.is_whole.any():
            self._try_neighbours()
            return Ending.TOO_MANY_CHOICES
        return ending

    def _try_every_choice(self) -> bool:
        # A limit that a formula works out may miss a whole number by its rounding.
        lower, upper = np.ceil(self._space.lower - STRICTLY), np.floor(self._space.upper + STRICTLY)
        if not prod((upper - lower + 1).tolist()) <= MOST_CHOICES:
            return False
        for choice in product(*map(np.arange, lower, upper + 1, strict=True)):
            self._try(np.array(choice))
        return True

    def _try_neighbours(self) -> None:
        """One more or less in a cell, and one moved from a cell to another."""
        ways, here = np.eye(len(self.best))[self._space.is_whole], self.best
        swaps = [one - other for one in ways for other in ways][:MOST_CHOICES]
        for move in (*ways, *-ways, *swaps):
            self._try(here + move)

    def _descend_thrice(self, lower: Floats, upper: Floats) -> Ending:
        """From beside the start, in case that is a saddle; from the best; and in other units."""
        scale = np.where(upper > lower, np.minimum(self._scale, upper - lower), 1)
        nudge = 0.01 * scale * self._random.uniform(0, 1, len(scale))
        nudge[self._start + nudge > upper] *= -1
        ends = [self._descend(np.clip(self._start + nudge, lower, upper), scale, lower, upper)]
        ends.append(self._descend(np.clip(self.best, lower, upper), scale, lower, upper))
        steps = tuned_steps(self._height, self.best)
        by_bend = np.minimum(steps / np.sqrt(BEND), 10 * scale)
        ends.append(self._descend(np.clip(self.best, lower, upper), by_bend, lower, upper))
        if np.isnan(self.best_value):
            return Ending.UNSETTLED
        if rises_for_ever(self._allowed_height, self._start, self.best):
            return Ending.UNBOUNDED
        steps = np.minimum(steps, 1e-4 * scale)
        # A formula may rightly fail past a bound, so only the cells that are clear of one move.
        steps[(self.best - 2 * steps < lower) | (self.best + 2 * steps > upper)] = 0
        if steps.any() and not is_smooth_at(self._height, self.best, steps):
            return Ending.ROUGH
        top = self._space.height(self.best_value, self._goal)
        agrees = any(np.isclose(end, top, rtol=1e-5, atol=1e-10) for end in ends)
        return Ending.SETTLED if agrees else Ending.UNSETTLED

    def _descend(self, start: Floats, scale: Floats, lower: Floats, upper: Floats) -> float:
        """Sequential quadratic programming. The height at which it converged, if it did."""
        is_equation, reading = self._space.is_equation, self._try(start)
        height = self._space.height(reading.value, self._goal)
        sizes = np.append(-(abs(height) or 1), reading.sizes)
        if not np.isfinite(sizes).all():
            return np.nan

        @_remembered
        def figures(scaled: Floats) -> Floats:
            found: Floats = self._figures(np.clip(scaled * scale, lower, upper)) / sizes
            is_missing = ~np.isfinite(found)
            found[is_missing] = -FAR * np.sign(sizes[is_missing])
            return found

        @_remembered
        def slopes(scaled: Floats) -> Floats:
            columns = []
            for way in np.diag(1e-6 * np.maximum(1, abs(scaled))):
                up = np.minimum(scaled + way, np.maximum(scaled, upper / scale))
                down = np.maximum(scaled - way, np.minimum(scaled, lower / scale))
                columns.append((figures(up) - figures(down)) / ((up - down).sum() or 1))
            return np.array(columns).T

        def constraint(kind: str, rows: Integers) -> dict[str, object]:
            return {
                "type": kind,
                "fun": lambda x: figures(x)[rows],
                "jac": lambda x: slopes(x)[rows],
            }

        kinds = {"eq": np.flatnonzero(is_equation), "ineq": np.flatnonzero(~is_equation)}
        result = optimize.minimize(
            lambda x: figures(x)[0],
            start / scale,
            jac=lambda x: slopes(x)[0].copy(),
            method="SLSQP",
            bounds=optimize.Bounds(lower / scale, upper / scale),
            constraints=[constraint(kind, rows + 1) for kind, rows in kinds.items() if len(rows)],
            options={"maxiter": MOST_ITERATIONS, "ftol": 1e-11},
        )
        return float(figures(result.x)[0] * sizes[0]) if result.success else np.nan


def _in_a_worker(
    highs: Callable[[Floats], optimize.OptimizeResult], costs: Floats
) -> optimize.OptimizeResult:
    """With whole numbers HiGHS may print, whatever its options say, and so spoil our output."""

    def give_up(_: Floats, fate: str) -> NoReturn:
        raise CannotJudgeError(f"the search among its whole numbers failed: {fate}.")

    return share_out(highs, [costs], processes=1, if_lost=give_up)[0]


def _remembered(function: Callable[[Floats], Floats]) -> Callable[[Floats], Floats]:
    """SciPy asks for the objective and each kind of constraint apart, at the same point."""
    by_bytes = lru_cache(maxsize=2)(lambda key: function(np.frombuffer(key)))
    return lambda point: by_bytes(point.tobytes())
