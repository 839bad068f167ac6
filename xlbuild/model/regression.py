"""One model on one sample: its design matrix, and its maximum."""

from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

from xlbuild.arrays import Flags, Floats, Integers
from xlbuild.model.rows import Rows
from xlbuild.model.terms import Term, places_in
from xlbuild.model.units import conversion
from xlbuild.model.variables import Design, Sample
from xlbuild.stats import logistic, separation

NO_EFFECT = 1e-14  # on any logit
NEAR_ENOUGH = 0.01
"""Coefficients within this many standard errors of the maximum count as at it."""
MIN_START_SHORTFALL = 0.05  # ten times the shortfall that still earns Solver's marks
NONZERO_INTERCEPT = 0.1  # at 0, a tick could not detect a formula that omits the intercept
START_FACTORS = [digit * 10**power for power in range(12) for digit in (1, 2, 5)]
TAME_LOGIT = 15  # within this, a sheet's 1 - p and the sum of its rows are right to nine digits

Family = Literal["logit", "probit", "firth", "ordinal"]


class Model:
    """The logit. The other families differ in their likelihood, and in what follows from that."""

    family: ClassVar[Family] = "logit"

    def __init__(
        self, design: Design, sample: Sample, terms: tuple[Term, ...], multinomial: bool = False
    ) -> None:
        self.design, self.sample, self.terms, self.multinomial = design, sample, terms, multinomial
        self.predictors = places_in(terms)
        self.rows = Rows(design, sample, multinomial, in_order=self.family == "ordinal")
        columns = [term.values(sample) for term in terms]
        self.matrix: Floats = np.column_stack([np.ones(len(self.rows)), *columns])

    @property
    def columns(self) -> Integers:
        """For each coefficient, the column of the design that it goes with."""
        return np.tile(np.arange(len(self.terms) + 1), self._equations)

    @property
    def size(self) -> int:
        """How many coefficients it has."""
        return len(self.columns)

    @cached_property
    def maximum(self) -> Floats:
        """Rounded past any digit that matters, so that machines agree on the bytes."""
        b = self._fit()
        b[abs(b) * abs(self.matrix).max(axis=0)[self.columns] < NO_EFFECT] = 0
        return np.array([float(f"{one:.13g}") for one in b])

    def at(self, coefficients: Floats) -> logistic.Likelihood:
        return logistic.likelihood(self.matrix, self.rows.counts, coefficients)

    def is_at_maximum(self, coefficients: Floats) -> bool:
        return self.at(coefficients).distance() < NEAR_ENOUGH

    def get_shortfall(self, coefficients: Floats) -> float:
        """How far the objective at `coefficients` is below its maximum."""
        return self._max_objective - self.at(coefficients).total

    @property
    def has_several_peaks(self) -> bool:
        return False

    def is_peak_above(self, coefficients: Floats, start: Floats) -> bool:
        """Whether `coefficients` are on a lower peak, on which an ascent from `start` can end."""
        return False

    def tame_rows(self, state: logistic.Likelihood) -> Flags:
        """Those in which the textbook's formulas keep their digits."""
        return np.asarray(abs(state.logits).max(axis=1) < TAME_LOGIT)

    def has_tame_total(self, state: logistic.Likelihood) -> bool:
        """Whether a sheet's objective must agree with `state`'s."""
        return bool(abs(state.logits).max() < logistic.LOGIT_LIMIT)

    def weights_on(self, weights: Floats, rival: int = 0) -> Floats:
        """Weights on the design's columns, as weights on one outcome's coefficients."""
        return np.asarray(np.kron(np.eye(self._equations)[rival], weights))

    def margins(self, design: Floats, counts: Floats) -> Floats:
        """For finding which of its columns separate the outcomes."""
        return separation.logit_margins(design, counts)

    def start(self, chosen: tuple[float, ...] = (), sloped: bool = False) -> Floats:
        """The default start, unless that is so near the maximum that it would pass as solved."""
        start = self.get_default_start(chosen, sloped)
        for factor in START_FACTORS:
            if self.get_shortfall(start) >= MIN_START_SHORTFALL:
                break
            if self.terms:
                start = self._with_slopes(factor * self._get_round_slopes())
            else:
                start = np.full(self.size, float(factor))
        return start

    def get_default_start(self, chosen: tuple[float, ...] = (), sloped: bool = False) -> Floats:
        """Unless chosen, the intercept-only fit; or 0, if that fit is the very thing to find.

        `sloped` gives each predictor a small round slope, so that a formula shows if it lacks one.
        """
        if chosen:
            return np.array(chosen)
        if not self.terms:
            return np.zeros(self.size)
        if not sloped:
            return self._without_slopes()
        start = self._with_slopes(self._get_round_slopes())
        if self.family != "ordinal":
            start[start == 0] = NONZERO_INTERCEPT
        return start

    def trial_coefficients(self) -> Floats:
        """Coefficients with nothing special about them, that give logits of moderate size."""
        _, transform = logistic.standardise(self.matrix)
        pattern = np.cos(1.0 + 2.3 * np.arange(self.size)).reshape(-1, len(transform))
        return np.asarray(pattern @ transform.T / np.sqrt(len(transform))).ravel()

    @cached_property
    def conversion(self) -> Floats:
        """The matrix that takes its coefficients to the original units."""
        return np.asarray(np.kron(np.eye(self._equations), conversion(self.terms)))

    def original_maximum(self) -> tuple[Floats, Floats]:
        """The coefficients at the maximum, and their standard errors, in the original units."""
        convert = self.conversion
        covariance = convert @ np.linalg.inv(self.at(self.maximum).information) @ convert.T
        return convert @ self.maximum, np.sqrt(np.diag(covariance))

    @property
    def _equations(self) -> int:
        """One for each outcome but the base."""
        return int(self.rows.counts.shape[1]) - 1

    def _fit(self) -> Floats:
        return logistic.fit(self.matrix, self.rows.counts)

    @cached_property
    def _max_objective(self) -> float:
        return self.at(self.maximum).total

    def _get_round_slopes(self) -> Floats:
        spans = np.array([_span(term) for term in self.terms])
        return np.asarray(10.0 ** np.floor(np.log10(0.5 / spans)))

    def _without_slopes(self) -> Floats:
        return logistic.intercept_only(self.rows.counts, self.matrix.shape[1])

    def _with_slopes(self, slopes: Floats) -> Floats:
        """The average case keeps about the chances that it has without them."""
        by_outcome = self._without_slopes().reshape(-1, self.matrix.shape[1])
        by_outcome[:, 1:] = slopes
        by_outcome[:, 0] = (by_outcome[:, 0] - slopes @ self.rows.mean(self.matrix)[1:]).round(1)
        return by_outcome.ravel()


def _span(term: Term) -> float:
    """Roughly how far it varies, going by the lesson's data and not by this sample."""
    span = 1.0
    for factor in term.factors:
        if factor.level is None:
            values = factor.values(np.linspace(factor.variable.low, factor.variable.high, 9))
            span *= float(np.ptp(values) if len(term.factors) == 1 else abs(values).max())
    return span
