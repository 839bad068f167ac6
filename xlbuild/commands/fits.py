"""The reference fit, as commands report it."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from xlbuild.model.cache import Models
from xlbuild.model.regression import Family, Model
from xlbuild.model.variables import Design
from xlbuild.stored.study import ModelChoice, Study

INTERCEPT = "Intercept"


@dataclass(frozen=True)
class Fit:
    """A model's maximum, in the data's original units."""

    name: str
    coefficients: dict[str, float]
    standard_errors: dict[str, float]
    log_likelihood: float
    """Without Firth's penalty."""
    family: Family = "logit"


def describe_outcome(
    design: Design | None, choices: Iterable[ModelChoice | None] = ()
) -> str | None:
    if design is None:
        return None
    outcome = design.variables[0]
    outcomes = [one.name for one in design.variables[: design.tallies]] or outcome.levels
    if design.trials is not None:
        return f"{outcome.name} out of {design.variables[design.trials].name}"
    if design.comparison:
        return f"{outcome.name} {design.comparison.sign} {design.comparison.value:.12g}"
    events = " or ".join(outcomes[event] for event in design.events)
    if {one.family for one in choices if one} == {"ordinal"}:
        rising = " < ".join(outcomes)
        return rising if design.tallies else f"{outcome.name} in the order {rising}"
    if design.tallies:
        every = " + ".join(outcomes)
        return f"{events} out of {every}" if events else f"each of {every} against {outcomes[0]}"
    if not events:
        return f"each {outcome.name} against {outcome.levels[outcome.reference]}"
    return f"{outcome.name} = {events}"


def fits_of(study: Study, models: Models, choices: Iterable[ModelChoice | None]) -> list[Fit]:
    used = dict.fromkeys(filter(None, choices))
    return [describe_fit(study.models[one.number].name, study.model(models, one)) for one in used]


def coefficient_names(model: Model) -> list[str]:
    terms = [term.name for term in model.terms]
    names = [f"({INTERCEPT})" if INTERCEPT in terms else INTERCEPT, *terms]
    if not model.multinomial:
        return names
    levels = model.design.outcomes
    if model.family == "ordinal":
        return [*(f"Threshold {low} | {high}" for low, high in pairwise(levels)), *terms]
    return [f"{levels[level]}: {name}" for level in model.rows.outcomes[1:] for name in names]


def describe_fit(name: str, model: Model) -> Fit:
    state, names = model.at(model.maximum), coefficient_names(model)
    columns = model.original_maximum()
    coefficients, spreads = (dict(zip(names, one.tolist(), strict=True)) for one in columns)
    return Fit(name, coefficients, spreads, float(state.by_row.sum()), model.family)
