"""Converts between references by name, {Both!ratio[age]}, and by position, {mle_3.ratio:2}."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from msgspec import structs

from xlbuild.data.cells import key_of
from xlbuild.errors import XlbuildError, located, suggestion
from xlbuild.lesson.load import Lesson
from xlbuild.lesson.schema import Question, spelled_out
from xlbuild.model.cache import Models
from xlbuild.model.nesting import nested_pairs
from xlbuild.questions.references import (
    BROKEN_MODEL,
    FIT_ALIAS,
    MODEL_FREE_SHEETS,
    MULTI_MODEL_SHEETS,
    WITH_SUBJECT,
    Reference,
    escape_model_name,
    get_model_name,
    normalize_model_name,
    parse_reference,
    replace_references,
)
from xlbuild.questions.subjects import (
    IndexedName,
    format_term,
    list_indexed_names,
    normalize_subject,
)
from xlbuild.sheets.model_names import INTERCEPT, OF_A_TERM, WITH_COEFFICIENTS, find_term
from xlbuild.sheets.page import FIT
from xlbuild.sheets.plan import PagePlan, Plan

PER_MODEL_FIELDS = {
    "models": ("size", "deviance", "aic", "bic"),
    "holdout": tuple(
        f"{part}_{measure}"
        for part in ("training", "test")
        for measure in ("log_loss", "auc", "accuracy")
    ),
}


def resolve_questions(lesson: Lesson, plan: Plan, models: Models) -> Lesson:
    """Return `lesson` with its answers in the positional form that the sheets take."""
    resolver, questions = ReferenceResolver(lesson, plan, models), []
    for index, question in enumerate(lesson.template.questions):
        with located(lesson.where("questions", index)):
            questions.append(resolver.resolve_question(question))
    return replace(lesson, template=structs.replace(lesson.template, questions=questions))


class ReferenceResolver:
    def __init__(self, lesson: Lesson, plan: Plan, models: Models) -> None:
        self._plan, self._models = plan, models
        template, study = lesson.template, plan.study
        self._model_names = [get_model_name(spelled_out(model)) for model in template.models]
        del self._model_names[len(study.models) :]
        self._model_indexes = {
            normalize_model_name(name): index
            for names in (self._model_names, [model.name for model in study.models])
            for index, name in enumerate(names)
        }
        variables = study.design.variables if study.design else ()
        self._column_keys = {key_of(name) for v in variables for name in (v.name, v.label)}
        self._extra_names = {extra.name.lower() for extra in (*template.cells, *template.columns)}

    def resolve_question(self, question: Question) -> Question:
        home_index = self._model_indexes.get(normalize_model_name(question.model))
        answer = replace_references(
            question.answer, lambda text: self._resolve(text, home_index or 0)
        )
        model = question.model
        study_names = [stored.name for stored in self._plan.study.models]
        if model and home_index is not None and key_of(model) not in map(key_of, study_names):
            model = study_names[home_index]
        return structs.replace(question, answer=answer, model=model)

    def bind_answer(self, question: Question) -> str:
        """Return its answer, with a name in place of each position that has one."""
        home_index = self._model_indexes.get(normalize_model_name(question.model))
        if question.model and home_index is None:
            return question.answer

        def bind(text: str) -> str:
            bound = self.bind_reference(text, home_index or 0)
            return f"{{{text}}}" if bound is None or bound == self._parse(text) else str(bound)

        return replace_references(question.answer, bind)

    def bind_reference(self, text: str, home_index: int, qualify: bool = False) -> Reference | None:
        """Return None if it goes by a position that has no name.

        With `qualify`, the result names its model even if `text` leaves that to `home_index`.
        """
        reference = self._parse(text)
        if self._is_column(text) or reference.sheet in MODEL_FREE_SHEETS:
            return reference
        if reference.sheet in MULTI_MODEL_SHEETS:
            if not reference.is_positional:
                return reference
            names = self._multi_model_names
            return next((key for key in names if names[key] == reference), None)
        model_index = self._get_model_index(reference, home_index)
        page = self._find_page(reference.sheet, model_index)
        if page is None:
            return None
        name = self._bind_name(page, reference)
        if name is None:
            return None
        if not (qualify or reference.model_number):
            return reference._replace(name=name)
        sheet = "" if page.kind in FIT and page == self._find_page("", model_index) else page.kind
        return Reference(name, sheet, None, escape_model_name(self._model_names[model_index]))

    def _bind_name(self, page: PagePlan, reference: Reference) -> str | None:
        name = reference.name
        if page.model and page.kind in WITH_COEFFICIENTS and (match := OF_A_TERM.fullmatch(name)):
            model = self._plan.study.model(self._models, page.model)
            with suppress(XlbuildError):  # the build reports an unknown term
                term = find_term(model, match[3])
                if term and any(factor.level is not None for factor in term.factors):
                    return f"{name[: match.start(3)]}{format_term(term)}"
        if not reference.is_positional or name.lower() in self._extra_names:
            return name
        for field, subject, positional_name in self._list_indexed_names(page):
            match = re.fullmatch(rf"{positional_name}(:\w+)?", name.lower())
            if match and not set(subject) & set('{}"'):
                return f"{field}[{subject}]{match[1] or ''}"
        return None

    def _resolve(self, text: str, home_index: int) -> str:
        reference = self._parse(text)
        if reference.model_name == BROKEN_MODEL:
            raise XlbuildError(
                f"{reference._replace(model_name='')} was written for a model, term or level that "
                "has since been removed, merged or moved, or has another reference level. Choose "
                "its name again."
            )
        has_subject = WITH_SUBJECT.fullmatch(reference.name)
        if self._is_column(text) or not (reference.model_name or has_subject):
            return f"{{{text}}}"
        if reference.sheet in MODEL_FREE_SHEETS or self._is_column(reference.name):
            return str(reference._replace(model_name=""))
        model_index = self._get_model_index(reference, home_index)
        with located(f"{{{text}}}"):
            if reference.sheet in MULTI_MODEL_SHEETS:
                return str(self._resolve_multi_model(reference, model_index))
            page = self._find_page(reference.sheet, model_index)
            if page is None:
                raise XlbuildError(f"its model has no {reference.sheet or FIT_ALIAS} sheet.")
            name = self._resolve_subject(page, has_subject) if has_subject else reference.name
        return str(Reference(name, page.kind, model_index + 1))

    def _resolve_subject(self, page: PagePlan, match: re.Match[str]) -> str:
        field, subject, selector = match[1].lower(), match[2], match[3] or ""
        candidates = {
            candidate.subject: candidate.positional_name
            for candidate in self._list_indexed_names(page)
            if candidate.field == field
        }
        for candidate, positional_name in candidates.items():
            if normalize_subject(candidate) == normalize_subject(subject):
                return positional_name + selector
        raise XlbuildError(f'{field} has no row for "{subject}". {suggestion(subject, candidates)}')

    def _resolve_multi_model(self, reference: Reference, model_index: int) -> Reference:
        model_name = escape_model_name(self._model_names[model_index])
        names = self._multi_model_names
        for named, positional in names.items():
            if key_of(str(named)) == key_of(str(reference._replace(model_name=model_name))):
                return positional
        choices = [str(named) for named in names if named.sheet == reference.sheet]
        raise XlbuildError(f"the sheet has no such row. {suggestion(str(reference), choices)}")

    @cached_property
    def _multi_model_names(self) -> dict[Reference, Reference]:
        """Each named reference to a row of the models or holdout sheet, and its position."""
        fit_pages = [
            page
            for page in self._plan.pages
            if page.kind in FIT and page == self._find_page(FIT_ALIAS, page.number or 0)
        ]
        indexes = [page.number or 0 for page in fit_pages]
        model_names = [escape_model_name(self._model_names[index]) for index in indexes]
        names = {
            Reference(field, sheet, None, model_name): Reference(f"{field}:{row}", sheet)
            for sheet, fields in PER_MODEL_FIELDS.items()
            for field in fields
            for row, model_name in enumerate(model_names, 1)
        }
        terms = [self._plan.study.terms(index) for index in indexes]
        if all(terms):
            terms.append(())
            model_names.append(INTERCEPT)
        for row, (smaller, larger) in enumerate(nested_pairs(terms), 1):
            for field in ("lr", "lr_df", "lr_p"):
                named_field = f"{field}[{model_names[smaller]}]"
                named = Reference(named_field, "models", None, model_names[larger])
                names[named] = Reference(f"{field}:{row}", "models")
        return names

    def _list_indexed_names(self, page: PagePlan) -> Iterator[IndexedName]:
        assert page.model
        kinds = [other.kind for other in self._plan.pages if other.number == page.number]
        model = self._plan.study.model(self._models, page.model)
        return list_indexed_names(page.kind, model, kinds)

    def _find_page(self, sheet: str, model_index: int) -> PagePlan | None:
        """An empty `sheet` means the model's fit, or else its first sheet."""
        pages = {page.kind: page for page in self._plan.pages if page.number == model_index}
        kinds = {"": (*FIT, *pages), FIT_ALIAS: FIT}.get(sheet, (sheet,))
        return next((pages[kind] for kind in kinds if kind in pages), None)

    def _get_model_index(self, reference: Reference, home_index: int) -> int:
        if reference.model_name == BROKEN_MODEL:
            return -1
        if not reference.model_name:
            return reference.model_number - 1 if reference.model_number else home_index
        key = normalize_model_name(reference.model_name)
        if key not in self._model_indexes:
            hint = suggestion(reference.model_name, self._model_names)
            raise XlbuildError(f'{reference}: there is no model "{reference.model_name}". {hint}')
        return self._model_indexes[key]

    def _parse(self, text: str) -> Reference:
        def is_model_name(prefix: str) -> bool:
            # An unknown prefix is a misspelt model, unless a column or a level has the "!".
            return normalize_model_name(prefix) in self._model_indexes or not (
                "=" in prefix or any("!" in key for key in self._column_keys)
            )

        return parse_reference(text, is_model_name)

    def _is_column(self, text: str) -> bool:
        name = re.sub(r":(all|prev|[0-9,-]+)$", "", key_of(text))
        return name.removeprefix("data.") in self._column_keys
