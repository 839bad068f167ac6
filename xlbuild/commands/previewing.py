"""What a lesson would come to, with nothing written."""

from dataclasses import dataclass, replace

from msgspec import structs

from xlbuild.commands.browsing import worksheets
from xlbuild.commands.built_in_questions import QuestionSelection
from xlbuild.commands.fits import Fit, describe_fit, describe_outcome
from xlbuild.commands.opening import find_applicable_questions, open_lesson, read_logo, read_study
from xlbuild.commands.sketching import Sketch, sketch
from xlbuild.data.source import open_source
from xlbuild.data.table import DataTable
from xlbuild.errors import XlbuildError
from xlbuild.lesson.data_options import data_options
from xlbuild.lesson.load import Lesson, LessonSource, load
from xlbuild.lesson.schema import Data, Template
from xlbuild.lesson.wording import Words
from xlbuild.model.cache import Models
from xlbuild.questions.dashes import validate_answers
from xlbuild.questions.resolving import ReferenceResolver
from xlbuild.sheets.catalogue import KINDS
from xlbuild.sheets.planning import plan_pages
from xlbuild.sheets.publishing import Publisher
from xlbuild.stored.study import Copy
from xlbuild.workbook.engine import Value


@dataclass(frozen=True)
class ShownFit:
    number: int
    """Which of the lesson's models it is of."""
    fit: Fit
    sketch: Sketch | None
    """None for a model with no predictor."""


@dataclass(frozen=True)
class Preview:
    event: str | None
    rows: int
    rows_held_out: int
    rows_left_out: list[int]
    fits: list[ShownFit]
    tabs: list[str]
    notes: list[str]


def preview(lesson: LessonSource) -> Preview:
    loaded, plan, models, left_out, notes = open_lesson(lesson, {}, with_questions=False)
    study, choices = plan.study, [page.model for page in plan.pages]
    words, fits = Words(loaded.template.wording), []
    for choice in dict.fromkeys(filter(None, choices)):
        model = study.model(models, choice)
        fit = describe_fit(study.models[choice.number].name, model)
        fits.append(ShownFit(choice.number, fit, sketch(model, words) if model.terms else None))
    rows, fitted = (len(one[0]) if one else 0 for one in (models.table, models.sample))
    event = describe_outcome(study.design, choices)
    return Preview(event, fitted, rows - fitted, left_out, fits, plan.tabs, notes)


def key_answers(lesson: LessonSource) -> dict[int, Value]:
    """By the question's number from 0. A fault in any formula of its own is refused too."""
    template = load(lesson).template
    if not (template.questions or template.columns or template.cells or template.charts):
        return {}
    loaded, plan, models, _, _ = open_lesson(lesson, {})
    publisher = Publisher(loaded, plan, read_logo(loaded))
    answers = publisher.answers_in(publisher.publish(models, Copy(is_key=True)))
    validate_answers(loaded, answers)
    return {loaded.question_indexes[index]: answer for index, answer in answers.items()}


def select_applicable_questions(lesson: LessonSource) -> QuestionSelection:
    return find_applicable_questions(load(lesson), {})


def bind_answers(lesson: LessonSource) -> list[str]:
    """Return each question's answer, with names in place of positions where there are any."""
    questions = load(lesson).template.questions
    loaded, plan, models, _, _ = open_lesson(lesson, {}, False, amend=_remove_markers)
    resolver, answers = ReferenceResolver(loaded, plan, models), []
    for question in questions:
        try:
            answers.append(resolver.bind_answer(question))
        except XlbuildError:  # `key_answers` reports it
            answers.append(question.answer)
    return answers


def _remove_markers(lesson: Lesson) -> Lesson:
    """Spares the comparison with a built-in lesson."""
    questions = [structs.replace(q, written_for="") for q in lesson.template.questions]
    return replace(lesson, template=structs.replace(lesson.template, questions=questions))


def validate_table(lesson: LessonSource) -> None:
    """Raise unless its data file can be read: as it says, by default, or on some worksheet."""
    loaded = load(lesson)
    file = loaded.template.data.file
    attempts = [Data(file=file, sheet=sheet) for sheet in worksheets(lesson)]
    errors = []
    for data in (Data(file=file), loaded.template.data, *attempts):
        try:
            open_source(data_options(replace(loaded, template=Template(data=data))))
        except XlbuildError as error:
            errors.append(error)
        else:
            return
    raise errors[0]


def unsuited_sheets(lesson: LessonSource) -> list[dict[str, str]]:
    """For each model, the kinds of sheet that a build would refuse it, with the reasons."""
    loaded = load(lesson)
    table = open_source(data_options(loaded)).table
    reasons: list[dict[str, str]] = [{} for _ in loaded.template.models]
    for kinds in _read_alike():
        for own, found in zip(reasons, _reasons(loaded, table, kinds), strict=True):
            own |= found
    return reasons


def _read_alike() -> list[list[str]]:
    """Kinds that ask the same of the data, so that one reading serves them all."""
    kinds = [kind for kind in KINDS if KINDS[kind].uses_data]
    apart = [kind for kind in kinds if KINDS[kind].many_valued or kind == "holdout"]
    return [[kind for kind in kinds if kind not in apart], *([kind] for kind in apart)]


def _reasons(lesson: Lesson, table: DataTable, kinds: list[str]) -> list[dict[str, str]]:
    count = len(lesson.template.models)
    fresh = replace(table, notes=[], dropped_rows=[])
    try:
        lesson, coded, study = read_study(_asking_for(lesson, kinds[0], slice(None)), fresh)
    except XlbuildError as error:
        return [dict.fromkeys(kinds, str(error))] * count
    models = Models(coded.design, coded.sample)
    reasons: list[dict[str, str]] = [{} for _ in range(count)]
    for number in range(count):
        alone = structs.replace(study, models=(study.models[number],))
        for kind in kinds:
            try:
                asking = _asking_for(lesson, kind, slice(number, number + 1))
                plan_pages(asking, alone, models, coded.row_numbers)
            except XlbuildError as error:
                reasons[number][kind] = str(error)
    return reasons


def _asking_for(lesson: Lesson, kind: str, which: slice) -> Lesson:
    models = [
        structs.replace(one, sheets=[kind], start=[]) for one in lesson.template.models[which]
    ]
    template = structs.replace(
        lesson.template, sheets=[kind], models=models, columns=[], cells=[], charts=[]
    )
    return replace(lesson, template=template, origins=lesson.origins | {"sheets": lesson.name})
