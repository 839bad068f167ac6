"""Keeps a built-in lesson's questions in a changed lesson, if their answers are unchanged."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from msgspec import structs, to_builtins

from xlbuild.data.cells import key_of
from xlbuild.errors import XlbuildError, listing
from xlbuild.lesson.load import Lesson, built_in_lessons, load
from xlbuild.lesson.schema import Question, Template, VariableEntry
from xlbuild.model.cache import Models
from xlbuild.questions.references import BROKEN_MODEL, get_model_name
from xlbuild.questions.resolving import ReferenceResolver, resolve_questions
from xlbuild.questions.retargeting import Retargeter, take_snapshot
from xlbuild.sheets.plan import Plan
from xlbuild.sheets.publishing import Publisher
from xlbuild.stored.study import Copy
from xlbuild.workbook.engine import Value

RELATIVE_TOLERANCE = 1e-7
PlannedLesson = tuple[Lesson, Plan, Models]
Planner = Callable[[Lesson], PlannedLesson]
"""Reads a lesson's data and plans its sheets."""


class QuestionSelection(NamedTuple):
    kept: dict[int, Question]
    """By index in the template, rewritten for its models and labels."""
    notes: list[str]

    def apply(self, lesson: Lesson) -> Lesson:
        template = structs.replace(lesson.template, questions=list(self.kept.values()))
        return replace(lesson, template=template, question_indexes=tuple(self.kept))


def select_questions(
    lesson: Lesson, plan_lesson: Callable[[], PlannedLesson], plan_original: Planner
) -> QuestionSelection:
    """Neither planner is called if `lesson` differs from the original in presentation alone."""
    questions = dict(enumerate(lesson.template.questions))
    notes = []
    for name in dict.fromkeys(question.written_for for question in lesson.template.questions):
        if not name:
            continue
        marked = {index: q for index, q in questions.items() if q.written_for == name}
        if name not in built_in_lessons():
            where = lesson.where("questions", min(marked))
            raise XlbuildError(f'{where}: written_for: "{name}" is not a built-in lesson.')
        original = _load_original(name, lesson.template)
        if _is_equivalent(original.template, lesson.template):
            continue
        kept = _keep_unchanged(marked, original, plan_lesson(), plan_original)
        dropped = [index for index in marked if index not in kept]
        questions = {index: q for index, q in (questions | kept).items() if index not in dropped}
        if dropped:
            notes.append(
                f'These questions of the lesson "{name}" are left out, because your changes alter '
                f"their answers or remove what they ask about: {listing(i + 1 for i in dropped)}."
            )
    return QuestionSelection(questions, notes)


def _load_original(name: str, template: Template) -> Lesson:
    """Data that is not bundled is never downloaded to compare: the user's file stands for it."""
    original = load(name)
    data = original.template.data
    if data.url and template.data.file:
        reading_keys = ("file", "sheet", "range", "header", "decimal", "encoding")
        data = structs.replace(data, **{key: getattr(template.data, key) for key in reading_keys})
    return replace(original, template=structs.replace(original.template, data=data))


def _is_equivalent(original: Template, template: Template) -> bool:
    """Whether `template` has all the sheets of `original`, and the same inputs to their figures."""

    def get_inputs(source: Template) -> list[object]:
        variables = {
            column: unlabelled
            for column, entry in source.variables.items()
            if (unlabelled := structs.replace(entry, label="", unit="")) != VariableEntry()
        }
        url = "" if source.data.file else source.data.url
        return [
            structs.replace(source.data, source="", simulated=False, sha256="", url=url),
            source.outcome,
            variables,
            structs.replace(source.settings, room=0),
            [(model.name, model.predictors) for model in source.models],
        ]

    return get_inputs(original) == get_inputs(template) and all(
        (new.sheets or template.sheets)[: len(kinds)] == kinds
        for old, new in zip(original.models, template.models, strict=True)
        for kinds in [old.sheets or original.sheets]
    )


def _keep_unchanged(
    questions: dict[int, Question],
    original: Lesson,
    planned: PlannedLesson,
    plan_original: Planner,
) -> dict[int, Question]:
    lesson, plan, models = planned
    try:
        original, original_plan, original_models = plan_original(original)
    except XlbuildError:
        if not original.template.data.file:
            raise
        return {}  # the user's file is not a copy of the original's data
    old_design, design = original_plan.study.design, plan.study.design
    if not (old_design and design and old_design.variables[0].name == design.variables[0].name):
        return {}
    if design.rows > 2 * old_design.rows:  # other data, which could be slow to build twice
        return {}
    originals = {question.text: question for question in original.template.questions}
    sources = {index: originals.get(q.text, q) for index, q in questions.items()}
    model_map = _match_models(original.template, lesson.template)
    old, new = (take_snapshot(to_builtins(source.template)) for source in (original, lesson))
    retargeter = Retargeter(old, new, model_map)
    resolver = ReferenceResolver(original, original_plan, original_models)
    candidates = {}
    for index, question in questions.items():
        if (question.answer, question.model) == (sources[index].answer, sources[index].model):
            answer = retargeter.retarget_answer(question.answer, question.model)
            if BROKEN_MODEL in answer:
                answer = retargeter.retarget_answer(resolver.bind_answer(question), question.model)
            model = retargeter.retarget_model(question.model)
            question = structs.replace(question, answer=answer, model=model)
        if question.text in originals:
            text = _rename_models(question.text, original.template, plan, model_map)
            question = structs.replace(question, text=text)
        candidates[index] = question
    expected = _evaluate_answers(sources, original, original_plan, original_models)
    actual = _evaluate_answers(candidates, lesson, plan, models)
    return {
        index: question
        for index, question in candidates.items()
        if index in expected and index in actual and _is_same(expected[index], actual[index])
    }


def _match_models(original: Template, template: Template) -> dict[int, int]:
    """Pair each original model with one of the same name, or else of the same predictors."""
    old_models, new_models = (to_builtins(source.models) for source in (original, template))
    model_map: dict[int, int] = {}
    for get_key in (get_model_name, lambda model: sorted(map(key_of, model["predictors"]))):
        for old_index, old_model in enumerate(old_models):
            for new_index, new_model in enumerate(new_models):
                is_free = old_index not in model_map and new_index not in model_map.values()
                if is_free and get_key(old_model) == get_key(new_model):
                    model_map[old_index] = new_index
    return model_map


def _rename_models(text: str, original: Template, plan: Plan, model_map: dict[int, int]) -> str:
    """A question calls a model by its name or that name's first word, after "model"."""
    new_names: dict[str, str] = {}
    for old_index, new_index in model_map.items():
        old_name, new_name = original.models[old_index].name, plan.study.models[new_index].name
        if old_name and old_name != new_name:
            new_names |= {old_name: new_name, old_name.split()[0]: new_name}
    if not new_names:
        return text
    pattern = rf"(?<=model )({'|'.join(map(re.escape, new_names))})\b"
    return re.sub(pattern, lambda match: new_names[match[1]], text)


def _evaluate_answers(
    questions: dict[int, Question], lesson: Lesson, plan: Plan, models: Models
) -> dict[int, Value]:
    """Return the key's answers, without those of questions that a build would refuse."""
    template = structs.replace(lesson.template, questions=list(questions.values()))
    with suppress(XlbuildError):
        asking = resolve_questions(replace(lesson, template=template), plan, models)
        publisher = Publisher(asking, plan, None)
        answers = publisher.answers_in(publisher.publish(models, Copy(is_key=True)))
        return {index: answers.get(row) for row, index in enumerate(questions)}
    answers = {}
    for index in questions if len(questions) > 1 else ():
        answers |= _evaluate_answers({index: questions[index]}, lesson, plan, models)
    return answers


def _is_same(expected: Value, actual: Value) -> bool:
    if isinstance(expected, float) and isinstance(actual, float):
        return math.isclose(expected, actual, rel_tol=RELATIVE_TOLERANCE)
    return expected == actual
