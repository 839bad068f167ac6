"""`names`: everything that a lesson's formulas and questions can name."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Unpack

from msgspec import structs

from xlbuild.commands.hidden_units import refuse_answers_in_hidden_units
from xlbuild.commands.opening import OpenLesson, open_lesson, plan_lesson
from xlbuild.errors import XlbuildError
from xlbuild.lesson.load import Lesson, LessonSource, load
from xlbuild.lesson.options import Options
from xlbuild.lesson.schema import Question
from xlbuild.questions.dashes import get_dash
from xlbuild.questions.resolving import ReferenceResolver
from xlbuild.sheets.model_names import WITH_ERRORS, names_on_offer
from xlbuild.sheets.page import FIT
from xlbuild.sheets.plan import PagePlan
from xlbuild.sheets.publishing import Published, Publisher
from xlbuild.stored.record import QUESTIONS_KEY, answer_name
from xlbuild.stored.study import Copy
from xlbuild.workbook.description import Field, Look, Sheet, Table, fields_in
from xlbuild.workbook.engine import Value

DATA = "The data"


@dataclass(frozen=True)
class OfferedName:
    name: str
    """As it is written in a formula of a question about the first model."""
    sheet: str
    meaning: str
    value: Value
    """In the key. For a column, its first row's."""


class NameList(list[OfferedName]):
    notes: Sequence[str] = ()
    """What a build of the same lesson would note."""


def names(lesson: LessonSource = None, **options: Unpack[Options]) -> NameList:
    """The lesson's own questions are left aside, so that this can help to mend one."""
    opened = open_lesson(lesson, options, with_questions=False)
    offered = NameList(_list_names(opened))
    offered.notes = opened.notes
    return offered


def list_bound_names(lesson: LessonSource) -> list[OfferedName]:
    """Like `names`, but none selects a model, a term or a level by position, or is refused."""
    opened, units = plan_lesson(load(lesson), {})
    resolver = ReferenceResolver(opened.lesson, opened.plan, opened.models)
    has_several_models = len(opened.plan.study.models) > 1
    dash, offered = get_dash(opened.lesson), []
    for entry in _list_names(opened):
        bound = resolver.bind_reference(entry.name[1:-1], 0, qualify=has_several_models)
        question = Question(text="", answer=f"={entry.name}")
        template = structs.replace(opened.lesson.template, questions=[question])
        asking = replace(opened.lesson, template=template, question_indexes=(0,))
        with suppress(XlbuildError):
            if opened.plan.study.design:
                refuse_answers_in_hidden_units(asking, opened.plan, units)
            if bound and entry.value != dash:
                offered.append(replace(entry, name=str(bound)))
    return offered


def _list_names(opened: OpenLesson) -> list[OfferedName]:
    pages = opened.plan.pages
    in_raw_units = list(_in_original_units(opened))
    key = _key(opened, [name for name, _, _ in in_raw_units])
    offered = list(_columns(opened))
    for at, (name, tab, meaning) in enumerate(in_raw_units):
        value = key.workbook.values(QUESTIONS_KEY, answer_name(at))[0]
        offered.append(OfferedName(name, tab, meaning, value))
    for page in pages:
        for sheet in (one for one in key.sheets if one.key == page.key):
            offered += _on_sheet(key, sheet, _prefix(page, pages))
    return offered


def _key(opened: OpenLesson, references: list[str]) -> Published:
    """The engine works each name out, just as it would in a question."""
    questions = [Question(text="", answer=f'=IFERROR({one},"")') for one in references]
    template = structs.replace(opened.lesson.template, questions=questions)
    lesson: Lesson = replace(opened.lesson, template=template)
    return Publisher(lesson, opened.plan, None).publish(opened.models, Copy(is_key=True))


def _prefix(page: PagePlan, pages: tuple[PagePlan, ...]) -> str:
    first = [one for one in pages if one.number == 0]
    fits = [one for kind in FIT for one in first if one.kind == kind]
    if page == [*fits, *first, *pages][0]:
        return ""
    return f"{page.key if page.number else page.kind}."


def _columns(opened: OpenLesson) -> Iterator[OfferedName]:
    design = opened.plan.study.design
    for variable, values in zip(
        design.variables if design else (), opened.models.sample, strict=True
    ):
        first = variable.in_cells(values[:1])[0]
        yield OfferedName(f"{{data.{variable.name}}}", DATA, f"{variable.label} (a column)", first)


def _in_original_units(opened: OpenLesson) -> Iterator[tuple[str, str, str]]:
    pages = opened.plan.pages
    for page in pages:
        if page.model and page.kind in WITH_ERRORS:
            model = opened.plan.study.model(opened.models, page.model)
            for name, meaning in names_on_offer(model):
                if not set(name) & set('{}"'):
                    yield f"{{{_prefix(page, pages)}{name}}}", page.tab, meaning


def _on_sheet(key: Published, sheet: Sheet, prefix: str) -> Iterator[OfferedName]:
    workings = sheet.working_fields()
    tables = {one: block for block in sheet.blocks() for one in fields_in(block)}
    for field in sheet.fields():
        if not field.name or field.prose or field.width > 1 or field in workings:
            continue
        name, values = prefix + field.name, key.workbook.values(sheet.key, field.name)
        rows = _row_labels(tables.get(field))
        if len(values) == 1:
            yield OfferedName(f"{{{name}}}", sheet.name, str(field.label), values[0])
        elif rows:
            for at, (row, value) in enumerate(zip(rows, values, strict=True), 1):
                yield OfferedName(f"{{{name}:{at}}}", sheet.name, f"{field.label}: {row}", value)
        else:
            yield OfferedName(f"{{{name}}}", sheet.name, f"{field.label} (a column)", values[0])


def _row_labels(block: object) -> list[str]:
    first: Field | None = block.columns[0] if isinstance(block, Table) else None
    if first is None or first.look is not Look.LABEL or not isinstance(first.value, list):
        return []
    return list(map(str, first.cells()))
