"""How many times each row counts, for each outcome."""

from collections.abc import Sequence

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.model.variables import Design, Sample

HALF = 0.5000001  # so that no program's rounding error decides which way a half goes
SHARE_ROUNDING = 0.00501
"""A share may be this far from what its count gives, as if saved with two decimals."""


class Rows:
    """A row that is one case counts once, for its own outcome. A group counts once a case."""

    def __init__(
        self, design: Design, sample: Sample, multinomial: bool = False, in_order: bool = False
    ) -> None:
        base = 0 if in_order else design.variables[0].reference
        self.outcomes = [base, *(level for level in range(len(design.outcomes)) if level != base)]
        """For a multinomial model, the outcome in each column of `counts`."""
        self.count_once = not design.count_places
        """Whether every row is a single case, so that formulas need no weights."""
        if multinomial:
            self.counts = by_outcome(design, sample, self.outcomes)
        else:
            self.counts = _others_and_events(design, sample)
        self.others: Floats = self.counts[:, 0]
        self.events: Floats = self.counts[:, 1]
        self.trials: Floats = self.counts @ np.ones(self.counts.shape[1])
        self.cases = float(self.trials.sum())

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def shares(self) -> Floats:
        return self.events / np.maximum(1, self.trials)

    def mean(self, values: Floats) -> Floats:
        return np.asarray(self.trials @ values / self.cases)


def cases_in(design: Design, sample: Sample) -> Floats:
    """Each row's."""
    if design.tallies:
        return np.asarray(np.sum(sample[: design.tallies], axis=0))
    counted = design.weight or design.trials
    return sample[counted] if counted else np.ones(len(sample[0]))


def by_outcome(design: Design, sample: Sample, outcomes: Sequence[int]) -> Floats:
    if design.tallies:
        return np.column_stack([sample[place] for place in outcomes])
    return np.asarray(np.equal.outer(sample[0], outcomes) * cases_in(design, sample)[:, None])


def _others_and_events(design: Design, sample: Sample) -> Floats:
    cases, events = cases_in(design, sample), sample[0]
    if design.comparison:
        events = design.comparison.holds(events) * cases
    elif design.share_of:
        events = np.floor(events * cases / design.share_of + HALF)
    elif design.trials is None:
        events = by_outcome(design, sample, design.events).sum(axis=1)
    return np.column_stack([cases - events, events])
