"""The probabilities from which a class's outcomes are drawn afresh."""

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.errors import XlbuildError
from xlbuild.model.cache import Models
from xlbuild.model.regression import Model
from xlbuild.model.rows import by_outcome
from xlbuild.sheets.plan import Plan

MOST_SIMULATED_CASES = 2_000_000


def chances_for(plan: Plan, models: Models, simulate: bool) -> list[list[float]]:
    """Each outcome's probability in each row; empty if cases are to be drawn whole.

    A frequency table's rows each have one outcome, so those get their expected counts instead.
    """
    fitted = [
        plan.study.model(models.on_every_row, page.model) for page in plan.pages if page.model
    ]
    model = max(fitted, key=lambda model: (model.multinomial, model.size))
    design, rows = model.design, model.rows
    if rows.cases > MOST_SIMULATED_CASES:
        raise XlbuildError(f"A class set takes at most {MOST_SIMULATED_CASES:,} grouped cases.")
    if simulate:
        chances = _by_level(model) if design.outcomes else model.at(model.maximum).probabilities
        return list((_expected_counts(model) if design.weight else chances).round(12).tolist())
    if not design.is_grouped:
        return []
    counts = np.column_stack(model.sample[: design.tallies]) if design.tallies else rows.counts
    return list((counts / np.maximum(1, rows.trials)[:, None]).tolist())


def _by_level(model: Model) -> Floats:
    """Several values on one side of the outcome share its chance as they do in the data."""
    design, chances = model.design, model.at(model.maximum).probabilities
    if model.multinomial:
        return chances[:, np.argsort(model.rows.outcomes)]
    levels = range(len(design.outcomes))
    totals = by_outcome(design, model.sample, levels).sum(axis=0)
    sides = np.isin(levels, design.events).astype(int)
    return np.asarray(chances[:, sides] * (totals / np.bincount(sides, totals)[sides]))


def _expected_counts(model: Model) -> Floats:
    """Rows with the same predictors keep their total, which the model shares out among them."""
    design, sample = model.design, model.sample
    _, pattern = np.unique(
        np.column_stack([np.zeros(len(sample[0])), *sample[2:]]), axis=0, return_inverse=True
    )
    outcome = design.comparison.holds(sample[0]) if design.comparison else sample[0]
    chances = _by_level(model) if design.outcomes else model.at(model.maximum).probabilities
    own = outcome.astype(int)
    alike = np.zeros((pattern.max() + 1, chances.shape[1]))
    np.add.at(alike, (pattern, own), 1)
    if not alike.all():
        raise XlbuildError(
            "To simulate from a frequency table, every combination of the predictors needs a row "
            'for each outcome. Add the others with a count of 0, or use draw = "resample".'
        )
    totals = np.bincount(pattern, model.rows.trials)[pattern]
    return np.asarray(totals * chances[np.arange(len(own)), own] / alike[pattern, own])[:, None]
