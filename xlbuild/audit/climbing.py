"""Finds the top of a function that can only be evaluated, such as a sheet's objective cell."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from xlbuild.arrays import Floats

Height = Callable[[Floats], float]
"""Minus infinity where the function has no value."""

BEND = 1e-7  # the second difference to aim for, as a share of the height
SETTLED = 1e-9
MOST_STEPS = 60
EVALUATIONS = 3_000
MANY_CELLS = 6


class Summit(NamedTuple):
    point: Floats
    height: float
    promise: float
    """How much higher the slope there suggests that the top is."""
    heading: Floats
    """The last move."""
    steps: Floats
    """For each cell, a change that bends the height measurably."""


def climb(height: Height, start: Floats) -> Summit:
    """Newton's method on differences. Each cell gets its own step, so units do not matter."""
    # A wild start may sit on a plateau, where no slope points anywhere.
    top, here = max(((height(x), x) for x in (start, start * 0)), key=lambda pair: pair[0])
    summit = Summit(here, top, np.inf, here * 0, first_steps(here))
    if not np.isfinite(top):
        return summit
    evaluations_a_step = len(here) * (len(here) + 3)
    for _ in range(max(2, min(MOST_STEPS, EVALUATIONS // evaluations_a_step))):
        before = summit.height
        slope, inverse, escape = _survey(height, summit)
        summit = _advance(height, summit, slope, inverse)
        if len(here) >= MANY_CELLS and summit.height > before:
            summit = _coast(height, summit, slope, inverse)
        if summit.height - before <= SETTLED * abs(summit.height) and escape.any():
            summit = _move(height, summit, escape)
        if summit.height - before <= SETTLED * abs(summit.height):
            break
    return summit


def first_steps(point: Floats) -> Floats:
    return 1e-4 * np.maximum(abs(point), 1)


def tuned_steps(height: Height, point: Floats) -> Floats:
    top, units = height(point), np.eye(len(point))
    pairs = zip(units, first_steps(point), strict=True)
    return np.array([_probe(height, point, top, unit, step)[0] for unit, step in pairs])


def is_smooth_at(height: Height, point: Floats, steps: Floats) -> bool:
    """Twice as far out, a curve bends four times as much, a corner twice, a stair not at all."""
    way, top = steps * np.random.default_rng(0).uniform(0.5, 1, len(point)), height(point)
    near, far = ([height(point + side * times * way) - top for side in (1, -1)] for times in (1, 2))
    if not np.isfinite(near + far).all():
        return False
    if abs(sum(far)) < 1e-6 * abs(far[0]):  # straight
        return True
    return sum(near) != 0 and 3 < sum(far) / sum(near) < 20


def _survey(height: Height, summit: Summit) -> tuple[Floats, Floats, Floats]:
    """The slope and inverse curvature, per step, and a way off a saddle. Tunes the steps."""
    here, top, steps = summit.point, summit.height, summit.steps
    size, units = len(here), np.eye(len(here))
    slope, curvature = np.zeros(size), np.zeros((size, size))
    for at in range(size):
        steps[at], up, down = _probe(height, here, top, units[at], steps[at])
        slope[at], curvature[at, at] = (up - down) / 2, up + down - 2 * top
        for other in range(at):
            both = units[at] * steps[at] + units[other] * steps[other]
            bend = height(here + both) + height(here - both) - 2 * top
            cross = (bend - curvature[at, at] - curvature[other, other]) / 2
            curvature[at, other] = curvature[other, at] = cross if np.isfinite(cross) else 0
    usual = BEND * (abs(top) or 1)
    bends, axes = np.linalg.eigh(np.nan_to_num(curvature, posinf=0, neginf=0))
    escape = steps * axes[:, -1] * (1_000 if bends[-1] > usual / 1_000 else 0)
    return slope, axes / np.maximum(abs(bends), 1e-8 * usual) @ axes.T, escape


def _advance(height: Height, summit: Summit, slope: Floats, inverse: Floats) -> Summit:
    summit = summit._replace(promise=float(slope @ inverse @ slope))
    if summit.promise <= SETTLED * abs(summit.height):
        return summit
    return _move(height, summit, summit.steps * (inverse @ slope))


def _move(height: Height, summit: Summit, direction: Floats) -> Summit:
    for shrink in 0.25 ** np.arange(20):
        move = shrink * direction
        if (tried := height(summit.point + move)) > summit.height:
            return summit._replace(point=summit.point + move, height=tried, heading=move)
        if tried == summit.height:
            break
    return summit


def _coast(height: Height, summit: Summit, slope: Floats, inverse: Floats) -> Summit:
    """Goes on by slopes alone (BFGS), since with many cells the curvature costs far more."""
    units = np.eye(len(slope))
    for _ in range(MOST_STEPS):
        here, before = summit.point, summit.height
        ways = units * summit.steps
        new_slope = np.array([height(here + way) - height(here - way) for way in ways]) / 2
        move, change = summit.heading / summit.steps, slope - new_slope
        if not (np.isfinite(new_slope).all() and move @ change > 0):
            break
        turn = units - np.outer(move, change) / (move @ change)
        slope, inverse = new_slope, turn @ inverse @ turn.T + np.outer(move, move) / (move @ change)
        summit = _advance(height, summit, slope, inverse)
        if summit.height - before <= SETTLED * abs(before):
            break
    return summit


def _probe(
    height: Height, here: Floats, top: float, unit: Floats, step: float
) -> tuple[float, float, float]:
    """A step along one cell that bends the height measurably, and the heights at its two ends."""
    scale, flat = abs(top) or 1, (step, top, top)
    found = flat
    least = 1e-9 * abs(float(here @ unit))
    for _ in range(8):
        up, down = height(here + step * unit), height(here - step * unit)
        if not np.isfinite(up + down):
            step /= 100
            continue
        found, bend = (step, up, down), abs(up + down - 2 * top) / scale
        if BEND / 30 < bend < BEND * 30 or (bend < BEND and abs(up - down) > 0.01 * scale):
            break
        # At a perfect fit the height is all rounding, and would drive the step to nothing.
        step = max(step * (min(100, np.sqrt(BEND / bend)) if bend else 100), least)
    return flat if found[1:] == flat[1:] else found
