"""Describes a whole workbook: one lesson, on one sample, as a key or as a student's copy."""

from collections.abc import Hashable, Iterable

import numpy as np

from xlbuild.lesson.load import Lesson
from xlbuild.lesson.naming import Naming
from xlbuild.lesson.wording import Words
from xlbuild.model.cache import Models
from xlbuild.sheets import extras
from xlbuild.sheets.catalogue import KINDS
from xlbuild.sheets.dependence import solvers_followed
from xlbuild.sheets.fixed import checks, data, questions, start
from xlbuild.sheets.introduction import build_introduction
from xlbuild.sheets.page import Book, Page
from xlbuild.sheets.plan import PagePlan, Plan
from xlbuild.sheets.withholding import Withholding
from xlbuild.stored.study import Copy
from xlbuild.workbook.description import Sheet
from xlbuild.workbook.text import Text

FIXED_TABS = (
    (start.KEY, "tab"),
    (data.KEY, "tab"),
    (questions.KEY, "tab"),
    (data.KEY, "checks_tab"),
)
"""The section and key of each in the wording."""


def has_solver(plan: Plan) -> bool:
    return any(KINDS[page.kind].has_solver for page in plan.pages)


def pages_in(plan: Plan, copy: Copy) -> list[PagePlan]:
    """Students who are to run Solver get no sheet that does it for them, nor one that needs it."""
    if not (copy.is_for_marks and has_solver(plan)):
        return list(plan.pages)
    kept: list[PagePlan] = []
    for page in _in_working_order(plan.pages):
        kind = KINDS[page.kind]
        shows_formulas = copy.level == "formulas" and not kind.has_solver
        beside = {one.kind for one in kept if page.number in (None, one.number)}
        supplied = all(beside.intersection(group) for group in kind.needs)
        if supplied and not (kind.gives_answer or shows_formulas):
            kept.append(page)
    return [page for page in plan.pages if page in kept]


class LessonComposer:
    def __init__(self, lesson: Lesson, plan: Plan) -> None:
        self._lesson, self._plan, self._study = lesson, plan, plan.study
        self._words = Words(lesson.template.wording)
        self._namings: dict[int | None, Naming] = {}
        self._said: dict[Hashable, str] = {}
        self._joined: dict[Hashable, Text] = {}

    def describe(self, models: Models, copy: Copy) -> list[Sheet]:
        study, template, words = self._study, self._lesson.template, self._words

        book = Book(
            template,
            study,
            pages_in(self._plan, copy),
            copy,
            words,
            models,
            self._naming,
            self._said,
            self._joined,
            has_solver=has_solver(self._plan),
        )

        def fixed(key: str) -> Page:
            parts = ((checks.PART, words.say(data.KEY, "checks_tab")),)
            return Page(book, PagePlan(key, words.say(key, "tab"), parts=parts))

        described = self._describe_pages(book)
        sheets = [sheet for plan in book.plans for sheet in described[plan.key]]
        if template.questions:
            sheets.append(questions.describe(fixed(questions.KEY), self._lesson, sheets))
        about = self._about(fixed(data.KEY), copy)
        if study.design:
            first = next(described[plan.key][0] for plan in book.plans if plan.model)
            if template.columns or template.cells or template.charts or template.questions:
                book.copied |= extras.copied_columns(sheets, study.design)
            sheets.append(checks.describe(fixed(data.KEY), study.design, about, book.copied))
            sheets.insert(sheets.index(first), data.describe(fixed(data.KEY), study.design))
        introduction = build_introduction(template, self._plan.pages, book.plans, copy.is_exercise)
        return [start.describe(fixed(start.KEY), template, sheets, about, introduction), *sheets]

    def _naming(self, number: int | None) -> Naming:
        if number not in self._namings:
            terms = () if number is None else self._study.terms(number)
            self._namings[number] = Naming(self._words, self._study.design, terms)
        return self._namings[number]

    def _describe_pages(self, book: Book) -> dict[str, list[Sheet]]:
        pages = [Page(book, plan) for plan in _in_working_order(book.plans)]
        # Where a spreadsheet shows a dash, the expected value is NaN by design.
        with np.errstate(all="ignore"):
            described = {page.plan.key: KINDS[page.plan.kind].describe(page) for page in pages}
        for page in [] if book.copy.is_exercise else pages:
            extras.add_extras(page, self._lesson, described)
        withholding = Withholding(
            solvers_followed((page, described[page.plan.key]) for page in pages)
        )
        for page in pages:
            withholding.apply(page, described[page.plan.key])
        return described

    def _about(self, page: Page, copy: Copy) -> list[str]:
        design, provenance = self._study.design, self._plan.provenance
        if design is None:
            return []
        outcome = design.variables[0]
        if design.trials is not None:
            modelled = page.say("modelled_groups", trials=design.variables[design.trials].label)
        elif design.comparison or (design.events and (design.tallies or design.more_events)):
            modelled = page.say("modelled_event")
        elif design.event is not None:
            modelled = page.say("modelled", level=outcome.levels[design.event])
        else:
            modelled = page.say("modelled_many")
        if design.event is not None or design.comparison:
            for plan in page.book.plans:
                if plan.model and plan.model.multinomial:
                    modelled += f" {page.say('modelled_all', sheet=plan.tab)}"
        if design.weight is not None:
            modelled += f" {page.say('weighted', weight=design.variables[design.weight].label)}"
        about = [f"{modelled} {page.say('rows', rows=f'{design.rows:,}')}"]
        if design.part:
            part = design.variables[design.part]
            about.append(
                page.say("held_out", name=part.label, level=part.levels[design.test_level])
            )
        if provenance.left_out and not copy.class_id:
            about.append(page.say("left_out", rows=f"{provenance.left_out:,}"))
        if provenance.simulated:
            about.append(page.say("simulated"))
        if copy.class_id:
            about.append(page.say(f"drawn_{self._lesson.template.class_.draw}"))
        return [*about, page.say("source", source=provenance.credit or page.say("own_source"))]


def _in_working_order(plans: Iterable[PagePlan]) -> list[PagePlan]:
    order = list(KINDS)
    return sorted(plans, key=lambda plan: order.index(plan.kind))
