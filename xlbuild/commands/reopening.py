"""Running `class` again on a folder: what was handed out holds, whatever xlbuild now prefers."""

import dataclasses
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from xlbuild.commands.opening import OpenLesson
from xlbuild.data.missing import NO_GUESSING, stated_codes
from xlbuild.errors import XlbuildError
from xlbuild.lesson.load import Lesson
from xlbuild.lesson.schema import Template
from xlbuild.model.cache import Models
from xlbuild.sheets.plan import Plan
from xlbuild.sheets.planning import plan_pages
from xlbuild.stored.class_file import Classroom


def as_handed_out(before: Classroom | None, lesson: Lesson) -> Lesson:
    """A built-in lesson's questions are those that it had then, and a 999 in the data is real."""
    if before is None:
        return lesson
    template, asked = lesson.template, before.lesson().template.questions
    missing = [*stated_codes(template.data.missing), NO_GUESSING]
    return dataclasses.replace(
        lesson,
        template=replace(
            template,
            data=replace(template.data, missing=missing),
            questions=asked if lesson.has_built_in_questions else template.questions,
        ),
        answers_handed_out=frozenset(question.answer for question in asked),
    )


def _drawn(template: Template) -> tuple[str, int | None]:
    return template.class_.draw, template.class_.rows


def is_read_anew(before: Classroom, room: Classroom) -> bool:
    """Whether the same lesson, on the same data, comes out otherwise in today's xlbuild.

    The folder's own reading then holds, since its workbooks were made from that.
    """

    def asked(one: Classroom) -> object:
        template = one.lesson().template
        return template.outcome, template.variables, template.models, _drawn(template)

    def columns(one: Classroom) -> dict[tuple[str, tuple[str, ...]], list[float]]:
        variables = one.study.design.variables if one.study.design else ()
        names = ((own.name, () if own.is_flag else own.levels) for own in variables)
        return dict(zip(names, one.pool, strict=True))

    is_same_data = all(columns(before).get(name) == own for name, own in columns(room).items())
    return before.study != room.study and asked(before) == asked(room) and is_same_data


def reopen(room: Classroom) -> OpenLesson:
    """The folder's own lesson and data, with today's sheets."""
    lesson, models = room.lesson(), Models(room.study.design, list(np.array(room.pool)))
    answers = frozenset(question.answer for question in lesson.template.questions)
    lesson = dataclasses.replace(lesson, answers_handed_out=answers)
    pages, _ = plan_pages(lesson, room.study, models, range(1, len(room.pool[0]) + 1))
    return OpenLesson(lesson, Plan(room.study, pages, room.provenance), models, [], [])


def refuse_if_work_would_change(before: Classroom, room: Classroom, output: Path) -> None:
    """Words, looks and the marking of answers may change. What students work on may not."""

    def fixed(one: Classroom) -> dict[str, object]:
        template = one.lesson().template
        sheets = template.sheets, [model.sheets for model in template.models]
        return {
            "seed": one.seed,
            "level": one.level,
            "data": (one.pool, _drawn(template)),
            "models, labels, settings or sheets": (
                one.study.design,
                one.study.models,
                template.settings,
                sheets,
            ),
            "questions": [(one.text, one.choices) for one in template.questions],
        }

    if changed := [what for what, value in fixed(room).items() if value != fixed(before)[what]]:
        raise XlbuildError(
            f"{output} holds a class set that differs from this one in its {changed[0]}, and work "
            "already handed out would no longer be gradable. Choose another -o folder; or, to add "
            "students, give only the roster and -o."
        )
