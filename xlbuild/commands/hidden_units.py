"""Round units that a lesson never asked for: saying so, and keeping them out of its answers."""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from xlbuild.data.cells import key_of
from xlbuild.errors import XlbuildError
from xlbuild.lesson.load import Lesson
from xlbuild.lesson.naming import figure
from xlbuild.lesson.schema import Template
from xlbuild.model.terms import Factor, Term
from xlbuild.model.units import Stated, conversion
from xlbuild.sheets.extras import model_named
from xlbuild.sheets.page import FIT
from xlbuild.sheets.plan import Plan
from xlbuild.stored.study import Study
from xlbuild.workbook.references import PARTS, STRING_OR_REFERENCE

BY_ROW = re.compile(r"(?:estimate|logit_estimate|times|se|ratio(?:_low|_high)?)([0-9]*)")
OF_THE_LINE = {"midpoint": [0, 1], "midpoint_slope": [1]}
PENALISED = ("penalty", "penalised_log_likelihood")
WITHOUT_DATA = ("playground", "likelihood")


def rescaling_notes(study: Study) -> list[str]:
    terms = (term for number in range(len(study.models)) for term in study.terms(number))
    factors = dict.fromkeys(one._replace(degree=1) for term in terms for one in term.factors)
    return [f"Round units: the sheets {_done_to(one)}." for one in factors if one.is_rescaled]


def refuse_answers_in_hidden_units(
    lesson: Lesson, plan: Plan, stated: Mapping[int, Stated]
) -> None:
    study, kinds = plan.study, {(page.kind, page.number) for page in plan.pages}
    for number, question in enumerate(lesson.template.questions):
        if question.answer in lesson.answers_handed_out:
            continue
        where = lesson.where("questions", number)
        own = model_named(study, question.model, where) or 0
        for parts in _references(question.answer, lesson.template, study, set()):
            kind, _, digits = (parts["sheet"] or "").lower().partition("_")
            model = int(digits) - 1 if digits.isdecimal() else own
            if kind in WITHOUT_DATA or not 0 <= model < len(study.models):
                continue
            terms = study.terms(model)
            places = _coefficients(parts, len(terms) + 1, ("multinomial", model) in kinds)
            if (kind or _home_kind(plan, model)) == "ordinal":
                places = _ordinal_coefficients(parts, study, len(terms) + 1)
            for at in places:
                if factor := next(_unasked(terms, at, stated), None):
                    raise XlbuildError(f"{where}: {_advice(parts[0], terms, at, factor)}")


def _references(
    formula: str, template: Template, study: Study, seen: set[str]
) -> Iterator[re.Match[str]]:
    """Also those of the lesson's own cells that it reads, unless they work in the sheet's terms."""
    own = {one.name.lower(): one.formula for one in (*template.cells, *template.columns)}
    columns = {key_of(one.name) for one in study.design.variables} if study.design else set()
    for text in STRING_OR_REFERENCE.findall(formula):
        if parts := PARTS.fullmatch(text.replace(" ", "")):
            name = parts["first"].lower()
            if name in own and name not in seen and not re.search(r"\{x[0-9]", own[name]):
                yield from _references(own[name], template, study, seen | {name})
            elif name not in own and (parts["sheet"] or name not in columns):
                yield parts


def _home_kind(plan: Plan, number: int) -> str:
    """That of the sheet whose names a question may use bare."""
    kinds = [page.kind for page in plan.pages if page.number == number]
    return [*(kind for kind in FIT if kind in kinds), *kinds, ""][0]


def _ordinal_coefficients(parts: re.Match[str], study: Study, size: int) -> Sequence[int]:
    """Each threshold depends on the units as an intercept does."""
    assert study.design is not None
    name = parts["first"].lower()
    columns = [0] * (len(study.design.outcomes) - 1) + list(range(1, size))
    if re.fullmatch("cut[0-9]+", name):
        return columns if (parts["last"] or "").lower().startswith("b") else [0]
    if BY_ROW.fullmatch(name):
        rows = _rows(parts, len(columns))
        return columns[rows.start : rows.stop]
    return _coefficients(parts, size, False)


def _coefficients(parts: re.Match[str], size: int, multinomial: bool) -> Sequence[int]:
    """The places of those that a reference's value depends on."""
    name = parts["first"].lower()
    by_row = BY_ROW.fullmatch(name)
    if re.fullmatch("b[0-9]+", name) and not (multinomial and parts["row"]):
        places = list(range(size)) if parts["last"] else [int(name[1:])]
    elif name in PENALISED:
        places = list(range(1, size))
    elif by_row and by_row[1]:  # the confounding sheet's, for the first predictor
        places = [1]
    elif by_row or re.fullmatch("b[0-9]+", name):
        places = [row % size for row in _rows(parts, size)[:size]]
    else:
        places = OF_THE_LINE.get(name, [])
    return [place for place in places if place < size]


def _rows(parts: re.Match[str], size: int) -> range:
    """Those that a reference picks from a column, counted from 0."""
    return range(int(parts["row"] or 1) - 1, int(parts["to"] or parts["row"] or size))


def _unasked(terms: Sequence[Term], at: int, stated: Mapping[int, Stated]) -> Iterator[Factor]:
    """The factors whose units make a coefficient differ from that in the original units."""
    for column in np.flatnonzero(conversion(terms)[at]).tolist():
        for factor in terms[column - 1].factors if column else ():
            own = stated[factor.place] if factor.base.is_straight else Stated()
            if column == at and factor.scale != 1 and own.scale is None:
                yield factor
            if column != at and factor.origin and own.origin is None:
                yield factor


def _done_to(factor: Factor) -> str:
    name = f'"{factor.base.name}"'
    if not factor.origin:
        return f"divide {name} by {figure(factor.scale)}"
    subtracted = f"subtract {figure(factor.origin)} from {name}"
    return subtracted if factor.scale == 1 else f"{subtracted} and divide by {figure(factor.scale)}"


def _advice(reference: str, terms: Sequence[Term], at: int, factor: Factor) -> str:
    units = {"origin": factor.origin, "scale": factor.scale if factor.scale != 1 else 0}
    keys = " and ".join(f"{key} = {value:.15g}" for key, value in units.items() if value)
    state = f'state them, with {keys} under [variables."{factor.variable.name}"]'
    if not factor.base.is_straight:
        state = "have the sheets use the original ones, with rescale = false under [settings]"
    term = terms[at - 1].name if at else "intercept"
    return (
        f"{reference} is not in the data's own units, because the sheets {_done_to(factor)} for "
        f"Solver. For the original units, write {{b.{term}}}, or {{or.{factor.variable.name}}} for "
        f"an odds ratio, or {{p({factor.variable.name}=…)}} for a case's probability. If the "
        f"question means the sheet's units, {state}."
    )
