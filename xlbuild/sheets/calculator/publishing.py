"""The whole calculator, with its record, checked and ready to save."""

import numpy as np
from msgspec import structs

from xlbuild.errors import XlbuildError
from xlbuild.lesson.load import Lesson
from xlbuild.lesson.naming import Naming
from xlbuild.lesson.schema import Template, spelled_out
from xlbuild.lesson.wording import Words
from xlbuild.model.cache import Models
from xlbuild.sheets.calculator import calls, chart, checks, fit, pasted, prediction
from xlbuild.sheets.calculator.example import example_model
from xlbuild.sheets.calculator.page import ROOM, CalculatorPage
from xlbuild.sheets.fixed import start
from xlbuild.sheets.page import Book
from xlbuild.sheets.plan import Choices, PagePlan
from xlbuild.sheets.planning import RESERVED_TABS, free_tab
from xlbuild.sheets.publishing import Published
from xlbuild.sheets.withholding import Withholding
from xlbuild.stored import hidden_sheet
from xlbuild.stored.calculator import FIT_KEY
from xlbuild.stored.record import DATA_KEY
from xlbuild.stored.recording import own_record, shared_record
from xlbuild.stored.study import Copy, Study
from xlbuild.workbook.description import Sheet
from xlbuild.workbook.writing.blueprint import Blueprint
from xlbuild.workbook.writing.writer import WorkbookWriter

DESCRIBERS = {
    FIT_KEY: fit.describe,
    "chart": chart.describe,
    "classify": calls.describe,
    "predict": prediction.describe,
}
PARTS = {DATA_KEY: (checks.PART,), FIT_KEY: ("results",)}
NOT_FOR_A_CALCULATOR = (
    *("data", "outcome", "variables", "models", "sheets", "settings.room", "settings.epsilon"),
    *("columns", "cells", "charts", "questions", "class"),
)


def publish_calculator(lesson: Lesson, logo: bytes | None) -> Published:
    _refuse_what_does_not_apply(lesson)
    book = _book(lesson.template)
    sheets = _describe(book)
    blueprint, own = Blueprint(sheets), own_record(book.copy, sheets)
    shared = shared_record(book.study, blueprint.layouts, {})
    record = hidden_sheet.RecordSheet(shared, own).describe(own)
    blueprint.add(record)
    writer = WorkbookWriter(blueprint, lesson.template.style.theme(logo))
    return Published(sheets, writer.check([*sheets, record]))


def _refuse_what_does_not_apply(lesson: Lesson) -> None:
    for key in NOT_FOR_A_CALCULATOR:
        if key in lesson.origins:
            raise XlbuildError(
                f"{lesson.where(key)}: the calculator has its own sheets, and takes its outcome "
                "and predictors from the table that is pasted into it. Build it without this. For "
                "a lesson on your own file: xlbuild build --data FILE --outcome Y --predictors A,B"
            )


def _book(template: Template) -> Book:
    words = Words(template.wording)
    model = example_model(words)
    settings = structs.replace(template.settings, room=ROOM - model.design.rows)
    naming = Naming(words, model.design, model.terms)
    return Book(
        structs.replace(template, settings=settings),
        Study(None, (), spelled_out(settings)),
        [],
        Copy(is_key=False),
        words,
        Models(model.design, model.sample),
        lambda number: naming,
        said={},
    )


def _pages(book: Book) -> dict[str, CalculatorPage]:
    taken, pages = set(RESERVED_TABS), {}
    for kind in (start.KEY, DATA_KEY, *DESCRIBERS):
        say = CalculatorPage(book, PagePlan(kind, "")).say
        parts = tuple((one, free_tab(say(f"{one}_tab"), taken)) for one in PARTS.get(kind, ()))
        plan = PagePlan(kind, free_tab(say("tab"), taken), None, Choices(fit.STEPS), parts)
        pages[kind] = CalculatorPage(book, plan)
    book.plans = [pages[kind].plan for kind in DESCRIBERS]
    return pages


def _describe(book: Book) -> list[Sheet]:
    pages, withholding, described = _pages(book), Withholding({}), []
    for kind, describe in DESCRIBERS.items():
        # Where a spreadsheet shows a dash, the expected value is NaN by design.
        with np.errstate(all="ignore"):
            own = describe(pages[kind])
        withholding.apply(pages[kind], own)
        described += own
    steps, results, *others = described
    data, first = pages[DATA_KEY], pages[start.KEY]
    sheets = [pasted.describe(data), results, *others, steps, checks.describe(data)]
    return [start.describe(first, book.template, sheets, [first.say("example")]), *sheets]
