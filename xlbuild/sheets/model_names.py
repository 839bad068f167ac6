"""A template's names that speak in the data's own units: {b.income}, {p(income=2000)} and such."""

import re
from collections.abc import Iterator, Mapping
from itertools import permutations, product
from string import digits
from typing import NamedTuple

import numpy as np

from xlbuild.data.cells import key_of, reading_of
from xlbuild.errors import XlbuildError, listing, suggestion
from xlbuild.model.contrasts import stated_values
from xlbuild.model.regression import Model
from xlbuild.model.terms import Factor, Term, floors_of
from xlbuild.model.variables import Variable
from xlbuild.sheets.page import FIT, Book
from xlbuild.sheets.parts.cases import Setting, design_rows
from xlbuild.workbook.sums import error_of_sum, weighted_sum

FIGURES = {
    "b": ("{b}", "coefficient"),
    "se": ("{se}", "standard error"),
    "z": ("{b}/{se}", "z"),
    "p_value": ("2*NORMSDIST(-ABS({b}/{se}))", "p-value"),
    "or": ("EXP({b})", "odds ratio"),
    "or_low": ("EXP({b}-{multiplier}*{se})", "odds ratio's interval, from"),
    "or_high": ("EXP({b}+{multiplier}*{se})", "odds ratio's interval, to"),
}
"""Each one's formula, and its meaning."""
OF_A_TERM = re.compile(rf"(?:(\w+)\.)?({'|'.join(FIGURES)})\.([^.].*)", re.IGNORECASE | re.DOTALL)
OF_A_CASE = re.compile(
    r"(?:(\w+)\.)?(p|odds|logit)(?:\.(.+?))? *\((.*)\)", re.IGNORECASE | re.DOTALL
)
WITH_ERRORS = (*FIT, "multinomial", "probit", "firth", "ordinal")
WITH_COEFFICIENTS = (*WITH_ERRORS, "ols1", "ols2", "ols3")
INTERCEPT = "intercept"
SPELLING_VARIANTS = str.maketrans(
    {"×": ":", "*": ":", "²": "^2", "³": "^3"} | dict.fromkeys(" []", "")
)
NO_ODDS = "a probit has no odds ratios and no logits. Ask for its {b.…} or its {p(…)}."


class _Source(NamedTuple):
    """A sheet that has coefficients."""

    key: str
    kind: str
    model: Model

    @property
    def cells(self) -> list[str]:
        size = len(self.model.terms) + 1
        if self.model.family == "ordinal":
            cuts = (f"{{{self.key}.cut{at}}}" for at in range(1, len(self.outcomes)))
            return [*cuts, *(f"{{{self.key}.b{at}}}" for at in range(1, size))]
        if not self.model.multinomial:
            return [f"{{{self.key}.b{at}}}" for at in range(size)]
        rivals = range(1, len(self.model.rows.outcomes))
        return [f"{{{self.key}.b{rival}:{at + 1}}}" for rival in rivals for at in range(size)]

    @property
    def outcomes(self) -> list[str]:
        """The base first; none unless the model is multinomial."""
        model = self.model
        return [model.design.outcomes[at] for at in model.rows.outcomes if model.multinomial]


class ModelNames:
    """Bare names are those of the page `home`, or else of its fit."""

    def __init__(self, book: Book, home: str, neighbours: Mapping[str, str]) -> None:
        self._book, self._home, self._neighbours = book, home, neighbours

    def formula(self, name: str) -> str | None:
        """None if it is not a name of this kind."""
        try:
            if found := OF_A_TERM.fullmatch(name):
                return f"({_figure(self._source(found[1]), found[2].lower(), found[3])})"
            if found := OF_A_CASE.fullmatch(name):
                return f"({_of_case(self._source(found[1]), found[2].lower(), found[3], found[4])})"
        except XlbuildError as error:
            raise XlbuildError(f"{{{name}}}: {error}") from None
        return None

    def _source(self, sheet: str | None) -> _Source:
        book = self._book
        plans = {plan.key: plan for plan in book.plans if plan.kind in WITH_COEFFICIENTS}
        keys = [self._home, self._neighbours.get("fit", "")]
        if sheet:
            keys = [self._neighbours.get(sheet.lower(), sheet)]
        for plan in filter(None, map(plans.get, keys)):
            if plan.model:
                return _Source(plan.key, plan.kind, book.study.model(book.models, plan.model))
        raise XlbuildError(f"it needs a sheet with coefficients. {suggestion(keys[0], plans)}")


def names_on_offer(model: Model) -> Iterator[tuple[str, str]]:
    """Each name of a model's fit, with its meaning."""
    outcomes, is_ordinal = _Source("", "", model).outcomes, model.family == "ordinal"
    for rival in [f"{one}." for one in outcomes[1:] if not is_ordinal] or [""]:
        for name in get_leading_names(model):
            yield f"b.{rival}{name}", f"{name.rstrip(digits)}, in the original units"
        for term in model.terms:
            has_ratio = model.family != "probit" and _has_odds_ratio(model, term)
            for figure, (_, meaning) in FIGURES.items():
                if has_ratio or not figure.startswith("or"):
                    name = f"{figure}.{rival}{_short_name(term)}"
                    yield name, f"{meaning}, in the original units"
    case, has_odds = example_case(model), model.family in ("logit", "firth")
    for outcome in [f".{one}" for one in (outcomes if is_ordinal else outcomes[1:])] or [""]:
        yield f"p{outcome}({case})", "probability of a case"
        for what in ("odds", "logit") if has_odds else ():
            yield f"{what}{outcome}({case})", f"{what} of a case"


def get_leading_names(model: Model) -> list[str]:
    """The names of the coefficients before the slopes."""
    if model.family == "ordinal":
        return [f"threshold{at}" for at in range(1, len(model.rows.outcomes))]
    return [INTERCEPT]


def example_case(model: Model) -> str:
    settings = []
    for place in model.predictors:
        variable = model.design.variables[place]
        if variable.levels:
            value = variable.levels[int(stated_values(variable)[0])]
        else:
            value = f"{np.quantile(model.sample[place], 0.5, method='nearest'):.12g}"
        settings.append(f"{variable.name}={value}")
    return ", ".join(settings)


def _short_name(term: Term) -> str:
    return term.column or ":".join(one.name.replace(" = ", "=") for one in term.factors)


def _figure(source: _Source, figure: str, text: str) -> str:
    model = source.model
    rival, text = _rival(source, text)
    at = _coefficient(model, text)
    column = model.columns[at]
    if figure.startswith("or") and model.family == "probit":
        raise XlbuildError(NO_ODDS)
    if figure.startswith("or") and column and not _has_odds_ratio(model, model.terms[column - 1]):
        raise XlbuildError(
            "this predictor is in other terms too, so it has no single odds ratio. Divide the odds "
            f"of two cases, each written like {{odds({example_case(model)})}}."
        )
    formula = FIGURES[figure][0]
    if "{se}" in formula and source.kind not in WITH_ERRORS:
        raise XlbuildError(f"only {listing(WITH_ERRORS)} sheets offer this.")
    weights = model.conversion[rival * (len(model.terms) + 1) + at]
    return formula.format(
        b=f"({weighted_sum(weights, source.cells)})",
        se=error_of_sum(weights, f"{source.key}.covariance"),
        multiplier=f"{{{source.key}.multiplier}}",
    )


def _has_odds_ratio(model: Model, term: Term) -> bool:
    """Not if the term cannot change without another changing too."""
    sharing = [one for one in model.terms if set(one.places) & set(term.places)]
    return sharing == [term] or all(one.is_plain for one in sharing)


def _rival(source: _Source, text: str) -> tuple[int, str]:
    """For a multinomial model the outcome comes first, as in {b.bike.size}."""
    if not source.outcomes or source.model.family == "ordinal":
        return 0, text
    for cut in (match.start() for match in re.finditer(r"\.", text)):
        if key_of(text[:cut]) in (keys := list(map(key_of, source.outcomes[1:]))):
            return keys.index(key_of(text[:cut])), text[cut + 1 :]
    raise XlbuildError(f"name the outcome first, as in {{b.{source.outcomes[1]}.{text}}}.")


def find_term(model: Model, text: str) -> Term | None:
    """Return None for an intercept or a threshold."""
    column = model.columns[_coefficient(model, text)]
    return model.terms[column - 1] if column else None


def _coefficient(model: Model, text: str) -> int:
    known = {name: at for at, name in enumerate(get_leading_names(model))}
    first_slope_index = len(known)
    # A column's name wins over another column's label.
    for uses_labels in (True, False):
        for index, term in enumerate(model.terms, first_slope_index):
            for factors in permutations(term.factors) if len(term.factors) < 5 else [term.factors]:
                choices = (_spellings(factor, uses_labels) for factor in factors)
                spellings = (term.column, *map(":".join, product(*choices)))
                known |= dict.fromkeys(map(_squeezed, spellings), index)
    if _squeezed(text) not in known:
        hint = suggestion(text, [*get_leading_names(model), *map(_short_name, model.terms)])
        raise XlbuildError(f'the model has no term "{text}". {hint}')
    return known[_squeezed(text)]


def _spellings(factor: Factor, uses_labels: bool) -> Iterator[str]:
    variable = factor.variable
    for name in (variable.name, variable.label) if uses_labels else (variable.name,):
        if factor.level is None:
            yield factor.transform.spelled(name) + (
                f"^{factor.degree}" if factor.degree > 1 else ""
            )
            continue
        yield f"{name}={variable.levels[factor.level]}"
        if len(variable.levels) == 2:
            yield name


def _squeezed(text: str) -> str:
    return key_of(text).translate(SPELLING_VARIANTS)


def _of_case(source: _Source, what: str, outcome: str | None, text: str) -> str:
    model, size = source.model, len(source.model.terms) + 1
    row = [float(f"{x:.13g}") for x in design_rows(model.terms, _case(model, text))]
    cells = source.cells
    keys = list(map(key_of, source.outcomes))
    if key_of(outcome) not in (keys or [""]):
        hint = suggestion(outcome or "", source.outcomes) if keys else "Leave it out."
        raise XlbuildError(
            f"only a multinomial or ordinal model names its outcome, as in p.NAME(…). {hint}"
        )
    if model.family == "ordinal":
        return _of_ordered_case(what, keys.index(key_of(outcome)), row[1:], cells)
    logits = [f"({weighted_sum(row, cells[at : at + size])})" for at in range(0, len(cells), size)]
    if model.family == "probit":
        if what != "p":
            raise XlbuildError(NO_ODDS)
        return f"NORMSDIST({logits[0]})"
    logit = ["0", *logits][keys.index(key_of(outcome)) if keys else 1]
    if what == "p":
        return f"EXP({logit})/(1+{'+'.join(f'EXP({one})' for one in logits)})"
    return f"EXP({logit})" if what == "odds" else logit


def _of_ordered_case(what: str, outcome: int, terms: list[float], cells: list[str]) -> str:
    """Its odds and its logit are those of this outcome or a lower one, as on the sheet."""
    rise = weighted_sum(terms, cells[-len(terms) :])
    logits = [f"({cut}-({rise}))" for cut in cells[: -len(terms)]]
    if what == "p":
        so_far = ["0", *(f"1/(1+1/EXP({logit}))" for logit in logits), "1"]
        return f"{so_far[outcome + 1]}-{so_far[outcome]}"
    if outcome == len(logits):
        raise XlbuildError("every case has the highest outcome or a lower one, so it has no odds.")
    return f"EXP({logits[outcome]})" if what == "odds" else logits[outcome]


def _case(model: Model, text: str) -> dict[int, Setting]:
    variables = {place: model.design.variables[place] for place in model.predictors}
    places = {key_of(variable.label): index for index, variable in variables.items()}
    places |= {key_of(variable.name): index for index, variable in variables.items()}
    case = {}
    # A level may hold a comma, so each value runs up to the next predictor's name.
    names = "|".join(map(re.escape, sorted(places, key=len, reverse=True)))
    rest, *pairs = re.split(rf"(?:^|[,;]) *({names}) *=", key_of(text)) if places else [text]
    for name, value in zip(pairs[::2], pairs[1::2], strict=True):
        case[places[name]] = Setting(_value(variables[places[name]], value.strip()))
    if rest.strip() or len(case) < len(variables) or len(pairs) > 2 * len(case):
        raise XlbuildError(f"give each predictor one value, as in ({example_case(model)}).")
    for place, floor in floors_of(model.terms).items():
        if floor.excludes(np.array(case[place].raw)):
            raise XlbuildError(f'"{variables[place].name}" is too low for the function of it.')
    return case


def _value(variable: Variable, text: str) -> float:
    if variable.levels:
        keys = list(map(key_of, variable.levels))
        for spelling in (text, text.strip("\"'")):
            if spelling in keys:
                return keys.index(spelling)
        hint = suggestion(text, variable.levels)
        raise XlbuildError(f'"{variable.name}" has no value "{text}". {hint}')
    reading = reading_of(text)
    if not reading or reading.point is None:
        raise XlbuildError(f'"{variable.name}" needs a number, not "{text}".')
    return reading.point
