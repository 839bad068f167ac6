"""Tail areas and quantiles for whole degrees of freedom, where they have closed forms.

SciPy has these, but importing it takes longer than a whole classroom build.
"""

import math
from statistics import NormalDist

import numpy as np

from xlbuild.arrays import Floats

LONGEST_SERIES = 100_000


def two_sided_p(z: Floats) -> Floats:
    return np.array([math.erfc(abs(one) / math.sqrt(2)) for one in z])


def normal_multiplier(confidence: float) -> float:
    return NormalDist().inv_cdf((1 + confidence) / 2)


def normal_density(x: Floats, mean: Floats | float, spread: float) -> Floats:
    return np.exp(-0.5 * ((x - mean) / spread) ** 2) / (spread * math.sqrt(2 * math.pi))


def chi_square_tail(statistic: float, degrees: int) -> float:
    half, odd = statistic / 2, degrees % 2
    if half <= 0:
        return 1.0
    powers = (odd / 2 + step for step in range(degrees // 2))
    terms = (math.exp(power * math.log(half) - half - math.lgamma(power + 1)) for power in powers)
    return odd * math.erfc(math.sqrt(half)) + sum(terms)


def t_multiplier(confidence: float, degrees: int) -> float:
    """Newton's method from the normal quantile, which is below it on a concave curve."""
    t = normal_multiplier(confidence)
    if degrees > LONGEST_SERIES:  # Fisher's expansion is then right to the last digit
        return t + (t**3 + t) / (4 * degrees) + (5 * t**5 + 16 * t**3 + 3 * t) / (96 * degrees**2)
    peak = math.exp(math.lgamma((degrees + 1) / 2) - math.lgamma(degrees / 2))
    peak /= math.sqrt(degrees * math.pi)
    for _ in range(100):
        density = peak * (1 + t * t / degrees) ** (-(degrees + 1) / 2)
        step = (confidence - _t_central_area(t, degrees)) / (2 * density)
        t += step
        if abs(step) < 1e-9 * t:
            break
    return t


def _t_central_area(t: float, degrees: int) -> float:
    angle, odd = math.atan(t / math.sqrt(degrees)), degrees % 2
    evens = np.arange(2, degrees - odd - 1, 2) + odd
    series = 1 + float(np.cumprod((evens - 1) / evens * math.cos(angle) ** 2).sum())
    if not odd:
        return math.sin(angle) * series
    return 2 / math.pi * (angle + (degrees > 1) * math.sin(angle) * math.cos(angle) * series)
