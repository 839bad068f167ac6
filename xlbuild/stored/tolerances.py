"""The tolerances that a sheet's ticks and status share with the grader."""

from typing import NamedTuple

import numpy as np

from xlbuild.arrays import Flags, Floats
from xlbuild.stored.roles import Role

COLUMN_TOLERANCE = 1e-3  # accepts 2.718^x for EXP(x)
TOTAL_TOLERANCE = 1e-6  # rejects a sum that omits one row of many
ZERO_BOUND_TOLERANCE = 1e-8
"""A coefficient this close to 0 may be held there by Solver's non-negative option."""


class StepTolerance(NamedTuple):
    """A value matches if |found - expected| <= relative * (1 + magnitude).

    The magnitude is that of `found`, which a sheet can read without calculating `expected` twice.
    """

    relative: float
    is_exponential: bool = False
    """A rounded base gives a relative error that grows with the exponent, so the magnitude does."""

    def find_mismatches(self, found: Floats, expected: Floats) -> Flags:
        magnitude = abs(found)
        if self.is_exponential:
            magnitude = magnitude * (1 + np.log(1 + magnitude))
        with np.errstate(invalid="ignore"):
            return np.asarray(~(abs(found - expected) / (1 + magnitude) <= self.relative))

    def build_match_formula(self, found: str, difference: str) -> str:
        """Build an array formula that is TRUE if `find_mismatches` would find none."""
        magnitude = f"ABS({found})"
        if self.is_exponential:
            magnitude = f"{magnitude}*(1+LN(1+{magnitude}))"
        return f"IFERROR(MAX(ABS({difference})/(1+{magnitude}))<={self.relative:f},FALSE)"


def get_step_tolerance(role: Role) -> StepTolerance:
    if role is Role.TOTAL:
        return StepTolerance(TOTAL_TOLERANCE)
    return StepTolerance(COLUMN_TOLERANCE, is_exponential=role is Role.ODDS)
