"""Finds the columns that leave a model without a unique, finite maximum."""

from collections.abc import Callable

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.stats.logistic import standardise

# Nearer than this, matrix inversion in a spreadsheet loses the digits that the sheets show.
COLLINEAR_RESIDUAL = 2e-3


def collinear_columns(design: Floats) -> list[int]:
    """The first column that earlier ones determine, followed by those that determine it."""
    standard, _ = standardise(design)
    triangle = np.asarray(np.linalg.qr(standard / np.sqrt(len(design)), mode="r"))
    for column in range(1, design.shape[1]):
        if abs(triangle[column, column]) < COLLINEAR_RESIDUAL:
            weights = np.linalg.solve(triangle[:column, :column], triangle[:column, column])
            return [column, *(at for at in range(1, column) if abs(weights[at]) > 0.01)]
    return []


def logit_margins(design: Floats, counts: Floats) -> Floats:
    """How each coefficient moves each case's logit against each outcome that it does not have."""
    outcomes = np.eye(counts.shape[1])[:, 1:]
    return np.vstack(
        [
            np.kron(outcomes[seen] - outcomes[rival], design[counts[:, seen] > 0])
            for seen in range(len(outcomes))
            for rival in range(len(outcomes))
            if seen != rival
        ]
    )


def separating_columns(
    design: Floats, counts: Floats, margins_of: Callable[[Floats, Floats], Floats] = logit_margins
) -> list[int]:
    """A smallest set of predictor columns that separates the outcomes, if any does."""
    standard, _ = standardise(design)
    columns = list(range(1, design.shape[1]))
    for column in columns:
        if _separates(margins_of(standard[:, [0, column]], counts)):
            return [column]
    if len(columns) < 2 or not _separates(margins_of(standard, counts)):
        return []
    for column in reversed(columns.copy()):
        others = [other for other in columns if other != column]
        if _separates(margins_of(standard[:, [0, *others]], counts)):
            columns = others
    return columns


def _separates(margins: Floats) -> bool:
    """Whether some direction makes no row less likely and some row more likely."""
    from scipy.optimize import linprog

    # Start from a few rows and add the ones that object, so that long tables stay quick.
    binding = np.arange(0, len(margins), max(1, len(margins) // 500))
    while True:
        some = margins[binding]
        best = linprog(-margins.sum(axis=0), -some, np.zeros(len(some)), bounds=(-1, 1))
        if not best.success or -best.fun < 1e-6:
            return False
        shortfall = margins @ best.x
        objecting = np.setdiff1d(np.argsort(shortfall)[:500], binding)
        objecting = objecting[shortfall[objecting] < -1e-9]
        if not len(objecting):
            return True
        binding = np.union1d(binding, objecting)
