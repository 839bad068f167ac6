"""An instructor's own columns, cells and charts, added to the built-in sheets."""

import re
from collections.abc import Iterator, Mapping, Sequence

from xlbuild import limits
from xlbuild.data.cells import key_of
from xlbuild.errors import XlbuildError, located, suggestion
from xlbuild.lesson.load import Lesson
from xlbuild.lesson.schema import Extra, ExtraChart
from xlbuild.lesson.vocabulary import Vocabulary
from xlbuild.model.variables import Design
from xlbuild.sheets.model_names import ModelNames
from xlbuild.sheets.own_charts import own_chart
from xlbuild.sheets.page import COPIED, Page
from xlbuild.sheets.parts.sampling import Sampler
from xlbuild.sheets.plan import PagePlan
from xlbuild.stored.record import DATA_KEY
from xlbuild.stored.study import Study
from xlbuild.workbook.description import (
    USERS_PART,
    Chart,
    Field,
    Sheet,
    heading,
    lines,
)


def vocabulary_of(page: Page, home: Sequence[Sheet]) -> Vocabulary:
    names = [field.name.lower() for sheet in home for field in sheet.fields()]
    column = COPIED if page.book.lists_rows else "v"
    workings = {field.name for sheet in home for field in sheet.working_fields()}
    design, first = page.book.study.design, home[0]
    in_raw_units = ModelNames(page.book, first.key, first.neighbours).formula
    return Vocabulary(design, first.key, first.neighbours, names, column, workings, in_raw_units)


def copied_columns(sheets: Sequence[Sheet], design: Design) -> set[int]:
    """The variables whose copies a template's formulas and charts read."""
    fields = (field for sheet in sheets for field in sheet.fields() if field.formula)
    texts = [f"{field.textbook} {field.formula}" for field in fields]
    charts = (one for sheet in sheets for one in sheet.blocks() if isinstance(one, Chart))
    texts += [f"{series.x} {series.y}" for chart in charts for series in chart.series]
    named = map(int, re.findall(rf"\{{{DATA_KEY}\.{COPIED}(\d+)", " ".join(texts)))
    return {place for place in named if place < len(design.variables)}


def model_named(study: Study, name: str, origin: str) -> int | None:
    names = [key_of(model.name) for model in study.models]
    if name and key_of(name) not in names:
        hint = suggestion(name, (model.name for model in study.models))
        raise XlbuildError(f'{origin}: there is no model "{name}". {hint}')
    return names.index(key_of(name)) if name else None


def check_homes(study: Study, pages: Sequence[PagePlan], lesson: Lesson) -> None:
    """Every extra must have a sheet to go on."""
    for section in ("columns", "cells", "charts"):
        for number, entry in enumerate(getattr(lesson.template, section)):
            origin = lesson.where(section, number)
            if not any(_belongs(entry, plan, study, origin) for plan in pages):
                hint = suggestion(entry.sheet, (plan.kind for plan in pages))
                raise XlbuildError(
                    f'{origin}: it is for a sheet "{entry.sheet}", and the lesson has none. {hint}'
                )


def add_extras(page: Page, lesson: Lesson, pages: Mapping[str, list[Sheet]]) -> None:
    """`pages` has the sheets of every page, by its key."""
    template, plan, sheets = lesson.template, page.plan, pages[page.plan.key]
    if not (template.columns or template.cells or template.charts):
        return

    def own[Entry: (Extra, ExtraChart)](
        section: str, entries: Sequence[Entry]
    ) -> Iterator[tuple[Entry, str]]:
        for number, entry in enumerate(entries):
            origin = lesson.where(section, number)
            if _belongs(entry, plan, page.book.study, origin):
                name = entry.name if isinstance(entry, Extra) else entry.title
                yield entry, f'{origin} ("{name}")'

    columns = [_field(*pair) for pair in own("columns", template.columns)]
    cells = [_field(*pair) for pair in own("cells", template.cells)]
    # A Solver sheet keeps its first screen for the rows, so its results sheet takes the rest.
    rows, home = sheets[0].rows, sheets[-1] if sheets[0].objective else sheets[0]
    if columns and not rows:
        raise XlbuildError(f"{columns[0].origin}: the {plan.kind} sheet has no rows to extend.")
    if rows:
        rows.columns += columns
    if cells:
        home.results[:0] = [heading(page.say("extras_heading")), *lines(*cells)]
    vocabulary = vocabulary_of(page, sheets)
    for field in columns + cells:
        with located(field.origin):
            field.textbook = vocabulary.qualify(field.textbook)
    for number, (entry, origin) in enumerate(own("charts", template.charts), 1):
        with located(origin):
            sampler = Sampler(page, f"chart{number}_", most=limits.ROWS) if plan.model else None
            chart = own_chart(page, entry, vocabulary, pages, sampler)
        chart.origin = origin
        home.charts.append(chart)
        home.workings += sampler.workings() if sampler else []


def _belongs(entry: Extra | ExtraChart, plan: PagePlan, study: Study, origin: str) -> bool:
    model = model_named(study, entry.model, origin)
    return entry.sheet.lower() == plan.kind and model in (None, plan.number)


def _field(entry: Extra, origin: str) -> Field:
    field = Field(entry.name, entry.label or entry.name, USERS_PART, None, entry.format)
    field.origin, field.textbook = origin, entry.formula
    return field
