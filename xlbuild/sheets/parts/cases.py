"""Made-up cases: whatever varies a predictor gives its raw value, and asks the model for terms."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.model.terms import Factor, Term
from xlbuild.workbook.text import numeral


class Setting(NamedTuple):
    """One variable's number, or its place among its levels."""

    raw: Floats | float
    cell: str = ""
    """A formula for it. Empty if it is fixed."""
    is_term: bool = False
    """Whether the cell is in round units already, for a number that stands alone."""


Case = Mapping[int, Setting]


def term_cells(terms: Sequence[Term], case: Case) -> list[str]:
    """A formula for each term."""
    cells = []
    for term in terms:
        fixed, varying = 1.0, []
        for factor in term.factors:
            setting = case[factor.place]
            if setting.cell:
                varying.append(_formula(factor, setting))
            else:
                fixed *= float(factor.values(np.array(setting.raw, dtype=float)))
        if fixed != 1 or not varying:
            varying.append(numeral(fixed))
        cells.append("*".join(varying) if fixed else "0")
    return cells


def design_rows(terms: Sequence[Term], case: Case) -> Floats:
    """The intercept's 1 and each term: one row, or as many as some variable has values."""
    raw = {place: np.array(setting.raw, dtype=float) for place, setting in case.items()}
    columns = np.broadcast_arrays(1.0, *(term.values(raw) for term in terms), *raw.values())
    return np.stack(columns[: len(terms) + 1], axis=-1)


def _formula(factor: Factor, setting: Setting) -> str:
    return setting.cell if setting.is_term else factor.formula(setting.cell)
