"""Formulas for sums of cells, each times a fixed number."""

from collections.abc import Iterable, Sequence

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.workbook.text import numeral


def weighted_sum(weights: Iterable[float], cells: Iterable[str]) -> str:
    parts = []
    for weight, cell in zip(weights, cells, strict=True):
        if weight:
            times = "" if abs(weight) == 1 else f"*{numeral(abs(weight))}"
            parts.append(f"{'-' if weight < 0 else '+'}{cell}{times}")
    return "".join(parts).removeprefix("+") or "0"


def error_of_sum(weights: Floats | Sequence[float], covariance: str) -> str:
    """The standard error of such a sum. `covariance` is the name of the cells' covariances."""
    used = np.flatnonzero(weights).tolist()
    pairs = [(one, other) for one in used for other in used if one <= other]
    products = (weights[one] * weights[other] * (1 if one == other else 2) for one, other in pairs)
    cells = (f"{{{covariance}:{one + 1},{other + 1}}}" for one, other in pairs)
    return f"SQRT({weighted_sum(products, cells)})"
