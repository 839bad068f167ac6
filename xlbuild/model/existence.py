"""Says in plain words why a model has no answer on this data."""

from collections.abc import Sequence

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.errors import XlbuildError, listing, quoted
from xlbuild.model.regression import Model
from xlbuild.model.variables import Variable
from xlbuild.stats import separation
from xlbuild.stats.logistic import NoMaximumError


def has_maximum(model: Model) -> bool:
    return _obstacle(model) == "" and _settles(model)


def require_maximum(model: Model, row_numbers: Sequence[int]) -> None:
    if obstacle := _obstacle(model):
        raise XlbuildError(obstacle)
    if not _settles(model):
        raise XlbuildError(_separation(model, row_numbers))


def constant_message(variable: Variable) -> str:
    return (
        f'"{variable.name}" has the same value in every row that is used, so it cannot predict '
        "anything. Leave it out."
    )


def _settles(model: Model) -> bool:
    try:
        return bool(np.isfinite(model.maximum).all())
    except NoMaximumError:
        return False


def _obstacle(model: Model) -> str:
    """What rules out a fit before one is tried, if anything does."""
    outcome = model.design.variables[0].name
    has_cases = model.rows.trials > 0
    matrix = model.matrix if has_cases.all() else model.matrix[has_cases]
    rows, terms = matrix.shape
    if not model.rows.counts.sum(axis=0).all():
        if not model.multinomial and (model.design.comparison or model.design.more_events):
            which = "Every" if model.rows.events.any() else "No"
            return (
                f'{which} value of "{outcome}" counts as the event, so there is nothing to '
                "predict. Choose an event that some cases have and others lack."
            )
        return (
            f'The outcome "{outcome}" lacks one of its values altogether, so there is nothing to '
            "predict. It needs cases of every outcome."
        )
    if rows < terms or model.rows.cases <= model.size + 1:
        return (
            f'{rows} rows are too few to predict "{outcome}" with {model.size} coefficients. '
            "Add rows, or use fewer predictors."
        )
    for place in model.predictors:
        variable, values = model.design.variables[place], model.sample[place][has_cases]
        if np.ptp(values) == 0:
            return constant_message(variable)
        for code, level in enumerate(variable.levels):
            if code not in values:
                return f'No row has the value "{level}" of "{variable.name}".'
    for term, column in zip(model.terms, matrix.T[1:], strict=True):
        if not column.any():
            return (
                f'The term "{term.name}" is 0 in every row, since no row has that combination. '
                "Merge some levels, or leave the interaction out."
            )
    if columns := separation.collinear_columns(matrix):
        first, *others = (model.terms[at - 1].name for at in columns)
        return (
            f'"{first}" is collinear: it follows exactly, or almost exactly, from '
            f"{quoted(others) or 'the intercept'}, so their effects cannot be told apart. "
            "Leave one of them out."
        )
    return ""


def _separation(model: Model, row_numbers: Sequence[int]) -> str:
    outcome = model.design.variables[0].name
    consequence = "The likelihood then has no maximum, and Solver would report a false one."
    firth = "" if model.multinomial else " For finite estimates as it stands, use --sheets firth."
    for place in model.predictors:
        variable = model.design.variables[place]
        for code, level in enumerate(variable.levels):
            rows = np.flatnonzero(model.sample[place] == code)
            if _lacks_an_outcome(model, model.rows.counts[rows].sum(axis=0)):
                numbers = listing((row_numbers[at] for at in rows.tolist()), 5)
                return (
                    f'"{variable.name}" separates the outcome: one value of "{outcome}" never '
                    f'occurs where it is "{level}" (row{"s" if len(rows) > 1 else ""} '
                    f"{numbers}). {consequence} Correct that "
                    f"value if it is a typo, merge it with another, or leave the column out.{firth}"
                )
    columns = separation.separating_columns(model.matrix, model.rows.counts, model.margins)
    names = quoted(model.terms[at - 1].name for at in columns or range(1, len(model.terms) + 1))
    verb = "separates" if len(columns) == 1 else "together separate"
    return (
        f'{names} {verb if columns else "all but separate"} the outcome "{outcome}": on one side '
        f"of some line, one of its values never occurs (complete or quasi-complete separation). "
        f"{consequence} Leave out a column named here, or add rows.{firth}"
    )


def _lacks_an_outcome(model: Model, cases: Floats) -> bool:
    """Ordered outcomes share their slopes, so only a level that is all at one end separates."""
    if model.family == "ordinal":
        return not (cases[1:].any() and cases[:-1].any())
    return not cases.all()
