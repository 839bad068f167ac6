"""The models whose likelihood is not the plain logit's."""

from functools import cached_property, partial
from statistics import NormalDist

import numpy as np

from xlbuild.arrays import Flags, Floats, Integers
from xlbuild.model.regression import Family, Model
from xlbuild.model.units import conversion
from xlbuild.stats import firth, firth_peaks, logistic, ordinal, probit
from xlbuild.stats.logistic import Likelihood

TAME_SCORE = 5.0  # its tail is as thin as that of a logit of 15
TRIAL_SCORE = 3.0
SAME_HEIGHT = 0.005
MAX_START_SHORTFALL = 2.0
BISECTION_STEPS = 50


class ProbitModel(Model):
    family = "probit"

    def at(self, coefficients: Floats) -> Likelihood:
        return probit.likelihood(self.matrix, self.rows.counts, coefficients)

    def tame_rows(self, state: Likelihood) -> Flags:
        return np.asarray(abs(state.logits[:, 0]) < TAME_SCORE)

    def trial_coefficients(self) -> Floats:
        trial = super().trial_coefficients()
        return np.asarray(trial * min(1, TRIAL_SCORE / abs(self.matrix @ trial).max()))

    def _fit(self) -> Floats:
        standard, transform = logistic.standardise_robustly(self.matrix)
        at = partial(probit.likelihood, standard, self.rows.counts)
        return np.asarray(transform @ logistic.climb(at, self._without_slopes()))

    def _without_slopes(self) -> Floats:
        score = NormalDist().inv_cdf(self.rows.events.sum() / self.rows.cases)
        return np.append(score, np.zeros(len(self.terms)))


class FirthModel(Model):
    family = "firth"

    def at(self, coefficients: Floats) -> Likelihood:
        return firth.likelihood(self.matrix, self.rows.counts, coefficients)

    @cached_property
    def peaks(self) -> list[Floats]:
        return firth_peaks.find_peaks(self.matrix, self.rows.counts)

    @property
    def has_several_peaks(self) -> bool:
        return len(self.peaks) > 1

    def start(self, chosen: tuple[float, ...] = (), sloped: bool = False) -> Floats:
        """With several peaks, above all lower ones, so that an ascent ends on the highest."""
        start = super().start(chosen, sloped)
        lower_peaks = [peak for peak in self.peaks if self.get_shortfall(peak) > SAME_HEIGHT]
        if not lower_peaks:
            return start
        gap = self.get_shortfall(lower_peaks[0])
        if chosen and self.get_shortfall(start) < gap:
            return start
        target_shortfall = min(MAX_START_SHORTFALL, gap - (gap - SAME_HEIGHT) / 4)
        direction = self.maximum - lower_peaks[0]
        while self.get_shortfall(self.maximum + direction) < target_shortfall:
            direction *= 2
        near, far = self.maximum, self.maximum + direction
        for _ in range(BISECTION_STEPS):
            middle = (near + far) / 2
            is_near = self.get_shortfall(middle) < target_shortfall
            near, far = (middle, far) if is_near else (near, middle)
        for digits in range(3, 14):
            start = np.array([float(f"{value:.{digits}g}") for value in near])
            if (SAME_HEIGHT + target_shortfall) / 2 < self.get_shortfall(start) < gap - 1e-6:
                break
        return start

    def is_peak_above(self, coefficients: Floats, start: Floats) -> bool:
        total, start_total = self.at(coefficients).total, self.at(start).total
        for peak in self.peaks[1:]:
            state, offset = self.at(peak), coefficients - peak
            is_near = offset @ state.information @ offset < 1 and state.total - total < SAME_HEIGHT
            if is_near and state.total - SAME_HEIGHT > start_total:
                return True
        return False

    def is_at_maximum(self, coefficients: Floats) -> bool:
        is_highest = self.get_shortfall(coefficients) < SAME_HEIGHT
        return super().is_at_maximum(coefficients) and is_highest

    def has_tame_total(self, state: Likelihood) -> bool:
        """Further out, the determinant may be all rounding error."""
        return bool(self.tame_rows(state).all() or state.distance() < 1)

    def _fit(self) -> Floats:
        return self.peaks[0].copy()


class OrdinalModel(Model):
    """Its coefficients are the thresholds, and then the slopes."""

    family = "ordinal"

    @property
    def cuts(self) -> int:
        return len(self.rows.outcomes) - 1

    @property
    def columns(self) -> Integers:
        return np.append(np.zeros(self.cuts, dtype=int), np.arange(1, len(self.terms) + 1))

    def at(self, coefficients: Floats) -> Likelihood:
        return ordinal.likelihood(self.matrix, self.rows.counts, coefficients)

    def weights_on(self, weights: Floats, rival: int = 0) -> Floats:
        return np.append(np.zeros(self.cuts), weights[1:])

    def tame_rows(self, state: Likelihood) -> Flags:
        return np.asarray(super().tame_rows(state) & (state.probabilities.min(axis=1) > 1e-7))

    def margins(self, design: Floats, counts: Floats) -> Floats:
        return ordinal.margins(design, counts)

    def trial_coefficients(self) -> Floats:
        slopes = np.cos(3.3 + 2.3 * np.arange(len(self.terms))) / np.sqrt(len(self.terms) + 1)
        rising = np.linspace(-1.3, 1.1, self.cuts)
        transform = self._lifted(logistic.standardise(self.matrix)[1])
        return np.asarray(transform @ np.append(rising, slopes))

    @cached_property
    def conversion(self) -> Floats:
        return self._lifted(conversion(self.terms))

    def _fit(self) -> Floats:
        standard, transform = logistic.standardise_robustly(self.matrix)
        at = partial(ordinal.likelihood, standard, self.rows.counts)
        return np.asarray(self._lifted(transform) @ logistic.climb(at, self._without_slopes()))

    def _without_slopes(self) -> Floats:
        return ordinal.thresholds_only(self.rows.counts, len(self.terms))

    def _with_slopes(self, slopes: Floats) -> Floats:
        rise = slopes @ self.rows.mean(self.matrix)[1:]
        return np.append(self._without_slopes()[: self.cuts] + rise.round(1), slopes)

    def _lifted(self, matrix: Floats) -> Floats:
        return ordinal.spread_over_thresholds(matrix, self.cuts)


FAMILIES: dict[Family, type[Model]] = {
    one.family: one for one in (ProbitModel, FirthModel, OrdinalModel)
}
