"""One student's workbook, open for marking, beside the data that they were given."""

from xlbuild.data.cells import text_of
from xlbuild.errors import clip
from xlbuild.lesson.wording import Words
from xlbuild.model.cache import Models
from xlbuild.model.regression import Model
from xlbuild.model.variables import Sample
from xlbuild.stored.class_file import Classroom, Student
from xlbuild.stored.locating import RecordedWorkbook
from xlbuild.stored.record import answer_name
from xlbuild.stored.rubric import QuestionRubric, SheetRubric
from xlbuild.workbook.area import Area
from xlbuild.workbook.engine import Value
from xlbuild.workbook.reading.loading import as_written


class Paper:
    """What is right comes from the class folder. The workbook only says where its cells are."""

    def __init__(
        self, room: Classroom, student: Student, rows: Sample, book: RecordedWorkbook, words: Words
    ) -> None:
        self.room, self.student, self.book, self.words = room, student, book, words
        self.workbook = book.workbook
        self.rubrics = room.rubrics[book.record.copy.rubric]
        self.models = Models(room.study.design, rows)
        self.formulas = self.workbook.recalculate()

    def model(self, rubric: SheetRubric) -> Model:
        return self.room.study.model(self.models, rubric.model)

    def area(self, rubric: SheetRubric, name: str, size: int) -> Area | None:
        """None if the cells were deleted, or have lost their shape."""
        area = self.book.area(rubric.key, name)
        return area if area and area.size == size else None

    def changing(self, rubric: SheetRubric) -> list[Area] | None:
        areas = self.book.areas(rubric.key, rubric.changing)
        size = sum(one.size for one in areas or ())
        return areas if size == self.model(rubric).size else None

    def say(self, key: str, cell: Area | None = None, **values: object) -> str:
        shown = {name: self.shown(value) for name, value in values.items()}
        place = self.workbook.where(cell) if cell else ""
        return self.words.say("feedback", key, cell=place, **shown)

    def formula_in(self, cell: Area) -> str:
        return as_written(self.formulas.get(cell, ""))

    def right_answer(self, question: QuestionRubric) -> Value:
        return self.student.answers[answer_name(question.number)]

    @staticmethod
    def shown(value: object) -> str:
        return f"{value:.8g}" if isinstance(value, float) else clip(text_of(value), 200) or '""'
