"""Looks for better values of the changing cells than those that the workbook holds."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.audit.climbing import Height, Summit, climb, first_steps, is_smooth_at
from xlbuild.audit.search_space import SearchSpace

NEARLY_SETTLED = 1e-5
NOTHING_LEFT = 1e-12
PERFECT = 1e-9  # as a share of the objective with all cells at 0


class Ending(Enum):
    SETTLED = auto()
    UNBOUNDED = auto()
    LEVELS_OUT = auto()
    """It improves for ever, but by less and less, as a likelihood with no maximum does."""
    INFEASIBLE = auto()
    UNSETTLED = auto()
    ROUGH = auto()
    TOO_MANY_CHOICES = auto()


class Found(NamedTuple):
    """The best values that a search came upon. They prove a shortfall, however it ended."""

    point: Floats
    value: float
    """Not a number if it found none that are allowed."""
    ending: Ending
    heading: Floats | None = None


def height_of(space: SearchSpace, goal: str) -> Height:
    return lambda point: space.height(space.read(point).value, goal)


def search_freely(space: SearchSpace, goal: str) -> Found:
    """As if there were no constraint."""
    height = height_of(space, goal)
    summit = climb(height, space.start)
    ending = _ending(height, summit, space.start)
    return Found(summit.point, space.read(summit.point).value, ending, summit.heading)


def _ending(height: Height, summit: Summit, start: Floats) -> Ending:
    if not np.isfinite(summit.height):
        return Ending.UNSETTLED
    if _is_perfect_fit(height, summit):
        return Ending.SETTLED
    is_settled = summit.promise <= NEARLY_SETTLED * abs(summit.height) or (
        summit.height <= 0 and summit.promise <= NOTHING_LEFT
    )
    if not is_settled and rises_for_ever(height, start, summit.point):
        return Ending.UNBOUNDED
    if not is_smooth_at(height, summit.point, summit.steps):
        return Ending.ROUGH
    return Ending.SETTLED if is_settled else Ending.UNSETTLED


def _is_perfect_fit(height: Height, summit: Summit) -> bool:
    """Whether it peaks at 0. The height there is all rounding, so the steps tuned to it are too."""
    nothing = PERFECT * abs(height(summit.point * 0))
    if not max(abs(summit.height), summit.promise) < nothing < np.inf:
        return False
    return is_smooth_at(height, summit.point, first_steps(summit.point))


def rises_for_ever(height: Height, start: Floats, far: Floats) -> bool:
    """Whether it gains no less with each thousandfold, on the way through a far point."""
    way = far - start
    way *= min(1, 1e3 * max(1, abs(start).max()) / (abs(way).max() or 1))  # or it may overflow
    heights = np.array([height(start + times * way) for times in 1e3 ** np.arange(4)])
    if not np.isfinite(heights).all():
        return False
    gains = np.diff(heights)
    return bool(gains[0] > 0 and (gains[1:] > 0.99 * gains[:-1]).all())
