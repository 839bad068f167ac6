"""A multistart search for the peaks of Firth's penalised likelihood, which need not be concave.

A row far from the others either has a moderate logit and raises the penalty, or has an extreme one
and no weight. Each subset of such rows can have a peak of its own.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.stats import firth, logistic
from xlbuild.stats.logistic import Likelihood, NoMaximumError

SAME_PEAK = 1e-3  # in standard errors
MIN_LEVERAGE = 0.1
MAX_EXPANDED_PEAKS = 6
MAX_START_COUNT, MIN_START_COUNT = 150, 8
SEARCH_BUDGET = 2_000_000
"""Starts times rows times coefficients squared."""
SCALE_FACTORS = (2, 5, 0.3)
MAX_DROPPED_ROWS = 4


def find_peaks(design: Floats, counts: Floats) -> list[Floats]:
    """The local maxima, the highest first. Lower ones may be left out if the first is global."""
    if not counts.sum(axis=0).all():
        raise NoMaximumError
    standard, transform = logistic.standardise_robustly(design)
    null_fit = logistic.intercept_only(counts, design.shape[1])
    peaks = [firth.find_local_peak(standard, counts, null_fit)]
    states = [firth.likelihood(standard, counts, peaks[0])]
    if compute_global_margin(standard, counts, states[0]) > 0:
        return [transform @ peaks[0]]
    start_count = SEARCH_BUDGET // (design.size * design.shape[1])
    start_count = min(MAX_START_COUNT, max(MIN_START_COUNT, start_count))
    for start in islice(_generate_starts(standard, counts, peaks), start_count):
        with suppress(NoMaximumError):
            peak = firth.find_local_peak(standard, counts, start)
            offsets = zip((peak - known for known in peaks), states, strict=True)
            if all(offset @ state.information @ offset > SAME_PEAK**2 for offset, state in offsets):
                peaks.append(peak)
                states.append(firth.likelihood(standard, counts, peak))
    order = np.argsort([-round(state.total, 9) for state in states], kind="stable")
    return [transform @ peaks[index] for index in order]


def compute_global_margin(design: Floats, counts: Floats, state: Likelihood) -> float:
    """Positive only if the peak at `state` is the highest; a negative value proves nothing.

    The objective is concave while no logit's variance exceeds 2, so until some logit has moved by
    `radius`. Further out, the log likelihood has lost more than the penalty can gain, since the
    penalty is largest where every probability is 1/2.
    """
    covariance = np.linalg.inv(state.information).astype(np.float64)
    variance = min(2.0, float(logistic.logit_variance(design, covariance).max()))
    radius = np.log(2 / variance)
    trials = counts.sum(axis=1)
    gradient = (counts[:, 1] - trials * state.probabilities[:, 1]) @ design
    min_loss = (variance / 2 + radius - 1) / variance
    min_loss -= radius * np.sqrt(abs(gradient @ covariance @ gradient) / variance)
    max_gain = firth.penalty_of((design.T * trials / 4) @ design) - state.penalty
    return float(min_loss - max_gain)


def _generate_starts(design: Floats, counts: Floats, peaks: list[Floats]) -> Iterator[Floats]:
    """The caller appends to `peaks` meanwhile, and each new peak gives further starts."""
    yield from _generate_neighbours(design, counts, peaks[0])
    plain_steps = enumerate(firth.iterate_plain_steps(design, counts))
    yield from (start for index, (start, _) in plain_steps if index in (2, 4, 7, 12))
    yield from _generate_trimmed_fits(design, counts)
    for peak in islice(peaks, 1, MAX_EXPANDED_PEAKS):
        yield from _generate_neighbours(design, counts, peak)


def _generate_neighbours(design: Floats, counts: Floats, peak: Floats) -> Iterator[Floats]:
    """Starts at which one more row, or one fewer, has an extreme logit."""
    yield from (factor * peak for factor in SCALE_FACTORS)
    state = firth.likelihood(design, counts, peak)
    logits, covariance = state.logits[:, 0], np.linalg.inv(state.information).astype(np.float64)
    variances = logistic.logit_variance(design, covariance)
    leverages = firth.weights_at(logits, counts) * variances
    for row in np.argsort(-leverages)[: MAX_DROPPED_ROWS + design.shape[1]]:
        if MIN_LEVERAGE < leverages[row] < 0.999:
            other_rows = np.delete(design, row, axis=0), np.delete(counts, row, axis=0)
            with suppress(NoMaximumError):
                yield firth.find_local_peak(*other_rows, peak)
    for row in np.argsort(-variances)[: MAX_DROPPED_ROWS + design.shape[1]]:
        if variances[row] > 2 and abs(logits[row]) > 3:
            logit_change = 2 * np.sign(logits[row]) - logits[row]
            yield peak + covariance @ design[row] * logit_change / variances[row]


def _generate_trimmed_fits(design: Floats, counts: Floats) -> Iterator[Floats]:
    """Fits without several extreme rows at once, since outliers mask each other."""
    magnitudes = abs(design[:, 1:])
    dropped_sets: set[frozenset[int]] = set()
    for distances in (magnitudes.sum(axis=1), *magnitudes.T):
        order = np.argsort(-distances, kind="stable")
        for share in (0.1, 0.2, 0.35):
            dropped = order[: 1 + int(share * len(order))]
            if frozenset(dropped) in dropped_sets or distances[dropped[0]] <= 1:
                continue
            dropped_sets.add(frozenset(dropped))
            other_rows = np.delete(design, dropped, axis=0), np.delete(counts, dropped, axis=0)
            with suppress(NoMaximumError):
                yield firth.find_local_peak(*other_rows, np.zeros(design.shape[1]))
