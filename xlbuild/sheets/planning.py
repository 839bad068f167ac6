"""Which sheets each of a lesson's models gets, and what their tabs are called."""

import re
from collections.abc import Sequence
from contextlib import nullcontext
from itertools import pairwise

from xlbuild import limits
from xlbuild.data.cells import key_of, text_of
from xlbuild.errors import XlbuildError, listing, located, quoted, suggestion
from xlbuild.lesson.load import Lesson
from xlbuild.lesson.wording import Words
from xlbuild.model.cache import Models
from xlbuild.model.existence import require_maximum
from xlbuild.model.regression import Family, Model
from xlbuild.sheets import extras
from xlbuild.sheets.catalogue import KINDS
from xlbuild.sheets.composer import FIXED_TABS
from xlbuild.sheets.page import Kind
from xlbuild.sheets.plan import PagePlan, short_name
from xlbuild.stored import hidden_sheet
from xlbuild.stored.study import ModelChoice, Study

TAB_LENGTH = 31
RESERVED_TABS = (hidden_sheet.TAB, "history")  # Excel keeps "History" for itself


def kinds_asked_for(lesson: Lesson) -> list[Kind]:
    template = lesson.template
    asked = [kind for model in template.models for kind in model.sheets]
    for key, kinds in (("sheets", template.sheets), ("models", asked)):
        if unknown := [kind for kind in kinds if kind not in KINDS]:
            hint = suggestion(unknown[0], KINDS)
            raise XlbuildError(
                f'{lesson.where(key)}: no kind of sheet is called "{unknown[0]}". {hint}'
            )
    if not all(model.sheets for model in template.models) or not template.models:
        asked += template.sheets
    if not asked:
        raise XlbuildError(f"{lesson.where('sheets')}: name at least one kind of sheet.")
    return [KINDS[kind] for kind in asked]


def plan_pages(
    lesson: Lesson, study: Study, models: Models, row_numbers: Sequence[int]
) -> tuple[tuple[PagePlan, ...], list[str]]:
    """The pages, and notes. A kind that suits no model is refused; else it is only left out."""
    planner = _Planner(lesson, study, models, row_numbers)
    pages = [page for number in range(len(study.models)) for page in planner.for_model(number)]
    for kind, reason in planner.skipped.items():
        if "sheets" in lesson.origins and all(page.kind != kind for page in pages):
            raise XlbuildError(reason)
    for_all = list(dict.fromkeys(lesson.template.sheets))
    first = next((at for at, kind in enumerate(for_all) if KINDS[kind].uses_data), len(for_all))
    before, after = (
        [PagePlan(kind, "") for kind in kinds if not KINDS[kind].for_each_model]
        for kinds in (for_all[:first], for_all[first:])
    )
    named = _with_tabs(list(dict.fromkeys([*before, *pages, *after])), study, lesson)
    extras.check_homes(study, named, lesson)
    return named, planner.notes


class _Planner:
    def __init__(
        self, lesson: Lesson, study: Study, models: Models, row_numbers: Sequence[int]
    ) -> None:
        self._lesson, self._study, self._models, self._row_numbers = (
            lesson,
            study,
            models,
            row_numbers,
        )
        self._checked: set[Model] = set()
        self.skipped: dict[str, str] = {}
        self.notes: list[str] = []

    def for_model(self, number: int) -> list[PagePlan]:
        template = self._lesson.template
        own_sheets = template.models[number].sheets
        kinds = _with_needs(own_sheets or template.sheets)
        planned: dict[str, PagePlan] = {}
        for kind in sorted(kinds, key=list(KINDS).index):
            if not KINDS[kind].for_each_model:
                if own_sheets:
                    planned[kind] = PagePlan(kind, "")
                continue
            choice = ModelChoice(number, KINDS[kind].many_valued, KINDS[kind].family)
            model = self._checked_model(choice)
            try:
                for group in KINDS[kind].needs:
                    if planned.keys().isdisjoint(group):
                        lacking = next(one for one in group if one in kinds)
                        raise XlbuildError(f"it reads from the {lacking} sheet, which does not")
                if reason := KINDS[kind].unsuitable(model):
                    raise XlbuildError(reason)
                choices = KINDS[kind].prepare(model, template.settings)
                planned[kind] = PagePlan(kind, "", choice, choices)
            except XlbuildError as error:
                name = self._study.models[number].name
                self.skipped[kind] = f'The {kind} sheet does not suit the model "{name}": {error}.'
                if own_sheets:
                    raise XlbuildError(self.skipped[kind]) from None
                self.notes.append(f"{self.skipped[kind]} It is left out there.")
        return [planned[kind] for kind in kinds if kind in planned]

    def _checked_model(self, choice: ModelChoice) -> Model:
        if choice.multinomial:
            _require_three_outcomes(self._study, choice.family)
        model = self._study.model(self._models, choice)
        advice = "Use fewer predictors, or merge categories."
        limits.enforce(model.size, limits.COEFFICIENTS, "Coefficients in one model", advice)
        with located(f"{self._lesson.where('models', choice.number)}.start"):
            _require_usable_start(model, self._study.models[choice.number].start)
        if model not in self._checked:
            with located("In the training rows") if model.design.part else nullcontext():
                require_maximum(model, self._row_numbers)
            self._checked.add(model)
        return model


def _require_usable_start(model: Model, start: tuple[float, ...]) -> None:
    cuts = len(model.rows.outcomes) - 1 if model.family == "ordinal" else 0
    is_rising = all(low < high for low, high in pairwise(start[:cuts]))
    if start and not (len(start) == model.size and is_rising):
        first = f"{cuts} rising thresholds" if cuts else "the intercept"
        terms = listing(term.name for term in model.terms)
        raise XlbuildError(f"expected {model.size} numbers, {first} and then {terms}.")


def _require_three_outcomes(study: Study, family: Family) -> None:
    assert study.design is not None
    if len(outcomes := study.design.outcomes) < 3:
        has = f"has only {quoted(outcomes)}" if outcomes else "counts just one"
        kind = "multinomial" if family == "logit" else family
        raise XlbuildError(
            f"The {kind} sheet needs three or more outcomes, and "
            f'"{study.design.variables[0].name}" {has}. Use the mle sheet.'
        )


def _with_needs(kinds: list[str]) -> list[str]:
    """Each sheet that another reads from goes in just before it, unless it is there already."""
    complete = list(dict.fromkeys(kinds))
    for kind in complete:
        for group in KINDS[kind].needs:
            if not set(group).intersection(complete):
                complete.insert(complete.index(kind), group[0])
                return _with_needs(complete)
    return complete


def _with_tabs(pages: list[PagePlan], study: Study, lesson: Lesson) -> tuple[PagePlan, ...]:
    words = Words(lesson.template.wording)
    taken = set(RESERVED_TABS)
    for section, key in FIXED_TABS:
        wanted = words.say(section, key)
        if free_tab(wanted, taken) != wanted:
            raise XlbuildError(
                f"{lesson.where(f'wording.{section}.{key}')}: a tab needs a name of its own, of at "
                f"most {TAB_LENGTH} characters and without [ ] : * ? / \\ or quotation marks."
            )
    named = []
    for page in pages:
        model = ""
        if page.model and sum(other.kind == page.kind for other in pages) > 1:
            number, stored = page.model.number, study.models[page.model.number]
            model = f" {stored.name if stored.names_its_tabs else short_name(study, number, words)}"
        tab = free_tab(words.say(page.kind, "tab") + model, taken)
        parts = [
            (one, words.say(page.kind, f"{one}_tab") + model) for one in KINDS[page.kind].parts
        ]
        named.append(
            page._replace(tab=tab, parts=tuple((one, free_tab(name, taken)) for one, name in parts))
        )
    return tuple(named)


def free_tab(wanted: str, taken: set[str]) -> str:
    legal = text_of(re.sub(r"""[][:*?/\\'"!{}]|_(?=x)|[^\x00-\uffff]""", " ", wanted)) or "Sheet"
    name, number = legal[:TAB_LENGTH].strip(), 1
    while key_of(name) in taken:
        number += 1
        name = f"{legal[: TAB_LENGTH - 4].strip()} {number}"
    taken.add(key_of(name))
    return name
