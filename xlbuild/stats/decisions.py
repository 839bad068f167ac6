"""What acting on the highest scores brings. `counts` holds the other cases, then the events."""

import numpy as np

from xlbuild.arrays import Floats


def counts_from(scores: Floats, counts: Floats, cuts: Floats) -> Floats:
    """For each cut, the cases of each outcome that score at least that much."""
    order = np.argsort(-scores)
    running = np.vstack([np.zeros(2), counts[order].cumsum(axis=0)])
    return np.asarray(running[np.searchsorted(-scores[order], -cuts, "right")])


def scores_at(scores: Floats, cases: Floats, ranks: Floats) -> Floats:
    """The score of the case at each rank, from the lowest. A rank is rounded up."""
    order = np.argsort(scores)
    return np.asarray(scores[order][np.searchsorted(cases[order].cumsum(), ranks)])


def events_among_top(scores: Floats, counts: Floats, taken: Floats) -> Floats:
    """Where only some of several tied cases are taken, they bring their share of the events."""
    reached = counts_from(scores, counts, np.unique(scores)[::-1])
    cases, events = np.append(0, reached.sum(axis=1)), np.append(0, reached[:, 1])
    return np.asarray(np.interp(taken, cases, events))
