"""Refuses a question that the key cannot answer."""

from collections.abc import Mapping

from xlbuild.errors import XlbuildError
from xlbuild.lesson.load import Lesson
from xlbuild.lesson.wording import Words
from xlbuild.workbook.engine import Value


def get_dash(lesson: Lesson) -> str:
    return Words(lesson.template.wording).say("common", "not_yet")


def validate_answers(lesson: Lesson, answers: Mapping[int, Value]) -> None:
    """`answers` are one key's, by the question's index."""
    dash = get_dash(lesson)
    for index, answer in answers.items():
        formula = lesson.template.questions[index].answer
        if answer == dash and formula not in lesson.answers_handed_out:
            raise XlbuildError(
                f"{lesson.where('questions', index)}: its answer in the key is a dash, because the "
                "sheets have no such figure for this model. Ask about another, or remove it."
            )
