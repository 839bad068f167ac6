"""A lesson's workbooks, each with its record, checked and ready to save."""

from collections.abc import Hashable
from typing import NamedTuple

from xlbuild.errors import located
from xlbuild.lesson.load import Lesson
from xlbuild.lesson.questions import require_choice
from xlbuild.model.cache import Models
from xlbuild.sheets.composer import LessonComposer
from xlbuild.sheets.plan import Plan
from xlbuild.stored.hidden_sheet import RecordSheet
from xlbuild.stored.record import QUESTIONS_KEY, answer_name
from xlbuild.stored.recording import own_record, shared_record
from xlbuild.stored.study import Copy
from xlbuild.workbook.description import Sheet
from xlbuild.workbook.engine import Value
from xlbuild.workbook.shape import shape_of
from xlbuild.workbook.writing.blueprint import Blueprint
from xlbuild.workbook.writing.writer import CheckedWorkbook, WorkbookWriter

MOST_SHAPES_KEPT = 4


class Published(NamedTuple):
    sheets: list[Sheet]
    workbook: CheckedWorkbook


class Publisher:
    """Workbooks that differ only in their values share a layout, which is the slow part."""

    def __init__(self, lesson: Lesson, plan: Plan, logo: bytes | None) -> None:
        self._composer, self._plan = LessonComposer(lesson, plan), plan
        self._lesson = lesson
        self._theme = lesson.template.style.theme(logo)
        self._writers: dict[Hashable, tuple[WorkbookWriter, RecordSheet]] = {}

    def publish(self, models: Models, copy: Copy) -> Published:
        sheets = self._composer.describe(models, copy)
        shape, own = shape_of(sheets), own_record(copy, sheets)
        if shape not in self._writers:
            if len(self._writers) == MOST_SHAPES_KEPT:
                self._writers.clear()
            blueprint = Blueprint(sheets)
            fitted = {page.key: page.model for page in self._plan.pages}
            record = RecordSheet(shared_record(self._plan.study, blueprint.layouts, fitted), own)
            blueprint.add(record.describe(own))
            self._writers[shape] = WorkbookWriter(blueprint, self._theme), record
        writer, record = self._writers[shape]
        return Published(sheets, writer.check([*sheets, record.describe(own)]))

    def answers_in(self, key: Published) -> dict[int, Value]:
        """By the question's number from 0. A written question has none."""
        answers = {}
        for number, question in enumerate(self._lesson.template.questions):
            if question.answer:
                answers[number] = key.workbook.values(QUESTIONS_KEY, answer_name(number))[0]
            if question.choices:
                with located(self._lesson.where("questions", number)):
                    require_choice(answers[number], question)
        return answers
