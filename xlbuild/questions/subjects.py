"""Maps each indexed name of a sheet, such as ame:1, to the term or level that it is about."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from xlbuild.model.regression import Model
from xlbuild.model.terms import Term, columns_of, plain_factors, stands_alone
from xlbuild.sheets.model_names import INTERCEPT, WITH_COEFFICIENTS, get_leading_names

COEFFICIENT_FIELDS = (
    *("estimate", "se", "z", "p_value", "ratio", "ratio_low", "ratio_high", "original"),
    *("logit_estimate", "times"),
)
MARGIN_FIELDS = (
    *("ame", "ame_se", "ame_low", "ame_high", "ame_p"),
    *("ratio_step", "ratio_low_step", "ratio_high_step"),
    *("risk_before", "risk_after", "odds_ratio", "risk_ratio", "risk_difference"),
)
CONFOUNDING_FIELDS = ("estimate", "se", "ratio", "ratio_low", "ratio_high")
METHOD_FIELDS = ("log_likelihood", "gap", "lr", "lr_p", "right", "agreement")
METHODS = ("mle", "irls", "ols1", "ols2", "ols3")
SHORTCUT_FIELDS = ("own", "best_low", "best_high", "inside", "own_low", "own_high", "overlap")


class IndexedName(NamedTuple):
    field: str
    subject: str
    positional_name: str
    """As the sheet knows it, such as ratio:2 or b1."""


def list_indexed_names(kind: str, model: Model, model_kinds: list[str]) -> Iterator[IndexedName]:
    """`model_kinds` are all the sheets of `model`. A sheet need not have every field listed."""
    terms = list(map(format_term, model.terms))
    coefficients = _list_coefficients(model)
    if kind in (*WITH_COEFFICIENTS, "effects", "diagnostics", "decide"):
        yield from _index_by_suffix(["x"], terms)
    if kind in WITH_COEFFICIENTS:
        yield from _index_by_row(COEFFICIENT_FIELDS, coefficients)
        yield from _index_by_row(
            ("joint_chi_square", "joint_df", "joint_p"), _list_categories(model)
        )
        yield from _list_coefficient_cells(model, coefficients, terms)
    if kind in WITH_COEFFICIENTS and not model.multinomial:
        yield from _index_by_suffix(["count"], ["other", "event"], start=0)
    if kind == "effects":
        yield from _index_by_row(MARGIN_FIELDS, _list_margins(model, model.predictors))
        yield from _index_by_suffix(["effect"], _list_margins(model, model.predictors))
    if kind == "diagnostics":
        yield from _index_by_row(("vif", "widened"), terms)
    if kind == "predict":
        yield from _index_by_row(("value", "estimate", "product"), coefficients)
    if kind == "confounding" and stands_alone(model.terms, model.predictors[0]):
        yield from _index_by_suffix(CONFOUNDING_FIELDS, _list_margins(model, model.predictors[:1]))
    if kind == "compare":
        methods = [method for method in METHODS if method in model_kinds]
        fields = [f"{field}_{method}" for field in ("by", *SHORTCUT_FIELDS) for method in methods]
        yield from _index_by_row(METHOD_FIELDS, methods)
        yield from _index_by_row(tuple(fields), coefficients)


def format_term(term: Term) -> str:
    """Every level is stated, so that no change of the reference level can swap it."""
    return ":".join(
        factor.name
        if factor.level is None
        else f"{factor.variable.name}={factor.variable.levels[factor.level]}"
        for factor in term.factors
    )


def normalize_subject(subject: str) -> tuple[str, ...]:
    """Equal for the same factors in any order."""
    factors = re.split(r"[:×*]", subject.casefold().replace(" ", ""))
    return tuple(sorted(factors))


def _index_by_row(fields: tuple[str, ...], subjects: list[str]) -> Iterator[IndexedName]:
    for field in fields:
        for row, subject in enumerate(subjects, 1):
            yield IndexedName(field, subject, f"{field}:{row}")


def _index_by_suffix(
    fields: list[str] | tuple[str, ...], subjects: list[str], start: int = 1
) -> Iterator[IndexedName]:
    for field in fields:
        for suffix, subject in enumerate(subjects, start):
            yield IndexedName(field, subject, f"{field}{suffix}")


def _list_coefficients(model: Model) -> list[str]:
    names = [*get_leading_names(model), *map(format_term, model.terms)]
    if not model.multinomial or model.family == "ordinal":
        return names
    outcomes = [model.design.outcomes[level] for level in model.rows.outcomes[1:]]
    return [f"{outcome}.{name}" for outcome in outcomes for name in names]


def _list_coefficient_cells(
    model: Model, coefficients: list[str], terms: list[str]
) -> Iterator[IndexedName]:
    if model.family == "ordinal":
        yield from _index_by_suffix(["b"], terms)
    elif model.multinomial:
        for index, subject in enumerate(coefficients):
            outcome_index, row_index = divmod(index, len(terms) + 1)
            yield IndexedName("b", subject, f"b{outcome_index + 1}:{row_index + 1}")
    else:
        yield from _index_by_suffix(["b"], [INTERCEPT, *terms], start=0)


def _list_margins(model: Model, variable_indexes: tuple[int, ...]) -> list[str]:
    return [
        format_term(Term((factor,)))
        for index in variable_indexes
        for factor in plain_factors(index, model.design.variables[index])
    ]


def _list_categories(model: Model) -> list[str]:
    """The rows of the joint tests."""
    return [
        variable.name
        for index in model.predictors
        if (variable := model.design.variables[index]).levels
        and not (variable.is_flag and len(columns_of(model.terms, index)) == 1)
    ]
